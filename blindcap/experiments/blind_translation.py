"""The paper's first experiment: translate a system's nouns, and score both on the same images."""

from __future__ import annotations

import logging
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, islice
from typing import TYPE_CHECKING

import numpy as np

from blindcap.experiments.audit import Audit, Scored, described, versus
from blindcap.experiments.blind_models import BlindModel
from blindcap.experiments.checks import MUCH_LONGER
from blindcap.results import BlindEntry, BlindFacts
from blindcap.scoring.bleu import bleu_counts, bleu_from_counts
from blindcap.scoring.estimate import Estimate
from blindcap.support.errors import counted
from blindcap.support.notices import warn, warnings_about
from blindcap.tagging.categories import Category, kept_words, parse_categories
from blindcap.text.sentences import split_sentences
from blindcap.text.tagged import tokens_of
from blindcap.text.tokenizer import tokenized
from blindcap.translation.decoding import Decoding
from blindcap.translation.noun_order import feeding_order

if TYPE_CHECKING:
    from blindcap.translation.translator import Translator

logger = logging.getLogger(__name__)

_LOW_COVERAGE = 0.8
_LEAST_FAMILIAR = 0.8
_CLEARLY_ABOVE = 1.05  # Without intervals, a share that chance is unlikely to explain.

# For each caption, the kept words of each of its sentences.
Inputs = list[list[list[str]]]


@dataclass(frozen=True)
class BlindRun:
    """One model on one system."""

    sighted: Scored  # The system, on the same images as `blind`.
    blind: Scored
    nouns: list[list[str]]  # In the order in which the translator got them.
    entry: BlindEntry


@dataclass(frozen=True)
class Rung:
    """One model, the categories that it sees, and its run on each system that has images left."""

    model: BlindModel
    keep: list[Category]
    runs: dict[str, BlindRun]
    by_sentence: bool  # Whether any caption was translated in parts.


def sentence_inputs(
    caption: str, tokens: str, tags: str, keep: Sequence[Category]
) -> list[list[str]]:
    """The kept words of each sentence that has any. The translator learned single sentences."""
    words, word_tags = tokens.split(), tags.split()
    ends = list(accumulate(len(tokens_of(part).split()) for part in split_sentences(caption)[:-1]))
    parts = [
        kept_words(" ".join(words[start:end]), " ".join(word_tags[start:end]), keep)
        for start, end in zip([0, *ends], [*ends, None], strict=True)
    ]
    return [part for part in parts if part] or [[]]


def run_blind(audit: Audit, model: BlindModel, decoding: Decoding, order_seeds: int) -> Rung:
    from blindcap.translation.translator import Translator

    keep, recorded = parse_categories(model.record.keep), model.record.tagger
    is_audits = recorded == audit.tagger_choice.recorded
    tagger = audit.tagger if is_audits else audit.tagger_for(recorded)
    if recorded not in (tagger.name, "unknown"):
        warn(
            f"{model.name} was trained on the tags of {recorded}, "
            f"and now gets those of {tagger.name}."
        )
    translator = Translator.load(model.source, **asdict(decoding))
    trained = set(model.record.training_images)
    is_trained = np.array([image in trained for image in audit.references.image_ids])
    runs, by_sentence = {}, False
    for name, system in audit.scored.items():
        rows = system.rows[~is_trained[system.rows]] if model.skips_training_images else system.rows
        if not len(rows):
            continue
        logger.info("Translating %s with %s.", name, model.name)
        sighted = audit.narrow(system, rows)
        captions, tokens = sighted.texts.text, sighted.texts.tokens
        tags = tagger.tag(captions, tokens)
        tagger.check(keep, tags)
        inputs = [sentence_inputs(*row, keep) for row in zip(captions, tokens, tags, strict=True)]
        by_sentence |= any(len(parts) > 1 for parts in inputs)
        seeds = range(audit.estimator.seed, audit.estimator.seed + order_seeds)
        with warnings_about(f"The blind translation of {name}"):
            written = [_translate(translator, inputs, seed) for seed in seeds]
        blind = audit.measure(rows, written[0])
        nouns = [[w for part in parts for w in feeding_order(part, seeds[0])] for parts in inputs]
        own, estimate = audit.estimator.estimates([sighted.statistics, blind.statistics])
        facts = BlindFacts(
            no_share=_no_share(own, estimate),
            noun_coverage=noun_coverage(nouns, written[0]),
            without_nouns=nouns.count([]),
            model=model.name,
            keep=[category.name for category in keep],
            training_pairs=model.record.data.get("pairs"),
            num_beams=translator.generation.num_beams,
            length_penalty=translator.generation.length_penalty,
            noun_orders=translator.record.noun_orders,
            training_images_scored=int(is_trained[rows].sum()),
            training_images_skipped=len(system.rows) - len(rows),
        )
        if len(rows) < len(system.rows):
            facts["system"] = described(own, len(rows))
        if order_seeds > 1:
            values = [_bleu_4(audit, sighted, version) for version in written]
            facts["order_spread"] = {
                "bleu_4": values,
                "standard_deviation": statistics.stdev(values),
            }
        _warn_of_doubts(name, facts, translator.familiar_share(tokens))
        runs[name] = BlindRun(sighted, blind, nouns, {**versus(estimate, own, len(rows)), **facts})
    return Rung(model, keep, runs, by_sentence)


def _translate(translator: Translator, inputs: Inputs, seed: int) -> list[str]:
    written = iter(translator.translate_tokens([part for parts in inputs for part in parts], seed))
    return [". ".join(islice(written, len(parts))) for parts in inputs]


def _bleu_4(audit: Audit, sighted: Scored, captions: list[str]) -> float:
    predictions = audit.on(sighted.rows).references.predicted(captions)
    counts = bleu_counts(
        predictions.words, predictions.reference_words, predictions.references.image
    )
    penalty = audit.metrics[0].options.brevity_penalty
    return float(bleu_from_counts(counts.sum(axis=0), penalty).bleu[3])


def _no_share(system: Estimate, blind: Estimate) -> dict[str, str]:
    """The outputs whose recovered share says nothing about sight, each with the reason.

    The translator writes like the references. A system of another length, or one that it clearly
    beats, loses for how it writes and not for what it sees.
    """
    lengths = system.values["length"], system.values["reference_length"]
    share, reasons = blind / system, {}
    for output in (output for output in share.outputs if output.higher_is_better):
        samples = share.samples.get(output.name)
        lowest = share.values[output.name] / _CLEARLY_ABOVE
        if max(lengths) > MUCH_LONGER * min(lengths):
            reasons[output.name] = "length"
        elif (lowest if samples is None else np.nanpercentile(samples, 2.5)) > 1:
            reasons[output.name] = "style"
    return reasons


def _warn_of_doubts(name: str, facts: BlindFacts, familiar_share: float) -> None:
    if facts["without_nouns"]:
        without = counted(facts["without_nouns"], "caption")
        warn(f"{name}: {without} without a kept word, translated from empty input.")
    if familiar_share < _LEAST_FAMILIAR:
        warn(
            f"{name}: the captions are far from the translator's domain. Only {familiar_share:.0%} "
            "of their words are common in its training captions, so the blind score may be too "
            "low. Train one on captions like yours: blindcap train."
        )
    # A weak translator makes any system look far ahead. A sound one uses nearly all its input.
    if facts["noun_coverage"] is not None and facts["noun_coverage"] < _LOW_COVERAGE:
        warn(
            f"{name}: the translator used only {facts['noun_coverage']:.0%} of the words it was "
            "given, so the blind score may be too low. It needs more training, or captions more "
            "like this system's."
        )


def noun_coverage(nouns: Sequence[Sequence[str]], captions: Sequence[str]) -> float | None:
    """The share of input words that appear in the output."""
    written = (set(tokenized(caption).split()) for caption in captions)
    found = [word in words for given, words in zip(nouns, written, strict=True) for word in given]
    return sum(found) / len(found) if found else None
