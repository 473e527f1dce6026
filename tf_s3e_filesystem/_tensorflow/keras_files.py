"""Lets Keras save and load on S3 in the formats that it can only write to a local folder."""

import json
import os
import posixpath
import tempfile
from pathlib import Path
from typing import Any

from tf_ingest._loading import import_tensorflow
from tf_s3e_filesystem._settings import SETTINGS
from tf_s3e_filesystem._tensorflow.wrapping import Call, on_s3

_SAVING = "keras.src.saving"
_LEGACY = "keras.src.legacy.saving.legacy_h5_format"
_MEMORY_FOLDER = "/dev/shm"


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


def _staging_folder() -> tempfile.TemporaryDirectory[str]:
    """What the user has us encrypt stays off the disk, unless they have named a folder."""
    encrypted = SETTINGS.get("customer_key") or SETTINGS.get("kms_key_id")
    encrypted = encrypted or "kms" in (SETTINGS.get("encryption") or "")
    parent = SETTINGS.get("spill_dir") or (_MEMORY_FOLDER if encrypted else tempfile.gettempdir())
    os.makedirs(parent, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix="s3e-keras-", dir=parent)


def _save(call: Call) -> Any:
    """Uploads only once Keras has written everything."""
    gfile = _gfile()
    parent, name = posixpath.split(call.url.rstrip("/"))
    with _staging_folder() as folder:
        result = call.original(os.path.join(folder, name))
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        # Loaders start from a JSON file, so it must not show before the files that it stands for.
        for path in sorted(files, key=lambda path: (path.suffix == ".json", -len(path.parts))):
            gfile.copy(str(path), f"{parent}/{path.relative_to(folder)}", overwrite=True)
    return result


def _save_model(call: Call) -> Any:
    """Keras builds a zip file in memory, and uploads that itself."""
    return call.original(call.url) if call.url.endswith(".keras") else _save(call)


def _export(call: Call) -> Any:
    """TensorFlow writes a SavedModel through its filesystems; other exporters call `open`."""
    if call.arguments["format"] == "tf_saved_model":
        return call.original(call.url)
    return _save(call)


def _load(call: Call) -> Any:
    gfile = _gfile()
    url = call.url.rstrip("/")
    parent, name = posixpath.split(url)
    with _staging_folder() as folder:

        def fetch(source: str) -> Path:
            relative = source.removeprefix(f"{parent}/")
            if ".." in relative.split("/") or relative.startswith("/"):
                raise ValueError(f"{url} refers to a file outside its folder: {relative}")
            target = Path(folder, relative)
            target.parent.mkdir(parents=True, exist_ok=True)
            gfile.copy(source, str(target))
            return target

        if name.endswith("weights.json"):
            for shard in _shard_names(fetch(url)):
                fetch(f"{parent}/{shard}")
        elif name.endswith((".keras", ".h5", ".hdf5")) or not gfile.isdir(url):
            fetch(url)
        else:
            for below, _, names in gfile.walk(url):
                for each in names:
                    fetch(posixpath.join(below, each))
        return call.original(os.path.join(folder, name))


def _shard_names(index: Path) -> set[str]:
    places = json.loads(index.read_bytes())["weight_map"].values()
    return {name for place in places for name in ([place] if isinstance(place, str) else place)}


def _refuse(call: Call) -> None:
    raise ValueError(
        f"OrbaxCheckpoint cannot write to {call.url}: Orbax does not use TensorFlow's "
        "filesystems. Use ModelCheckpoint, or give it a local folder."
    )
