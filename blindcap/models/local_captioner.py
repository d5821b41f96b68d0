"""Captions from a model in this process."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import LogitsProcessor, LogitsProcessorList

from blindcap.models.batches import Batches
from blindcap.models.captioners import Caption, Settings
from blindcap.models.vision_language import VisionLanguageModel
from blindcap.reading.pictures import Pictures
from blindcap.support.errors import BlindcapError, first_line


class _AnswerStart(LogitsProcessor):
    """Models differ in how much of the prompt their output repeats. The first step shows it."""

    position: int | None = None

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        if self.position is None:
            self.position = input_ids.shape[1]
        return scores


class LocalCaptioner:
    def __init__(self, loaded: VisionLanguageModel, settings: Settings) -> None:
        self._loaded, self._settings = loaded, settings
        self._prompt = settings.prompt_for(loaded.is_chat)
        self._generation = {
            "do_sample": False,
            "num_beams": 1,
            "max_new_tokens": settings.max_new_tokens,
            **settings.generation_args,
        }

    @property
    def about(self) -> dict[str, Any]:
        seed = {"seed": self._settings.seed} if self._generation["do_sample"] else {}
        return {
            "revision": self._loaded.revision,
            "prompt": self._prompt,
            "generation": self._generation | seed,
            "processor": dict(self._settings.processor_args),
            "dtype": self._loaded.dtype,
        }

    def identify(self, pictures: Pictures, image: str) -> object | None:
        return (self._loaded.identity, self.about) if self._loaded.revision else None

    def write(
        self, pictures: Pictures, images: Sequence[str], keep: Callable[[dict[str, Caption]], None]
    ) -> None:
        def of_batch(batch: Sequence[str]) -> list[tuple[str, Caption]]:
            return list(zip(batch, self._captions(list(map(pictures.opened, batch))), strict=True))

        # A training run, or the user's program, goes on with the random numbers that it had.
        with torch.random.fork_rng(), torch.no_grad():
            torch.manual_seed(self._settings.seed)
            for captions in Batches(self._settings.batch_size).answers(images, of_batch):
                keep(dict(captions))

    def _captions(self, pictures: Sequence[Any]) -> list[Caption]:
        inputs = self._loaded.inputs(pictures, self._prompt, self._settings.processor_args)
        limit, start = self._limit(inputs), _AnswerStart()
        arguments = {"use_cache": True, **self._generation, "max_new_tokens": limit}
        try:
            output = self._loaded.model.generate(
                **inputs, **arguments, logits_processor=LogitsProcessorList([start])
            )
        except (TypeError, ValueError) as error:
            raise BlindcapError(
                f"The model cannot generate ({first_line(error)}). Check --prompt and "
                "--generation-args."
            ) from None
        answers = getattr(output, "sequences", output)[:, start.position :].tolist()
        texts = self._loaded.tokenizer.batch_decode(answers, skip_special_tokens=True)
        ends = self._ends()
        return [
            Caption(text.strip(), len(tokens) >= limit and tokens[-1] not in ends)
            for text, tokens in zip(texts, answers, strict=True)
        ]

    def _limit(self, inputs: dict[str, Any]) -> int:
        """A model with learned positions, such as BLIP, fails beyond the last of them."""
        asked = int(self._generation["max_new_tokens"])
        used = inputs["input_ids"].shape[1] if "input_ids" in inputs else 1
        room = (self._loaded.positions or used + asked) - used
        return min(asked, room) if room > 0 else asked

    def _ends(self) -> set[int | None]:
        """The tokens that close an answer, or pad one that is closed."""
        config, tokenizer = self._loaded.model.generation_config, self._loaded.tokenizer
        given = [config.eos_token_id, config.pad_token_id, self._generation.get("eos_token_id")]
        given += [tokenizer.eos_token_id, tokenizer.pad_token_id, tokenizer.sep_token_id]
        return {end for one in given for end in (one if isinstance(one, list) else [one])}
