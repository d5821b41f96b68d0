"""Asking the server, with one clear error for each way in which that can fail."""

from __future__ import annotations

import os
from typing import Any

from blindcap.support.errors import BlindcapError, first_line

KEY_VARIABLE = "BLINDCAP_JUDGE_KEY"
_RETRIES = 5  # The client waits longer each time, or as long as a busy server asks.
_SECONDS_FOR_REPLY = 300


class Server:
    def __init__(self, url: str, model: str) -> None:
        import openai

        self._model = model
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        # Without a key of ours, the client would send that of OPENAI_API_KEY to this address.
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._key or "none",
            max_retries=_RETRIES,
            timeout=_SECONDS_FOR_REPLY,
        )
        self._settings: dict[str, Any] = {"temperature": 0}
        self._has_replied = False

    def reply_to(self, prompt: str) -> str:
        """It is empty where the server refuses this one request, as for a text that is too long."""
        import openai

        try:
            answer = self._client.chat.completions.create(
                model=self._model, messages=[{"role": "user", "content": prompt}], **self._settings
            )
        except openai.BadRequestError as error:
            if self._settings and "temperature" in str(error):  # Reasoning models take none.
                self._settings = {}
                return self.reply_to(prompt)
            if self._has_replied:
                return ""
            raise self._explained(error) from None
        except (openai.OpenAIError, ValueError) as error:
            raise self._explained(error) from None
        if not hasattr(answer, "choices"):
            raise BlindcapError(
                "The judge's server did not answer as a chat API does. Check --judge-url, which "
                "usually ends in /v1."
            )
        self._has_replied = True
        message = answer.choices[0].message if answer.choices else None
        return str(message.content or "") if message else ""

    def _explained(self, error: Exception) -> BlindcapError:
        status = getattr(error, "status_code", None)
        said = first_line(error)[:300]
        said = said.replace(self._key, "...") if self._key else said
        if status in (401, 403):
            problem = "refused the key" if self._key else "wants a key"
            fix = f"Put the right one in the environment variable {KEY_VARIABLE}."
        elif status in (400, 404, 405, 422):
            problem = f"does not take a request for the model {self._model!r} at that address"
            fix = "Check --judge-model, and --judge-url, which usually ends in /v1."
        elif status:
            problem = "kept failing or stayed busy"
            fix = "Check the server and --judge-model, or try again later."
        else:
            problem = "cannot be reached"
            fix = "Check --judge-url, and that the server is running."
        return BlindcapError(f"The judge's server {problem} ({said}). {fix}")
