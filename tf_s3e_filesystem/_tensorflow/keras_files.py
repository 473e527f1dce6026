"""Lets Keras save and load on S3 in the formats that it can only write to a local folder."""

import contextlib
import json
import os
import posixpath
import re
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tf_ingest._status import Code, Status
from tf_ingest._tensorflow import import_tensorflow
from tf_s3e_filesystem import _operations
from tf_s3e_filesystem._settings import SETTINGS
from tf_s3e_filesystem._tensorflow.wrapping import Call, on_s3, tensorflow_errors

_SAVING = "keras.src.saving"
_LEGACY = "keras.src.legacy.saving.legacy_h5_format"
_MEMORY_FOLDER = "/dev/shm"
_WAITING_NAME = re.compile(r"\.[0-9a-f]{32}-\d+")
# What has waited less may belong to a save that is still running.
_LONGEST_SAVE_SECONDS = 24 * 3600


def wrap() -> None:
    for target, handler in {
        f"{_SAVING}.saving_lib:save_model": _save_model,
        f"{_SAVING}.saving_lib:save_weights_only": _save,
        f"{_LEGACY}:save_model_to_hdf5": _save,
        f"{_SAVING}.file_editor:KerasFileEditor.save": _save,
        "keras.src.models.model:Model.export": _export,
        f"{_SAVING}.saving_api:load_model": _load,
        f"{_SAVING}.saving_api:load_weights": _load,
        f"{_SAVING}.file_editor:KerasFileEditor.__init__": _load,
    }.items():
        on_s3(target, "filepath", handler)
    on_s3("keras.src.callbacks.orbax_checkpoint:OrbaxCheckpoint.__init__", "directory", _refuse)
    # For what `on_s3` refuses: callbacks would make a local folder called "s3:".
    on_s3("keras.src.utils.file_utils:makedirs", "path", lambda call: call.original(call.url))


def _gfile() -> Any:
    return import_tensorflow("Keras on S3").io.gfile


def _staging_folder(has_kms_key: Callable[[], bool]) -> tempfile.TemporaryDirectory[str]:
    """What is encrypted under the user's own key stays off the disk, unless they name a folder."""
    parent = SETTINGS.get("spill_dir")
    if not parent:
        encrypted = SETTINGS.get("customer_key") or SETTINGS.get("kms_key_id")
        encrypted = encrypted or "kms" in (SETTINGS.get("encryption") or "")
        with tensorflow_errors():
            encrypted = encrypted or has_kms_key()
        parent = _MEMORY_FOLDER if encrypted else tempfile.gettempdir()
    os.makedirs(parent, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix="s3e-keras-", dir=parent)


def _gives_kms_keys(folder: str) -> bool:
    try:
        return _operations.would_get_kms_key(f"{folder}/.probe")
    except PermissionError:  # The save itself may still be allowed.
        return True


def _save(call: Call) -> Any:
    """Uploads only once Keras has written everything."""
    parent, name = posixpath.split(call.url.rstrip("/"))
    with _staging_folder(lambda: _gives_kms_keys(parent)) as folder:
        result = call.original(os.path.join(folder, name))
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        # Loaders start from a JSON file, so it must not show before the files that it stands for.
        files.sort(key=lambda path: (path.suffix == ".json", -len(path.parts)))
        _upload(folder, [str(path.relative_to(folder)) for path in files], parent)
    return result


def _upload(folder: str, names: list[str], target: str) -> None:
    """An earlier save stays whole until all has arrived, and is never left mixed with this one."""
    gfile = _gfile()
    if len(names) == 1:
        gfile.copy(f"{folder}/{names[0]}", f"{target}/{names[0]}", overwrite=True)
        return
    _sweep(target)
    unique = uuid.uuid4().hex
    waiting = {name: f"{target}/.{unique}-{index}" for index, name in enumerate(names)}
    try:
        for name, url in waiting.items():
            gfile.copy(f"{folder}/{name}", url, overwrite=True)
        for name in names:
            if name.endswith(".json") and gfile.exists(f"{target}/{name}"):
                gfile.remove(f"{target}/{name}")
        for name, url in waiting.items():
            gfile.rename(url, f"{target}/{name}", overwrite=True)
    except BaseException as error:
        # Tidying up must not wait out an outage for a second time.
        if Status.of(error).code != Code.UNAVAILABLE:
            with contextlib.suppress(OSError):
                _discard(waiting.values())
        raise


def _sweep(folder: str) -> None:
    """Deletes what waits from saves that were killed or met an outage."""
    with tensorflow_errors(), contextlib.suppress(FileNotFoundError, PermissionError):
        _discard(
            f"s3://{entry.path}"
            for entry in _operations.list_folder(folder)
            if not entry.is_directory
            and _WAITING_NAME.fullmatch(posixpath.basename(entry.path))
            and time.time() - entry.mtime_ns / 1e9 > _LONGEST_SAVE_SECONDS
        )


def _discard(urls: Iterable[str]) -> None:
    for url in urls:
        with contextlib.suppress(FileNotFoundError):
            _operations.delete_file(url)


def _save_model(call: Call) -> Any:
    """Keras builds a zip file in memory, and uploads that itself."""
    return call.original(call.url) if call.url.endswith(".keras") else _save(call)


def _export(call: Call) -> Any:
    """TensorFlow writes a SavedModel through its filesystems; other exporters call `open`."""
    if call.arguments["format"] == "tf_saved_model":
        return call.original(call.url)
    return _save(call)


def _load(call: Call) -> Any:
    url = call.url.rstrip("/")
    parent, name = posixpath.split(url)
    sources = _files_of(url)
    with _staging_folder(lambda: any(map(_operations.has_kms_key, sources))) as folder:
        for source in sources:
            relative = source.removeprefix(f"{parent}/")
            if ".." in relative.split("/") or relative.startswith("/"):
                raise ValueError(f"{url} refers to a file outside its folder: {relative}")
            target = Path(folder, relative)
            target.parent.mkdir(parents=True, exist_ok=True)
            _gfile().copy(source, str(target))
        return call.original(os.path.join(folder, name))


def _files_of(url: str) -> list[str]:
    gfile = _gfile()
    if url.endswith("weights.json"):
        with gfile.GFile(url, "rb") as index:
            places = json.load(index)["weight_map"].values()
        shards = {name for each in places for name in ([each] if isinstance(each, str) else each)}
        return [url, *(f"{posixpath.dirname(url)}/{shard}" for shard in shards)]
    if url.endswith((".keras", ".h5", ".hdf5")) or not gfile.isdir(url):
        return [url]
    return [f"{folder}/{name}" for folder, _, names in gfile.walk(url) for name in names]


def _refuse(call: Call) -> None:
    raise ValueError(
        f"OrbaxCheckpoint cannot write to {call.url}: Orbax does not use TensorFlow's "
        "filesystems. Use ModelCheckpoint, or give it a local folder."
    )
