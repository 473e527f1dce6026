"""The files that a job read as data, and what each part of their cost means for the job."""

from __future__ import annotations

import os
from collections import Counter
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from tf_darshan._model.columns import Mask, as_mask, is_in, numbers, texts
from tf_darshan._model.file_table import by_file, real_opens
from tf_darshan._model.outputs import is_output
from tf_darshan._model.scope import as_on_disk
from tf_darshan._model.stored import StoredProfile

# What importing a module or starting the runtime reads. No advice about input applies to it.
_PROGRAM_FILES = (
    r"/(__pycache__|site-packages|dist-packages|lib/python3\.\d+)(/|$)|\.(py|pyc|so)(\.\d+)*$"
)
_SPLITS = ("train", "training", "val", "valid", "validation", "dev", "eval", "test", "testing")


class Inputs:
    """Per-file columns and masks; each has one value for each row of `profile.files`."""

    def __init__(self, profile: StoredProfile) -> None:
        self.profile = profile
        self.files = profile.files
        self.paths = texts(self.files, "path")
        self.is_program = as_mask(pc.match_substring_regex(self.paths, _PROGRAM_FILES))
        self.is_output = is_output(self.files)
        self.is_data = (self["bytes_read"] > 0) & ~self.is_program & ~self.is_output
        self.opens = real_opens(profile.record, self.files)
        self.on_s3 = is_in(self.files, "layer", ["s3"])

    def __getitem__(self, name: str) -> NDArray[Any]:
        return numbers(self.files, name)

    def s3(self, name: str) -> NDArray[Any]:
        record = self.profile.record
        return by_file(record, record.s3, name)

    @cached_property
    def sizes(self) -> NDArray[Any]:
        """Where a size is unknown, the bytes read stand in for it."""
        return np.where(self["size"] >= 0, self["size"], self["bytes_read"])

    @cached_property
    def seconds(self) -> NDArray[Any]:
        return self["read_seconds"] + self["meta_seconds"]

    @cached_property
    def thread_seconds(self) -> float:
        """All time in reads and metadata calls, except those on files being written."""
        summary = self.profile.summary
        return summary.read_seconds + summary.meta_seconds - self.seconds[self.is_output].sum()

    @cached_property
    def delay_factor(self) -> float:
        """Seconds of delay for each second of the input's thread time."""
        return self.profile.waiting.read_delay_seconds / max(self.thread_seconds, 1e-9)

    def delay(self, thread_seconds: float) -> float:
        """The part of the job's delay that this much of the input's thread time accounts for."""
        return float(min(thread_seconds, self.thread_seconds) * self.delay_factor)

    def delay_of(self, files: Mask) -> float:
        return self.delay(self.seconds[files].sum())

    def folders_of(self, files: Mask) -> list[str]:
        """The deepest folder that holds those of the commonest type, or each of its splits."""
        paths = self.paths.filter(files).to_pylist()
        ((suffix, _),) = Counter(os.path.splitext(path)[1] for path in paths).most_common(1)
        folders = {os.path.dirname(p) for p in paths if os.path.splitext(p)[1] == suffix}
        parts = sorted(folder.split("/") for folder in folders)
        depth = sum(
            1 for _ in takewhile(lambda p: p[0] == p[1], zip(parts[0], parts[-1], strict=False))
        )
        if all(len(each) > depth and each[depth].lower() in _SPLITS for each in parts):
            depth += 1
        found = sorted({"/".join(each[:depth]) for each in parts})
        return [as_on_disk(folder) for folder in found if folder and not folder.endswith(":/")]

    def costliest(self, files: Mask) -> str:
        return self.paths[int(np.where(files, self["seconds"], -1).argmax())].as_py()
