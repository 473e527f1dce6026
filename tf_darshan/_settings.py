"""The tracer's settings."""

import os
import re
from collections.abc import Iterable
from typing import Any

from tf_ingest._parsers import boolean, choice, integer, path
from tf_ingest._settings import Setting, Settings


def folders(value: Any) -> tuple[str, ...]:
    """Absolute paths or URLs, from a list or from text that commas or colons divide."""
    if isinstance(value, str) and not os.path.exists(value):
        value = [part.strip() for part in re.split(r",|:(?!//)", value) if part.strip()]
    elif isinstance(value, str | bytes | os.PathLike):
        value = [value]
    if not isinstance(value, Iterable):
        raise ValueError(f"expected a folder or a list of folders, found {value!r}")
    return tuple(map(_folder, value))


def _folder(value: Any) -> str:
    is_url = isinstance(value, str) and "://" in value
    folder = re.sub("^s3e://", "s3://", value).rstrip("/") if is_url else path(value)
    if "*" in folder and not os.path.exists(folder):
        raise ValueError(f"expected a folder or a file, not a pattern, found {value!r}")
    return folder


def _library(value: Any) -> str:
    """A bare file name is left for the loader to find."""
    is_bare = isinstance(value, str) and value and "/" not in value and not os.path.exists(value)
    return value if is_bare else path(value)


def _drawn_events(value: Any) -> int:
    """The library takes -1 for `auto`."""
    return -1 if str(value).strip().lower() == "auto" else int(integer(0, 2_000_000)(value))


SETTINGS = Settings(
    "TF_DARSHAN_",
    [
        Setting("enabled", boolean, True, "Whether captures record I/O, and jobs are counted."),
        Setting(
            "engine",
            choice("auto", "builtin", "darshan"),
            "auto",
            "Where the counts come from: `darshan`, `builtin`, or `auto` for Darshan only if it "
            "is already loaded or `library` names it.",
        ),
        Setting(
            "library",
            _library,
            None,
            "The `libdarshan.so` to use, or the folder it is installed in. Unset, the engine "
            "`darshan` seeks it along the loader's path and through a site module's variables.",
        ),
        Setting(
            "timeline", boolean, True, "Whether to keep an event for each call, or only counters."
        ),
        Setting(
            "include",
            folders,
            (),
            "Record only below these folders or URLs. In a variable, commas divide them.",
        ),
        Setting(
            "exclude",
            folders,
            (),
            "Record nothing below these. Where both lists hold a path, the longer entry decides.",
        ),
        Setting(
            "max_events",
            integer(0, 20_000_000),
            1_000_000,
            "Events kept in one capture, at 32 bytes each. Later ones are counted but not kept.",
        ),
        Setting(
            "max_drawn_events",
            _drawn_events,
            "auto",
            "Events given to the Trace Viewer. Of more, it gets the longest. `auto` is all of up "
            "to 10,000, or else 2,000 for each second of the capture, from 1,000 to 50,000.",
        ),
        Setting(
            "max_files",
            integer(1, 5_000_000),
            1_000_000,
            "Files with counters of their own in one capture. Later ones share a row.",
        ),
        Setting(
            "record_arguments",
            boolean,
            False,
            "Whether profiles and Darshan logs hold the script's arguments, which may be secret.",
        ),
        Setting(
            "read_parallelism",
            integer(1, 1024),
            None,
            "Runs each `Dataset.map` that calls `tf.io.read_file` this many at a time, whatever "
            "the script asks for. `tf-darshan tune` chooses it.",
        ),
    ],
)
