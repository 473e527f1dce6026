"""The wheel is portable, complete, and keeps its symbols to itself."""

import fnmatch
import re
import subprocess
import sys

import pytest
from elftools.elf.elffile import ELFFile

from tools import ROOT
from tools.provision.cache import cache_root

pytestmark = [pytest.mark.xdist_group("wheel"), pytest.mark.timeout(1200)]

EXPORTS = {
    "tf_s3e_filesystem/libtf_s3e.so": ["s3e_*", "TF_InitPlugin", "TfIngest*"],
    "tf_arrow_ops/libtf_arrow_ops.so": ["TfArrow*", "TfIngest*"],
    "tf_arrow_ops/libtf_arrow_registrar.so": [],
    "tf_arrow_ops/_objects/_native.abi3.so": ["PyInit__native"],
    "tf_darshan/libtf_darshan.so": ["tf_darshan_*", "TF_InitProfiler", "TfIngest*"],
}
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux-x86-64\.so\.2")


def symbols(library, *, defined):
    with library.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        named = (s for s in table if s.name and s["st_shndx"] != "SHN_ABS")
        return {s.name for s in named if (s["st_shndx"] != "SHN_UNDEF") == defined}


def dynamic(library, field):
    with library.open("rb") as file:
        tags = ELFFile(file).get_section_by_name(".dynamic").iter_tags(f"DT_{field.upper()}")
        return [getattr(tag, field) for tag in tags]


def test_auditwheel_accepts_it_for_glibc_2_28(wheel):
    shown = subprocess.check_output([sys.executable, "-m", "auditwheel", "show", wheel], text=True)
    tag = re.search(r'platform tag: "manylinux_2_(\d+)_x86_64"', " ".join(shown.split()))
    assert tag and int(tag[1]) <= 28, shown
    assert wheel.name.endswith("-cp310-abi3-manylinux_2_28_x86_64.whl")


def test_every_library_is_accounted_for(unpacked):
    found = {str(path.relative_to(unpacked)) for path in unpacked.rglob("*.so")}
    assert {name for name in found if "/crt/libtf_ingest_" not in name} == set(EXPORTS)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_library_exports_only_its_entry_points(unpacked, name):
    exported = symbols(unpacked / name, defined=True)
    intended = {s for pattern in EXPORTS[name] for s in fnmatch.filter(exported, pattern)}
    assert exported == intended
    assert bool(exported) == bool(EXPORTS[name])


def test_no_library_imports_anything_of_tensorflow_or_of_cxx(unpacked):
    for library in unpacked.rglob("*.so"):
        imported = symbols(library, defined=False)
        # libstdc++ has weak references to the transactional forms of new and delete.
        assert imported and not [s for s in imported if re.match(r"TF_|_Z(?!GTt)", s)], library.name


def test_bundled_libcrypto_cannot_meet_tensorflows(unpacked):
    crt = unpacked / "tf_s3e_filesystem/crt"
    exported = symbols(crt / "libtf_ingest_crypto.so", defined=True)
    assert exported and all(name.startswith("tf_ingest_") for name in exported)
    original = {name.removeprefix("tf_ingest_") for name in exported}
    for library in unpacked.rglob("*.so"):
        assert not original & symbols(library, defined=False), library.name


def test_libraries_need_only_glibc_and_each_other(unpacked):
    bundled = {path.name for path in unpacked.glob("tf_s3e_filesystem/crt/*")}
    for library in unpacked.rglob("*.so"):
        needed = {name for name in dynamic(library, "needed") if not GLIBC.fullmatch(name)}
        assert needed <= bundled, library.name
        assert {*dynamic(library, "rpath"), *dynamic(library, "runpath")} <= {
            "$ORIGIN",
            "$ORIGIN/crt",
        }


def test_no_file_names_the_checkout_or_the_toolchain(unpacked):
    places = (bytes(ROOT) + b"/", bytes(cache_root()))
    files = [path for path in unpacked.rglob("*") if path.is_file()]
    assert not [path for path in files if any(place in path.read_bytes() for place in places)]


def test_it_has_types_and_notices_but_no_sources_or_tensorflow(unpacked):
    packages = {path.parent.name for path in unpacked.glob("*/py.typed")}
    assert packages == {path.name for path in unpacked.glob("t*") if "dist-info" not in path.name}
    assert not [*unpacked.rglob("*.cc"), *unpacked.rglob("BUILD")]
    licensed = {path.name for path in unpacked.glob("tf_ingest/licenses/*")}
    assert {"aws-c-io", "echarts", "lz4-c", "openssl", "s2n", "zstd"} <= licensed
    (metadata,) = unpacked.glob("*.dist-info/METADATA")
    assert "Requires-Dist: tensorflow" not in metadata.read_text()


def test_it_has_the_tab_and_the_record_s_schema(unpacked):
    scripts = {path.name: path.stat().st_size for path in unpacked.glob("*_io/static/*")}
    assert set(scripts) == {"tab.js", "xprof_hook.js"} and all(scripts.values())
    assert (unpacked / "tf_darshan/_report/report.js").stat().st_size
    (entry_points,) = unpacked.glob("*.dist-info/entry_points.txt")
    assert (
        "[tensorboard_plugins]\nio = tensorboard_plugin_io:IoPluginLoader"
        in entry_points.read_text()
    )
    assert (unpacked / "tf_darshan/io_record.proto").is_file()
