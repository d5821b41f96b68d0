"""Reading what an OpenAI-compatible server sends back: a reply, or a failure."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import requests

_UNFINISHED = ("length", "model_length", "max_tokens", "content_filter")
_NO_CREDIT = re.compile(r"(?i)credit balance|insufficient[ _](quota|credits?|balance)")
_GEMINIS_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')
_PAYMENT_REQUIRED = 402
_BAD_GATEWAY = 502


class Reply(NamedTuple):
    text: str  # Without reasoning that the server has set apart.
    finish_reason: str | None
    model: str  # As the server names it, if it does.
    first_tokens: Mapping[str, float] = {}  # The likeliest, with log-probabilities, if asked for.

    @property
    def is_cut_off(self) -> bool:
        return str(self.finish_reason).lower() in _UNFINISHED


class Failure(NamedTuple):
    status: int | None  # None if no response came.
    message: str
    wait: float | None = None  # The seconds that the server asks for.
    is_out_of_credit: bool = False

    @property
    def is_passing(self) -> bool:
        """Whether the same request may succeed later."""
        is_busy = self.status is None or self.status in (408, 409, 429) or self.status >= 500
        return is_busy and not self.is_out_of_credit

    @property
    def may_concern_one_request(self) -> bool:
        return self.status in (400, 403, 413, 422, 451, 500) and not self.is_out_of_credit


def read_response(response: requests.Response) -> Reply | Failure:
    try:
        body = response.json()
    except ValueError:
        body = None
    if isinstance(body, list) and body:  # Gemini puts its errors in a list.
        body = body[0]
    if not isinstance(body, dict):
        return _failure(response, response.status_code, response.text)
    choice = _first_choice(body)
    error = body.get("error") or choice.get("error")
    if not response.ok:
        return _failure(response, response.status_code, error or body)
    if error or choice.get("finish_reason") == "error":
        # OpenRouter sends its 200 before it has asked the provider.
        code = str(error.get("code")) if isinstance(error, dict) else ""
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else _BAD_GATEWAY
        return _failure(response, status, error or "the model failed while it wrote")
    if "choices" not in body:
        return _failure(response, response.status_code, body)
    text = _text_of((choice.get("message") or {}).get("content"))
    model = str(body.get("model") or "")
    return Reply(text, choice.get("finish_reason"), model, _first_tokens(choice))


def _first_tokens(choice: dict[str, Any]) -> dict[str, float]:
    try:
        likeliest = choice["logprobs"]["content"][0]["top_logprobs"]
        return {str(entry["token"]): float(entry["logprob"]) for entry in likeliest}
    except (LookupError, TypeError, ValueError):
        return {}


def _first_choice(body: dict[str, Any]) -> dict[str, Any]:
    choices = body.get("choices")
    first = choices[0] if isinstance(choices, list) and choices else None
    return first if isinstance(first, dict) else {}


def _text_of(content: object) -> str:
    """Mistral's reasoning models give a list of chunks."""
    if isinstance(content, list):
        chunks = (chunk for chunk in content if isinstance(chunk, dict))
        return "".join(str(chunk.get("text")) for chunk in chunks if chunk.get("type") == "text")
    return content if isinstance(content, str) else ""


def _failure(response: requests.Response, status: int, error: object) -> Failure:
    message = error.get("message") or error if isinstance(error, dict) else error
    is_out_of_credit = status == _PAYMENT_REQUIRED or bool(_NO_CREDIT.search(str(error)))
    return Failure(status, f"status {status}: {message}", _asked_wait(response), is_out_of_credit)


def _asked_wait(response: requests.Response) -> float | None:
    waits = list(map(float, _GEMINIS_DELAY.findall(response.text)))
    for header, seconds in (("Retry-After", 1), ("Retry-After-Ms", 0.001)):
        with suppress(KeyError, ValueError):
            waits.append(max(0.0, float(response.headers[header]) * seconds))
    return max(waits, default=None)
