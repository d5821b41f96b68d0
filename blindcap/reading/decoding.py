"""From a file's bytes to its text: compression, archives and encodings."""

from __future__ import annotations

import io
import json
import os
import re
from typing import IO

from xopen import xopen

from blindcap.reading import limits
from blindcap.reading.captions import ReadOptions
from blindcap.reading.parts import choose_parts
from blindcap.support.errors import BlindcapError, first_line

_FENCED = re.compile(r"(\s*)```\w*(\s.*\n)```\s*", re.DOTALL)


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
            from blindcap.reading.formats.workbooks import sheets_as_tsv

            sheets = sheets_as_tsv(source, data)
            chosen, is_by_split = choose_parts(source, sheets, options)
            return {name: sheets[name] for name in chosen}, is_by_split
        return {n: _read_within_limit(archive.open(n), source) for n in names}, is_by_split
    except BlindcapError:
        raise
    except Exception as error:  # zipfile and openpyxl raise a dozen kinds on damaged input.
        raise damaged(source, error) from None


def decode(source: str, data: bytes, encoding: str | None = None) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a mark. `encoding` serves a file that is none."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        text = "\0" if b"\0" in data else _not_unicode(source, data, encoding, error.start)
    if "\0" in text:
        raise BlindcapError(
            f"{source} holds binary data. Give JSON, CSV, TSV or text in UTF-8, or Parquet or an "
            "Excel workbook."
        )
    return text


def _not_unicode(source: str, data: bytes, encoding: str | None, fault: int) -> str:
    try:
        if encoding:
            return data.decode(encoding)
    except LookupError:
        raise BlindcapError(
            f"--encoding {encoding} is unknown. Give a name such as cp1252, cp1254 or gb18030."
        ) from None
    except UnicodeDecodeError as error:
        fault = error.start
    line = len(data[: fault + 1].splitlines())
    raise BlindcapError(
        f"{source}, line {line}: this is not {encoding or 'UTF-8'}. Save the file as UTF-8, or "
        "name its encoding with --encoding, such as cp1252 for Excel in Western Europe."
    )


def unfenced(text: str) -> str:
    """Without a Markdown fence around all of it. The lines keep their numbers."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def read_text(path: str, encoding: str | None = None) -> str:
    return unfenced(decode(path, read_bytes(path), encoding))
