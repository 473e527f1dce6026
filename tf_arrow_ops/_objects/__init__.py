"""Python objects as Arrow data. docs/object-format.md specifies the bytes.

The native module walks lists, tuples, sets, dicts, numbers, text and plain arrays. It hands every
other value to `dispatch`, which splits it into a name and simpler parts by way of one `*_types`
module for each library, and falls back to pickle.
"""

from tf_arrow_ops._objects.api import deserialize, serialize
from tf_arrow_ops._objects.errors import SerializationError
from tf_arrow_ops._objects.files import dump, load
from tf_arrow_ops._objects.registry import register_type

__all__ = [
    "SerializationError",
    "deserialize",
    "dump",
    "load",
    "register_type",
    "serialize",
]
