"""A model reads each caption with its picture, with another, and with the picture's twin."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from blindcap.models.readings import readings_of
from blindcap.reading.pictures import Pictures
from blindcap.scoring.corpus import Floats
from blindcap.studies.sight.controls import other_pictures, twins
from blindcap.studies.sight.result import CLOSE, ImageBits, ReadCaption, Twins
from blindcap.studies.sight.sums import parts_of, row_of
from blindcap.studies.sight.words import bits_by_word
from blindcap.support.errors import BlindcapError
from blindcap.text.language import Language
from blindcap.text.tagging.categories import STANDARD, Category, kept_words
from blindcap.text.tagging.tagger import Tagger

if TYPE_CHECKING:
    from blindcap.models.teacher_forcing import Reader

ByImage = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Setting:
    """What is the same for all captioners."""

    pictures: Pictures
    language: Language
    tagger: Tagger
    categories: Sequence[Category]
    seed: int

    def tagged(self, by_image: ByImage) -> dict[str, tuple[str, str]]:
        """Each caption's tokens and tags."""
        captions = list(dict.fromkeys(text for texts in by_image.values() for text in texts))
        tokens = list(map(self.language.tokens, captions))
        tags = self.tagger.tag(captions, tokens)
        return dict(zip(captions, zip(tokens, tags, strict=True), strict=True))


@dataclass(frozen=True)
class Task:
    """The captions to read, and the pictures to read them with."""

    setting: Setting
    whose: str
    captions: ByImage
    others: Mapping[str, str]
    close_twins: Mapping[str, str]  # None at all, unless most images have one.
    twins: Twins


@dataclass(frozen=True)
class Measurement:
    task: Task
    captioner: dict[str, Any]
    rows: Floats  # For each image of the task.
    per_image: dict[str, ImageBits]
    shades: dict[str, list[float]]


def task_of(setting: Setting, whose: str, captions: ByImage, references: ByImage | None) -> Task:
    """Twins are found by the `references`' nouns, among all their images and not only a sample.
    Without references the captions serve."""
    worded = {
        image: [text for text in texts if setting.language.tokens(text)]
        for image, texts in captions.items()
    }
    worded = {image: texts for image, texts in worded.items() if texts}
    if not worded:
        raise BlindcapError("There is no caption with words to read. Give some with --references.")
    described = {i: texts for i, texts in (references or worded).items() if i in setting.pictures}
    tagged = setting.tagged(described)
    nouns = {
        image: Counter(n for text in texts for n in kept_words(*tagged[text], [STANDARD["noun"]]))
        for image, texts in described.items()
    }
    found = twins([image for image in worded if image in nouns], nouns, setting.pictures)
    close = {image: twin for image, twin in found.items() if twin.closeness >= CLOSE}
    return Task(
        setting,
        whose,
        worded,
        other_pictures(list(worded), setting.pictures, setting.seed),
        {image: twin.image for image, twin in close.items() if 2 * len(close) >= len(worded)},
        Twins(
            closeness=sum(twin.closeness for twin in found.values()) / len(worded),
            close=len(close),
            closeness_of_close=fmean(twin.closeness for twin in close.values()) if close else None,
        ),
    )


def measured(
    task: Task, reader: Reader, name: str, shaded: Mapping[str, str] | None = None
) -> Measurement:
    """`shaded` are further captions by image. They count in no figure."""
    setting, others, close_twins = task.setting, task.others, task.close_twins
    shown = {image: text for image, text in (shaded or {}).items() if image in others and text}
    wanted = [
        (picture, text)
        for image, texts in task.captions.items()
        for picture in filter(None, (image, others[image], close_twins.get(image)))
        for text in texts
    ]
    wanted += [(picture, text) for i, text in shown.items() for picture in (i, others[i])]
    readings = readings_of(reader, setting.pictures, wanted, name)

    def bits_over(control: str, image: str, text: str) -> Floats:
        words = setting.language.tokens(text).split()
        return bits_by_word(text, words, readings[image, text], readings[control, text])

    tagged = setting.tagged(task.captions)
    setting.tagger.check(setting.categories, (tags for _, tags in tagged.values()))
    rows, per_image = [], {}
    for image, texts in task.captions.items():
        twin, of_captions, read, totals = close_twins.get(image), [], [], []
        for text in texts:
            words, tags = (joined.split() for joined in tagged[text])
            parts = parts_of([one.members(words, tags) for one in setting.categories], len(words))
            bits = bits_over(others[image], image, text)
            over_twin = bits_over(twin, image, text) if twin else None
            of_captions.append(row_of(parts, bits, over_twin))
            read.append(ReadCaption(text, words, bits[:-1].tolist()))
            totals.append([bits.sum(), 0 if over_twin is None else over_twin.sum()])
        rows.append(np.mean(of_captions, axis=0))
        in_all, beyond = np.mean(totals, axis=0).tolist()
        per_image[image] = ImageBits(in_all, beyond if twin else None, others[image], twin, read)
    shades = {i: bits_over(others[i], i, text)[:-1].tolist() for i, text in shown.items()}
    return Measurement(task, reader.about, np.array(rows), per_image, shades)
