"""blindcap's captioning beside a plain loop over `generate`, both in single precision."""

from __future__ import annotations

import time
from collections.abc import Iterator

from analysis.benchmark.timing import Setup, plain
from blindcap.models.captioners import DETAILED_PROMPT, Caption, Settings
from blindcap.models.local_captioner import LocalCaptioner
from blindcap.models.vision_language import VisionLanguageModel, load_vision_language
from blindcap.reading.pictures import Pictures
from blindcap.rendering.table import Table

_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
_ONE_TILE = {"do_image_splitting": False}
_TOKENS = 128


def _plain_loop(loaded: VisionLanguageModel, pictures: Pictures, images: list[str]) -> list[str]:
    processor, text, captions = loaded.processor, loaded.chat(DETAILED_PROMPT), []
    for image in images:
        inputs = processor(
            text=text, images=[pictures.opened(image)], return_tensors="pt", **_ONE_TILE
        ).to(loaded.model.device)
        output = loaded.model.generate(**inputs, do_sample=False, max_new_tokens=_TOKENS)
        answer = output[0, inputs["input_ids"].shape[1] :]
        captions.append(processor.decode(answer, skip_special_tokens=True).strip())
    return captions


def run(setup: Setup) -> Iterator[Table]:
    pictures = Pictures(setup.file("images"))
    images = pictures.images[: setup.pictures]
    loaded = load_vision_language(_MODEL, dtype="float32")
    captioner = LocalCaptioner(loaded, Settings(None, DETAILED_PROMPT, _TOKENS, 16, _ONE_TILE))
    written: dict[str, Caption] = {}
    start = time.perf_counter()
    captioner.write(pictures, images, written.update)
    middle = time.perf_counter()
    expected = _plain_loop(loaded, pictures, images)
    ours, theirs = middle - start, time.perf_counter() - middle
    same = sum(written[image].text == text for image, text in zip(images, expected, strict=True))
    yield Table(
        f"SmolVLM-256M's descriptions of up to {_TOKENS} tokens, one tile a picture",
        ["Pictures", "Plain loop, s", "blindcap, s", "Times as fast", "Same captions"],
        [
            [
                *(plain(n, 0) for n in (len(images), theirs, ours)),
                plain(theirs / ours),
                plain(same, 0),
            ]
        ],
    )
