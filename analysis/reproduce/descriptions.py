"""How much of a detailed description's score do its nouns give, and what needs sight?

Each system gets a translator in its own style. The scores are BLEU, SPICE's estimate and accord,
and `claims` on a sample of images, since that one runs a model on every statement.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import blindcap
from analysis.reproduce.layout import Layout
from analysis.reproduce.stages import Stages
from analysis.weights.spice.data import read_rows
from blindcap.rendering.cells import Cell, Number, count
from blindcap.rendering.table import Table
from blindcap.support.staging import write_json

METRICS = ("bleu", "spice_estimate", "accord")
_SPICE_PARTS = {
    "spice_object": "Objects",
    "spice_relation": "Relations",
    "spice_attribute": "Attributes",
    "spice_count": "Counts",
    "spice_colour": "Colours",
}
_NOTE = (
    "Each figure is the blind translation's score as a percentage of the system's. "
    "†: at equal length. ‡: the translator is weak, so the figure may be much too low."
)


class Describer(NamedTuple):
    name: str
    corpus: str
    predictions: dict[str, str]
    references: dict[str, list[str]]


def _by_system(rows: list[dict[str, Any]]) -> dict[str, dict[str, str]]:
    systems: dict[str, dict[str, str]] = defaultdict(dict)
    for row in rows:
        systems[row["system"]][str(row["image_id"])] = row["candidate"]
    return systems


def _describer(
    name: str, corpus: str, predictions: dict[str, str], references: dict[str, list[str]]
) -> Describer:
    return Describer(name, corpus, predictions, {image: references[image] for image in predictions})


def describers(layout: Layout) -> Iterator[Describer]:
    """COCO's references are five short captions, and DCI's is one person's long description."""
    folder = layout.folder
    coco = blindcap.read_captions(layout.val2014)
    for name in ("llava-1.5", "instructblip"):
        rows = read_rows(folder / f"long/{name}_greedy.jsonl.gz")
        yield _describer(name, "COCO", {str(row["image_id"]): row["caption"] for row in rows}, coco)
    coco = blindcap.read_captions(folder / "coco/captions_val2017.json")
    rows = read_rows(folder / "descriptions/comprecap_systems.jsonl.gz")
    for name, predictions in _by_system(rows).items():
        yield _describer(name, "COCO", predictions, coco)
    rows = read_rows(folder / "descriptions/dci_8_systems.jsonl.gz")
    dci = {str(row["image_id"]): [row["dci_reference"]] for row in rows}
    systems = _by_system(rows)
    for name in sorted(systems, key=lambda name: len(" ".join(systems[name].values()))):
        yield _describer(name, "DCI", systems[name], dci)


def _translated(describer: Describer, stages: Stages) -> Path:
    """The folder with the system's results and blind captions."""
    folder = stages.folder / "descriptions" / describer.name
    systems = {"system": describer.predictions}
    work = partial(
        blindcap.blind, describer.references, systems, "own", metrics=METRICS, output_dir=folder
    )
    stages.run(folder / "results.json", [json.dumps(describer), *METRICS], work)
    return folder


def _entry(folder: Path) -> dict[str, Any]:
    entry: dict[str, Any] = json.loads((folder / "results.json").read_bytes())["systems"]["system"]
    return entry


def _share(blind: dict[str, Any], key: str, with_interval: bool = True) -> Number:
    shares = blind.get("at_equal_length", blind)["recovered"]
    value = shares[key]
    interval = shares["intervals"].get(key) if with_interval else None
    if key == "bleu":
        value = value[3]
        interval = interval and interval[3]
    mark = "†" * ("at_equal_length" in blind) + "‡" * ("weak_translator" in blind)
    return Number(value, interval, digits=0, mark=mark if with_interval else "")


def _claims_row(describer: Describer, translated: Path, stages: Stages, images: int) -> list[Cell]:
    sample = list(describer.predictions)[:images]
    blind = blindcap.read_captions(translated / "blind-system.json")
    references = {image: describer.references[image] for image in sample}
    systems = {
        "system": {image: describer.predictions[image] for image in sample},
        "blind": {image: blind[image][0] for image in sample},
    }
    product = translated / "claims" / "results.json"

    def work() -> None:
        write_json(product, dict(blindcap.score(references, systems, metrics="claims")))

    stages.run(product, [json.dumps([references, systems])], work)
    results = json.loads(product.read_bytes())
    of_system, of_blind = (results["systems"][side]["claims"] for side in systems)
    row: list[Cell] = [describer.name, count(len(sample)), Number(of_blind / of_system, digits=0)]
    for key in ("claims", "claims_contradicted"):
        gap = results["comparisons"][0]["difference"]
        row += [Number(results["systems"][side][key]) for side in systems]
        row.append(Number(gap[key], gap["intervals"][key], signed=True))
    return row


def description_tables(layout: Layout, stages: Stages, claims_images: int) -> list[Table]:
    shares = Table(
        "What the nouns of detailed descriptions give",
        ["System", "References", "Images", "Words", "Blind words", "BLEU-4", "SPICE", "accord"],
        note=_NOTE,
    )
    parts = Table(
        "The same for the parts of SPICE's estimate, and how much the translator had yet to learn",
        ["System", *_SPICE_PARTS.values(), "Nouns used %", "Fall in loss"],
    )
    claims = Table(
        "The system and its blind translation under claims",
        [
            "System",
            "Images",
            "Survives %",
            "claims",
            "Blind",
            "Gap",
            "Contradicted",
            "Blind",
            "Gap",
        ],
    )
    for describer in describers(layout):
        folder = _translated(describer, stages)
        entry = _entry(folder)
        blind = entry["blind"]
        lengths = [Number(side["length"], digits=0, scale=1) for side in (entry, blind)]
        row: list[Cell] = [describer.name, describer.corpus, count(entry["images"]), *lengths]
        shares.rows.append([*row, *(_share(blind, key) for key in METRICS)])
        fall = blind["own_style"]["loss_with_a_quarter"] - blind["own_style"]["loss"]
        row = [describer.name, *(_share(blind, key, with_interval=False) for key in _SPICE_PARTS)]
        used = Number(blind["noun_coverage"], digits=0)
        parts.rows.append([*row, used, Number(fall, digits=2, scale=1)])
        if claims_images:
            claims.rows.append(_claims_row(describer, folder, stages, claims_images))
    return [shares, parts, claims] if claims_images else [shares, parts]
