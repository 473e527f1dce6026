"""A table of settings, which drives `configure`, the environment variables and the docs."""

import difflib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from tf_ingest._parsers import Parser


@dataclass(frozen=True)
class Setting:
    name: str
    parse: Parser
    default: Any  # As a user would write it, such as "8MiB". None is "unset".
    help: str
    # Other variables that set it, after its own; with a parser where their units differ.
    aliases: tuple[str | tuple[str, Parser], ...] = ()


class Settings:
    """`configure` beats the environment, which beats the default."""

    def __init__(self, prefix: str, table: Iterable[Setting]) -> None:
        self.prefix = prefix
        self.table = {setting.name: setting for setting in table}
        self._configured: dict[str, Any] = {}

    def variables(self, name: str) -> dict[str, Parser]:
        """The environment variables of a setting, strongest first."""
        setting = self.table[name]
        names = (f"{self.prefix}{name.upper()}", *setting.aliases)
        return dict((each, setting.parse) if isinstance(each, str) else each for each in names)

    def configure(self, **values: Any) -> None:
        """Applies all of `values`, or none if one is bad. None hands back to the environment."""
        configured = dict(self._configured)
        for name, value in values.items():
            if name not in self.table:
                near = difflib.get_close_matches(name, self.table, n=1)
                hint = f"did you mean {near[0]}?" if near else f"there are {', '.join(self.table)}"
                raise TypeError(f"No setting is called {name}; {hint}")
            if value is None:
                configured.pop(name, None)
            else:
                configured[name] = _parsed(self.table[name], name, self.table[name].parse, value)
        self._configured = configured

    def reset(self) -> None:
        """Forgets every `configure`."""
        self._configured = {}

    def get(self, name: str, environ: Mapping[str, str] = os.environ) -> Any:
        """The value in force. An empty variable is unset; a bad one is named in a ValueError."""
        if name in self._configured:
            return self._configured[name]
        setting = self.table[name]
        for variable, parse in self.variables(name).items():
            if text := _unquoted(environ.get(variable, "")):
                return _parsed(setting, variable, parse, text)
        return None if setting.default is None else setting.parse(setting.default)

    def is_given(self, name: str) -> bool:
        """Whether `configure` or a variable has set it."""
        variables = (_unquoted(os.environ.get(each, "")) for each in self.variables(name))
        return name in self._configured or any(variables)

    def values(self, environ: Mapping[str, str] = os.environ) -> dict[str, Any]:
        """Every value in force."""
        return {name: self.get(name, environ) for name in self.table}


def _parsed(setting: Setting, source: str, parse: Parser, value: Any) -> Any:
    if setting.default is None and isinstance(value, str) and value.lower() == "none":
        return None
    try:
        return parse(value)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None


def _unquoted(text: str) -> str:
    """Docker's env files and some job scripts pass quotes and line ends on as they are."""
    text = text.strip()
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1].strip() if quoted else text
