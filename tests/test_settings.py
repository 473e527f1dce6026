"""Settings as people type them."""

import numpy as np
import pytest

from tf_ingest._parsers import boolean, choice, integer, number, path, size
from tf_ingest._settings import Setting, Settings
from tf_ingest._sizes import format_size, parse_size


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (4096, 4096),
        (np.int64(7), 7),
        (2e9, 2 * 10**9),
        ("1e9", 10**9),
        (" 64MiB\r", 64 << 20),
        ("64 mib", 64 << 20),
        ("64Mi", 64 << 20),
        ("64M", 64 << 20),
        ("2\u00a0GB", 2 * 10**9),
        ("1.5g", 3 << 29),
        ("1_000 bytes", 1000),
    ],
)
def test_sizes(typed, expected):
    assert parse_size(typed) == expected


@pytest.mark.parametrize(
    "typed", ["", "MiB", "-1", "1,5 GB", "1,000", "1.5", "8 apples", "9e99", True, float("nan"), []]
)
def test_unclear_sizes_are_refused(typed):
    with pytest.raises(ValueError, match="size|comma|whole"):
        parse_size(typed)


def test_sizes_print_in_binary_units():
    printed = [format_size(n) for n in (0, 1023, 1536, 2**20 - 1, 123 << 20)]
    assert printed == ["0 B", "1023 B", "1.5 KiB", "1 MiB", "123 MiB"]


@pytest.fixture
def settings():
    from_millis = ("OLD_MSEC", lambda text: integer()(text) / 1000)
    return Settings(
        "X_",
        [
            Setting("block", size(1024), "8MiB", ""),
            Setting("ahead", integer(0, 9), None, ""),
            Setting("timeout", number(0, 99), 10, "", aliases=(from_millis,)),
            Setting("on", boolean, True, ""),
            Setting("engine", choice("auto", "builtin"), "auto", ""),
            Setting("folder", path, None, ""),
        ],
    )


def test_configure_beats_the_environment_which_beats_the_default(settings):
    environ = {
        "X_BLOCK": "'1 MiB'",
        "X_AHEAD": "3",
        "OLD_MSEC": "1500",
        "X_ON": "",
        "X_ENGINE": "BuiltIn",
    }
    assert list(settings.values(environ).values()) == [1 << 20, 3, 1.5, True, "builtin", None]
    settings.configure(block="2KiB", ahead="none")
    assert (settings.get("block", environ), settings.get("ahead", environ)) == (2048, None)
    settings.configure(block=None, ahead=None)
    assert (settings.get("block", environ), settings.get("ahead", environ)) == (1 << 20, 3)


@pytest.mark.parametrize(
    ("name", "text"),
    [("block", "1"), ("ahead", "2.5"), ("on", "maybe"), ("timeout", "nan"), ("folder", "s3://b")],
)
def test_a_bad_variable_is_named(settings, name, text):
    with pytest.raises(ValueError, match=f"^X_{name.upper()}: expected"):
        settings.get(name, {f"X_{name.upper()}": text})


def test_a_bad_call_changes_nothing(settings):
    with pytest.raises(TypeError, match="did you mean block"):
        settings.configure(on=False, blok=1)
    assert settings.get("on", {}) is True
