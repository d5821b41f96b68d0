"""Prints the figures of docs/claims.md and docs/grounded.md.

python -m analysis.claims --data FOLDER [--metric grounded] [--only edits]
"""

from __future__ import annotations

import argparse
import os
import resource
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from analysis.claims.sets import (
    Labelled,
    faults_of,
    mhaldetect_sentences,
    placebos_of,
    rows_of,
    single_facts,
)
from blindcap.reading.pictures import Pictures
from blindcap.rendering.cells import Number, count
from blindcap.rendering.table import Table
from blindcap.scoring.contract import DirectMetric
from blindcap.scoring.corpus import Floats
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.registry import load_metrics

_NOISE = 1e-4  # A smaller difference is a tie.
_TIMED = slice(1, 5)  # The first description loads the model.

Images = Sequence[tuple[str, list[str]]]  # Each one's id and references.


@dataclass(frozen=True)
class Trial:
    metric: DirectMetric
    data: Path

    def predictions(self, texts: Sequence[str], images: Images) -> Predictions:
        ids, groups = zip(*images, strict=True)
        pictures = Pictures(self.data / "pictures")
        return References.of(ids, groups, pictures=pictures).predicted(texts)

    def scores(self, texts: Sequence[str], images: Images) -> Mapping[str, Floats]:
        predictions = self.predictions(texts, images)
        self.metric.expect([predictions])
        found = self.metric.scores(self.metric.statistics(predictions))
        return {
            "score": found[self.metric.key],
            "precision": found[f"{self.metric.key}_precision"],
            "words": np.array([len(text.split()) for text in texts]),
        }

    def labelled_sets(self) -> dict[str, list[Labelled]]:
        sets = {"FaithScore's facts": single_facts(self.data)}
        if not self.metric.needs_pictures:
            sets["M-HalDetect"] = mhaldetect_sentences(self.data)
        return sets

    def descriptions(self) -> tuple[list[str], Images]:
        """A person's against a second person's, or, where pictures are needed, models'."""
        if self.metric.needs_pictures:
            by_image: dict[str, str] = {}
            for name in ("comprecap_systems", "faithscore_descriptions"):
                for row in rows_of(self.data, f"descriptions/{name}", with_pictures=True):
                    by_image.setdefault(str(row["image_id"]), row["candidate"])
            return list(by_image.values()), [(image, [""]) for image in by_image]
        rows = rows_of(self.data, "descriptions/two_people")
        return [row["second"] for row in rows], [("", [row["first"]]) for row in rows]


def _share_higher(differences: Floats) -> float:
    """A tie counts half."""
    return float(np.mean(differences > _NOISE) + np.mean(abs(differences) <= _NOISE) / 2)


def people_table(trial: Trial) -> Table:
    keys = ("score", "precision", "words")
    table = Table("Agreement with people, times 100", ["Set", "Measure", "Size", *keys])

    def add(name: str, measure: str, size: int, figures: Sequence[float]) -> None:
        table.rows.append([name, measure, count(size), *map(Number, figures)])

    def add_pairs(name: str, rows: Sequence[Mapping[str, Any]]) -> None:
        by_image = sorted(rows, key=lambda row: str(row["image_id"]))  # A picture is read once.
        images = [(str(row["image_id"]), row["references"]) for row in by_image for _ in "ab"]
        got = trial.scores([row[side] for row in by_image for side in "ab"], images)
        sign = np.array([1 if row["preferred"] == "a" else -1 for row in by_image])
        wins = [_share_higher(sign * (got[key][::2] - got[key][1::2])) for key in keys]
        add(name, "Wins", len(rows), wins)

    for name, labelled in trial.labelled_sets().items():
        got = trial.scores([r.text for r in labelled], [(r.image, r.references) for r in labelled])
        is_true = np.array([row.is_true for row in labelled])
        areas = [_share_higher(got[key][is_true, None] - got[key][~is_true]) for key in keys]
        add(name, "AUC", len(labelled), areas)

    rows = rows_of(trial.data, "descriptions/faithscore_descriptions")
    images = [(row["image_id"], row["references"]) for row in rows]
    got, shares = trial.scores([r["candidate"] for r in rows], images), [r["label"] for r in rows]
    add(
        "FaithScore's descriptions",
        "Spearman",
        len(rows),
        [spearmanr(got[k], shares)[0] for k in keys],
    )
    add_pairs("SugarCrepe++", rows_of(trial.data, "judgments/tune/sugarcrepe_pp", True))
    if trial.metric.needs_pictures:
        return table

    rows = [
        r for r in rows_of(trial.data, "descriptions/iiw_side_by_side") if r["part"] == "iiw400"
    ]
    got = dict(trial.scores([row["a"] for row in rows], [("", [row["b"]]) for row in rows]))
    got["words"] = got["words"] / [len(row["b"].split()) for row in rows]
    liked = [row["label"]["comprehensiveness"] + row["label"]["hallucination"] for row in rows]
    add("ImageInWords", "Spearman", len(rows), [spearmanr(got[key], liked)[0] for key in keys])

    add_pairs("D-FOIL", rows_of(trial.data, "descriptions/dfoil"))
    return table


def edits_table(trial: Trial) -> Table:
    plain, images = trial.descriptions()
    edits = [
        faults_of(text, plain[number - 1], number) | placebos_of(text)
        for number, text in enumerate(plain)
    ]
    every = [
        (text, image) for own, image in zip(edits, images, strict=True) for text in own.values()
    ]
    trial.scores(*zip(*every, strict=True))  # A model is quicker on all at once, and remembers.
    before = trial.scores(plain, images)["score"]
    table = Table(
        f"Edits of descriptions that score {Number(before.mean())}",
        ["Edit", "Images changed", "Falls %", "Rises %", "Points"],
    )
    for kind in edits[0]:
        edited = [of_image[kind] for of_image in edits]
        change = (trial.scores(edited, images)["score"] - before)[np.array(edited) != plain]
        shares = (Number(np.mean(sign * change > _NOISE), digits=0) for sign in (-1, 1))
        table.rows.append([kind, count(len(change)), *shares, Number(change.mean(), signed=True)])
    return table


def marks_table(trial: Trial) -> Table:
    """People labelled statements, and one may hold several facts. Its worst mark counts."""
    table = Table("Statements by their worst mark", ["Set", "Mark", "True", "False"])
    for name, labelled in trial.labelled_sets().items():
        images = [(row.image, row.references) for row in labelled]
        worst = np.full(len(labelled), "none", dtype=object)
        found = trial.metric.marks(trial.predictions([row.text for row in labelled], images))
        own = {marks.kind.tone: marks for marks in found if marks.kind.side == "prediction"}
        for marks in (own["good"], own["neutral"], own["bad"]):
            worst[marks.caption] = marks.kind.name
        is_true = np.array([row.is_true for row in labelled])
        for mark in sorted(set(worst)):
            sizes = (int(np.sum(side & (worst == mark))) for side in (is_true, ~is_true))
            table.rows.append([name, mark, *map(count, sizes)])
    return table


def speed_table(trial: Trial) -> Table:
    """With an empty cache. Ask for it alone, since the metric also remembers."""
    texts, images = trial.descriptions()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BLINDCAP_CACHE"] = folder
        trial.scores(texts[:1], images[:1])
        started = time.process_time()
        words = trial.scores(texts[_TIMED], images[_TIMED])["words"]
    figures: dict[str, float] = {
        "Seconds of all cores together": (time.process_time() - started) / len(words),
        "Words": fmean(words),
        "Peak memory in GB (on Linux)": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    }
    table = Table("For one description", ["", "Mean"])
    table.rows += [[name, Number(value, digits=2, scale=1)] for name, value in figures.items()]
    return table


def main() -> None:
    usual = {"people": people_table, "marks": marks_table, "edits": edits_table}
    tables = usual | {"speed": speed_table}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--metric", choices=("claims", "grounded"), default="claims")
    parser.add_argument("--model", help="in place of the metric's default")
    parser.add_argument("--only", nargs="+", choices=list(tables), default=list(usual))
    arguments = parser.parse_args()
    (metric,) = load_metrics(arguments.metric, {f"{arguments.metric}_model": arguments.model})
    assert isinstance(metric, DirectMetric)
    trial = Trial(metric, arguments.data)
    for name in arguments.only:
        print(tables[name](trial).text(), flush=True)


if __name__ == "__main__":
    main()
