"""From a file's bytes to its text: compression, archives and encodings."""

from __future__ import annotations

import codecs
import io
import logging
import os
import re
import zlib
from collections.abc import Sequence
from typing import IO

from blindcap.errors import BlindcapError, first_line
from blindcap.reading import limits
from blindcap.reading.splits import choose_splits

logger = logging.getLogger(__name__)

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_COCO_MEMBER = re.compile(r"(?:.*/)?captions_([a-z]+\d*)\.json")


def too_large(source: str) -> BlindcapError:
    return BlindcapError(
        f"{source} is over the limit of {limits.MAX_FILE_BYTES / 2**20:,.0f} MiB, uncompressed. "
        "Split it into several files, or keep only its id and caption columns."
    )


def _read_within_limit(stream: IO[bytes] | io.BufferedIOBase, source: str) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(1 << 22):
        size += len(chunk)
        if size > limits.MAX_FILE_BYTES:
            raise too_large(source)
        chunks.append(chunk)
    return b"".join(chunks)


def read_bytes(path: str) -> bytes:
    """The content of a file or pipe, unpacked if it is gzip or bzip2."""
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > limits.MAX_FILE_BYTES:
                raise too_large(path)
            data = _read_within_limit(file, path)
    except OSError as error:
        raise BlindcapError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:
        if data[:2] == b"\x1f\x8b":
            import gzip

            return _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)), path)
        if re.match(rb"BZh[1-9](?:1AY&SY|\x17rE8P)", data):
            import bz2

            return _read_within_limit(bz2.BZ2File(io.BytesIO(data)), path)
    except (OSError, EOFError, zlib.error) as error:
        raise _damaged(path, error) from None
    return data


def _damaged(source: str, error: Exception) -> BlindcapError:
    return BlindcapError(
        f"{source} is a damaged archive ({first_line(error)}). Download or compress it again."
    )


def unzip(source: str, data: bytes, splits: Sequence[str]) -> tuple[dict[str, bytes], bool]:
    """The only file of a zip, or the chosen caption files of COCO's; and whether splits applied."""
    import zipfile

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        by_split = {match[1]: name for name in names if (match := _COCO_MEMBER.fullmatch(name))}
        if by_split:
            names = [by_split[s] for s in choose_splits(source, dict.fromkeys(by_split), splits)]
        elif len(names) != 1:
            fix = "Save the sheet as CSV" if "[Content_Types].xml" in names else "Unpack it"
            raise BlindcapError(
                f"{source} is a zip of {len(names)} files, and not COCO's annotation archive. "
                f"{fix} and name the caption file."
            )
        if sum(archive.getinfo(name).file_size for name in names) > limits.MAX_FILE_BYTES:
            raise too_large(source)
        return {n: _read_within_limit(archive.open(n), source) for n in names}, bool(by_split)
    except BlindcapError:
        raise
    except Exception as error:  # zipfile raises a dozen kinds on damaged input.
        raise _damaged(source, error) from None


def decode(source: str, data: bytes) -> str:
    """Text in any Unicode encoding, or else in Windows-1252."""
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8")
    if encoding == "utf-8":
        even, odd = data[0:200:2], data[1:200:2]
        if odd.count(0) > len(odd) / 2 and not even.count(0):
            encoding = "utf-16-le"
        elif even.count(0) > len(even) / 2 and not odd.count(0):
            encoding = "utf-16-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        text = _decode_windows(source, data, encoding, error)
    if "\0" in text or len(re.findall("[\x01-\x08\x0e-\x19]", text[:2000])) > 5:
        raise BlindcapError(
            f"{source} holds binary data, not captions. Give JSON, CSV, TSV, text or Parquet."
        )
    return text


def _decode_windows(source: str, data: bytes, encoding: str, error: UnicodeDecodeError) -> str:
    # A file with any well-formed UTF-8 beyond ASCII is damaged UTF-8, not Windows-1252.
    if encoding == "utf-8" and data.decode(errors="ignore").isascii():
        try:
            text = data.decode("cp1252")
        except UnicodeDecodeError:
            pass
        else:
            if "\0" not in text:
                logger.warning("%s is not UTF-8; read as Windows-1252.", source)
            return text
    line = data.count(b"\n", 0, error.start) + 1
    raise BlindcapError(
        f"{source}, line {line}: byte {error.start} is not {encoding.upper()} text. "
        "If this is a caption file, save it as UTF-8."
    )
