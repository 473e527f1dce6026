"""Tells a folder's examples from the files that lie beside them, and what kind they are."""

import collections
import fnmatch
import re
import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import tf_ingest_storage as storage
from tf_arrow_ops._sources import listing
from tf_arrow_ops._sources.listing import Found

_MEDIA = {
    "image": "avif bmp dcm gif heic jfif jp2 jpe jpeg jpg pgm png ppm tif tiff webp",
    "audio": "aac aif aiff au flac m4a mp3 ogg opus wav",
    "video": "avi m4v mkv mov mp4 mpeg mpg webm",
}
_FAMILY = {suffix: family for family, suffixes in _MEDIA.items() for suffix in suffixes.split()}
# These describe other files, where there are others.
_SIDE = re.compile(
    r"aae|cfg|crc|csv|db|html?|idx|index|ini|ipynb|jsonl?|lock|log|md5?|ndjson|py|sh|sha\d+|srt"
    r"|tsv|txt|vtt|xlsx?|xml|xmp|ya?ml"
)
_CLUTTER = re.compile(
    r"(licen[cs]e|readme|notice|copying|md5sums|sha\d+sums)(\.(md|txt|rst|html))?|thumbs\.db"
    r"|desktop\.ini|.*_\$folder\$|_(success|metadata|common_metadata|(started|committed)_.*)"
)
COMPRESSIONS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd"}
_TEXT_FORMATS = {"csv": "csv", "tsv": "csv", "jsonl": "jsonl", "ndjson": "jsonl", "json": "jsonl"}
_TABLE_STARTS = (b"ARROW1", b"PAR1", b"PARE", b"FEA1", b"\xff\xff\xff\xff")


class Choice(NamedTuple):
    kept: list[Found]
    notes: list[str]


def all_files(path: str) -> list[Found]:
    """But for those whose names, or whose folders' names, start with a dot."""
    shown = listing.look(path, lambda name: name.startswith(".") or name == "__MACOSX")
    if isinstance(shown, storage.Entry):
        return [Found(shown, ())]
    return [Found(f, shown.folders_of(f)) for f in shown.files if not f.name.startswith(".")]


def relative_path(file: Found) -> str:
    return "/".join([*file.folders, file.entry.name])


def suffix_of(file: Found) -> str:
    """In lower case, and from under a compression's."""
    _, *suffixes = file.entry.name.lower().split(".")
    if len(suffixes) > 1 and suffixes[-1] in COMPRESSIONS:
        suffixes.pop()
    return suffixes[-1] if suffixes else ""


def _stem(file: Found) -> str:
    return file.entry.name.rpartition(".")[0] or file.entry.name


def _examples(files: Sequence[Found]) -> list[Found]:
    by_suffix = collections.defaultdict(list)
    for file in files:
        by_suffix[suffix_of(file)].append(file)
    sides = {suffix: each for suffix, each in by_suffix.items() if _SIDE.fullmatch(suffix)}
    families: dict[str, list[Found]] = collections.defaultdict(list)
    for suffix in sorted(by_suffix.keys() - sides.keys()):
        families[_FAMILY.get(suffix, "other")] += by_suffix[suffix]
    main: tuple[str, list[Found]] = max(
        sorted(families.items(), key=lambda f: f[0] == "other"), key=_count, default=("", [])
    )
    # Text is the data only if it outnumbers the rest without describing it file by file.
    described = {name for file in main[1] for name in (_stem(file), file.entry.name)}
    alone = {s: [f for f in each if _stem(f) not in described] for s, each in sides.items()}
    text = max(alone.items(), key=_count, default=("", []))
    chosen = {
        file.entry.path for file in (sides[text[0]] if _count(text) > _count(main) else main[1])
    }
    return [file for file in files if file.entry.path in chosen]


def _count(group: tuple[str, list[Found]]) -> int:
    return len(group[1])


def left_out(before: Sequence[Found], after: Sequence[Found], why: str) -> list[str]:
    if len(before) == len(after):
        return []
    kept = {file.entry.path for file in after}
    first = next(file for file in before if file.entry.path not in kept)
    return [f"Leaving out {len(before) - len(after):,} {why}, such as {relative_path(first)}"]


def included(files: Sequence[Found], globs: Sequence[str]) -> list[Found]:
    """A glob is for a file's name, or if it has a slash, for its path from the source."""

    def fits(file: Found, glob: str) -> bool:
        if "/" in glob:
            return storage.fits(relative_path(file), glob)
        return fnmatch.fnmatchcase(file.entry.name.lower(), glob.lower())

    return [file for file in files if not globs or any(fits(file, glob) for glob in globs)]


def choose(files: Sequence[Found], globs: Sequence[str]) -> Choice:
    # A broken link has no ETag. It stands for data that is missing, as reading it will say.
    filled = [file for file in files if file.entry.size > 0 or not file.entry.etag]
    if globs:
        kept, why = included(filled, globs), "not included"
    else:
        plain = [file for file in filled if not _CLUTTER.fullmatch(file.entry.name.lower())]
        kept, why = _examples(plain or filled), "beside the examples (--include names those)"
    return Choice(kept, left_out(files, filled, "empty") + left_out(filled, kept, why))


def _starts_a_record(start: bytes) -> bool:
    """A TFRecord starts with its length, and the masked CRC-32C of that."""
    crc = 0xFFFFFFFF
    for byte in start[:8]:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 & -(crc & 1))
    crc ^= 0xFFFFFFFF
    return start[8:12] == struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def record_compression(path: str) -> str | None:
    """TensorFlow's name for a TFRecord file's compression, or "EMPTY". None for other files."""
    start = storage.read(path, 4096)
    if not start or _starts_a_record(start):
        return "" if start else "EMPTY"
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)  # Either header, gzip's or zlib's.
    try:
        inner = stream.decompress(start, 12)
    except zlib.error:
        return None
    if not inner and stream.eof and not stream.unused_data:  # As Beam and Spark leave some shards.
        return "EMPTY"
    return ("GZIP" if start[0] == 0x1F else "ZLIB") if _starts_a_record(inner) else None


def _is_binary_data(file: Found) -> bool:
    is_hidden = any(map(listing.is_hidden, file.folders))
    return (
        listing.is_data(file.entry.name) and not is_hidden and not _SIDE.fullmatch(suffix_of(file))
    )


def record_files(files: Sequence[Found]) -> list[Found]:
    """Any of these that holds no records is damaged, and is not passed over."""
    return [file for file in files if _is_binary_data(file)]


def detect(files: Sequence[Found], examples: Sequence[Found]) -> str:
    """One of `FORMATS`."""
    suffix = suffix_of(examples[0])
    if suffix in _FAMILY:
        return "files"
    for file in files:
        if file.entry.size and _is_binary_data(file):
            if storage.read(file.entry.path, 8).startswith(_TABLE_STARTS):
                return "arrow"
            if (compression := record_compression(file.entry.path)) is None:
                break
            if compression != "EMPTY":
                return "tfrecord"
    if len(examples) > 1:  # A file for each example, as in a folder for each class, stays whole.
        in_classes = all(file.folders and "=" not in file.folders[0] for file in examples)
        if in_classes or (suffix == "json" and not examples[0].entry.name.startswith("part-")):
            return "files"
    return _TEXT_FORMATS.get(suffix, "files")
