"""METEOR's five million paraphrases, as an index that is built once and mapped into memory.

A phrase is known by a 64-bit hash of its words. `hashes` is sorted, and the paraphrases of the
phrase at index i are `targets[starts[i] : starts[i + 1]]`, as such indices, in the file's order.
"""

from __future__ import annotations

import hashlib
import zlib
from array import array
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindcap.scoring.corpus import Corpus, Ints
from blindcap.scoring.ngrams import search
from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.files import cache_dir, staged
from blindcap.support.notices import warn

FORMAT_VERSION = 1
LONGEST_PHRASE = 7
_MIXER = np.int64(0x9E3779B97F4A7C15 - 2**64)
_CHUNK = 200_000


class Occurrences(NamedTuple):
    """Where a corpus has phrases of the table, in the order of their positions."""

    position: Ints
    length: Ints
    phrase: Ints


def word_hashes(words: Sequence[bytes]) -> Ints:
    digests = b"".join(hashlib.blake2b(word, digest_size=8).digest() for word in words)
    return np.frombuffer(digests, "<i8")


class Paraphrases(NamedTuple):
    hashes: Ints
    starts: NDArray[np.int32]
    targets: NDArray[np.int32]

    def occurrences(self, corpus: Corpus, hash_of_word: Ints) -> Occurrences:
        found, by_position = [], hash_of_word[corpus.words]
        positions, hashes = np.arange(len(corpus.words)), np.zeros_like(corpus.words)
        for length in range(1, LONGEST_PHRASE + 1):
            fits = corpus.remaining[positions] >= length
            positions = positions[fits]
            hashes = hashes[fits] * _MIXER + by_position[positions + length - 1]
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
    folder = cache_dir() / f"meteor-v{FORMAT_VERSION}" / checksum
    try:
        return Paraphrases(*(np.load(folder / f"{name}.npy", "r") for name in Paraphrases._fields))
    except (OSError, ValueError, EOFError):
        index = _build(table)
    try:
        with staged(folder) as staging:
            for name, values in index._asdict().items():
                np.save(staging / name, values)
    except BlindcapError as error:
        warn(f"METEOR's index will be built again next time. {error}")
    return index


def _build(table: Path) -> Paraphrases:
    phrases, entries = _read_table(table)
    hashes = np.concatenate(
        [
            _phrase_hashes(phrases[start : start + _CHUNK])
            for start in range(0, len(phrases), _CHUNK)
        ]
    )
    order = np.argsort(hashes)
    rank = np.argsort(order).astype(np.int32)
    sources, targets = rank[entries[0::2]], rank[entries[1::2]]
    starts = np.append(0, np.cumsum(np.bincount(sources, minlength=len(hashes)))).astype(np.int32)
    return Paraphrases(hashes[order], starts, targets[np.argsort(sources, kind="stable")])


def _read_table(table: Path) -> tuple[list[bytes], NDArray[np.int32]]:
    """The distinct phrases, and for each entry the numbers of its two. An entry is three lines."""
    from tqdm import tqdm
    from xopen import xopen

    numbers: dict[bytes, int] = {}
    entries = array("i")
    bar = tqdm(total=table.stat().st_size, desc="Indexing METEOR, once", unit="B", unit_scale=True)
    try:
        with bar, open(table, "rb") as packed, xopen(packed, "rb", threads=0) as file:
            while lines := list(islice(file, 3 * _CHUNK)):
                del lines[::3]  # The probabilities are not used.
                entries.extend([numbers.setdefault(line, len(numbers)) for line in lines])
                bar.update(packed.tell() - bar.n)
        if not entries or len(entries) % 2:
            raise EOFError("an entry is cut short")
    except (OSError, EOFError, zlib.error) as error:
        raise BlindcapError(f"{table} is damaged ({first_line(error)}). Fetch it again.") from None
    return list(numbers), np.frombuffer(entries, np.int32)


def _phrase_hashes(phrases: Sequence[bytes]) -> Ints:
    split = [phrase.split() for phrase in phrases]
    number_of: dict[bytes, int] = {}
    numbers = [number_of.setdefault(word, len(number_of)) for words in split for word in words]
    by_position = word_hashes(list(number_of))[numbers]
    lengths = np.array(list(map(len, split)))
    starts, hashes = np.cumsum(lengths) - lengths, np.zeros(len(split), dtype=np.int64)
    for offset in range(lengths.max()):
        longer = lengths > offset
        hashes[longer] = hashes[longer] * _MIXER + by_position[starts[longer] + offset]
    return hashes
