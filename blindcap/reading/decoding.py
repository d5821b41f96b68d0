"""From a file's bytes to its text: compression, archives and encodings."""

from __future__ import annotations

import io
import math
import os
import re
from typing import IO

from charset_normalizer import from_bytes
from xopen import xopen

from blindcap.reading import limits
from blindcap.reading.captions import ReadOptions
from blindcap.reading.formats.json_text import without_surroundings
from blindcap.reading.parts import choose_parts
from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.notices import MINOR, warn

_WIDE_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_NARROW_ENCODINGS = ["utf_8", "cp1252"]


def too_large(source: str) -> BlindcapError:
    return BlindcapError(
        f"{source} is over the limit of {limits.MAX_FILE_BYTES / 2**20:,.0f} MiB, uncompressed. "
        "Split it into several files, or keep only its id and caption columns."
    )


def damaged(source: str, error: Exception) -> BlindcapError:
    return BlindcapError(
        f"{source} is a damaged archive ({first_line(error)}). Download or compress it again."
    )


def _read_within_limit(stream: IO[bytes], source: str) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(1 << 22):
        size += len(chunk)
        if size > limits.MAX_FILE_BYTES:
            raise too_large(source)
        chunks.append(chunk)
    return b"".join(chunks)


def read_bytes(path: str) -> bytes:
    """The content of a file or pipe, unpacked if its first bytes show that it is compressed."""
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > limits.MAX_FILE_BYTES:
                raise too_large(path)
            stored = _read_within_limit(file, path)
    except OSError as error:
        raise BlindcapError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:
        with xopen(io.BytesIO(stored), "rb", threads=0) as unpacked:
            return _read_within_limit(unpacked, path)
    except BlindcapError:
        raise
    except Exception as error:  # Each kind of compression has exceptions of its own.
        raise damaged(path, error) from None


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def unzip(
    source: str, data: bytes, options: ReadOptions, coco_kind: str = "captions"
) -> tuple[dict[str, bytes], bool]:
    """The chosen files of a zip or sheets of a workbook, and whether the splits chose them.

    Of COCO's archive, only the files of one kind count, such as captions or instances.
    """
    import zipfile

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        of_coco = re.compile(rf"(?:.*/)?{coco_kind}_([a-z]+\d*)\.json")
        by_split = {match[1]: name for name in names if (match := of_coco.fullmatch(name))}
        is_workbook, is_by_split = "xl/workbook.xml" in names, False
        if not is_workbook:
            parts = by_split if by_split and options.part not in names else {n: n for n in names}
            chosen, is_by_split = choose_parts(source, parts, options)
            names = [parts[name] for name in chosen]
        if sum(archive.getinfo(name).file_size for name in names) > limits.MAX_FILE_BYTES:
            raise too_large(source)
        if is_workbook:
            from blindcap.reading.formats.workbooks import sheets_as_csv

            sheets = sheets_as_csv(data)
            chosen, is_by_split = choose_parts(source, sheets, options)
            return {name: sheets[name] for name in chosen}, is_by_split
        return {n: _read_within_limit(archive.open(n), source) for n in names}, is_by_split
    except BlindcapError:
        raise
    except Exception as error:  # zipfile and openpyxl raise a dozen kinds on damaged input.
        raise damaged(source, error) from None


def decode(source: str, data: bytes) -> str:
    """Text in any Unicode encoding, or else in Windows-1252."""
    # Left to itself, the library would judge by how tidy the text looks. It then takes some valid
    # UTF-8, such as captions with colour codes, for UTF-16 or Windows-1252.
    encodings = _WIDE_ENCODINGS if b"\0" in data[:2000] else _NARROW_ENCODINGS
    matches = from_bytes(data, cp_isolation=encodings, threshold=math.inf)
    match = next((found for found in matches if found.encoding == "utf_8"), matches.best())
    text = "\0" if match is None else str(match)
    is_unmarked_noise = encodings is _WIDE_ENCODINGS and not re.search(r"[\n ,\t]", text[:2000])
    if "\0" in text or is_unmarked_noise or len(re.findall("[\1-\x08\x0e-\x19]", text[:2000])) > 5:
        raise BlindcapError(
            f"{source} holds binary data, or text in an unknown encoding. "
            "Give JSON, CSV, TSV or text in UTF-8, or Parquet or an Excel workbook."
        )
    if match and match.encoding == "cp1252":
        _check_not_mixed(source, data)
        warn(f"{source} is not UTF-8; read as Windows-1252.", MINOR)
    return text


def _check_not_mixed(source: str, data: bytes) -> None:
    """Read as Windows-1252, the UTF-8 part of a file would turn into other words."""
    if not data.decode(errors="ignore").isascii():
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise BlindcapError(
            f"{source}, line {line}: this line is not UTF-8, but others are. Save it all as UTF-8."
        )


def read_text(path: str) -> str:
    return without_surroundings(path, decode(path, read_bytes(path)))
