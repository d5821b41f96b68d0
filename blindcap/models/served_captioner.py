"""Captions from an OpenAI-compatible server. It needs no torch."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from blindcap.models.captioners import Caption, Settings, without_folders
from blindcap.models.server import Address, Messages, Server, user_message
from blindcap.reading.pictures import Pictures

if TYPE_CHECKING:
    from PIL.Image import Image

_DATED = re.compile(r"20\d\d-?[01]\d-?[0-3]\d")


class ServedCaptioner:
    def __init__(self, url: str, model: str, settings: Settings) -> None:
        from PIL import Image

        self._prompt = settings.prompt_for(is_chat=True) or ""
        self._calls_at_once = settings.batch_size
        harmless = self._request(Image.new("RGB", (224, 224), "grey"))
        address = Address.checked(url, model, "captioner")
        self._server = Server(address, harmless, settings.max_new_tokens)
        self._server.settings.update(settings.generation_args)
        self._first: dict[str, Caption | None] = {}

    @property
    def about(self) -> dict[str, Any]:
        return {
            "revision": without_folders(self._server.served_model or "") or None,
            "prompt": self._prompt,
            "generation": dict(self._server.settings),
        }

    def identify(self, pictures: Pictures, image: str) -> object:
        """A server may load other weights under an old name. So unless the name has a date, the
        cache serves only while the first picture still gets the same caption."""
        self._first = {image: self._caption(pictures, image)}
        is_dated = _DATED.search(self._server.served_model or "")
        return self._server.address, self.about, None if is_dated else self._first[image]

    def write(
        self, pictures: Pictures, images: Sequence[str], keep: Callable[[dict[str, Caption]], None]
    ) -> None:
        def write_one(image: str) -> None:
            caption = self._first[image] if image in self._first else self._caption(pictures, image)
            keep({image: caption} if caption else {})

        with ThreadPoolExecutor(self._calls_at_once) as pool:
            list(pool.map(write_one, images))  # After an error, those that wait are cancelled.

    def _request(self, picture: Image) -> Messages:
        picture.save(jpeg := io.BytesIO(), "JPEG", quality=95)
        return user_message(self._prompt, [jpeg.getvalue()])

    def _caption(self, pictures: Pictures, image: str) -> Caption | None:
        reply = self._server.ask(self._request(pictures.opened(image)))
        return Caption(reply.text.strip(), reply.is_cut_off) if reply else None
