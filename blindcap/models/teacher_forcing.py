"""How probable a model finds each token of given captions, with one picture before it."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from blindcap.models.batches import Batches, is_out_of_memory
from blindcap.models.captioners import Settings
from blindcap.models.vision_language import VisionLanguageModel
from blindcap.support.errors import BlindcapError, excerpt

if TYPE_CHECKING:
    from PIL.Image import Image

# For each token: where it begins in the caption, and its natural log-probability.
Reading = list[tuple[int, float]]

_IMAGE_ENCODERS = ("vision_tower", "vision_model", "visual", "image_encoder", "vision_encoder")
_OF_EACH_TOKEN = ("attention_mask", "token_type_ids", "mm_token_type_ids")
_ANY_ANSWER = "A dog"


class _Tokens(NamedTuple):
    caption: str
    ids: list[int]
    starts: list[int]


class Reader:
    """The caption stands where the model's own answer would. The token that ends it is not read."""

    def __init__(self, loaded: VisionLanguageModel, settings: Settings) -> None:
        if not getattr(loaded.tokenizer, "is_fast", False):
            raise BlindcapError(
                "This model's tokenizer does not say where its tokens stand in a text, so their "
                "bits cannot be added up to words. Save it with a tokenizer.json."
            )
        self._loaded, self._model, self._settings = loaded, loaded.model, settings
        self._prompt = settings.prompt_for(loaded.is_chat)
        self._batches = Batches(settings.batch_size)
        self._can_continue: bool | None = None  # From the prompt's keys and values.
        self._before, self._gap = self._lead_in()

    @property
    def about(self) -> dict[str, Any]:
        return {
            "revision": self._loaded.revision,
            "prompt": self._prompt,
            "processor": dict(self._settings.processor_args),
            "dtype": self._loaded.dtype,
        }

    @property
    def identity(self) -> object | None:
        return (self._loaded.identity, self.about) if self._loaded.revision else None

    def read(self, picture: Image, captions: Sequence[str]) -> list[Reading]:
        tokens = list(map(self._tokens, captions))
        inputs = self._loaded.inputs([picture], self._prompt, self._settings.processor_args)
        with torch.no_grad(), _encoding_once(self._model):
            if self._can_continue is None:
                self._can_continue = self._continues_rightly(inputs, tokens[0])
            if self._can_continue:
                work = partial(self._continued, inputs, self._prefilled(inputs))
                found = list(chain.from_iterable(self._batches.answers(tokens, work)))
            else:
                found = [self._whole(inputs, one) for one in tokens]
        return [
            list(zip(one.starts, values.tolist(), strict=True))
            for one, values in zip(tokens, found, strict=True)
        ]

    def _lead_in(self) -> tuple[str, str]:
        """The text before an answer, and the space that training puts between the two."""
        if not self._loaded.is_chat:
            is_continued = self._model.config.model_type in ("blip", "git", "blip-2", "kosmos-2")
            return (self._prompt, " ") if self._prompt and is_continued else ("", "")
        opening = self._loaded.chat(self._prompt or "")
        answered = self._loaded.chat(self._prompt or "", _ANY_ANSWER)
        return opening, " " * answered.startswith(f"{opening} {_ANY_ANSWER}")

    def _tokens(self, caption: str) -> _Tokens:
        """A tokenizer may spell a caption's first word otherwise alone than after the prompt."""
        found = self._loaded.tokenizer(
            self._before + self._gap + caption,
            add_special_tokens=False,
            return_offsets_mapping=True,
        )
        spans = zip(found["input_ids"], found["offset_mapping"], strict=True)
        own = [(token, start) for token, (start, end) in spans if end > len(self._before)]
        shift = len(self._before + self._gap)
        return _Tokens(caption, [token for token, _ in own], [max(0, s - shift) for _, s in own])

    def _check_room(self, used: int, tokens: _Tokens) -> None:
        if (positions := self._loaded.positions) and used + len(tokens.ids) > positions:
            raise BlindcapError(
                f"The caption {excerpt(tokens.caption)} has {len(tokens.ids):,} tokens, and the "
                f"model has room for {positions - used:,}. Give it shorter ones with --predictions."
            )

    def _opening(self, inputs: dict[str, Any]) -> list[int]:
        """The tokens that the decoder has when it begins to write."""
        config, generation = self._model.config, self._model.generation_config
        if config.is_encoder_decoder:
            given = (generation.decoder_start_token_id, config.get_text_config(True).bos_token_id)
            start = next(token for token in given if token is not None)
            return [token for token in (start, generation.forced_bos_token_id) if token is not None]
        typed: list[int] = inputs["input_ids"][0].tolist() if "input_ids" in inputs else []
        if config.model_type == "blip":  # It replaces the first token, and drops the last.
            return [config.text_config.bos_token_id, *typed[1:-1]]
        if config.model_type == "blip-2" and not typed:
            pictures = [config.image_token_index] * config.num_query_tokens
            return [*pictures, config.text_config.bos_token_id]
        return typed or [config.get_text_config().bos_token_id]

    def _whole(self, inputs: dict[str, Any], tokens: _Tokens) -> Any:
        """One pass over the picture, the prompt and the caption, as in training."""
        opening = self._opening(inputs)
        self._check_room(len(opening), tokens)
        ids = torch.tensor([opening + tokens.ids], device=self._model.device)
        if self._model.config.is_encoder_decoder:
            given = inputs | {"decoder_input_ids": ids}
        else:
            given = inputs | {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
            # PaliGemma lets the tokens of type 0 see each other. Elsewhere 0 is plain text.
            kind = int(self._model.config.model_type == "paligemma")
            for key in set(_OF_EACH_TOKEN[1:]) & inputs.keys():
                more = ids.shape[1] - inputs[key].shape[1]
                given[key] = torch.nn.functional.pad(inputs[key], (0, more), value=kind)
        logits = self._logits(given, len(tokens.ids) + 1).logits
        return _log_probabilities(logits[0, -len(tokens.ids) - 1 : -1], tokens.ids)

    def _logits(self, inputs: dict[str, Any], last: int) -> Any:
        """Those of a picture's tokens could fill the memory, and are not needed."""
        can_skip = "logits_to_keep" in inspect.signature(self._model.forward).parameters
        given = {key: value for key, value in inputs.items() if key != "labels"}
        return self._model(**given, **{"logits_to_keep": last} if can_skip else {})

    def _prefilled(self, inputs: dict[str, Any]) -> Any:
        return self._logits(inputs | {"use_cache": True}, 1)

    def _continued(
        self, inputs: dict[str, Any], prompt: Any, batch: Sequence[_Tokens]
    ) -> list[Any]:
        """Several captions at once on the prompt's keys and values. Padding follows each caption,
        where none of its tokens can see it."""
        used, width = inputs["input_ids"].shape[1], max(len(one.ids) for one in batch)
        self._check_room(used, max(batch, key=lambda one: len(one.ids)))
        rows = [one.ids + [0] * (width - len(one.ids)) for one in batch]
        ids = torch.tensor(rows, dtype=torch.long, device=self._model.device)
        key = "cache" if "cache" in prompt else "past_key_values"  # By Transformers' version.
        cache = copy.deepcopy(prompt[key])
        cache.batch_repeat_interleave(len(batch))
        logits = self._model(input_ids=ids, use_cache=True, **{key: cache}).logits
        return [
            _log_probabilities(torch.cat([prompt.logits[0, -1:], row])[: len(one.ids)], one.ids)
            for one, row in zip(batch, logits, strict=True)
        ]

    def _continues_rightly(self, inputs: dict[str, Any], tokens: _Tokens) -> bool:
        """Architectures place a picture's tokens in many ways, so the short cut is tried once."""
        if not self._loaded.is_chat or self._model.config.is_encoder_decoder:
            return False
        expected = self._whole(inputs, tokens)
        try:
            _, found = self._continued(inputs, self._prefilled(inputs), [tokens, tokens])
        except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
            if is_out_of_memory(error):
                raise
            return False
        rounding = 1e-3 if self._model.dtype == torch.float32 else 0.05
        return bool((found - expected).abs().mean() < rounding)


def _log_probabilities(logits: Any, ids: Sequence[int]) -> Any:
    chosen = torch.tensor(ids, dtype=torch.long, device=logits.device)
    return -torch.nn.functional.cross_entropy(logits.float(), chosen, reduction="none")


def _image_encoder(model: Any) -> Any:
    if model.config.model_type == "vision-encoder-decoder":
        return model.encoder
    named = model.named_modules()
    return next((part for name, part in named if name.rpartition(".")[2] in _IMAGE_ENCODERS), None)


@contextmanager
def _encoding_once(model: Any) -> Iterator[None]:
    """Meanwhile, the image encoder answers for the same pixels from memory."""
    encoder = _image_encoder(model)
    if encoder is None:
        yield
        return
    forward, own = encoder.forward, vars(encoder).get("forward")
    seen: list[tuple[Any, Any]] = []

    def remembering(*arguments: Any, **keywords: Any) -> Any:
        pixels = next(filter(torch.is_tensor, [*arguments, *keywords.values()]), None)
        if pixels is None:
            return forward(*arguments, **keywords)
        output = next((known for given, known in seen if torch.equal(given, pixels)), None)
        if output is None:
            seen.append((pixels, output := forward(*arguments, **keywords)))
        return copy.copy(output)  # Its caller may set fields of it.

    encoder.forward = remembering
    try:
        yield
    finally:
        del encoder.forward
        if own:
            encoder.forward = own
