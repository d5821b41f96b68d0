"""Prints the figures of docs/sight.md.

python -m analysis.sight --data FOLDER [--pictures 240] [--described 60]

It takes pictures together with their close twins. Each picture is then encoded once, and serves
as itself, as a twin and as another picture.
"""

from __future__ import annotations

import argparse
import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import blindcap
from analysis.annotations import coco2014
from blindcap.models.captioners import DETAILED_PROMPT
from blindcap.options import Options
from blindcap.pipeline.seeing import setting_of
from blindcap.pipeline.sight_run import run_sight
from blindcap.reading.pictures import Pictures
from blindcap.rendering.cells import Number, count
from blindcap.rendering.table import Table
from blindcap.scoring.inputs import References
from blindcap.studies.sight.measure import task_of
from blindcap.studies.sight.result import ImageBits, SightFindings
from blindcap.studies.sight.show import sight_tables

MODELS = ["HuggingFaceTB/SmolVLM-256M-Instruct", "HuggingFaceTB/SmolVLM-500M-Instruct"]
COMMON: dict[str, Any] = {"processor_args": {"do_image_splitting": False}}
COLOURS = "black,white,red,green,blue,yellow,brown,grey,gray,pink,purple,orange"
CATEGORIES = ["standard", f"colour={COLOURS}"]
DESCRIPTION_TOKENS = 200


def twinned(references: Mapping[str, list[str]], pictures: Pictures) -> list[str]:
    """Pair after pair, in a seeded order."""
    task = task_of(setting_of(pictures, Options()), "references", references, references)
    pairs = sorted(task.close_twins.items())
    print(f"Among {len(references)} pictures: {task.twins}\n")
    random.Random(0).shuffle(pairs)
    return list(dict.fromkeys(image for pair in pairs for image in pair))


def printed(title: str, references: Any, predictions: Any, **keywords: Any) -> SightFindings:
    options = Options(categories=CATEGORIES, per_image=True, **COMMON, **keywords)
    found = run_sight(references, predictions, options).found
    print(f"## {title}\n")
    for table in filter(None, sight_tables(found)):
        print(table.markdown(), flush=True)
    return found


def mentions(chair: Any, images: Mapping[str, ImageBits]) -> list[list[tuple[float, bool]]]:
    """For each image, every mention of an object: its bits, and whether it is invented."""
    references = References.of(list(images), [[""]] * len(images))
    captions = [one.captions[0] for one in images.values()]
    findings = chair.findings(references.predicted([one.caption for one in captions]))
    return [
        [(sum(read.bits[m.start : m.end]), is_invented) for m, is_invented in finding.judged]
        for read, finding in zip(captions, findings, strict=True)
    ]


def area_under_curve(judged: Sequence[tuple[float, bool]]) -> float:
    """The chance that an invented mention has fewer bits than a real one."""
    invented = np.array([bits for bits, is_invented in judged if is_invented])
    real = np.array([bits for bits, is_invented in judged if not is_invented])
    if not len(invented) or not len(real):
        return np.nan
    return float((np.sign(real[:, None] - invented).mean() + 1) / 2)


def invention_row(name: str, by_image: Sequence[Sequence[tuple[float, bool]]]) -> list[Any]:
    judged = [mention for image in by_image for mention in image]
    draws = np.random.default_rng(0).integers(len(by_image), size=(1000, len(by_image)))
    areas = [area_under_curve([m for image in draw for m in by_image[image]]) for draw in draws]
    area = area_under_curve(judged)
    interval = np.nanpercentile(areas, [2.5, 97.5]).tolist()
    cell = Number(None) if np.isnan(area) else Number(area, interval, digits=2, scale=1)
    return [name, count(len(judged)), count(sum(invented for _, invented in judged)), cell]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--pictures", type=int, default=240, help="for people's captions")
    parser.add_argument("--described", type=int, default=60, help="for the models' descriptions")
    options = parser.parse_args()
    folder = options.data / "images"
    pictures = Pictures(folder)
    every = blindcap.read_captions(coco2014(options.data)["val2014"])
    images = twinned({image: every[image] for image in pictures.images}, pictures)

    references = {image: every[image] for image in images[: options.pictures]}
    first = {image: texts[0] for image, texts in references.items()}
    printed("People's captions", references, first, captioner=MODELS, images=folder)

    references = {image: every[image] for image in images[: options.described]}
    labels = options.data / "chair"
    chair = blindcap.Chair(labels / "coco2014_objects.json.gz", labels / "synonyms.txt")
    table = Table("Few bits as a sign of invention", ["Captioner", "Mentions", "Invented", "AUC"])
    for model in MODELS:
        own = blindcap.caption(
            model,
            folder,
            references=references,
            prompt=DETAILED_PROMPT,
            max_new_tokens=DESCRIPTION_TOKENS,
            **COMMON,
        )
        title = f"Descriptions by {model}"
        found = printed(
            title, references, own, captioner=model, images=folder, prompt=DETAILED_PROMPT
        )
        ((name, one),) = found.systems.items()
        read = one.sight.per_image or {}
        words = np.mean([len(image.captions[0].words) for image in read.values()])
        cut_off = sum(record["finish_reason"] == "length" for record in own)
        print(f"They have {words:.0f} words on average, and {cut_off} are cut off.\n")
        table.rows.append(invention_row(name, mentions(chair, read)))
    print(table.markdown())


if __name__ == "__main__":
    main()
