"""A client for OpenAI-compatible chat servers.

It posts with `requests`. The `openai` package is not in the light install, and sends what is in
the OPENAI_* variables to any address.
"""

from __future__ import annotations

import base64
import os
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import requests

from blindcap.models.replies import Failure, Reply, read_response
from blindcap.support.errors import BlindcapError

_SECONDS_BEFORE_RETRIES = (0.5, 1, 2, 4, 8)  # Unless the server says how long to wait.
_RETRIES_TO_CONNECT = 2  # Before the first reply, the address is probably wrong.
_LONGEST_WAIT = 600
_SECONDS_TO_CONNECT_AND_REPLY = (30, 300)
_SHORTEST_PART_OF_KEY = 4  # Servers quote a wrong key by its last four characters.

Messages = Sequence[Mapping[str, Any]]


def user_message(text: str, jpegs: Sequence[bytes] = ()) -> Messages:
    """One turn. Text alone is a plain string, which is all that some servers take."""
    urls = (f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" for jpeg in jpegs)
    pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    content = [*pictures, {"type": "text", "text": text}] if pictures else text
    return [{"role": "user", "content": content}]


class Address(NamedTuple):
    url: str
    model: str
    role: str  # "judge" has the flags --judge-url and --judge-model, and BLINDCAP_JUDGE_KEY.

    @classmethod
    def checked(cls, url: str, model: str, role: str) -> Address:
        if not url.startswith(("http://", "https://")):
            raise BlindcapError(f"--{role}-url must start with http:// or https://.")
        return cls(url, model, role)

    @property
    def key_variable(self) -> str:
        return f"BLINDCAP_{self.role.upper()}_KEY"

    @property
    def model_flag(self) -> str:
        return "--captioner" if self.role == "captioner" else f"--{self.role}-model"

    @property
    def endpoint(self) -> str:
        base, mark, query = self.url.partition("?")
        return f"{base.rstrip('/').removesuffix('/chat/completions')}/chat/completions{mark}{query}"


class Server:
    """One model on one server. Once it has replied, several threads may ask at once."""

    def __init__(
        self,
        address: Address,
        harmless: Messages,
        max_tokens: int,
        schema: Mapping[str, Any] | None = None,
    ) -> None:
        """`harmless` is a request that no working server refuses. `schema` asks for such JSON."""
        self.address = address
        self.served_model: str | None = None  # As the replies name it. None before the first.
        self.settings: dict[str, Any] = {"temperature": 0, "max_tokens": max_tokens}
        if schema:
            described = {"name": "reply", "strict": True, "schema": schema}
            self.settings["response_format"] = {"type": "json_schema", "json_schema": described}
        self._harmless = harmless
        self._key = os.environ.get(address.key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise BlindcapError(f"{address.key_variable} holds characters that no key has.")

    def ask(self, messages: Messages) -> Reply | None:
        """None if the server refuses just this request, as for a flagged or overlong text.

        Servers give one status for that and for a fault of the whole account. So after a refusal
        it gets a harmless request, and if it refuses that too, the run stops.
        """
        outcome = self._with_retries(messages)
        if isinstance(outcome, Reply):
            self._harmless = messages
            return self._accepted(outcome)
        if outcome.may_concern_one_request:
            outcome = self._with_retries(self._harmless)
            if isinstance(outcome, Reply):
                self._accepted(outcome)
                return None
            is_new = self.served_model is None
            if is_new and outcome.status != 403 and self.settings.pop("response_format", None):
                return self.ask(messages)  # Some refuse a schema without naming it.
        raise self._explained(outcome)

    def _accepted(self, reply: Reply) -> Reply:
        if self.served_model is None:
            self.served_model = reply.model
        if reply.model and self.served_model and reply.model != self.served_model:
            raise BlindcapError(
                f"The {self.address.role}'s server answered with {self.served_model}, and now "
                f"with {reply.model}. Results of two models cannot be mixed. Name one model, and "
                "run again."
            )
        return reply

    def _with_retries(self, messages: Messages) -> Reply | Failure:
        outcome = self._post(messages)
        for retries, usual_wait in enumerate(_SECONDS_BEFORE_RETRIES):
            if isinstance(outcome, Reply) or not outcome.is_passing:
                break
            is_absent = outcome.status is None and self.served_model is None
            wait = usual_wait if outcome.wait is None else outcome.wait
            if wait > _LONGEST_WAIT or (is_absent and retries == _RETRIES_TO_CONNECT):
                break
            time.sleep(wait)
            outcome = self._post(messages)
        return outcome

    def _post(self, messages: Messages) -> Reply | Failure:
        try:
            response = requests.post(
                self.address.endpoint,
                json={"model": self.address.model, "messages": messages, **self.settings},
                auth=self._with_key,
                timeout=_SECONDS_TO_CONNECT_AND_REPLY,
            )
        except requests.RequestException as error:
            # Its text quotes the address, which may hold a password.
            return Failure(None, type(error).__name__)
        outcome = read_response(response)
        is_new = self.served_model is None
        if is_new and isinstance(outcome, Failure) and self._drop_setting_named_in(outcome):
            return self._post(messages)
        return outcome

    def _with_key(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Given as `auth`, which keeps `requests` from sending a password out of ~/.netrc."""
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        else:  # The address may hold a name and a password.
            request.prepare_auth(None, self.address.url)
        return request

    def _drop_setting_named_in(self, failure: Failure) -> bool:
        """Reasoning models take no temperature, and have another name for the cap."""
        said = failure.message.lower()
        if "max_completion_tokens" in said and "max_tokens" in self.settings:
            self.settings["max_completion_tokens"] = self.settings.pop("max_tokens")
        elif "temperature" in said and "temperature" in self.settings:
            del self.settings["temperature"]
        elif re.search("response.format|json.schema", said) and "response_format" in self.settings:
            del self.settings["response_format"]
        elif "logprobs" in said and "logprobs" in self.settings:
            del self.settings["logprobs"], self.settings["top_logprobs"]
        else:
            return False
        return True

    def _without_key(self, text: str) -> str:
        size = min(len(self._key), _SHORTEST_PART_OF_KEY)
        parts = {self._key[start : start + size] for start in range(len(self._key) - size + 1)}
        words = text.split()
        return " ".join("..." if size and any(p in word for p in parts) else word for word in words)

    def _explained(self, failure: Failure) -> BlindcapError:
        _, model, role = self.address
        if failure.is_out_of_credit:
            problem, fix = "says that the credit is used up", "Add some, and run again."
        elif failure.status in (401, 403):
            problem = "refused the key" if self._key else "wants a key"
            fix = f"Put the right one in the environment variable {self.address.key_variable}."
        elif failure.status is None:
            problem = "cannot be reached"
            fix = f"Check --{role}-url, and that the server is running."
        elif failure.is_passing:
            problem = "kept failing or stayed busy"
            fix = f"Check the server and {self.address.model_flag}, or try again later."
        elif re.search(r"max_\w*tokens|context", failure.message):
            problem, fix = "has no room for so long a reply", "Lower the cap on its tokens."
        else:
            problem = f"does not take a chat request for the model {model!r} at that address"
            fix = f"Check {self.address.model_flag}, and --{role}-url, which usually ends in /v1."
        said = self._without_key(failure.message)[:400]
        return BlindcapError(f"The {role}'s server {problem} ({said}). {fix}")
