"""`pack`: chooses the files and their reader, and hands the rows to `write_dataset`."""

import codecs
import os
import random
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from tqdm import tqdm

import tf_ingest_storage as storage
from tf_arrow_ops._format.casting import conformed, expanded_schema
from tf_arrow_ops._format.tensors import require_names
from tf_arrow_ops._pack import choosing, labels, small_files
from tf_arrow_ops._sources import listing, logged_tables, splits
from tf_arrow_ops._sources.listing import Found
from tf_arrow_ops._sources.part import Part
from tf_arrow_ops._sources.partitions import partition_values
from tf_arrow_ops._sources.parts import as_types, open_parts, parts_of
from tf_arrow_ops._sources.schemas import all_names, common_schema
from tf_arrow_ops._write.dataset import write_dataset
from tf_ingest._printable import printable

FORMATS = ("auto", "files", "tfrecord", "arrow", "csv", "jsonl")


@dataclass
class Content:
    tables: Iterable[pa.Table]  # Of one schema.
    rows: int
    notes: list[str] = field(default_factory=list)


def _from_parts(parts: Sequence[Part]) -> Content:
    schema = expanded_schema(common_schema(parts, all_names(parts)))

    def tables() -> Iterator[pa.Table]:
        yield pa.Table.from_batches([], schema)
        for part in parts:
            yield from part.tables(schema)

    return Content(tables(), sum(int(p.source.rows[p.counted_batches()].sum()) for p in parts))


@dataclass(frozen=True)
class _Job:
    path: str
    target: str
    include: Sequence[str]
    types: dict[str, pa.DataType]

    def outside_target(self, files: list[Found]) -> list[Found]:
        """Shards that an earlier run put below the source are not more of it."""
        return [
            file for file in files if not file.entry.path.startswith(f"{self.target}/")
        ] or files

    def arrow(self) -> Content:
        files = choosing.included(self.outside_target(listing.find(self.path)), self.include)
        if not files:
            raise listing.not_found(f"{self.path}: no Arrow or Parquet file is included")
        return _from_parts(parts_of(files, self.types))

    def _live(self, files: Sequence[Found]) -> list[Found]:
        kept = [file for file in files if not any(map(listing.is_hidden, file.folders))]
        if not kept:
            raise listing.not_found(f"{self.path}: there are no files to pack")
        paths = [file.entry.path for file in kept]
        logged_tables.refuse_logged(paths, {})
        splits.refuse_mixed(paths, self.path)
        return kept

    def records(self, files: Sequence[Found]) -> Content:
        from tf_arrow_ops._tensorflow.tfrecords import Records  # It needs protobuf.

        paths = [file.entry.path for file in self._live(files)]
        found = zip(paths, storage.side_by_side(choosing.record_compression, paths), strict=True)
        records = Records({path: kind or "" for path, kind in found if kind != "EMPTY"})
        return Content(records.tables(), records.count, records.notes)

    def text(self, files: list[Found], kind: str, encoding: str, decimal: str | None) -> Content:
        from tf_arrow_ops._pack import csv_files, json_lines  # They are slow to import.

        files = self._live(files)
        paths = [file.entry.path for file in files]
        reader = (
            csv_files.CsvFiles(paths, encoding, decimal, self.types)
            if kind == "csv"
            else json_lines.JsonLines(paths, encoding)
        )
        notes = reader.notes() if isinstance(reader, csv_files.CsvFiles) else []
        partitions = partition_values([file.folders for file in files], self.types)
        kinds = {each.name: each.type for each in reader.schema}
        added = {n: v.type for each in partitions for n, v in each.items() if n not in kinds}
        require_names([*kinds, *added], [*self.types], "types")
        schema = pa.schema({**kinds, **added, **self.types})

        def tables() -> Iterator[pa.Table]:
            yield schema.empty_table()
            for path, partition in zip(paths, partitions, strict=True):
                for table in reader.tables(path):
                    for name in added.keys() & partition.keys():
                        table = table.append_column(name, pa.repeat(partition[name], len(table)))
                    yield conformed(table, schema, path)

        columns = ", ".join(f"{each.name} ({each.type})" for each in schema)
        return Content(tables(), reader.rows, [f"Columns: {columns}", *notes])

    def _classes_in(self, folder: str) -> list[str]:
        return small_files.class_folders(
            choosing.choose(choosing.all_files(folder), self.include)[0]
        )

    def _classes(self, files: list[Found], given: Any, append: bool) -> list[str]:
        found = small_files.class_folders(files)
        if given is not None:
            names = labels.given_classes(given)
            if unknown := sorted(set(found).difference(names)):
                raise ValueError(f"{self.path} has the class {unknown[0]!r}, which --classes lacks")
            if not found:
                raise ValueError(f"{self.path} has no folders for --classes to number")
            return names
        by_split = {
            splits.split_in(n): n
            for n in found
            if not splits.without_split(n).strip("0123456789_-")
        }
        by_split.pop(None, None)
        if len(by_split) > 1:
            one, other, *_ = by_split.values()
            raise ValueError(
                f"{self.path} holds several splits, such as {one} and {other}; pack each alone. "
                "If they are classes, name them with --classes"
            )
        if found and append and (stored := labels.stored_classes(self.target)):
            return list(dict.fromkeys([*stored, *found]))
        base = files[0].entry.path.removesuffix(f"/{choosing.relative_path(files[0])}")
        glob = self.path[len(base) :]
        return found and labels.own_classes(
            found, base, self.target, lambda other: self._classes_in(other + glob)
        )

    def files(self, files: list[Found], classes: Any, append: bool, seed: int | None) -> Content:
        names = self._classes(files, classes, append)
        kept = [file for file in files if file.folders or not names]
        notes = choosing.left_out(files, kept, "in no class's folder")
        if choosing.suffix_of(kept[0]) in ("csv", "tsv", "jsonl", "ndjson"):
            notes.append("Each file becomes one row; --format csv or jsonl reads the rows in them")
        if seed is not None:
            random.Random(seed).shuffle(kept)
        return Content(small_files.tables(kept, names), len(kept), notes)


def _encoding(name: str) -> str:
    try:
        codec = codecs.lookup(name).name
    except LookupError:
        raise ValueError(f"there is no encoding {name!r}") from None
    return "utf-8-sig" if codec == "utf-8" else codec


def pack(
    source: Any,
    directory: str | os.PathLike[str],
    *,
    format: str = "auto",
    include: str | Sequence[str] = (),
    classes: str | os.PathLike[str] | Sequence[str] | None = None,
    shuffle: bool = True,
    seed: int = 0,
    types: Mapping[str, Any] | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
    **writing: Any,
) -> list[str]:
    """Converts data to shards, and returns their paths. It prints what the command does.

        pack("photos/val", "s3://my-bucket/val", classes="s3://my-bucket/train")

    Args:
      source: a file, folder or glob on any scheme; or a pyarrow dataset or a table.
      directory: where the shards go.
      format: "files", "tfrecord", "arrow" (Parquet too), "csv" or "jsonl". "auto" tells.
      include: globs for the files to take, in place of telling examples from side files.
      classes: their names in the order of their labels, a file of them, or another dataset.
      shuffle: whether small files are stored in a random order, which `seed` sets.
      types: the Arrow types of some columns of a table, as for `dataset`.
      encoding: that of CSV or JSON Lines.
      decimal: a CSV file's decimal mark, where its values leave that open.
      writing: the keyword arguments of `write_dataset`.

    Raises:
      ValueError: for a bad argument, or data that is ambiguous. Nothing is written.
      OSError: for a file that is missing, unreadable or damaged, or a folder that is taken.
    """
    if format not in FORMATS:
        raise ValueError(f"format is one of {FORMATS}, found {format!r}")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal is '.' or ',', found {decimal!r}")
    if not isinstance(source, str | bytes | os.PathLike):
        if include or classes is not None or format not in ("auto", "arrow"):
            raise ValueError("include, classes and format need one file, folder or glob as source")
        return _write(_from_parts(open_parts(source, None, types)), directory, writing)
    globs = [include] if isinstance(include, str) else list(include)
    job = _Job(storage.normalize(source), storage.normalize(directory), globs, as_types(types))
    files = job.outside_target(choosing.all_files(job.path))
    examples, notes = choosing.choose(files, globs)
    if not examples:
        raise listing.not_found(". ".join([f"{job.path}: there are no files to pack", *notes]))
    files = choosing.included(files, globs)
    kind = choosing.detect(files, examples) if format == "auto" else format
    if classes is not None and kind != "files":
        raise ValueError(f"--classes is for folders of small files, and {job.path} is {kind}")
    if types and kind in ("files", "tfrecord"):
        raise ValueError(f"types are for tables, and {job.path} is {kind}")
    if kind == "arrow":
        content, notes = job.arrow(), []
    elif kind == "tfrecord":
        kept = files if globs or len(files) == 1 else choosing.record_files(files)
        content, notes = job.records(kept), choosing.left_out(files, kept, "beside the records")
    elif kind == "files":
        content = job.files(
            examples, classes, bool(writing.get("append")), seed if shuffle else None
        )
    else:
        content = job.text(examples, kind, _encoding(encoding), decimal)
    content.notes[:0] = notes
    return _write(content, directory, writing)


def _write(content: Content, directory: str | os.PathLike[str], writing: Any) -> list[str]:
    for note in content.notes:  # Names come from files, and must not steer the terminal.
        print(printable(note), file=sys.stderr)
    with tqdm(total=content.rows, unit=" rows", desc="Packing") as progress:

        def counted() -> Iterator[pa.Table]:
            for table in content.tables:
                yield table
                progress.update(table.num_rows)

        paths = write_dataset(counted(), directory, **writing)
    shards = "1 shard" if len(paths) == 1 else f"{len(paths)} shards"
    print(f"Packed {content.rows} rows into {shards} in {os.fspath(directory)}")
    return paths
