"""The docs' samples run, their links lead somewhere, and their settings are the real ones."""

import contextlib
import importlib
import os
import re
import subprocess
import sys

import pytest

from tools import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"
BLOCK = re.compile(
    r"(?:<!-- run by (?P<test>\S+) -->\n)?"
    r'```(?P<language>python|sh)(?: title="(?P<file>.+)")?\n(?P<code>(?s:.*?))```'
)
# Stands in for Slurm on one machine: two tasks with the variables that srun sets.
SRUN = """#!/bin/bash
while [[ $1 == -* ]]; do shift; done
SLURM_NTASKS=2 SLURM_PROCID=1 "$@" &
SLURM_NTASKS=2 SLURM_PROCID=0 "$@" && wait $!
"""


def as_python(block):
    """A block with a title is a file. The others run in turn, Python's in one process."""
    if block["file"]:
        return f"__import__('pathlib').Path({block['file']!r}).write_text({block['code']!r})"
    if block["language"] == "sh":
        command = ["bash", "-euo", "pipefail", "-c", block["code"]]
        return f"__import__('subprocess').run({command!r}, check=True)"
    return block["code"]


def program_of(page):
    blocks = [block for block in BLOCK.finditer(page.read_text()) if not block["test"]]
    return "\n".join(map(as_python, blocks))


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=pytest.mark.xdist_group(page.name))
        for page in filter(program_of, PAGES)
        if page != TUTORIAL
    ],
)
def test_every_block_of_code_runs(page, minio, bucket, run_python, tmp_path):
    store = minio.client()
    with contextlib.suppress(store.exceptions.BucketAlreadyOwnedByYou):
        store.create_bucket(Bucket="my-bucket")
    for stored in store.list_objects_v2(Bucket="my-bucket").get("Contents", []):
        store.delete_object(Bucket="my-bucket", Key=stored["Key"])
    (commands := tmp_path / ".bin").mkdir()
    for name, script in {"srun": SRUN, "sbatch": '#!/bin/bash\nexec bash "$@"\n'}.items():
        (commands / name).write_text(script)
        (commands / name).chmod(0o755)
    path = os.pathsep.join([str(commands), os.path.dirname(sys.executable), os.environ["PATH"]])
    source = f"{program_of(page)}\nprint('the end')"
    printed = run_python(source, env={"PATH": path, "TMPDIR": str(tmp_path)}).stdout
    assert printed.endswith("the end\n")
    if page.name == "README.md":
        assert "The whole job" in printed


@pytest.mark.xdist_group("tutorial")
def test_the_tutorial_finds_the_small_files_and_mends_them():
    command = [sys.executable, "-m", "tools.sandbox", sys.executable, "-c", program_of(TUTORIAL)]
    printed = subprocess.run(
        command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    before, after = printed.split("Packed 600 rows")
    assert "many-small-files" in before
    assert "many-small-files" not in after


def test_a_sandbox_that_is_terminated_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-m", "tools.sandbox", "sleep", "60"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as sandbox:
        sandbox.stdout.readline()
        sandbox.terminate()
    assert list(tmp_path.iterdir()) == []


def test_a_block_that_is_run_elsewhere_names_its_test():
    named = {block["test"] for page in PAGES for block in BLOCK.finditer(page.read_text())}
    assert [name for name in named - {None} if not (ROOT / name).is_file()] == []


def test_the_site_builds_with_no_broken_link(tmp_path):
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-d", tmp_path], cwd=ROOT, check=True)
    reference = (tmp_path / "api.html").read_text()
    for package in ("tf_arrow_ops", "tf_s3e_filesystem", "tf_darshan"):
        names = importlib.import_module(package).__all__
        assert [name for name in names if f'id="{package}.{name}"' not in reference] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def markdown(settings):
    rows = ["| Setting | Variables | Default | Meaning |", "|---|---|---|---|"]
    for name, setting in settings.table.items():
        variables = ", ".join(f"`{variable}`" for variable in settings.variables(name))
        default = {None: "unset", (): "empty"}.get(setting.default, f"`{setting.default}`")
        rows.append(f"| `{name}` | {variables} | {default} | {setting.help} |")
    return "\n".join(rows)


@pytest.mark.parametrize("package", ["tf_s3e_filesystem", "tf_darshan"])
def test_the_settings_page_is_the_table_in_the_code(package):
    table = markdown(importlib.import_module(f"{package}._settings").SETTINGS)
    assert table in (ROOT / "docs/settings.md").read_text(), f"docs/settings.md needs:\n{table}"
