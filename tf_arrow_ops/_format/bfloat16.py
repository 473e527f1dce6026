"""The extension type that carries bfloat16, which Arrow lacks."""

import contextlib
from typing import Any

import pyarrow as pa

NAME = "tf_ingest.bfloat16"


class Type(pa.ExtensionType):
    def __init__(self) -> None:
        super().__init__(pa.uint16(), NAME)

    def __arrow_ext_serialize__(self) -> bytes:
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage_type: Any, serialized: bytes) -> "Type":
        if storage_type != pa.uint16():
            raise pa.ArrowInvalid(f"{NAME} is stored as uint16, not as {storage_type}")
        return cls()


def bfloat16() -> pa.ExtensionType:
    """The Arrow type that becomes tf.bfloat16: each value's 16 bits, stored as uint16.

    pa.ExtensionArray.from_storage(bfloat16(), pa.array(values.view("uint16")))
    """
    return Type()


with contextlib.suppress(pa.ArrowKeyError):  # The module is being imported again.
    pa.register_extension_type(Type())
