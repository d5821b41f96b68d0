"""A checker on an OpenAI-compatible server. Each fact is one request."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Mapping, Sequence

from PIL import Image

from blindcap.models.replies import Reply
from blindcap.models.server import Address, Messages, Server, user_message
from blindcap.reading.pictures import decoded
from blindcap.scoring.grounded.question import QUESTION
from blindcap.support.errors import BlindcapError, excerpt

_MOST_TOKENS = 16
_LONGEST_SIDE = 1024
_SURE = 8.0  # The log odds of an answer that comes without probabilities.
_ANSWER = re.compile(r"\W*(yes|no)\b", re.IGNORECASE)


def _jpeg(picture: Image.Image) -> bytes:
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def _question(jpeg: bytes, statement: str) -> Messages:
    return user_message(QUESTION.format(statement=statement), [jpeg])


def _log_odds(reply: Reply | None) -> float | None:
    if reply is None or not (answer := _ANSWER.match(reply.text)):
        return None
    chances = {"yes": 0.0, "no": 0.0}
    for token, log_chance in reply.first_tokens.items():
        if (word := token.strip().lower()) in chances:
            chances[word] += math.exp(log_chance)
    if all(chances.values()):
        return math.log(chances["yes"]) - math.log(chances["no"])
    return _SURE if answer[1].lower() == "yes" else -_SURE


class ServedChecker:
    def __init__(self, address: Address) -> None:
        """It asks about a grey picture, to learn which model answers, and how."""
        harmless = _question(_jpeg(Image.new("RGB", (64, 64), "grey")), "There is a dog.")
        self._server = server = Server(address, harmless, _MOST_TOKENS)
        server.settings |= {"logprobs": True, "top_logprobs": 5}
        reply = server.ask(harmless)
        if reply is None or _log_odds(reply) is None:
            raise BlindcapError(
                f"Asked for yes or no, {address.model} answers "
                f"{excerpt(reply.text if reply else '', 60)!r}. Give --grounded-model one that "
                "answers at once, without reasoning first."
            )
        answers = "graded" if reply.first_tokens else "yes-or-no"
        self.identity: object = address, server.served_model, sorted(server.settings), answers
        name = (server.served_model or address.model).rpartition("/")[2]
        self.signature: Mapping[str, str] = {"grounded_model": name, "grounded_answers": answers}

    def log_odds(self, picture: bytes, statements: Sequence[str]) -> list[float | None]:
        image = decoded(picture)
        assert image is not None
        jpeg = _jpeg(image)
        return [_log_odds(self._server.ask(_question(jpeg, text))) for text in statements]
