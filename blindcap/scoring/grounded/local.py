"""A checker in this process. It reads a picture once, and answers all questions on top of that."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import torch

from blindcap.models.batches import Batches
from blindcap.models.vision_language import load_vision_language
from blindcap.reading.pictures import decoded
from blindcap.scoring.grounded.question import QUESTION
from blindcap.support.errors import BlindcapError
from blindcap.support.files import display_name

_QUESTIONS_AT_A_TIME = 16
_NAMES_OF_CACHE = ("cache", "past_key_values")  # Transformers has renamed it.
_KEPT_PICTURES = 32  # Each takes 7 MB with the default model.


class LocalChecker:
    def __init__(self, name: str, device: str | None = None) -> None:
        self._loaded = loaded = load_vision_language(name, device)
        if not loaded.is_chat:
            raise BlindcapError(
                f"{name} has no chat template, so it cannot be asked about a picture. Give "
                "--grounded-model a model that follows instructions."
            )
        self.identity: object = loaded.identity
        named = f"{display_name(name)}+{str(loaded.revision)[:8]}"
        self.signature: Mapping[str, str] = {"grounded_model": named}
        # All questions are the same up to the statement.
        self._opening, self._closing = loaded.chat(QUESTION).split(" {statement}")
        space = "" if self._closing[-1].isspace() else " "
        self._yes, self._no = (self._ids(space + word)[-1] for word in ("Yes", "No"))
        if self._yes == self._no:
            raise BlindcapError(
                f"{name} lacks the words Yes and No. Give another --grounded-model."
            )
        self._batches = Batches(_QUESTIONS_AT_A_TIME)
        self._read = lru_cache(_KEPT_PICTURES)(self._read_anew)

    def _ids(self, text: str) -> list[int]:
        return list(self._loaded.tokenizer(text, add_special_tokens=False).input_ids)

    def _read_anew(self, picture: bytes) -> dict[str, Any]:
        """The model's keys and values for the picture and the opening of the question."""
        model, processor = self._loaded.model, self._loaded.processor
        start = self._loaded.tokenizer.bos_token
        cuts_tiles = hasattr(processor.image_processor, "do_image_splitting")
        inputs = processor(
            images=[[decoded(picture)]],
            text=[self._opening],
            add_special_tokens=not (start and self._opening.startswith(start)),
            return_tensors="pt",
            **({"do_image_splitting": False} if cuts_tiles else {}),
        )
        inputs = inputs.to(model.device, dtype=model.dtype)
        output = model(**inputs, use_cache=True, logits_to_keep=1)
        return {name: value for name, value in output.items() if name in _NAMES_OF_CACHE}

    @torch.inference_mode()
    def log_odds(self, picture: bytes, statements: Sequence[str]) -> list[float | None]:
        """For each statement, the logit of "Yes" less that of "No"."""
        tokenizer, closing = self._loaded.tokenizer, self._ids(self._closing)
        as_text = {"add_special_tokens": False, "split_special_tokens": True}
        rows = [(*tokenizer(f" {text}", **as_text).input_ids, *closing) for text in statements]
        by_length = sorted(set(rows), key=lambda row: (len(row), row))
        read = self._read(picture)
        answers = self._batches.answers(by_length, lambda batch: self._answer(read, batch))
        found = dict(zip(by_length, chain.from_iterable(answers), strict=True))
        return [found[row] for row in rows]

    def _answer(self, read: dict[str, Any], rows: Sequence[tuple[int, ...]]) -> list[float]:
        """Rows are padded on the right, where no earlier token looks."""
        model = self._loaded.model
        lengths = torch.tensor([len(row) for row in rows], device=model.device)
        padded = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, self._no)
        cache = copy.deepcopy(read)
        for keys_and_values in cache.values():
            keys_and_values.batch_repeat_interleave(len(rows))
        logits = model(
            input_ids=padded.to(model.device),
            **cache,
            logits_to_keep=int(lengths.max() - lengths.min()) + 1,
        ).logits
        last = logits[torch.arange(len(rows)), lengths - lengths.max() - 1].float()
        return list((last[:, self._yes] - last[:, self._no]).tolist())
