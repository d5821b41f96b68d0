"""The judge as a metric: its score over 100, and its reason for the page and --per-image."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from blindcap.reading.decoding import decode, read_bytes
from blindcap.scoring.contract import DirectMetric
from blindcap.scoring.corpus import Floats
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.judge.prompt import DEFAULT_PROMPT, Verdict, completed, filled, verdict_in
from blindcap.scoring.judge.server import Server
from blindcap.scoring.marks import Kind, Marks
from blindcap.scoring.output import Output
from blindcap.support.errors import BlindcapError, require

_JUDGED = Kind("judged", "prediction", "a caption for which it gave a reason", "neutral")


class Judge(DirectMetric):
    outputs = (
        Output(
            "judge",
            "Judge",
            meaning="Judge is the score that a language model gave each caption, from text alone.",
            use_for_one_image=5,
        ),
    )
    flags = BUILT_IN_FLAGS["judge"]
    is_costly = True
    is_for_long_text = True
    batch_size = 1
    calls_at_once = 4

    def __init__(
        self,
        url: str | None = None,
        model: str | None = None,
        prompt: str | os.PathLike[str] | None = None,
    ) -> None:
        """`prompt` is a file. The API key is read from BLINDCAP_JUDGE_KEY when it is needed."""
        if not url or not model:
            raise BlindcapError(
                "The judge needs a server and a model. Add, for example, "
                "--judge-url http://localhost:8000/v1 --judge-model NAME."
            )
        if not url.startswith(("http://", "https://")):
            raise BlindcapError("--judge-url must start with http:// or https://.")
        require("The judge", "openai")
        self._url = url.rstrip("/").removesuffix("/chat/completions")
        self._model = model
        path = os.fspath(prompt) if prompt else None
        text = decode(path, read_bytes(path)).replace("\r\n", "\n") if path else DEFAULT_PROMPT
        self._prompt = completed(text)
        self.needs_references = "{references}" in self._prompt
        digest = hashlib.sha256(self._prompt.encode()).hexdigest()[:8]
        self.signature = {"judge_model": model, "judge_prompt": digest}
        self._verdicts: dict[str, Verdict | None] = {}  # Rows, marks and words each ask for them.

    def __getstate__(self) -> dict[str, Any]:
        """Without the client, which holds the key."""
        return {name: value for name, value in vars(self).items() if name != "_server"}

    @property
    def identity(self) -> object:
        """Some servers ignore the model's name, so the address counts too."""
        return self._url, self._model, self._prompt

    @cached_property
    def _server(self) -> Server:
        return Server(self._url, self._model)

    def _prompts(self, predictions: Predictions) -> list[str]:
        references = predictions.references
        both = zip(predictions.texts.text, references.grouped(references.texts.text), strict=True)
        return [filled(self._prompt, caption, group) for caption, group in both]

    def statistics(self, predictions: Predictions) -> Floats:
        prompts = self._prompts(predictions)
        for prompt in prompts:
            self._verdicts[prompt] = verdict_in(self._server.reply_to(prompt))
        verdicts = map(self._verdicts.get, prompts)
        return np.array([[verdict.score, 1] if verdict else [0, 0] for verdict in verdicts], float)

    def _reasons(self, predictions: Predictions) -> list[str]:
        verdicts = map(self._verdicts.get, self._prompts(predictions))
        return [verdict.reason if verdict else "" for verdict in verdicts]

    def marks(self, predictions: Predictions) -> Sequence[Marks]:
        reasons = self._reasons(predictions)
        rows = [row for row, reason in enumerate(reasons) if reason]
        spans = ((row, 0, len(predictions.texts.tokens[row].split())) for row in rows)
        return [_JUDGED.at(spans)._replace(notes=[reasons[row] for row in rows])]

    def words(self, predictions: Predictions) -> Mapping[str, Sequence[Any]]:
        return {"judge_reason": self._reasons(predictions)}
