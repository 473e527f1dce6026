"""The Darshan engine, and what happens where it cannot be had."""

import os
import shutil

import pytest

from benchmarks.tracer.bare_capture import read_record
from tests.tracer.records import by_file, counts, total

RANDOM_IO = """
    library = ctypes.CDLL(sys.argv[1])
    engine_status()
    library.RandomIo(0, int(sys.argv[2]), True)
    for seed in range(1, 6):
        with capture(f"capture{seed}"):
            library.RandomIo(seed, 4000, True)
        library.RandomIo(seed, int(sys.argv[2]), True)
    """


@pytest.fixture
def random_io(run_traced, program, tmp_path):
    """The rows of five captures, with `steps_between` calls outside each."""

    def run(steps_between, **options):
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        (tmp_path / "data").mkdir()
        run_traced(RANDOM_IO, program("random_io"), steps_between, **options)
        records = [read_record(tmp_path / f"capture{seed}") for seed in range(1, 6)]
        return [by_file(r, layer, tmp_path) for r in records for layer in ("posix", "stdio")]

    return run


def test_both_engines_count_random_io_alike(random_io, darshan_library):
    builtin, darshan = (random_io(100, engine=engine) for engine in ("builtin", "darshan"))
    assert all(row["from_darshan"] for rows in darshan for row in rows.values())
    assert not any(row["from_darshan"] for rows in builtin for row in rows.values())
    assert [len(rows) for rows in darshan] == [12, 6] * 5
    assert list(map(counts, darshan)) == list(map(counts, builtin))


@pytest.mark.parametrize("site", [{"DARSHAN_ENABLE_NONMPI": "1"}, {}], ids=["running", "dormant"])
def test_a_preloaded_darshan_is_reused(random_io, darshan_library, tmp_path, site):
    builtin = random_io(0, engine="builtin")
    log = tmp_path / "site.darshan"
    preloaded = random_io(
        0, engine="auto", LD_PRELOAD=darshan_library, DARSHAN_LOGFILE=str(log), **site
    )

    assert "already loaded" in read_record(tmp_path / "capture1").engine_reason
    assert any(row["from_darshan"] for rows in preloaded for row in rows.values())
    assert log.exists() == bool(site)
    # With fileno and fclose in the mix it puts calls down to the wrong files, which we must not.
    for column in ("opens", "reads", "writes", "seeks", "bytes_read", "bytes_written"):
        ours, theirs = (
            [{path: row[column] for path, row in rows.items()} for rows in run]
            for run in (builtin, preloaded)
        )
        assert ours == theirs


def test_the_sites_own_log_is_the_same_with_the_tracer(
    run_traced, program, darshan_library, tmp_path
):
    from darshan.backend import cffi_backend as backend

    def site_log(enabled):
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        (tmp_path / "data").mkdir()
        log = tmp_path / f"{enabled}.darshan"
        run_traced(
            "library = ctypes.CDLL(sys.argv[1])\nwith capture(): library.RandomIo(1, 4000, False)",
            program("random_io"),
            engine="darshan",
            TF_DARSHAN_ENABLED=enabled,
            LD_PRELOAD=darshan_library,
            DARSHAN_ENABLE_NONMPI="1",
            DARSHAN_LOGFILE=str(log),
        )
        # Darshan logs stray bytes after a newline in `python -c`, on which DarshanReport fails.
        handle = backend.log_open(str(log))
        names, counters = backend.log_get_name_records(handle), {}
        while record := backend.log_get_generic_record(handle, "POSIX", dtype="dict"):
            if "/data/p" in (name := names[record["id"]]):
                counters[name] = {k: v for k, v in record["counters"].items() if "TIME" not in k}
        backend.log_close(handle)
        return counters

    assert len(untraced := site_log("off")) == 6
    assert site_log("on") == untraced
    assert total(read_record(tmp_path / "capture.xspace").posix, "from_darshan") == 6


def test_the_sites_variables_neither_limit_nor_log_a_private_copy(trace, darshan_library, tmp_path):
    record = trace(
        """
        with capture():
            for index in range(1500):
                Path(str(index)).write_text("x")
        """,
        engine="darshan",
        DARSHAN_ENABLE_NONMPI="1",
        DARSHAN_MODMEM="1",
        DARSHAN_LOGFILE=str(tmp_path / "site.darshan"),
        DARSHAN_MMAP_LOGPATH=str(tmp_path),
    )
    assert total(record.posix, "from_darshan") == total(record.posix, "writes") == 1500
    assert not list(tmp_path.glob("*.darshan"))


@pytest.mark.parametrize(
    ("engine", "rank", "expected"),
    [("auto", "", "darshan"), ("auto", "0", "builtin"), ("darshan", "0", "darshan")],
)
def test_a_dormant_mpi_build_is_started_unless_mpi_may_follow(trace, engine, rank, expected):
    if not (library := os.environ.get("MPI_DARSHAN_LIBRARY")):
        pytest.skip("set MPI_DARSHAN_LIBRARY to an MPI build of libdarshan.so")
    source = "with capture(): Path('a').write_text('xyz')"
    record = trace(source, engine=engine, LD_PRELOAD=library, PMI_RANK=rank)
    assert (record.engine, total(record.posix, "bytes_written")) == (expected, 3)
    assert total(record.posix, "from_darshan") == (expected == "darshan")


def test_darshan_leaves_no_file_and_a_child_counts_apart(trace, darshan_library, tmp_path):
    """Only a build with --enable-mmap-logs could do either."""
    (tmp_path / "mapped").mkdir()
    record = trace(
        """
        engine_status()
        begun, begin = os.pipe()
        if os.fork() == 0:
            os.read(begun, 1)
            with capture("child"):
                Path("a").write_text("by the child")
            os._exit(0)
        with capture():
            Path("a").write_text("xyz")
            os.write(begin, b"x")
            assert os.wait()[1] == 0
        """,
        engine="darshan",
        DARSHAN_MMAP_LOGPATH=str(tmp_path / "mapped"),
    )
    assert (total(record.posix, "from_darshan"), total(record.posix, "bytes_written")) == (1, 3)
    assert not list((tmp_path / "mapped").iterdir())


def test_a_site_modules_darshan_is_used_only_if_asked_for(run_traced, darshan_library, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libdarshan.so").symlink_to(darshan_library)
    variables = {"TF_DARSHAN_LIBRARY": "", "DARSHAN_RUNTIME_ROOT": str(tmp_path)}
    source = "print(engine_status().engine)"
    assert run_traced(source, engine="darshan", **variables).stdout == "darshan\n"
    assert run_traced(source, engine="auto", **variables).stdout == "builtin\n"
    assert run_traced(source, engine="auto").stdout == "darshan\n"


@pytest.mark.parametrize(
    ("library", "reason"),
    [
        ("missing.so", "No Darshan library was found"),
        ("text.so", "does not load"),
        ("slow_disk", "is not Darshan"),
        ("strange_darshan", "unknown layout"),
    ],
)
def test_an_unusable_library_is_never_read(trace, program, tmp_path, library, reason):
    (tmp_path / "text.so").write_text("not a library")
    record = trace(
        """
        try:
            configure(engine="darshan", timeline=False)
        except RuntimeError as error:
            assert sys.argv[1] in str(error), error
        else:
            sys.exit("engine='darshan' did not raise")
        with capture():
            Path("a").write_text("x")
        """,
        reason,
        engine="auto",
        TF_DARSHAN_LIBRARY=str(tmp_path / library) if ".so" in library else program(library),
    )
    assert (record.engine, record.timeline) == ("builtin", True)
    assert reason in record.engine_reason
    assert total(record.posix, "writes") == 1


def test_a_preloaded_darshan_is_left_no_descriptor_of_ours(run_traced, darshan_library):
    source = """
        name_of = ctypes.CDLL(None).darshan_posix_lookup_record_name
        name_of.restype = ctypes.c_char_p
        for _ in range(2):
            with capture():
                print([name for fd in range(3, 20) if b"/proc" in (name := name_of(fd) or b"")])
    """
    assert run_traced(source, engine="darshan", LD_PRELOAD=darshan_library).stdout == "[]\n[]\n"
