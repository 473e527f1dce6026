import functools
import os
import textwrap
from pathlib import Path

import pytest

from benchmarks.tracer.bare_capture import read_record
from benchmarks.tracer.compiler import compile_library

PRELUDE = """
import ctypes, os, sys
from pathlib import Path
from benchmarks.tracer.bare_capture import capture, start, stop
from tf_darshan._tracer import configure, engine_status, snapshot, untraced
"""


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Compiles programs/NAME.cc, once."""
    folder = tmp_path_factory.mktemp("programs")

    @functools.cache
    def build(name, *flags):
        return str(compile_library(Path(__file__).parent / f"programs/{name}.cc", folder, *flags))

    return build


@pytest.fixture
def darshan_library():
    if not (library := os.environ.get("TF_DARSHAN_LIBRARY")):
        pytest.skip(
            "Darshan's runtime is in no registry: set TF_DARSHAN_LIBRARY to a libdarshan.so"
        )
    return library


@pytest.fixture(params=["builtin", "darshan"])
def engine(request):
    if request.param == "darshan":
        request.getfixturevalue("darshan_library")
    return request.param


@pytest.fixture
def run_traced(run_python):
    """Runs source that may use `capture` and the rest of PRELUDE, without TensorFlow."""

    def run(source, *arguments, engine="builtin", **env):
        source = PRELUDE + textwrap.dedent(source)
        return run_python(source, *arguments, env={"TF_DARSHAN_ENGINE": engine, **env})

    return run


@pytest.fixture
def trace(run_traced, tmp_path):
    """As run_traced, and returns the record of the source's `with capture():`."""

    def run(*arguments, **options):
        run_traced(*arguments, **options)
        return read_record(tmp_path / "capture.xspace")

    return run
