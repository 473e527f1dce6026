"""Seeds for common/value_fuzzer.cc."""

from tf_ingest._values import encode


def write(folder):
    values = [None, 1, 0.5, "text", b"bytes", [], [1, [2]], {"version": 2, "files": [{"a": None}]}]
    for number, value in enumerate(values):
        (folder / str(number)).write_bytes(encode(value))
