"""A captioner, in this process or on a server, and the captions that it writes."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from blindcap.models.sharding import progress_bar, shared_out
from blindcap.reading.pictures import Pictures
from blindcap.support.cache import TextCache
from blindcap.support.checksums import digest
from blindcap.support.errors import BlindcapError

SHORT_PROMPT = "Write a one-sentence caption for this image."
DETAILED_PROMPT = "Describe this image in detail."

_CACHE_VERSION = 1
_LOCAL_FOLDERS = re.compile(r"^([/\\.~]|[A-Za-z]:).*[/\\](?=.)")


@dataclass(frozen=True)
class Settings:
    prompt: str | None  # As the user gave it.
    usual_prompt: str  # For a chat model, where there is none.
    max_new_tokens: int
    batch_size: int
    processor_args: Mapping[str, Any] = field(default_factory=dict)
    generation_args: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0

    def prompt_for(self, is_chat: bool) -> str | None:
        return self.usual_prompt if self.prompt is None and is_chat else self.prompt


class Caption(NamedTuple):
    text: str
    is_cut_off: bool


class Captioner(Protocol):
    @property
    def about(self) -> dict[str, Any]:
        """The revision, the prompt and the settings, for the results."""

    def identify(self, pictures: Pictures, image: str) -> object | None:
        """All that decides a picture's caption. None if captions must not be cached."""

    def write(
        self, pictures: Pictures, images: Sequence[str], keep: Callable[[dict[str, Caption]], None]
    ) -> None:
        """`keep` gets the captions as they arrive. A picture that is refused gets none."""


def without_folders(model: str) -> str:
    """A Hub name whole, and of a path only its end, here or on a server."""
    if os.path.exists(model):
        return os.path.basename(os.path.abspath(model))
    return _LOCAL_FOLDERS.sub("", model)


def by_system_name(models: Sequence[str]) -> dict[str, str]:
    """
    >>> by_system_name(["Qwen/Qwen2.5-VL-3B", "ours=runs/a/checkpoint-9"])
    {'Qwen2.5-VL-3B': 'Qwen/Qwen2.5-VL-3B', 'ours': 'runs/a/checkpoint-9'}
    """
    found: dict[str, str] = {}
    for given in models:
        named = None if os.path.exists(given) else re.fullmatch(r"([^=/\\]+)=(.+)", given)
        model = named[2] if named else given
        name = named[1] if named else without_folders(model).rstrip("/").rpartition("/")[2]
        if name in found:
            raise BlindcapError(
                f"{found[name]} and {model} would both be called {name!r}. Name them apart, as in "
                f"first={found[name]} second={model}."
            )
        found[name] = os.path.expanduser(model)
    return found


def captions_of(
    captioner: Captioner, pictures: Pictures, images: Sequence[str], name: str
) -> list[Caption | None]:
    """All the pictures must be readable. Each process writes a share."""
    return shared_out(images, lambda share: _of_share(captioner, pictures, share, name))


def _of_share(
    captioner: Captioner, pictures: Pictures, images: Sequence[str], name: str
) -> list[Caption | None]:
    if not images:
        return []
    identity = captioner.identify(pictures, images[0])
    cache = TextCache("captions", _CACHE_VERSION, digest(identity)) if identity else None
    keys = {image: str(pictures.key(image)) for image in images}
    stored = cache.get(set(keys.values())) if cache else {}
    known = {key: Caption(*json.loads(answer)) for key, answer in stored.items()}
    lacking = list({key: image for image, key in keys.items() if key not in known}.values())

    with progress_bar(f"Captioning with {name}", len(lacking)) as bar:

        def keep(captions: dict[str, Caption]) -> None:
            known.update({keys[image]: caption for image, caption in captions.items()})
            if cache:
                # An empty reply may be a passing fault, and costs little to ask for again.
                cache.put({keys[i]: json.dumps(one) for i, one in captions.items() if one.text})
            bar.update(len(captions))

        captioner.write(pictures, lacking, keep)
    return [known.get(keys[image]) for image in images]
