"""The docs' samples run, their links lead somewhere, and their settings are the real ones."""

import contextlib
import importlib
import re
import shlex

import pytest

from tools import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SAMPLE = re.compile(r"(<!-- not run: .+ -->\n)?```(python|sh)\n((?s:.*?))```")
COMMAND = re.compile(r"^tf-darshan (\w+ logs\b.*)", re.MULTILINE)


def samples(page):
    """The page's Python, and in their places its `tf-darshan` commands on the folder `logs`."""
    blocks = [each for each in SAMPLE.findall(page.read_text()) if not each[0]]
    if not any(language == "python" for _, language, _ in blocks):
        return []
    return [
        code if language == "python" else "\n".join(map(as_python, COMMAND.findall(code)))
        for _, language, code in blocks
    ]


def as_python(arguments):
    return f"assert not __import__('tf_darshan._cli')._cli.main({shlex.split(arguments, True)})"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if samples(page)], ids=lambda page: page.name
)
def test_samples_run(page, minio, bucket, run_python):
    store = minio.client()
    with contextlib.suppress(store.exceptions.BucketAlreadyOwnedByYou):
        store.create_bucket(Bucket="my-bucket")
    for stored in store.list_objects_v2(Bucket="my-bucket").get("Contents", []):
        store.delete_object(Bucket="my-bucket", Key=stored["Key"])
    printed = run_python("\n".join([*samples(page), "print('the end')"])).stdout
    assert printed.endswith("the end\n")
    if page.name == "README.md":
        assert "s3://my-bucket/train/part-00000.arrow" in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), flags=re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], name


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
