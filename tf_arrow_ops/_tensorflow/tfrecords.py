"""TFRecord files as tables. A first pass over the Examples finds each feature's type and length."""

import importlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from google.protobuf.message import DecodeError
from tqdm import tqdm

import tf_ingest_storage as storage
from tf_arrow_ops._tensorflow import host
from tf_ingest._status import Code, Status

_TYPES = {"bytes_list": pa.large_binary(), "float_list": pa.float32(), "int64_list": pa.int64()}
_RECORDS_AT_ONCE = 128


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

    def __init__(self, compressions: Mapping[str, str]) -> None:
        self._tf = host.tensorflow()
        self._compressions = compressions
        if any(map(storage.is_s3, compressions)):
            importlib.import_module("tf_s3e_filesystem")
        self.count = 0
        self.notes: list[str] = []
        self._features: dict[str, _Feature] | None = {}
        with tqdm(unit=" rows", desc="Reading types", delay=1, leave=False) as progress:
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
            except tf.errors.OpError as error:
                cause = error.message.rpartition("}} ")[2].partition(" [Op:")[0]
                raise Status(Code(error.error_code), f"{path}: {cause}").exception() from error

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
