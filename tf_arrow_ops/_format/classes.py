"""The names of a dataset's classes, in the order of their labels."""

import contextlib
import json

import pyarrow as pa

KEY = b"classes"
COLUMN = "label"


def classes_of(schema: pa.Schema) -> list[str] | None:
    """As `pack` or Hugging Face put them into the schema's metadata."""
    metadata = schema.metadata or {}
    with contextlib.suppress(LookupError, RecursionError, TypeError, ValueError):
        if KEY in metadata:
            names = json.loads(metadata[KEY])
        else:
            names = json.loads(metadata[b"huggingface"])["info"]["features"][COLUMN]["names"]
        if names and isinstance(names, list) and all(isinstance(name, str) for name in names):
            return names
    return None


def with_classes(schema: pa.Schema, names: list[str]) -> pa.Schema:
    return schema.with_metadata({**(schema.metadata or {}), KEY: json.dumps(names)})


def joined(first: list[str] | None, second: list[str] | None) -> list[str] | None:
    """The longer list. Raises ValueError unless it starts with the other."""
    for label, (one, other) in enumerate(zip(first or (), second or (), strict=False)):
        if one != other:
            raise ValueError(
                f"label {label} is {other!r}, but {one!r} in the data before it; pack it again "
                "with --classes and the other dataset's folder"
            )
    return max(first or [], second or [], key=len) or None
