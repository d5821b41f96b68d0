"""The judge as a metric: its score over 100, and its reason for the page and --per-image."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from blindcap.models.server import Address, Server, user_message
from blindcap.scoring.corpus import Floats
from blindcap.scoring.costly import ServedMetric
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.judge.prompt import SCHEMA, filled, read_prompt
from blindcap.scoring.judge.verdict import Verdict, verdict_in
from blindcap.scoring.marks import Kind, Marks
from blindcap.scoring.output import Output
from blindcap.support.checksums import digest_of_text
from blindcap.support.errors import BlindcapError

_MAX_TOKENS = 2048  # A reply takes about 50, and a reasoning model needs room before it.
_JUDGED = Kind("judged", "prediction", "a caption for which it gave a reason", "neutral")
_HARMLESS = "A dog on a lawn."
_LOCAL_FOLDERS = re.compile(r"^([/\\.~]|[A-Za-z]:).*[/\\](?=.)")


class Judge(ServedMetric):
    outputs = (
        Output(
            "judge",
            "Judge",
            meaning="Judge is the score that a language model gave each caption, from text alone.",
            use_for_one_image=5,
        ),
    )
    flags = BUILT_IN_FLAGS["judge"]
    is_for_long_text = True
    batch_size = 1
    calls_at_once = 4

    def __init__(
        self,
        url: str | None = None,
        model: str | None = None,
        prompt: str | os.PathLike[str] | None = None,
        max_tokens: int | str = _MAX_TOKENS,
    ) -> None:
        """`prompt` is a file. The API key is read from BLINDCAP_JUDGE_KEY when it is needed."""
        if not url or not model:
            raise BlindcapError(
                "The judge needs a server and a model. Add, for example, "
                "--judge-url http://localhost:8000/v1 --judge-model NAME."
            )
        self._address = Address.checked(url, model, "judge")
        if not str(max_tokens).isdecimal() or not int(max_tokens):
            raise BlindcapError(f"--judge-max-tokens is {max_tokens!r}. Give a number above 0.")
        self._max_tokens = int(max_tokens)
        self._prompt = read_prompt(prompt)
        self.needs_references = "{references}" in self._prompt
        self.signature = {
            "judge_model": _LOCAL_FOLDERS.sub("", model),
            "judge_prompt": digest_of_text(self._prompt)[:8],
        }
        self._server: Server | None = None
        self._verdicts: dict[str, Verdict | None] = {}  # Rows, marks and words each ask for them.

    def __getstate__(self) -> dict[str, Any]:
        """Without the client, which holds the key."""
        return vars(self) | {"_server": None}

    def _connected(self) -> Server:
        if self._server is None:
            harmless = user_message(filled(self._prompt, _HARMLESS, [_HARMLESS]))
            self._server = Server(self._address, harmless, self._max_tokens, SCHEMA)
        return self._server

    def identify(self, predictions: Predictions) -> object | None:
        """Some servers ignore the model's name, and some name none, so all three count."""
        rows = [row for row, caption in enumerate(predictions.texts.text) if _has_words(caption)]
        if not rows:
            return None
        self._server, self._verdicts = None, {}
        self.statistics(predictions.take(np.array(rows[:1])))
        server = self._connected()
        found = {}
        if server.served_model and server.served_model != self._address.model:
            found["judge_served"] = _LOCAL_FOLDERS.sub("", server.served_model)
        if "temperature" not in server.settings:
            found["judge_temperature"] = "default"
        asked = {name: self.signature[name] for name in ("judge_model", "judge_prompt")}
        self.signature = asked | found
        return self._address, server.served_model, self._prompt, sorted(server.settings)

    def _prompts(self, predictions: Predictions) -> list[str]:
        references = predictions.references
        both = zip(predictions.texts.text, references.grouped(references.texts.text), strict=True)
        return [filled(self._prompt, caption, group) for caption, group in both]

    def _verdict_on(self, caption: str, prompt: str) -> Verdict | None:
        if not _has_words(caption):
            return Verdict(0.0, "")
        reply = self._connected().ask(user_message(prompt))
        return verdict_in(reply.text, caption) if reply and not reply.is_cut_off else None

    def statistics(self, predictions: Predictions) -> Floats:
        prompts = self._prompts(predictions)
        for caption, prompt in zip(predictions.texts.text, prompts, strict=True):
            if prompt not in self._verdicts:
                self._verdicts[prompt] = self._verdict_on(caption, prompt)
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


def _has_words(caption: str) -> bool:
    return any(map(str.isalnum, caption))
