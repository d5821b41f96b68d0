"""Do the findings hold with another tagger, other training seeds and another corpus?"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import blindcap
from analysis.reproduce.blind_bleu import blind_bleu
from analysis.reproduce.layout import Layout
from blindcap.rendering.cells import Cell
from blindcap.rendering.table import Table

_TAGGERS = ("blindcap", "en_core_web_sm")
_FIRST_CATEGORIES = 4

Captions = dict[str, list[str]]


@dataclass(frozen=True)
class Flickr:
    captions: Path

    def split(self, name: str) -> Path:
        return self.captions.with_name(f"Flickr_8k.{name}Images.txt")

    @property
    def training_flags(self) -> list[str]:
        """It has a fifth of COCO's captions, and so gets more epochs, with dropout."""
        return [
            *("--train_file", str(self.captions), str(self.split("train"))),
            *(f"--validation_file={self.split('dev')}", f"--test_file={self.split('test')}"),
            *("--num_train_epochs=5", "--dropout=0.1"),
        ]


def find_flickr(folder: Path) -> Flickr | None:
    return next(map(Flickr, sorted(folder.rglob("Flickr8k.token.txt"))), None)


def _person_as_system(captions: Captions) -> tuple[Captions, dict[str, str]]:
    """The other references, and each image's first caption."""
    return {i: c[1:] for i, c in captions.items()}, {i: c[0] for i, c in captions.items()}


def _shares(layout: Layout, models: Mapping[str, Path]) -> Table:
    runs = [blind_bleu(layout.references, layout.systems, model) for model in models.values()]
    rows: list[list[Cell]] = [[name, *(run[name].share for run in runs)] for name in runs[0]]
    return Table("BLEU-4 recovered, in %, by translator", ["System", *models], rows)


def _orders(references: Any, predictions: Any, **options: Any) -> list[list[Cell]]:
    """For each system and tagger, the categories whose upper bound adds most to BLEU-4."""

    def order(entry: dict[str, Any]) -> str:
        room = {c: sides["upper"]["bleu"][3] for c, sides in entry["bounds"].items()}
        return ", ".join(sorted(room, key=room.__getitem__, reverse=True)[:_FIRST_CATEGORIES])

    options |= {"metrics": "bleu", "resamples": 0}
    runs = [blindcap.bounds(references, predictions, tagger=t, **options) for t in _TAGGERS]
    return [[name, *(order(run["systems"][name]) for run in runs)] for name in runs[0]["systems"]]


def robustness_tables(
    layout: Layout,
    default: Path,
    models: Mapping[str, Path],
    flickr: Flickr | None,
    flickr_model: Path | None,
) -> list[Table]:
    orders = Table("The categories with most BLEU-4 room, by tagger", ["System", *_TAGGERS])
    orders.rows += _orders(layout.references, layout.systems)
    people = Table(
        "A held-out person as the system",
        ["Corpus", "Translator trained on", "Images", "BLEU-4", "Blind", "Recovered %"],
    )
    corpora = {"COCO": blindcap.read_captions(layout.references)}
    translators = {"COCO": {"COCO": default}}
    if flickr and flickr_model:
        corpora["Flickr8k"] = blindcap.read_captions(flickr.captions, split=flickr.split("test"))
        translators["Flickr8k"] = {"Flickr8k": flickr_model, "COCO": default}
    for corpus, captions in corpora.items():
        references, person = _person_as_system(captions)
        orders.rows += _orders(references, {f"a person, {corpus}": person})
        for trained_on, model in translators[corpus].items():
            (found,) = blind_bleu(references, person, model).values()
            people.rows.append(
                [corpus, trained_on, found.images, found.own, found.blind, found.share]
            )
    return [_shares(layout, models), orders, people]
