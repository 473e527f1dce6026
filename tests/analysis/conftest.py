import json

import pytest

from tf_darshan._cli import main


@pytest.fixture
def cli(capsys):
    """Runs `tf-darshan` in this process, and returns what it printed."""

    def run(*arguments, status=0):
        capsys.readouterr()
        try:
            found = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            found = exit.code
        output = capsys.readouterr()
        assert found == status, output.err
        return output

    return run


@pytest.fixture
def report(cli):
    """The profiles of `tf-darshan report --json`."""
    return lambda *arguments: json.loads(cli("report", *arguments, "--json").out)["profiles"]


@pytest.fixture
def jobs(cli):
    """The jobs of `tf-darshan report --json`."""
    return lambda *arguments: json.loads(cli("report", *arguments, "--json").out)["jobs"]


@pytest.fixture
def bed(minio, bucket, link, tmp_path, monkeypatch):
    from benchmarks.advice.testbed import Testbed
    from tools.link import REFERENCE

    # Otherwise files that earlier tests left mapped would be part of the evidence.
    monkeypatch.setenv("TF_DARSHAN_INCLUDE", f"{tmp_path},s3://{bucket}")
    link.reshape(REFERENCE)
    return Testbed(minio, bucket, link, tmp_path)
