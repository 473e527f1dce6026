"""TFRecord files as tables. A first pass over the Examples finds each feature's type and length."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from google.protobuf.message import DecodeError
from tqdm import tqdm

from tf_arrow_ops import _storage
from tf_arrow_ops._library import binding

_TYPES = {"bytes_list": pa.large_binary(), "float_list": pa.float32(), "int64_list": pa.int64()}
_RECORDS_AT_ONCE = 128


def is_empty(path: str) -> bool:
    """Whether a file holds no record, compressed or not, as Beam and Spark leave some shards."""
    start = _storage.read(path, 4096)
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)  # Either header, gzip's or zlib's.
    try:
        return not start or (
            not stream.decompress(start, 1) and stream.eof and not stream.unused_data
        )
    except zlib.error:
        return False


def compression_of(path: str) -> str | None:
    """The compression with which a file's first record passes its checksum, if any does."""
    tf = binding.tensorflow()
    for compression in ("", "GZIP", "ZLIB"):
        try:
            if list(tf.data.TFRecordDataset(path, compression, buffer_size=1 << 16).take(1)):
                return compression
        except tf.errors.DataLossError:
            continue
    return None


@dataclass
class _Feature:
    kind: str | None = None
    lengths: set[int] = field(default_factory=set)

    def arrow_type(self) -> pa.DataType:
        values = _TYPES[self.kind or "bytes_list"]
        if self.lengths == {1}:
            return values
        (length, *others) = self.lengths
        return pa.large_list(values) if others or length == 0 else pa.list_(values, length)


def _values(feature: Any) -> Any:
    kind = feature.WhichOneof("kind")
    return getattr(feature, kind).value if kind else ()


class Records:
    """A column for each feature of tf.train.Example; for other records, one column `data`."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._tf = binding.tensorflow()
        self._compressions = {p: compression_of(p) or "" for p in paths if not is_empty(p)}
        self.count = 0
        self.notes: list[str] = []
        self._features: dict[str, _Feature] | None = {}
        with tqdm(unit=" rows", desc="Reading types") as progress:
            for path, records in self._batches():
                self._survey(path, records)
                self.count += len(records)
                progress.update(len(records))
        if not self._features:
            self.notes.append(
                "Not every record is a tf.train.Example: keeping them whole, as `data`"
            )

    def _batches(self) -> Iterator[tuple[str, list[bytes]]]:
        tf = self._tf
        for path, compression in self._compressions.items():
            batches = tf.data.TFRecordDataset(path, compression).batch(_RECORDS_AT_ONCE)
            try:
                for batch in batches.as_numpy_iterator():
                    yield path, batch.tolist()
            except tf.errors.DataLossError as error:
                cause = error.message.rpartition("}} ")[2].partition(" [Op:")[0]
                raise tf.errors.DataLossError(None, None, f"{path}: {cause}") from error

    def _parse(self, record: bytes) -> Any:
        """The features of an Example, or None if the record holds anything else."""
        try:
            example = self._tf.train.Example.FromString(record)
        except DecodeError:
            return None
        size = example.ByteSize()
        example.DiscardUnknownFields()  # Such as a SequenceExample's lists.
        return example.features.feature if example.ByteSize() == size else None

    def _survey(self, path: str, records: list[bytes]) -> None:
        for record in records:
            if self._features is None or (features := self._parse(record)) is None:
                self._features = None
                return
            for name, feature in features.items():
                known = self._features.setdefault(name, _Feature())
                kind = feature.WhichOneof("kind") or known.kind
                if known.kind not in (None, kind):
                    raise ValueError(f"{path}: feature {name!r} is both {known.kind} and {kind}")
                known.kind = kind
                known.lengths.add(len(_values(feature)))

    def tables(self) -> Iterator[pa.Table]:
        """A feature that a record lacks is a null."""
        types = {name: each.arrow_type() for name, each in sorted((self._features or {}).items())}
        for _, records in self._batches():
            if not types:
                yield pa.table({"data": pa.array(records, pa.large_binary())})
                continue
            examples = [self._tf.train.Example.FromString(r).features.feature for r in records]
            columns = {}
            for name, kind in types.items():
                pick = slice(None) if pa.types.is_nested(kind) else 0
                rows = [_values(each[name])[pick] if name in each else None for each in examples]
                columns[name] = pa.array(rows, kind)
            yield pa.table(columns)
