"""From a file's bytes to its text: compression, archives and encodings."""

from __future__ import annotations

import io
import math
import os
import re
from collections.abc import Sequence
from typing import IO

from charset_normalizer import from_bytes
from xopen import xopen

from blindcap.reading import limits
from blindcap.reading.splits import choose_splits
from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.notices import warn

_WIDE_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_NARROW_ENCODINGS = ["utf_8", "cp1252"]
_COCO_MEMBER = re.compile(r"(?:.*/)?captions_([a-z]+\d*)\.json")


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


def unzip(source: str, data: bytes, splits: Sequence[str]) -> tuple[dict[str, bytes], bool]:
    """The files to read from a zip, and whether the splits chose them.

    That is its only file, the chosen caption files of COCO's archive, or a workbook's sheets.
    """
    import zipfile

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        by_split = {match[1]: name for name in names if (match := _COCO_MEMBER.fullmatch(name))}
        is_workbook = "xl/workbook.xml" in names
        if by_split:
            names = [by_split[s] for s in choose_splits(source, dict.fromkeys(by_split), splits)]
        elif len(names) != 1 and not is_workbook:
            raise BlindcapError(
                f"{source} is a zip of {len(names)} files, and neither an Excel workbook nor "
                "COCO's annotation archive. Unpack it and name the caption file."
            )
        if sum(archive.getinfo(name).file_size for name in names) > limits.MAX_FILE_BYTES:
            raise too_large(source)
        if is_workbook:
            from blindcap.reading.workbooks import sheets_as_csv

            return sheets_as_csv(source, data, splits)
        return {n: _read_within_limit(archive.open(n), source) for n in names}, bool(by_split)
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
        warn(f"{source} is not UTF-8; read as Windows-1252.")
    return text


def _check_not_mixed(source: str, data: bytes) -> None:
    """Read as Windows-1252, the UTF-8 part of a file would turn into other words."""
    if not data.decode(errors="ignore").isascii():
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise BlindcapError(
            f"{source}, line {line}: this line is not UTF-8, but others are. Save it all as UTF-8."
        )


def read_text(path: str) -> str:
    return decode(path, read_bytes(path))
