"""Does the share that survives blind level off as the translator gets better?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

import blindcap
from analysis.reproduce.blind_bleu import blind_bleu
from analysis.reproduce.layout import Layout
from blindcap.rendering.cells import Cell, Number
from blindcap.rendering.drawing import PALETTE, style
from blindcap.rendering.table import Table
from blindcap.text.tagging.categories import STANDARD
from blindcap.translator.decoding.noun_order import feeding_order

# Each is trained as the shipped translator is, on this many of train2014's 414,113 captions.
SUBSETS = {"1/30": 13_804, "1/10": 41_411}
# Release 0.2.0's translator had 152,634 captions of val2014, and three epochs.
RELEASED = {"0.37": Path(__file__).parents[2] / "tests/released/0.2.0/weights/translator"}
_VALIDATION_IMAGES = 2000
_BATCH = 100


class Point(NamedTuple):
    name: str
    loss: float
    shares: dict[str, Cell]


def loss_per_word(model: Path, captions: Sequence[str]) -> float:
    """In nats. The trainer's loss is for each token, and each model has tokens of its own."""
    import torch

    translator = blindcap.Translator.load(model, device="cpu")
    tokenizer, tagged, total = translator.tokenizer, blindcap.tag(captions), 0.0
    for start in range(0, len(tagged), _BATCH):
        rows = tagged[start : start + _BATCH]
        nouns = [[word for word, tag in row if tag in STANDARD["noun"].tags] for row in rows]
        sources, targets = (
            tokenizer(list(map(" ".join, texts)), padding=True, return_tensors="pt")
            for texts in ([feeding_order(n, 0) for n in nouns], [[w for w, _ in r] for r in rows])
        )
        labels = targets.input_ids.masked_fill(targets.attention_mask == 0, -100)
        with torch.no_grad():
            mean = translator.model(**sources, labels=labels).loss
        total += float(mean * targets.attention_mask.sum())
    return total / sum(map(len, tagged))


def measure(layout: Layout, models: Mapping[str, Path], systems: Sequence[Path]) -> list[Point]:
    groups = list(blindcap.read_captions(layout.validation).values())[:_VALIDATION_IMAGES]
    points = []
    for name, model in models.items():
        found = blind_bleu(layout.references, systems, model)
        shares = {system: entry.share for system, entry in found.items()}
        points.append(Point(name, loss_per_word(model, [group[0] for group in groups]), shares))
    return points


def scaling_table(points: Sequence[Point]) -> Table:
    header = ["Captions", "Validation loss", *points[0].shares]
    rows: list[list[Cell]] = [
        [point.name, Number(point.loss, digits=2, scale=1), *point.shares.values()]
        for point in points
    ]
    return Table("BLEU-4 recovered, in %, by the translator's share of train2014", header, rows)


def scaling_figure(points: Sequence[Point]) -> Figure:
    with style():
        figure = Figure(figsize=(6.4, 3.8), layout="constrained")
        axes = figure.add_subplot()
        for system, color, marker in zip(points[0].shares, PALETTE, "osD^v", strict=False):
            cells = [(point.loss, point.shares[system]) for point in points]
            found = [(x, c) for x, c in cells if isinstance(c, Number) and c.value is not None]
            losses, shares = [x for x, _ in found], [100 * (c.value or 0) for _, c in found]
            axes.plot(losses, shares, color=color, marker=marker, label=system)
            for loss, cell in found:
                ends = [100 * end for end in cell.interval or ()]
                axes.plot([loss] * len(ends), ends, color=color)
        axes.invert_xaxis()
        axes.set(xlabel="Validation loss, nats a word (better to the right)")
        axes.set(ylabel="BLEU-4 recovered, %")
        top = axes.secondary_xaxis("top", xlabel="Training captions, as a share of train2014")
        top.set_xticks([point.loss for point in points], [point.name for point in points])
        axes.grid(axis="y")
        axes.legend(loc="lower right")
    return figure
