"""Points a dataset at staged copies."""

from __future__ import annotations

import functools
import os
import warnings
from collections.abc import Callable
from typing import Any

import tf_ingest_storage as storage
from tf_darshan._staging.tier import Tier
from tf_ingest import _paths
from tf_ingest._tensorflow import import_tensorflow


def prefer_staged(directory: str | os.PathLike[str]) -> Callable[..., Any]:
    """A function for `Dataset.map` that swaps a path for its copy from `tf-darshan stage`.

        files = files.map(tf_darshan.prefer_staged("/nvme/staged")).map(tf.io.read_file)

    Other paths pass unchanged, as does whatever follows the path in a tuple. A copy is used only
    if its source has the same size and modification time, which is checked once, in this call.
    """
    tf = import_tensorflow("tf_darshan.prefer_staged")
    tier = Tier(directory)
    listed = tier.listed()
    current = tier.current(storage.stat_many(listed))
    if not listed:
        warnings.warn(f"Nothing is staged in {tier.directory}", stacklevel=2)
    elif len(current) < len(listed):
        warnings.warn(
            f"{len(listed) - len(current)} of the {len(listed)} copies in {tier.directory} are "
            "not used, since they or their sources have changed. Run `tf-darshan stage` again.",
            stacklevel=2,
        )
    real_folder = functools.cache(os.path.realpath)
    copies = {
        name: copy for source, copy in current.items() for name in _spellings(source, real_folder)
    }
    with tf.init_scope():
        # A table cannot be empty, and no file is called "".
        keys, values = ([b"", *map(os.fsencode, paths)] for paths in (copies, copies.values()))
        table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), "")

    @tf.autograph.experimental.do_not_convert
    def staged(path: Any, *rest: Any) -> Any:
        if isinstance(path, str | os.PathLike):
            path = copies.get(os.fspath(path), os.fspath(path))
        else:
            copy = table.lookup(tf.convert_to_tensor(path))
            path = tf.where(tf.equal(copy, ""), path, copy)
        return (path, *rest) if rest else path

    return staged


def _spellings(source: str, real_folder: Callable[[str], str]) -> set[str]:
    """The ways in which a dataset may name a file."""
    if _paths.scheme_of(source):
        return _paths.spellings(source)
    folder, name = os.path.split(source)
    real = real_folder(folder)
    # A label may be the folder's name, and the copy has the link's.
    same_label = os.path.basename(real) == os.path.basename(folder)
    absolute = {source, os.path.join(real if same_label else folder, name)}
    relative = set(map(os.path.relpath, absolute))
    return absolute | relative | {f"file://{p}" for p in absolute} | {f"./{p}" for p in relative}
