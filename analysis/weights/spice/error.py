"""How far the estimate is from the original."""

from __future__ import annotations

from pathlib import Path

import numpy as np

import blindcap
from analysis.benchmark.timing import plain
from analysis.weights.spice.data import in_our_order, read_rows, set_aside_images
from blindcap.rendering.cells import Cell, Number, count
from blindcap.rendering.table import Table
from blindcap.scoring.meteor.language import English, find_data
from blindcap.scoring.spice.matching import counts, scene_graph, senses_in

Pair = tuple[str, list[str]]


def _row(name: str, pairs: list[Pair], original: list[float], weights: Path | None) -> list[Cell]:
    captions, references = map(list, zip(*pairs, strict=True))
    results = blindcap.score(
        references, captions, metrics="spice_estimate", spice_weights=weights, per_image=True
    )
    found = [
        row["spice_estimate"] for row in results["systems"]["predictions"]["per_image"].values()
    ]
    means = (Number(float(np.mean(scores))) for scores in (original, found))
    return [name, count(len(pairs)), *means, plain(np.corrcoef(original, found)[0, 1], 3)]


def error_table(data: Path, weights: Path | None = None, with_test_set: bool = True) -> Table:
    """On COCO, the original's score is that of its own tuples under blindcap's matching."""
    senses, images = senses_in(English(find_data(None)[0])), set_aside_images(data)
    parses = {
        r["caption"]: in_our_order(r["tuples"]) for r in read_rows(data / "spice/parses.jsonl.gz")
    }

    def original(caption: str, references: list[str]) -> float:
        theirs = scene_graph((one for text in references for one in parses[text]), senses)
        return counts(scene_graph(parses[caption], senses), theirs)["all"].f_score

    groups = [image["references"] for image in images]
    sets = {
        "COCO, a weak system": [(image["candidate"], image["references"]) for image in images],
        "COCO, each person": [(g[n], g[:n] + g[n + 1 :]) for g in groups for n in range(len(g))],
    }
    table = Table("SPICE's estimate", ["Captions", "Number", "Original", "Estimate", "Per-image r"])
    table.rows += [
        _row(n, pairs, [original(*p) for p in pairs], weights) for n, pairs in sets.items()
    ]
    if with_test_set:
        rows = read_rows(data / "spice/flickr8k_expert.jsonl.gz")
        pairs = [(row["candidate"], row["references"]) for row in rows]
        table.rows.append(_row("Flickr8k-Expert", pairs, [r["spice"]["f"] for r in rows], weights))
    return table
