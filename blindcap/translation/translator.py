"""A trained blind translator."""

from __future__ import annotations

import copy
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
import transformers
from tqdm import tqdm

import blindcap.rnn  # noqa: F401  (registers the RNN with the Auto classes)
from blindcap.support.errors import BlindcapError, check_range, counted, first_line
from blindcap.support.machine import keep_freed_memory
from blindcap.support.notices import warn
from blindcap.text.tokenizer import tokenize
from blindcap.translation.beam_search import Hypothesis, best_hypotheses
from blindcap.translation.consensus import consensus
from blindcap.translation.decoding import Decoding
from blindcap.translation.devices import best_device, halving_when_full, rows_for
from blindcap.translation.noun_order import feeding_order
from blindcap.translation.record import SHIPPED_MODEL, ModelRecord, load_record, model_location

_SHORT_SOURCE = 16

# A source, its candidates from best to worst, and whether the best one ended.
Decoded = tuple[str, list[tuple[str, float]], bool]


def load_checkpoint(name: str) -> tuple[Any, Any]:
    """Any sequence-to-sequence model and its tokenizer. No code is run from the checkpoint."""
    transformers.logging.disable_progress_bar()
    try:
        model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # Configs, weights and tokenizers each fail in their own way.
        finding = f"{name} does not load as a sequence-to-sequence model"
        if not os.path.exists(name):
            finding = f"{name}: no such folder exists here, and the Hub did not give such a model"
        raise BlindcapError(
            f"{finding} ({first_line(error)}). "
            "Give the folder of a finished training run, or a Hub name."
        ) from None
    if not all(weights.isfinite().all() for weights in model.parameters()):
        raise BlindcapError(f"{name} has NaN weights, so its training diverged. Train it again.")
    if report["missing_keys"] or len(tokenizer) <= len(tokenizer.all_special_ids):
        lacking = "weights" if report["missing_keys"] else "tokenizer"
        raise BlindcapError(f"{name} lacks part of its {lacking}. Copy or download it again.")
    return model, tokenizer


def tune_for_device(model: Any) -> None:
    if model.device.type == "cpu":
        keep_freed_memory()
        # On sequences of a dozen tokens the fused attention kernel is several times slower.
        if model.config._attn_implementation == "sdpa":
            model.set_attn_implementation("eager")


class Translator:
    """Writes a caption from nouns alone.

    >>> Translator.load().translate([["plate", "food", "table", "woman"]])
    """

    def __init__(self, model: Any, tokenizer: Any, record: ModelRecord) -> None:
        self.model, self.tokenizer, self.record = model, tokenizer, record
        self.generation = copy.deepcopy(model.generation_config)

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        num_beams: int | None = None,
        length_penalty: float | None = None,
        noun_orders: int | None = None,
        device: str | None = None,
    ) -> Translator:
        """From a folder or a Hub name, or the shipped one. Settings left out are the model's."""
        Decoding(num_beams, length_penalty, noun_orders, device)  # Refuses what is out of range.
        location = model_location(os.fspath(model or SHIPPED_MODEL))
        record = load_record(location) or ModelRecord()
        network, tokenizer = load_checkpoint(location)
        try:
            network.to(device or best_device())
        except (RuntimeError, AssertionError, ImportError) as error:
            raise BlindcapError(f"Cannot use {device!r} ({first_line(error)}). Try cpu.") from None
        tune_for_device(network)
        config = network.generation_config
        config.num_beams = num_beams or config.num_beams or 3
        config.max_new_tokens = config.max_new_tokens or 64
        penalties = (length_penalty, config.length_penalty, 1.0)
        config.length_penalty = next(value for value in penalties if value is not None)
        return cls(
            network, tokenizer, replace(record, noun_orders=noun_orders or record.noun_orders)
        )

    def translate(self, nouns: Sequence[Sequence[str]], *, seed: int = 0) -> list[str]:
        """One caption for each list of nouns. The order within a list makes no difference."""
        if isinstance(nouns, str) or any(isinstance(words, str) for words in nouns):
            raise BlindcapError('Give a list of words for each caption: [["dog", "ball"], ...].')
        check_range("--seed", seed, 0, 2**64 - 1)
        return self.translate_tokens([tokenize(" ".join(words)) for words in nouns], seed)

    def familiar_share(self, tokenized: Sequence[str]) -> float:
        """The share of words that are one token, as those common in the training captions are."""
        counts = Counter(word for caption in tokenized for word in caption.split())
        if not counts:
            return 1.0
        pieces = self.tokenizer(list(counts), add_special_tokens=False, verbose=False).input_ids
        whole = (n for n, ids in zip(counts.values(), pieces, strict=True) if len(ids) == 1)
        return sum(whole) / counts.total()

    def translate_tokens(
        self,
        nouns: Sequence[Sequence[str]],
        seed: int,
        process: tuple[int, int] = (0, 1),
        gather: Callable[[list[Any]], list[Any]] = list,
    ) -> list[str]:
        """As `translate`, for words that are tokens already.

        Process i of n takes every n-th batch, and `gather` joins all their lists. The batches are
        the same for any n, and so are the captions.
        """
        keys = [tuple(sorted(words)) for words in nouns]
        orders = range(self.record.noun_orders)
        fed = {key: [" ".join(feeding_order(key, seed, v)) for v in orders] for key in set(keys)}
        sources = sorted({source for group in fed.values() for source in group})
        if not sources:
            return []
        lengths = dict(
            zip(sources, map(len, self.tokenizer(sources, verbose=False).input_ids), strict=True)
        )
        if cut := sum(lengths[fed[key][0]] > self.record.max_source_length for key in keys):
            warn(
                f"{counted(cut, 'source')} longer than the model's "
                f"{self.record.max_source_length} tokens; it sees a random part of their words."
            )
        batches = self._batches(lengths)[process[0] :: process[1]]
        with tqdm(
            batches, desc="Translating", unit=" batches", delay=2, disable=process[0] > 0
        ) as bar:
            results = gather(halving_when_full(self._decode, bar))
        found = {source: captions for source, captions, _ in results}
        unended = {source for source, _, ended in results if not ended}
        if cut := sum(fed[key][0] in unended for key in keys):
            limit = self.generation.max_new_tokens
            warn(f"{counted(cut, 'caption')} ran into the limit of {limit} tokens.")
        chosen = {
            key: consensus([c for s in group for c in found[s]])
            if orders[1:]
            else found[group[0]][0][0]
            for key, group in fed.items()
        }
        return [chosen[key] for key in keys]

    def _batches(self, lengths: dict[str, int]) -> list[list[str]]:
        """Sources of like length together, fewer at a time when they are long."""
        rows = rows_for(self.model, len(self.tokenizer), self.generation.max_new_tokens)
        budget = rows * _SHORT_SOURCE // self.generation.num_beams
        batches: list[list[str]] = [[]]
        for source in sorted(lengths, key=lengths.__getitem__):
            cost = min(max(lengths[source], _SHORT_SOURCE), self.record.max_source_length)
            if batches[-1] and (len(batches[-1]) + 1) * max(cost, _SHORT_SOURCE) > budget:
                batches.append([])
            batches[-1].append(source)
        return batches

    @torch.no_grad()
    def _decode(self, sources: list[str]) -> list[Decoded]:
        self.model.eval()
        inputs = self.tokenizer(
            sources,
            padding=True,
            truncation=True,
            max_length=self.record.max_source_length,
            return_token_type_ids=False,
            return_tensors="pt",
        )
        found = best_hypotheses(self.model, inputs.to(self.model.device), self.generation)
        kept = None if self.record.noun_orders > 1 else 1
        end = self.tokenizer.eos_token_id
        return [
            (source, list(map(self._candidate, best[:kept])), end in best[0].tokens)
            for source, best in zip(sources, found, strict=True)
        ]

    def _candidate(self, hypothesis: Hypothesis) -> tuple[str, float]:
        """The caption and its log probability."""
        tokens, penalty = hypothesis.tokens, self.generation.length_penalty or 0.0
        length = len(tokens) - tokens.count(self.tokenizer.pad_token_id)
        text = self.tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return text.strip(), hypothesis.score * length**penalty
