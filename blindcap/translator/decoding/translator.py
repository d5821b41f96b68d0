"""A trained blind translator: noun orders, consensus, the cache and warnings, on any decoder."""

from __future__ import annotations

import json
import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from blindcap.support.cache import TextCache
from blindcap.support.checksums import digest
from blindcap.support.errors import BlindcapError, check_range, excerpt, require
from blindcap.support.notices import warn
from blindcap.text.language import Language
from blindcap.translator.decoding.consensus import consensus
from blindcap.translator.decoding.decoder import Decoded, Decoder
from blindcap.translator.decoding.engines import find_decoder, model_checksum
from blindcap.translator.decoding.noun_order import feeding_order
from blindcap.translator.decoding.record import (
    SHIPPED_MODEL,
    ModelRecord,
    load_record,
    model_location,
)
from blindcap.translator.decoding.settings import MOST_BEAMS, Decoding
from blindcap.version import __version__

_CACHE_VERSION = 1

Nouns = Sequence[Sequence[str]]


def _of_torch(name: str) -> Any:
    return property(
        lambda self: getattr(self._on_torch(), name),
        lambda self, value: setattr(self._on_torch(), name, value),
    )


class Translator:
    """Writes a caption from nouns alone.

    >>> Translator.load().translate([["plate", "food", "table", "woman"]])
    ['a woman sitting at a table with a plate of food']
    """

    # Transformers' objects. Once one is asked for, they do the translating, so changes to it count.
    model, tokenizer, generation = map(_of_torch, ("model", "tokenizer", "generation"))

    def __init__(self, model: Any, tokenizer: Any, record: ModelRecord) -> None:
        from blindcap.translator.decoding.torch_decoder import TorchDecoder

        self._start(TorchDecoder(model, tokenizer, record.max_source_length), record, None)

    def _start(
        self, decoder: Decoder, record: ModelRecord, origin: tuple[str, Decoding] | None
    ) -> None:
        self.decoder, self.record, self._origin = decoder, record, origin
        self._known: dict[str, Decoded] = {}

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        num_beams: int | None = None,
        length_penalty: float | None = None,
        noun_orders: int | None = None,
        device: str | None = None,
        engine: str | None = None,
    ) -> Translator:
        """From a folder or a Hub name, or the shipped one. Settings left out are the model's."""
        decoding = Decoding(num_beams, length_penalty, noun_orders, device, engine)
        location = model_location(os.fspath(model or SHIPPED_MODEL))
        record = load_record(location) or ModelRecord()
        record = replace(record, noun_orders=noun_orders or record.noun_orders)
        translator = cls.__new__(cls)
        translator._start(find_decoder(location, record, decoding), record, (location, decoding))
        return translator

    @property
    def language(self) -> Language:
        return self.record.caption_language

    def checksum(self) -> str | None:
        """Of the model's files. It is None for a model that may have been changed in memory."""
        return model_checksum(self._origin[0]) if self._origin else None

    def _cache(self) -> TextCache | None:
        checksum = self.checksum()
        if checksum is None:
            return None
        settings = (
            checksum,
            self.decoder.name,
            self.decoder.search,
            self.record.max_source_length,
            self.record.noun_orders > 1,
            __version__,
        )
        return TextCache("translations", _CACHE_VERSION, digest(settings))

    def _on_torch(self) -> Decoder:
        if self._origin and self.decoder.name != "torch":
            require("A translator's Transformers model", "torch", "transformers")
            location, decoding = self._origin
            self.decoder = find_decoder(location, self.record, replace(decoding, engine="torch"))
        self._start(self.decoder, self.record, None)
        return self.decoder

    def translate(self, nouns: Nouns, *, seed: int = 0) -> list[str]:
        """One caption for each list of nouns. The order within a list makes no difference."""
        texts = []
        for words in [nouns] if isinstance(nouns, str) else nouns:
            listed = list(words) if isinstance(words, Iterable) else [words]
            if isinstance(words, str) or not all(isinstance(word, str) for word in listed):
                raise BlindcapError(
                    f"Got {excerpt(words)}. "
                    'Give a list of words for each caption: [["dog", "ball"], ...].'
                )
            texts.append(" ".join(listed))
        check_range("--seed", seed, 0, 2**64 - 1)
        return self.translate_tokens([self.language.tokens(text).split() for text in texts], seed)

    def familiar_share(self, tokenized: Sequence[str]) -> float:
        """The share of words that are one token, as those common in the training captions are."""
        counts = Counter(word for caption in tokenized for word in caption.split())
        if not counts:
            return 1.0
        lengths = self.decoder.lengths(list(counts), with_special_tokens=False)
        whole = (n for n, length in zip(counts.values(), lengths, strict=True) if length == 1)
        return sum(whole) / counts.total()

    def _sources(self, nouns: Nouns, seed: int) -> dict[tuple[str, ...], list[str]]:
        """For each set of nouns, what the model is fed: those nouns in one or several orders."""
        keys, orders = {tuple(sorted(words)) for words in nouns}, range(self.record.noun_orders)
        return {key: [" ".join(feeding_order(key, seed, v)) for v in orders] for key in keys}

    def _decode(self, batches: Iterable[list[str]]) -> Iterator[list[Decoded]]:
        return self.decoder.decode(batches, MOST_BEAMS if self.record.noun_orders > 1 else 1)

    def _batches(self, sources: Iterable[str]) -> list[list[str]]:
        if not (ordered := sorted(sources)):
            return []
        return self.decoder.batches(dict(zip(ordered, self.decoder.lengths(ordered), strict=True)))

    def work_ahead(self, nouns: Nouns, seeds: Iterable[int]) -> Iterator[float]:
        """Find what `translate_tokens` will need, in the cache on disk or else by decoding.

        It yields the share that is done, and may be left at any point.
        """
        wanted = {s for seed in seeds for fed in self._sources(nouns, seed).values() for s in fed}
        cache = self._cache()
        for source, row in cache.get(wanted).items() if cache else ():
            self._known[source] = Decoded(source, *json.loads(row))
        missing = wanted - self._known.keys()
        done = 0
        for results in self._decode(self._batches(missing)):
            self._known |= {decoded.source: decoded for decoded in results}
            if cache:
                cache.put({decoded.source: json.dumps(decoded[1:]) for decoded in results})
            done += len(results)
            yield done / len(missing)

    def translate_quietly(self, nouns: Nouns, seed: int) -> list[str]:
        """What `translate_tokens` gives, but cached and without warnings: for trying settings."""
        deque(self.work_ahead(nouns, [seed]), maxlen=0)
        fed = self._sources(nouns, seed)
        groups = (fed[tuple(sorted(words))] for words in nouns)
        return [_best([self._known[source] for source in group]) for group in groups]

    def translate_tokens(
        self,
        nouns: Nouns,
        seed: int,
        process: tuple[int, int] = (0, 1),
        gather: Callable[[list[Any]], list[Any]] = list,
    ) -> list[str]:
        """As `translate`, for words that are tokens already.

        Process i of n takes every n-th batch, and `gather` joins all their lists. The batches are
        the same for any n, and so are the captions.
        """
        keys, fed = [tuple(sorted(words)) for words in nouns], self._sources(nouns, seed)
        if not keys:
            return []
        limit = self.record.max_source_length
        lengths = dict(zip(fed, self.decoder.lengths([s[0] for s in fed.values()]), strict=True))
        if cut := sum(lengths[key] > limit for key in keys):
            warn(
                "{sources:source} longer than the model's {limit} tokens; it sees a random part of "
                "their words.",
                sources=cut,
                limit=limit,
            )
        found = self._known
        if missing := set(chain.from_iterable(fed.values())) - found.keys():
            from tqdm import tqdm

            batches, is_quiet = self._batches(missing)[process[0] :: process[1]], process[0] > 0
            with tqdm(batches, "Translating", unit=" batches", delay=2, disable=is_quiet) as bar:
                results = gather(list(chain.from_iterable(self._decode(bar))))
            found = found | {one.source: one for one in results}
        if cut := sum(not found[fed[key][0]].has_ended for key in keys):
            warn(
                "The translator ran into the limit of {limit} tokens in {sentences:sentence}, "
                "which end there. If those are many, the blind scores are too low.",
                limit=self.decoder.search.max_new_tokens,
                sentences=cut,
            )
        chosen = {key: _best([found[source] for source in group]) for key, group in fed.items()}
        return [chosen[key] for key in keys]


def _best(of_each_order: Sequence[Decoded]) -> str:
    if len(of_each_order) == 1:
        return of_each_order[0].candidates[0][0]
    return consensus(candidate for one in of_each_order for candidate in one.candidates)
