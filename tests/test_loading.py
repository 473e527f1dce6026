"""A failure to load is an ImportError that names the cause."""

import sys
import types

import pytest

from tf_ingest import _loading, _tensorflow


def test_a_missing_or_damaged_library_is_named(tmp_path):
    with pytest.raises(ImportError, match=r"libx\.so is missing"):
        _loading.load_library(tmp_path / "libx.so")
    (tmp_path / "libx.so").write_bytes(b"cut")
    with pytest.raises(ImportError, match=r"Cannot load libx\.so: .*too short"):
        _loading.load_library(tmp_path / "libx.so")


@pytest.mark.parametrize("version", ["2.15.1", "1.15.5", "3.0.0-rc1"])
def test_an_unsupported_tensorflow_is_a_message(version, monkeypatch):
    monkeypatch.setattr(_tensorflow, "has_tensorflow", lambda: True)
    monkeypatch.setitem(sys.modules, "tensorflow", types.SimpleNamespace(__version__=version))
    with pytest.raises(
        ImportError, match=f"x needs TensorFlow 2.16 or a later 2.x, found {version}"
    ):
        _tensorflow.import_tensorflow("x")


@pytest.mark.parametrize("package", ["tf_s3e_filesystem", "tf_arrow_ops", "tf_darshan"])
def test_no_package_loads_into_an_unsupported_tensorflow(package, tmp_path, run_python):
    (tmp_path / "tensorflow.py").write_text('__version__ = "2.15.1"')
    result = run_python(f"import tensorflow, {package}", check=False)
    assert "needs TensorFlow 2.16 or a later 2.x, found 2.15.1" in result.stderr
    assert result.returncode == 1


@pytest.mark.parametrize(
    "use",
    [
        "import tf_arrow_ops",
        "from tf_darshan import load",
        "import tf_darshan._cli",
        "import tf_darshan.views",
        "import tf_s3e_filesystem as s3e; s3e.arrow_filesystem()",
    ],
)
def test_a_pyarrow_too_new_for_numpy_names_the_command(use, run_python):
    source = f"import numpy; numpy.__version__ = '1.26.4'; {use}"
    result = run_python(source, check=False)
    assert result.stderr.endswith('run: pip install "pyarrow<26"\n')
