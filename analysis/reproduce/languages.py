"""The paper's two experiments in English, German and Chinese, with a person as the system.

Each translator learns from five captions of 6,000 Flickr images, so that the languages compare.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import blindcap
from analysis.reproduce.blind_bleu import blind_bleu
from analysis.reproduce.models import trained
from analysis.reproduce.stages import Stages
from analysis.weights.spice.data import read_rows
from blindcap.rendering.cells import Cell, Number
from blindcap.rendering.table import Table
from blindcap.support.staging import write_json

Captions = dict[str, list[str]]

_TRAINING_IMAGES = 6000
_FLAGS = ("--hidden_size=128", "--num_train_epochs=3", "--max_eval_samples=200")
_FIRST_CATEGORIES = 3


class Corpus(NamedTuple):
    name: str
    language: str
    train: Captions
    test: Captions


def corpora(folder: Path) -> Iterator[Corpus]:
    read, flickr = blindcap.read_captions, folder / "flickr8k"
    train, test = (
        read(flickr / "Flickr8k.token.txt", split=flickr / f"Flickr_8k.{split}Images.txt")
        for split in ("train", "test")
    )
    yield Corpus("Flickr8k", "en", train, test)
    train, test = (
        read(folder / f"languages/de_multi30k_{split}.jsonl.gz", caption_column="references")
        for split in ("train", "test_2016")
    )
    yield Corpus("Multi30k", "de", dict(list(train.items())[:_TRAINING_IMAGES]), test)
    chinese = folder / "languages/zh_flickr8k_cn.jsonl.gz"
    yield Corpus("Flickr8k-CN", "zh", read(chinese, split="train"), read(chinese, split="test"))


def _bounds_cells(entry: dict[str, Any]) -> list[Cell]:
    """What is left of BLEU-1 without nouns, and the categories with most BLEU-4 room."""
    room = {name: sides["upper"]["bleu"][3] for name, sides in entry["bounds"].items()}
    first = sorted(room, key=room.__getitem__, reverse=True)[:_FIRST_CATEGORIES]
    gains = ", ".join(f"{name} +{100 * (room[name] - entry['bleu'][3]):.1f}" for name in first)
    return [Number(1 - entry["bounds"]["noun"]["lower"]["bleu"][0] / entry["bleu"][0]), gains]


def _person_row(corpus: Corpus, stages: Stages, extra: Sequence[str]) -> list[Cell]:
    train = stages.folder / "captions" / f"{corpus.language}.json"
    write_json(train, corpus.train)
    flags = [f"--train_file={train}", f"--language={corpus.language}", *_FLAGS, *extra]
    model = trained(stages, corpus.language, [train], flags)
    references = {image: group[1:] for image, group in corpus.test.items()}
    person = {image: group[0] for image, group in corpus.test.items()}
    (found,) = blind_bleu(references, person, model, corpus.language).values()
    options: dict[str, Any] = {"language": corpus.language, "metrics": "bleu", "resamples": 0}
    (bounds,) = blindcap.bounds(references, person, **options)["systems"].values()
    return [f"A person, {corpus.name}", found.own, found.blind, found.share, *_bounds_cells(bounds)]


def _coco_cn_rows(folder: Path) -> Iterator[list[Cell]]:
    systems: dict[str, dict[str, str]] = defaultdict(dict)
    for row in read_rows(folder / "languages/zh_coco_cn_systems.jsonl.gz"):
        systems[row["system"]][row["image_id"]] = row["candidate"]
    references = folder / "languages/zh_coco_cn_test.jsonl.gz"
    results = blindcap.bounds(
        references, systems, language="zh", segmenter="spaces", metrics="bleu", resamples=0
    )
    for name, entry in results["systems"].items():
        yield [f"{name}, COCO-CN", Number(entry["bleu"][3]), "", "", *_bounds_cells(entry)]


def language_table(folder: Path, stages: Stages, extra: Sequence[str]) -> Table:
    header = ["System", "BLEU-4", "Blind", "Recovered %", "Nouns' % of BLEU-1", "Most BLEU-4 room"]
    rows = [_person_row(corpus, stages, extra) for corpus in corpora(folder)]
    return Table("Other languages", header, [*rows, *_coco_cn_rows(folder)])
