"""The figures of docs/accord.md that `agree` and `probe` do not give directly.

python -m analysis.weights.accord.figures --data FOLDER [--accord-weights NAME]
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path

import numpy as np

import blindcap
from analysis.weights.accord.blend import is_set_aside
from analysis.weights.spice.data import read_rows
from blindcap.rendering.cells import Cell, Number, count
from blindcap.rendering.table import Table
from blindcap.scoring.corpus import Floats


def _scores(
    accord: blindcap.Accord, captions: list[str], references: list[list[str]], key: str = "accord"
) -> Floats:
    scorer = blindcap.Scorer(references, [accord])
    return scorer.rewards(list(range(len(captions))), captions, weights={key: 1})


def sugarcrepe_rows(data: Path, accord: blindcap.Accord, set_aside: bool) -> list[list[Cell]]:
    rows = read_rows(data / "judgments/tune/sugarcrepe_pp.jsonl.gz")
    rows = [row for row in rows if is_set_aside(row["image_id"]) == set_aside]
    references = [row["references"] for row in rows]
    a, b = (_scores(accord, [row[side] for row in rows], references) for side in "ab")
    is_right = (a > b) == np.array([row["preferred"] == "a" for row in rows])
    swaps = is_right[[row["kind"].startswith("swap") for row in rows]]
    return [
        [f"SugarCrepe++, {name}", count(len(found)), Number(float(found.mean()))]
        for name, found in (("accuracy", is_right), ("swaps", swaps))
    ]


def faulty_sentences_row(data: Path, accord: blindcap.Accord) -> list[Cell]:
    """A sentence is faulty if people marked any part of it as inaccurate."""
    sentences, references, is_faulty = [], [], []
    for row in read_rows(data / "descriptions/mhaldetect.jsonl.gz"):
        for found in re.finditer(r"[^.\s][^.]*\.?", row["candidate"]):
            sentences.append(found.group())
            references.append(row["references"])
            spans = [span for span in row["spans"] if span["label"] == "inaccurate"]
            is_faulty.append(
                any(s["start"] < found.end() and found.start() < s["end"] for s in spans)
            )
    precision = _scores(accord, sentences, references, "accord_precision")
    faulty, sound = precision[is_faulty], precision[~np.array(is_faulty)]
    area = float(np.mean(np.sign(sound[:, None] - faulty)) + 1) / 2
    return ["M-HalDetect, AUC of precision", count(len(sentences)), Number(area)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--accord-weights")
    options = parser.parse_args()
    metric = blindcap.Accord(options.accord_weights)
    rows = [
        *sugarcrepe_rows(options.data, metric, True),
        faulty_sentences_row(options.data, metric),
    ]
    print(Table("accord on sets that it was not fitted to", ["Set", "Rows", "%"], rows).markdown())
