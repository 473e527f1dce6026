import pytest

import tf_s3e_filesystem as s3e
from tests.s3 import stores
from tests.s3.stored import Stored
from tf_s3e_filesystem._settings import SETTINGS


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    # Tests count requests, which a timeout on a busy machine would repeat.
    monkeypatch.setenv("S3_CONNECT_TIMEOUT_MSEC", "120000")
    monkeypatch.setenv("S3_REQUEST_TIMEOUT_MSEC", "120000")
    yield
    monkeypatch.undo()
    SETTINGS.reset()
    s3e.configure()


@pytest.fixture(scope="session")
def minio_client(minio):
    return minio.client()


@pytest.fixture
def stored(minio_client, bucket):
    return Stored(minio_client, bucket)


@pytest.fixture
def mock(request, monkeypatch):
    """A mock of AWS, or of the store that the test names, with the environment pointing there."""
    store = getattr(request, "param", stores.Aws)()
    with stores.serving(store) as endpoint:
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "mock")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mock")
        yield store
