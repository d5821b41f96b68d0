"""A small sample for trying blindcap. It is model-written, and no image stands behind it."""

from __future__ import annotations

import random
import re
from pathlib import Path
from typing import NamedTuple

from blindcap.support.files import dump_json
from blindcap.support.outputs import Destination
from blindcap.translator.sample.descriptions import description_files, object_names

CREDIT = "The captions are blindcap's model-written sample; scores on them are not results."


class Sample(NamedTuple):
    train: Path
    validation: Path
    references: Path
    predictions: Path


class _Scene(NamedTuple):
    slots: dict[str, list[str]]
    sentences: list[str]

    def draw(self, generator: random.Random) -> dict[str, str]:
        return {slot: generator.choice(words) for slot, words in self.slots.items()}


def _scenes() -> list[_Scene]:
    text = Path(__file__).with_name("scenes.txt").read_text(encoding="utf-8")
    scenes = []
    for block in text.strip().split("\n\n")[1:]:
        slot_line, *sentences = block.split("\n")
        slots = dict(slot.split("=") for slot in slot_line.split("; "))
        scenes.append(_Scene({name: words.split("/") for name, words in slots.items()}, sentences))
    return scenes


def _caption(sentence: str, words: dict[str, str]) -> str:
    return re.sub(r"\b([Aa]) ([aeiou])", r"\1n \2", sentence.format(**words)) + "."


def _in_coco_format(references: dict[int, list[str]]) -> dict[str, object]:
    """The same references for pycocotools, which reads no other shape."""
    rows = [(image, text) for image, texts in references.items() for text in texts]
    return {
        "info": {"description": CREDIT},
        "images": [{"id": image} for image in references],
        "annotations": [
            {"id": number, "image_id": image, "caption": text}
            for number, (image, text) in enumerate(rows)
        ],
    }


def _guess(
    scene: _Scene, sentences: list[str], words: dict[str, str], generator: random.Random
) -> str:
    """The stand-in captioner often words things its own way, and guesses one blank."""
    slot = generator.choice(list(words))
    return _caption(generator.choice(sentences), words | {slot: scene.draw(generator)[slot]})


def _write_runs(folder: Path, images: dict[int, tuple[_Scene, dict[str, str]]]) -> None:
    """Three seeds each of three captioners. The first two are equally good."""
    for name, chance_of_wrong_words in (("small", 0.0), ("large", 0.0), ("old", 0.9)):
        for seed in (1, 2, 3):
            generator = random.Random(f"{name} {seed}")
            captions = {}
            for image, (scene, words) in images.items():
                if generator.random() < chance_of_wrong_words:
                    words = scene.draw(generator)
                captions[image] = _guess(scene, scene.sentences, words, generator)
            (folder / name / f"seed{seed}").mkdir(parents=True)
            dump_json(folder / name / f"seed{seed}" / "preds.json", captions)


def _write_descriptions(folder: Path) -> None:
    folder.mkdir()
    files = description_files()
    for name, content in files.items():
        dump_json(folder / name, content)
    (folder / "synonyms.txt").write_text("\n".join(object_names()) + "\n", encoding="utf-8")
    (folder / "first-ten.txt").write_text("\n".join(map(str, range(1000, 1010))) + "\n", "utf-8")


def write_sample(folder: Path) -> Sample:
    """Fill the scenes' blanks at random: 400 training images, 40 validation and 100 test."""
    generator = random.Random(0)
    scenes = _scenes()
    captions = []
    predictions = []
    images = {}
    for image in range(540):
        scene = scenes[image % len(scenes)]
        words = scene.draw(generator)
        images[image] = scene, words
        chosen = generator.sample(scene.sentences, len(scene.sentences))
        captions.append([_caption(sentence, words) for sentence in chosen[:4]])
        predictions.append(_guess(scene, chosen[3:], words, generator))
    references = {image: captions[image] for image in range(440, 540)}
    contents = (
        {image: captions[image] for image in range(400)},
        {image: captions[image] for image in range(400, 440)},
        references,
        [{"image_id": image, "caption": predictions[image]} for image in references],
    )
    with Destination(folder, "sample").staged() as staging:
        for name, content in zip(Sample._fields, contents, strict=True):
            dump_json(staging / f"{name}.json", content)
        dump_json(staging / "annotations.json", _in_coco_format(references))
        _write_runs(staging / "runs", {image: images[image] for image in references})
        _write_descriptions(staging / "descriptions")
        (staging / "README.txt").write_text(CREDIT + "\n", encoding="utf-8")
    return Sample(*(folder / f"{name}.json" for name in Sample._fields))
