"""Prints the figures of docs/claims.md.

python -m analysis.claims --data FOLDER [--half tuning] [--claims-model NAME] [--only speed]
"""

from __future__ import annotations

import argparse
import os
import resource
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

import blindcap
from analysis.claims.sets import Half, edits_of, mhaldetect_sentences, sugarcrepe_captions
from analysis.weights.spice.data import read_rows
from blindcap.rendering.cells import Cell, Number, count
from blindcap.rendering.table import Table
from blindcap.scoring.claims import verdicts
from blindcap.scoring.corpus import Floats
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.statistics import Prepared

_NOISE = 1e-6  # A smaller difference is a tie.
_LABELS = (verdicts.SUPPORTED, verdicts.CONTRADICTED, verdicts.UNVERIFIABLE)
_TIMED_DESCRIPTIONS = 16


def _predictions(texts: Sequence[str], references: Sequence[list[str]]) -> Predictions:
    return References.of(list(map(str, range(len(texts)))), references).predicted(texts)


def _scores(
    claims: blindcap.Claims, texts: Sequence[str], references: Sequence[list[str]]
) -> dict[str, Floats]:
    predictions = _predictions(texts, references)
    measured = Prepared([claims, blindcap.Accord()], predictions.references).measure(predictions)
    return measured.per_image() | {"words": np.array([len(text.split()) for text in texts])}


def _share_higher(differences: Floats) -> float:
    """A tie counts half."""
    return float(np.mean(differences > _NOISE) + np.mean(abs(differences) <= _NOISE) / 2)


def sentences_table(claims: blindcap.Claims, half: Half) -> Table:
    keys = ("claims_precision", "claims", "accord_precision", "accord", "fewer_words")
    table = Table("True sentences against faulty ones, AUC", ["Set", "Sentences", *keys])
    sets = {"M-HalDetect": mhaldetect_sentences(half), "SugarCrepe": sugarcrepe_captions(half)}
    for name, labelled in sets.items():
        scores = _scores(claims, [row.text for row in labelled], [r.references for r in labelled])
        scores["fewer_words"] = -scores["words"]
        is_true = np.array([row.is_true for row in labelled])
        areas = (_share_higher(scores[key][is_true, None] - scores[key][~is_true]) for key in keys)
        table.rows.append([name, count(len(labelled)), *(Number(area) for area in areas)])
    return table


def corrections_table(claims: blindcap.Claims, half: Half) -> Table:
    rows = half.rows("descriptions/dfoil")
    references = [row["references"] for row in rows]
    a, b = (_scores(claims, [row[side] for row in rows], references) for side in "ab")
    sign = np.array([1 if row["preferred"] == "a" else -1 for row in rows])
    keys = ("claims", "claims_precision", "accord", "words")
    shares = [Number(_share_higher(sign * (a[key] - b[key]))) for key in keys]
    table = Table("The correction is preferred, %", ["Set", "Pairs", *keys])
    table.rows.append(["D-FOIL", count(len(rows)), *shares])
    return table


def _two_people(half: Half) -> tuple[list[str], list[dict[str, str]], list[list[str]]]:
    """The second person's descriptions, their edits, and the first person's as references."""
    rows = half.rows("descriptions/two_people")
    plain = [row["second"] for row in rows]
    edits = [edits_of(text, plain[number - 1], number) for number, text in enumerate(plain)]
    return plain, edits, [[row["first"]] for row in rows]


def edits_table(claims: blindcap.Claims, half: Half) -> Table:
    plain, edits, references = _two_people(half)
    before = _scores(claims, plain, references)
    table = Table(
        "Edits against a second person: % of images whose score falls, and the mean change",
        ["Edit", "Images", "claims", "accord", "words", "claims, points", "accord, points"],
    )
    for kind in edits[0]:
        edited = [of_image[kind] for of_image in edits]
        after = _scores(claims, edited, references)
        is_changed = np.array(edited) != np.array(plain)
        change = {key: (after[key] - before[key])[is_changed] for key in before}
        row: list[Cell] = [kind, count(int(is_changed.sum()))]
        row += [Number(np.mean(change[key] < -_NOISE)) for key in ("claims", "accord", "words")]
        row += [Number(change[key].mean(), signed=True) for key in ("claims", "accord")]
        table.rows.append(row)
    return table


def labels_table(claims: blindcap.Claims, half: Half) -> Table:
    table = Table("The labels, in % of statements", ["Statements", "Number", *_LABELS])

    def add(
        name: str, texts: Sequence[str], references: Sequence[list[str]], old: Sequence[str] = ()
    ) -> None:
        """Statements that stand in an image's `old` text are left out."""
        listed = claims.words(_predictions(texts, references))
        old_texts = [" ".join(text.split()) for text in old] or [""] * len(texts)
        counts = [
            sum(
                entry["statement"] not in old_text
                for entries, old_text in zip(listed[label], old_texts, strict=True)
                for entry in entries or []
            )
            for label in _LABELS
        ]
        table.rows.append([name, count(sum(counts)), *(Number(n / sum(counts)) for n in counts)])

    plain, edits, references = _two_people(half)
    add("A person's", plain, references)
    for kind in ("Colours changed", "Three sentences about another image"):
        add(kind, [of_image[kind] for of_image in edits], references, plain)
    for name, is_true in (("M-HalDetect, sound", True), ("M-HalDetect, faulty", False)):
        chosen = [row for row in mhaldetect_sentences(half) if row.is_true == is_true]
        add(name, [row.text for row in chosen], [row.references for row in chosen])
    return table


def speed_table(model: str | None, data: Path) -> Table:
    """With an empty cache, on the pairs of descriptions whose lengths are nearest to 150 words."""
    rows = read_rows(data / "descriptions/two_people.jsonl.gz")
    rows.sort(
        key=lambda row: sum(abs(len(row[side].split()) - 150) for side in ("first", "second"))
    )
    texts = [row["second"] for row in rows[:_TIMED_DESCRIPTIONS]]
    references = [[row["first"]] for row in rows[:_TIMED_DESCRIPTIONS]]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BLINDCAP_CACHE"] = folder
        claims = blindcap.Claims(model)
        claims.statistics(_predictions(["A dog."], [["A cat."]]))
        started = time.perf_counter()
        started_on_processor = time.process_time()
        claims.statistics(_predictions(texts, references))
    figures: dict[str, float] = {
        "Seconds": (time.perf_counter() - started) / len(texts),
        "Seconds of all cores together": (time.process_time() - started_on_processor) / len(texts),
        "Words": fmean([len(text.split()) for text in texts]),
        "Words of the reference": fmean([len(text.split()) for (text,) in references]),
        "Peak memory in GB (on Linux)": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    }
    table = Table("For one description", ["", "Mean"])
    table.rows += [[name, Number(value, digits=2, scale=1)] for name, value in figures.items()]
    return table


def main() -> None:
    tables = {
        "edits": edits_table,
        "corrections": corrections_table,
        "sentences": sentences_table,
        "labels": labels_table,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--half", choices=("kept-back", "tuning"), default="kept-back")
    parser.add_argument("--claims-model")
    parser.add_argument("--only", nargs="+", choices=[*tables, "speed"], default=list(tables))
    arguments = parser.parse_args()
    claims = blindcap.Claims(arguments.claims_model)
    half = Half(arguments.data, arguments.half == "kept-back")
    for name in (name for name in tables if name in arguments.only):
        print(tables[name](claims, half).text(), flush=True)
    if "speed" in arguments.only:
        print(speed_table(arguments.claims_model, arguments.data).text())


if __name__ == "__main__":
    main()
