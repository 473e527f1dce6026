"""Real servers and fresh interpreters for every test."""

import os
import subprocess
import sys
import textwrap
import uuid

import pytest
from hypothesis import HealthCheck, settings

from tools.link import UNSHAPED, Link
from tools.servers import Minio, SeaweedFs, isolate_environment

isolate_environment()
os.environ["S3E_RETRY_TIMEOUT"] = "3"  # So that a lasting fault is soon an error.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ["PYTHONPATH"] = os.path.join(os.path.dirname(__file__), "startup")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--whole-matrix", action="store_true", help="try every supported TensorFlow")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps each file on one xdist worker, so that its shared fixtures are made once."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture(scope="session")
def minio():
    with Minio() as server:
        yield server


@pytest.fixture(scope="session")
def seaweedfs():
    with SeaweedFs() as server:
        yield server


@pytest.fixture(scope="session")
def shared_link(minio):
    with Link(minio.endpoint, UNSHAPED) as link:
        yield link


@pytest.fixture
def bucket(minio, monkeypatch):
    """The name of a new bucket on MinIO, with the environment pointing there."""
    name = f"test-{uuid.uuid4().hex[:12]}"
    minio.client().create_bucket(Bucket=name)
    for variable, value in minio.environ().items():
        monkeypatch.setenv(variable, value)
    return name


@pytest.fixture
def link(shared_link, bucket, monkeypatch):
    """An unshaped link to MinIO with an empty log, with the environment pointing through it."""
    # An earlier test's read-ahead may still be under way, and a busy machine must not cause hedges.
    shared_link.ignore(f"^/(?!{bucket})test-[0-9a-f]{{12}}")
    monkeypatch.setenv("S3E_STALL_TIMEOUT", "600")
    shared_link.clear_requests()
    monkeypatch.setenv("AWS_ENDPOINT_URL", shared_link.endpoint)
    yield shared_link
    shared_link.clear_faults()
    shared_link.reshape(UNSHAPED)


@pytest.fixture
def run_python(tmp_path):
    """Runs source in a new interpreter in tmp_path, and by default demands status 0."""

    def run(source, *arguments, env=None, check=True, timeout=240):
        result = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(source), *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert not check or result.returncode == 0, (
            f"status {result.returncode}\n{result.stdout}\n{result.stderr}"
        )
        return result

    return run
