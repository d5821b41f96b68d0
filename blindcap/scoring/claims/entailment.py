"""An entailment model, which reads a premise and a statement and says whether one follows."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence

import numpy as np
import torch
import transformers

from blindcap.models.pretrained import load_pretrained, on_device
from blindcap.scoring.corpus import Floats
from blindcap.support.cache import TextCache
from blindcap.support.checksums import digest
from blindcap.support.errors import BlindcapError, listed

_CACHE_VERSION = 1
_LABELS = ("entail", "neutral", "contradict")  # How their names begin, in the order of our logits.
_TOKENS_AT_A_TIME = 1024
_USUAL_WINDOW = 512
_UNUSED_POSITIONS = 2  # RoBERTa leaves its first two position vectors unused.

Pair = tuple[str, str]  # A premise and a statement.


class EntailmentModel:
    def __init__(self, name: str, device: str | None = None) -> None:
        model, self._tokenizer = load_pretrained(
            name,
            transformers.AutoModelForSequenceClassification,
            "an entailment model",
            "Give --claims-model the folder or Hub name of a whole model that was trained for "
            "entailment (NLI).",
            split_special_tokens=True,
        )
        self._columns = _label_columns(name, model.config.id2label)
        positions = getattr(model.config, "max_position_embeddings", _USUAL_WINDOW)
        window = min(self._tokenizer.model_max_length, positions - _UNUSED_POSITIONS)
        self._most_tokens = (window - self._tokenizer.num_special_tokens_to_add(pair=True)) // 2
        self.checksum = self._checksum(model)
        self._model = on_device(model, device)
        self._on_disk = TextCache("entailment", _CACHE_VERSION, self.checksum)
        self._answers: dict[str, str] = {}

    def _checksum(self, model: torch.nn.Module) -> str:
        """Of the labels' order, the vocabulary and the weights."""
        vocabulary = sorted(self._tokenizer.get_vocab().items())
        whole = hashlib.sha256(json.dumps([self._columns, vocabulary]).encode())
        for weights in model.parameters():
            whole.update(weights.detach().contiguous().numpy().data)
        return whole.hexdigest()[:32]

    def fits(self, text: str) -> bool:
        """Whether it takes at most half of the model's window. Any two such texts fit together."""
        return len(self._tokenizer.tokenize(text, verbose=False)) <= self._most_tokens

    def logits(self, pairs: Sequence[Pair]) -> Floats:
        """For each pair: entailment, neutral and contradiction. No pair is ever run twice."""
        keys = [digest(pair) for pair in pairs]
        self._answers |= self._on_disk.get({key for key in keys if key not in self._answers})
        new = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in self._answers}
        for batch in self._batches(new):
            logits = self._run([new[key] for key in batch])
            answers = dict(zip(batch, map(json.dumps, logits), strict=True))
            self._on_disk.put(answers)
            self._answers |= answers
        return np.array([json.loads(self._answers[key]) for key in keys]).reshape(-1, len(_LABELS))

    def _batches(self, pairs: dict[str, Pair]) -> list[list[str]]:
        """The keys, grouped so that little is padding."""
        lengths = {key: len(self._tokenizer(*pair).input_ids) for key, pair in pairs.items()}
        batches: list[list[str]] = []
        for key in sorted(lengths, key=lengths.__getitem__):
            if not batches or (len(batches[-1]) + 1) * lengths[key] > _TOKENS_AT_A_TIME:
                batches.append([])
            batches[-1].append(key)
        return batches

    @torch.inference_mode()
    def _run(self, pairs: Sequence[Pair]) -> list[list[float]]:
        premises, statements = map(list, zip(*pairs, strict=True))
        inputs = self._tokenizer(premises, statements, padding=True, return_tensors="pt")
        logits = self._model(**inputs.to(self._model.device)).logits
        return logits[:, self._columns].tolist()


def _label_columns(name: str, label_by_column: dict[int, str]) -> list[int]:
    """Models order their three labels differently."""
    columns = [
        column
        for beginning in _LABELS
        for column, label in label_by_column.items()
        if label.lower().startswith(beginning)
    ]
    if len(columns) != len(_LABELS) or len(label_by_column) != len(_LABELS):
        raise BlindcapError(
            f"{name} has the labels {listed(list(label_by_column.values())[:5])}. Give "
            "--claims-model a model whose config.json names entailment, neutral and contradiction "
            "under id2label."
        )
    return columns
