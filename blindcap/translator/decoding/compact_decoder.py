"""Compact models on CTranslate2, which needs no torch and is faster on a CPU."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from blindcap.support.files import temporary_folder
from blindcap.support.machine import usable_cores
from blindcap.support.processes import process_pool
from blindcap.translator.decoding.conversion import END, convert, damaged
from blindcap.translator.decoding.decoder import Decoded, Search
from blindcap.translator.decoding.settings import PLAIN_SETTINGS, Decoding

FILES = ("config.json", "generation_config.json", "model.safetensors", "tokenizer.json")
_COMPACT = {"model_type": "mbart", "activation_function": "relu", "scale_embedding": False}
_ROWS_FOR_EACH_CORE = 192  # A row is one beam. This many stay in the processor's cache.
_ROUNDS = 6  # Of each core in one call, so that none waits long for another.

# Engines are kept outside their decoders, since a copy cannot use one. They go before a fork,
# because the child has none of their threads and would wait for those forever.
_engines: WeakKeyDictionary[CompactDecoder, Any] = WeakKeyDictionary()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_engines.clear)


def is_compact(folder: Path) -> bool:
    """Whether it is the architecture that blindcap trains, with a plain beam search."""
    try:
        config, generation = (json.loads((folder / name).read_bytes()) for name in FILES[:2])
    except (OSError, ValueError):
        return False
    asked = {name for name, value in generation.items() if value}
    is_whole = all((folder / name).is_file() for name in FILES)
    return is_whole and _COMPACT.items() <= config.items() and asked <= PLAIN_SETTINGS


class CompactDecoder:
    name = "ctranslate2"

    def __init__(self, folder: Path, decoding: Decoding, max_source_length: int) -> None:
        from tokenizers import Tokenizer

        self._folder, self._max_source_length = folder, max_source_length
        saved = json.loads((folder / "generation_config.json").read_bytes())
        self.search, self._end = Search.of(saved, decoding), saved["eos_token_id"]
        self._batch_size = max(1, _ROWS_FOR_EACH_CORE // self.search.num_beams)
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # The library raises nothing narrower.
            raise damaged(folder, error) from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    @cached_property
    def _converted(self) -> dict[str, bytes]:
        with temporary_folder() as output, process_pool(f"Loading {self._folder}") as pool:
            pool.submit(convert, self._folder, output).result()
            return {path.name: path.read_bytes() for path in output.iterdir()}

    def _engine(self) -> Any:
        import ctranslate2

        engine = _engines.get(self)
        if engine is None:
            engine = _engines[self] = ctranslate2.Translator(
                "compact",
                files={name: BytesIO(content) for name, content in self._converted.items()},
                compute_type="float32",
                inter_threads=usable_cores(),
                intra_threads=1,
            )
        return engine

    def lengths(self, texts: Sequence[str], with_special_tokens: bool = True) -> list[int]:
        return [
            len(self._tokenizer.encode(t, add_special_tokens=with_special_tokens)) for t in texts
        ]

    def batches(self, lengths: Mapping[str, int]) -> list[list[str]]:
        sources = sorted(lengths, key=lengths.__getitem__)
        size = self._batch_size * _ROUNDS * usable_cores()
        return [sources[start : start + size] for start in range(0, len(sources), size)]

    def decode(self, batches: Iterable[list[str]], candidates: int) -> Iterator[list[Decoded]]:
        beams, penalty, limit = self.search
        for sources in batches:
            results = self._engine().translate_batch(
                list(map(self._tokens, sources)),
                max_batch_size=self._batch_size,
                beam_size=beams,
                # Waiting for one more finished caption finds what Transformers' search finds.
                patience=(beams + 1) / beams if beams > 1 else 1,
                num_hypotheses=min(candidates, beams),
                length_penalty=penalty,
                max_input_length=0,
                min_decoding_length=0,
                max_decoding_length=limit,
                return_scores=beams > 1,
                return_end_token=True,
            )
            yield list(map(self._decoded, sources, results))

    def _tokens(self, source: str) -> list[str]:
        ids = self._tokenizer.encode(source).ids[:-1][: self._max_source_length - 1]
        return [*(END if token == self._end else str(token) for token in ids), END]

    def _decoded(self, source: str, result: Any) -> Decoded:
        rows = [list(map(int, tokens)) for tokens in result.hypotheses]
        candidates = [
            (self._tokenizer.decode(row).strip(), score * len(row) ** self.search.length_penalty)
            for row, score in zip(rows, result.scores or [0.0], strict=True)
        ]
        return Decoded(source, candidates, self._end in rows[0])
