"""METEOR's five million paraphrases, as an index that is built once and mapped into memory.

A phrase is known by a 64-bit hash of its bytes. `hashes` is sorted, and the paraphrases of the
phrase at index i are `targets[starts[i] : starts[i + 1]]`, as such indices, in the file's order.
"""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindcap.scoring.corpus import Ints, WordIds, spans
from blindcap.scoring.ngrams import run_starts, search
from blindcap.support.checksums import is_intact, seal
from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.files import cache_folder
from blindcap.support.notices import MINOR, warn
from blindcap.support.progress import step
from blindcap.support.staging import staged

FORMAT_VERSION = 2
LONGEST_PHRASE = 7
_MIXER = np.int64(0x9E3779B97F4A7C15 - 2**64)
_BLOCK_BYTES = 1 << 21
_FIRST_BYTES = np.array([*((1 << 8 * size) - 1 for size in range(8)), -1])
_LINES_OF_ENTRY = 3  # A probability, which is not used, and two phrases.


class Occurrences(NamedTuple):
    """Where a corpus has phrases of the table, in the order of their positions."""

    position: Ints
    length: Ints
    phrase: Ints


def _span_hashes(data: bytes, starts: Ints, sizes: Ints) -> Ints:
    """A hash of each run of bytes, taken eight bytes at a time for all runs at once."""
    eight_bytes_from = np.ndarray(len(data), "<i8", data + bytes(8), strides=(1,))
    hashes, rows = sizes * _MIXER, np.arange(len(sizes))
    while len(rows):
        mixed = (
            hashes[rows] ^ (eight_bytes_from[starts] & _FIRST_BYTES[np.minimum(sizes, 8)])
        ) * _MIXER
        hashes[rows] = (mixed ^ (mixed.view(np.uint64) >> np.uint64(32)).view(np.int64)) * _MIXER
        longer = np.flatnonzero(sizes > 8)
        rows, starts, sizes = rows[longer], starts[longer] + 8, sizes[longer] - 8
    return hashes


class Paraphrases(NamedTuple):
    hashes: Ints
    starts: NDArray[np.int32]
    targets: NDArray[np.int32]

    def occurrences(self, corpus: WordIds, words: Sequence[str]) -> Occurrences:
        """`words` spell the corpus's word ids."""
        spelled = [word.encode() + b" " for word in words]
        word_sizes = np.array(list(map(len, spelled)))
        sizes = word_sizes[corpus.words]
        letters = spans((np.cumsum(word_sizes) - word_sizes)[corpus.words], sizes)
        text = np.frombuffer(b"".join(spelled), np.uint8)[letters].tobytes()
        starts = np.append(0, np.cumsum(sizes))
        found, positions = [], np.arange(len(corpus.words))
        for length in range(1, LONGEST_PHRASE + 1):
            positions = positions[corpus.remaining[positions] >= length]
            first = starts[positions]
            hashes = _span_hashes(text, first, starts[positions + length] - first - 1)
            order = np.argsort(hashes)  # In order, the look-ups stay in the processor's cache.
            phrase, is_known = search(self.hashes, hashes[order])
            lengths = np.full(is_known.sum(), length)
            found.append((positions[order][is_known], lengths, phrase[is_known]))
        position, length_of, phrase = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(position, kind="stable")
        return Occurrences(position[order], length_of[order], phrase[order])


def load_paraphrases(table: Path) -> Paraphrases:
    with open(table, "rb") as file:
        file.seek(max(0, table.stat().st_size - 8))
        checksum = file.read().hex()  # A gzip file ends in the checksum and size of its content.
    folder = cache_folder(f"meteor-v{FORMAT_VERSION}") / checksum
    if is_intact(folder):
        return Paraphrases(*(np.load(folder / f"{name}.npy", "r") for name in Paraphrases._fields))
    index = _build(table)
    try:
        with staged(folder) as staging:
            for name, values in index._asdict().items():
                np.save(staging / name, values)
            seal(staging)
    except BlindcapError:
        warn("METEOR's index will be built again next time: the cache is not writable.", MINOR)
    return index


def _build(table: Path) -> Paraphrases:
    step("Indexing METEOR, once")
    of_sources, of_targets = _read_table(table)
    # The file lists each source's entries together, so most sources are repeats.
    is_new = run_starts(of_sources)
    hashes, places = np.unique(np.append(of_sources[is_new], of_targets), return_inverse=True)
    numbers = places.astype(np.int32)
    sources, targets = numbers[np.cumsum(is_new) - 1], numbers[int(is_new.sum()) :]
    starts = np.append(0, np.cumsum(np.bincount(sources, minlength=len(hashes)))).astype(np.int32)
    return Paraphrases(hashes, starts, targets[np.argsort(sources, kind="stable")])


def _read_table(table: Path) -> tuple[Ints, Ints]:
    """For each entry, the hashes of its two phrases."""
    from xopen import xopen

    sources, targets, rest = [], [], b""
    try:
        with xopen(table, "rb", threads=0) as file:
            while block := file.read(_BLOCK_BYTES):
                data = rest + block
                ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
                ends = ends[: len(ends) - len(ends) % _LINES_OF_ENTRY]
                first, second, third = (ends[line::_LINES_OF_ENTRY] for line in range(3))
                sources.append(_span_hashes(data, first + 1, second - first - 1))
                targets.append(_span_hashes(data, second + 1, third - second - 1))
                rest = data[ends[-1] + 1 :] if len(ends) else data
        if rest.strip() or not sources:
            raise EOFError("an entry is cut short")
    except (OSError, EOFError, zlib.error) as error:
        raise BlindcapError(f"{table} is damaged ({first_line(error)}). Fetch it again.") from None
    return np.concatenate(sources), np.concatenate(targets)
