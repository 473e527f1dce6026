"""What programs may rely on. A line of public_names.txt may be added, but never changed."""

import contextlib
import dataclasses
import importlib
import inspect
import io
import re
from pathlib import Path

import pytest

from tf_arrow_ops._cli.main import _COMMANDS as ARROW_COMMANDS
from tf_arrow_ops._cli.main import main as arrow_main
from tf_darshan._cli import _COMMANDS, main

PACKAGES = ["tf_s3e_filesystem", "tf_arrow_ops", "tf_darshan", "tensorboard_plugin_io"]
RETURNED = {
    "Finding",
    "Info",
    "Profile",
    "Stats",
    "Summary",
    "Waiting",
}  # Users do not construct these.


def parameters(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        where = each.kind.name.lower() if each.kind > each.POSITIONAL_OR_KEYWORD else place
        plain = isinstance(each.default, None | bool | int | str | tuple)
        default = (
            f" = {each.default!r}" if plain else "" if each.default is each.empty else " = ..."
        )
        yield f"{name} argument {where} {each.name}{default}"


def names_in(package):
    module = importlib.import_module(package)
    for name in module.__all__:
        value, name = getattr(module, name), f"{package}.{name}"
        yield name
        if inspect.isclass(value) and value.__name__ in RETURNED:
            fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
            members = {*vars(value), *(field.name for field in fields)}
            yield from (f"{name}.{member}" for member in members if member[0] != "_")
        elif not (inspect.isclass(value) and issubclass(value, Exception)):
            yield from parameters(name, value)


def flags_of(program, run, command):
    with contextlib.redirect_stdout(io.StringIO()) as text, pytest.raises(SystemExit):
        run([command, "--help"])
    for flag in re.findall(r"(?:^  |, )(--?[a-z][\w-]*)", text.getvalue(), re.MULTILINE):
        yield f"{program} {command} {flag}"


def public_names():
    names = {name for package in PACKAGES for name in names_in(package)}
    for command in ARROW_COMMANDS:
        names.update(flags_of("tf_arrow_ops", arrow_main, command))
    names.update(flag for command in _COMMANDS for flag in flags_of("tf-darshan", main, command))
    return {name for name in names if not name.endswith((" -h", " --help"))}


def test_released_names_stay_and_new_ones_are_meant():
    assert public_names() == set(
        Path(__file__).with_name("public_names.txt").read_text().splitlines()
    )
