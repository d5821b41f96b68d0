"""The paper's first experiment: translate a system's nouns, and score both on the same images."""

from __future__ import annotations

import logging
import os
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from blindcap.categories import Category, parse_categories
from blindcap.dataset.pairs import feeding_order
from blindcap.errors import BlindcapError, counted
from blindcap.experiments.audit import Audit
from blindcap.reading.ids import line_id
from blindcap.reading.systems import System
from blindcap.scoring.bleu import bleu_from_counts
from blindcap.scoring.scorer import ImageScores
from blindcap.text.tokenizer import tokenized
from blindcap.translation.record import ModelRecord, load_record

logger = logging.getLogger(__name__)

_LOW_COVERAGE = 0.8


class Decoding(NamedTuple):
    """Overrides of the settings saved with a model."""

    num_beams: int | None
    length_penalty: float | None
    noun_orders: int | None
    device: str | None


@dataclass(frozen=True)
class BlindCaptions:
    """One model's captions for one system, in the order of the system's images."""

    nouns: list[list[str]]
    captions: list[str]
    scores: ImageScores


@dataclass(frozen=True)
class Rung:
    """One model, the categories that it sees, and its captions for each system."""

    keep: list[Category]
    by_system: dict[str, BlindCaptions]


def checked_record(model: str, systems: Sequence[System], allow_overlap: bool) -> ModelRecord:
    """The model's record, unless it was trained on images that it would be scored on."""
    record = load_record(model)
    if record is None:
        logger.warning("%s does not list its training images, so leaks cannot be ruled out.", model)
        return ModelRecord()
    trained = set(record.training_images)
    if f"train-{line_id(1)}" in trained:
        logger.warning("%s was trained without image ids, so leaks cannot be ruled out.", model)
    for system in systems:
        if seen := [image for image in system.images if image in trained]:
            finding = (
                f"{model} was trained on {len(seen):,} of the {len(system.images):,} images scored "
                f"for {system.file.source} (such as {seen[0]})"
            )
            if not allow_overlap:
                raise BlindcapError(
                    f"{finding}, so it has read their references. Score other images (--split), "
                    "or train again with these as --test_file. If the ids only coincide, "
                    "add --allow-training-images."
                )
            logger.warning("%s.", finding)
        elif system.file.line_aligned:
            logger.warning("%s has no image ids, so leaks cannot be ruled out.", system.name)
    return record


def add_blind(
    audit: Audit,
    records: dict[str, ModelRecord],
    decoding: Decoding,
    order_seeds: int = 1,
) -> list[Rung]:
    """`blind` is the first model's result. Several models also give a `ladder` of all of them."""
    from blindcap.translation.translator import Translator

    if order_seeds < 1:
        raise BlindcapError(f"Cannot try {order_seeds} seeds. Give 1 or more.")
    rungs = []
    for model, record in records.items():
        keep = parse_categories(record.keep)
        audit.tag_everything(keep)
        if record.tagger not in (audit.tagger.name, "unknown"):
            logger.warning(
                "%s was trained on the tags of %s, and now gets those of %s.",
                *(model, record.tagger, audit.tagger.name),
            )
        translator = Translator.load(model, **decoding._asdict())
        settings = {
            "model": os.path.basename(os.path.abspath(model)) if os.path.isdir(model) else model,
            "keep": [category.name for category in keep],
            "training_pairs": record.data.get("pairs"),
            "num_beams": translator.generation.num_beams,
            "length_penalty": translator.generation.length_penalty,
            "noun_orders": translator.record.noun_orders,
        }
        rung = Rung(keep, {})
        trained = set(record.training_images)
        for system in audit.systems:
            logger.info("Translating %s with %s.", system.name, settings["model"])
            nouns = audit.kept_words(system, keep)
            seeds = range(audit.estimator.seed, audit.estimator.seed + order_seeds)
            runs = [_translate(audit, system, translator, nouns, seed) for seed in seeds]
            rung.by_system[system.name] = runs[0]
            result = _describe(audit, system, runs) | settings
            result["training_images_scored"] = len(trained.intersection(system.images))
            entry = audit.entries[system.name]
            entry.setdefault("blind", result)
            if len(records) > 1:
                entry.setdefault("ladder", []).append(result)
        rungs.append(rung)
    return rungs


def _translate(
    audit: Audit, system: System, translator: Any, nouns: list[list[str]], seed: int
) -> BlindCaptions:
    captions = translator.translate_tokens(nouns, seed)
    scores = audit.scorer(system.images).score(list(map(tokenized, captions)))
    return BlindCaptions([feeding_order(words, seed) for words in nouns], captions, scores)


def _describe(audit: Audit, system: System, runs: list[BlindCaptions]) -> dict[str, Any]:
    first = runs[0]
    result = audit.versus(first.scores, audit.estimates[system.name])
    result["noun_coverage"] = noun_coverage(first.nouns, first.captions)
    result["without_nouns"] = first.nouns.count([])
    if result["without_nouns"]:
        logger.warning(
            "%s: %s without a kept word, translated from empty input.",
            *(system.name, counted(result["without_nouns"], "caption")),
        )
    if doubt := coverage_doubt(result):
        logger.warning("%s: %s", system.name, doubt)
    if len(runs) > 1:
        penalty = audit.estimator.brevity_penalty
        values = [
            float(bleu_from_counts(r.scores.counts.sum(axis=0), penalty).bleu[3]) for r in runs
        ]
        result["order_spread"] = {"bleu_4": values, "standard_deviation": statistics.stdev(values)}
    return result


def coverage_doubt(blind: dict[str, Any]) -> str:
    """A weak translator makes any system look far ahead. A sound one uses nearly all its input."""
    coverage = blind.get("noun_coverage")
    if coverage is None or coverage >= _LOW_COVERAGE:
        return ""
    return (
        f"The translator used only {coverage:.0%} of the words it was given, so the blind score "
        "may be too low: it needs more training, or captions more like this system's."
    )


def noun_coverage(nouns: Sequence[Sequence[str]], captions: Sequence[str]) -> float | None:
    """The share of input words that appear in the output."""
    written = (set(tokenized(caption).split()) for caption in captions)
    found = [word in words for given, words in zip(nouns, written, strict=True) for word in given]
    return sum(found) / len(found) if found else None
