"""The paper's first experiment: translate a system's nouns, and score both on the same images."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, islice

import numpy as np

from blindcap.scoring.estimate import Estimate
from blindcap.scoring.signature import has_brevity_penalty
from blindcap.studies.blind.models import BlindModel
from blindcap.studies.blind.result import Blind, OrderSpread
from blindcap.studies.core.audit import Audit, Scored, versus
from blindcap.studies.core.checks import MUCH_LONGER
from blindcap.studies.core.results import Measured
from blindcap.support import progress
from blindcap.support.errors import counted
from blindcap.support.notices import warn, warnings_about
from blindcap.text.language import ENGLISH, Language
from blindcap.text.tagging.categories import Category, kept_words, parse_categories
from blindcap.translator.decoding.noun_order import feeding_order
from blindcap.translator.decoding.settings import Decoding
from blindcap.translator.decoding.translator import Translator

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
    result: Blind


@dataclass(frozen=True)
class Rung:
    """One model, the categories that it sees, and its run on each system that has images left."""

    model: BlindModel
    keep: list[Category]
    runs: dict[str, BlindRun]
    engine: str
    by_sentence: bool  # Whether any caption was translated in parts.
    settings: dict[str, str]  # What else decides the captions, by its name in the signature.


def translator_fields(rungs: Sequence[Rung]) -> dict[str, str]:
    """The signature's fields for the translators' settings, with a value for each model."""
    names = rungs[0].settings if rungs else ()
    return {name: ",".join(rung.settings[name] for rung in rungs) for name in names}


def sentence_inputs(
    caption: str, tokens: str, tags: str, keep: Sequence[Category], language: Language = ENGLISH
) -> list[list[str]]:
    """The kept words of each sentence that has any. The translator learned single sentences."""
    words, word_tags = tokens.split(), tags.split()
    ends = list(
        accumulate(len(language.tokens(part).split()) for part in language.sentences(caption)[:-1])
    )
    parts = [
        kept_words(" ".join(words[start:end]), " ".join(word_tags[start:end]), keep)
        for start, end in zip([0, *ends], [*ends, None], strict=True)
    ]
    return [part for part in parts if part] or [[]]


class BlindExperiment:
    """One model on all systems. Creating it loads the model and finds the words to translate."""

    def __init__(
        self, audit: Audit, model: BlindModel, decoding: Decoding, order_seeds: int
    ) -> None:
        self._audit, self._model = audit, model
        self._seeds = range(audit.estimator.seed, audit.estimator.seed + order_seeds)
        self._keep, recorded = parse_categories(model.record.keep), model.record.tagger
        is_audits = recorded == audit.tagger_choice.recorded
        tagger = audit.tagger if is_audits else audit.tagger_for(recorded)
        if recorded not in (tagger.name, "unknown"):
            warn(
                f"{model.name} was trained on the tags of {recorded}, "
                f"and now gets those of {tagger.name}."
            )
        self._translator = Translator.load(model.source, **asdict(decoding))
        trained = set(model.record.training_images)
        self._is_trained = np.array([image in trained for image in audit.references.image_ids])
        self._work: dict[str, tuple[Scored, Inputs]] = {}
        for name, system in audit.scored.items():
            is_skipped = self._is_trained[system.rows] & model.skips_training_images
            if is_skipped.all():
                continue
            sighted = audit.narrow(system, system.rows[~is_skipped])
            captions, tokens = sighted.texts.text, sighted.texts.tokens
            tags = tagger.tag(captions, tokens)
            tagger.check(self._keep, tags)
            rows = zip(captions, tokens, tags, strict=True)
            self._work[name] = (
                sighted,
                [sentence_inputs(*row, self._keep, audit.language) for row in rows],
            )

    def translate_ahead(self) -> Iterator[float]:
        """All systems' words at once, since they share many. It yields the share that is done."""
        every = [part for _, inputs in self._work.values() for parts in inputs for part in parts]
        return self._translator.work_ahead(every, self._seeds)

    def run(self) -> Rung:
        runs = {name: self._run(name, *work) for name, work in self._work.items()}
        by_sentence = any(len(parts) > 1 for _, inputs in self._work.values() for parts in inputs)
        engine = self._translator.decoder.name
        return Rung(self._model, self._keep, runs, engine, by_sentence, self._settings())

    def _settings(self) -> dict[str, str]:
        translator = self._translator
        return {
            "translator_checksum": (translator.checksum() or "unknown")[:8],
            "beams": str(translator.decoder.search.num_beams),
            "length_penalty": f"{translator.decoder.search.length_penalty:g}",
            "noun_orders": str(translator.record.noun_orders),
        }

    def _run(self, name: str, sighted: Scored, inputs: Inputs) -> BlindRun:
        audit, translator, images = self._audit, self._translator, len(sighted.rows)
        progress.step(f"Scoring the blind translation of {name}", 1)
        with warnings_about(f"The blind translation of {name}"):
            written = [_translate(translator, inputs, seed) for seed in self._seeds]
        blind = audit.measure(sighted.rows, written[0], are_tokens=not audit.language.is_english)
        nouns = [[w for p in parts for w in feeding_order(p, self._seeds[0])] for parts in inputs]
        own, estimate = audit.estimator.estimates([sighted.statistics, blind.statistics])
        result = Blind(
            **vars(versus(estimate, own, images)),
            no_share=_no_share(own, estimate),
            noun_coverage=noun_coverage(nouns, blind.texts.tokens),
            without_nouns=nouns.count([]),
            model=self._model.name,
            keep=[category.name for category in self._keep],
            training_pairs=self._model.record.data.get("pairs"),
            num_beams=translator.decoder.search.num_beams,
            length_penalty=translator.decoder.search.length_penalty,
            noun_orders=translator.record.noun_orders,
            training_images_scored=int(self._is_trained[sighted.rows].sum()),
            training_images_skipped=len(audit.scored[name].rows) - images,
        )
        if result.training_images_skipped:
            result.system = Measured(images, own.scores)
        if len(written) > 1:
            values = [_bleu_4(audit, sighted, version) for version in written]
            result.order_spread = OrderSpread(values, statistics.stdev(values))
        _warn_of_doubts(name, result, translator.familiar_share(sighted.texts.tokens))
        return BlindRun(sighted, blind, nouns, result)


def _translate(translator: Translator, inputs: Inputs, seed: int) -> list[str]:
    written = iter(translator.translate_tokens([part for parts in inputs for part in parts], seed))
    joint = ". " if translator.language.is_english else " "
    return [joint.join(islice(written, len(parts))) for parts in inputs]


def _bleu_4(audit: Audit, sighted: Scored, captions: list[str]) -> float:
    from blindcap.scoring.bleu import bleu_counts, bleu_from_counts

    predictions = audit.on(sighted.rows).references.predicted(
        captions, not audit.language.is_english
    )
    counts = bleu_counts(
        predictions.words, predictions.reference_words, predictions.references.image
    )
    penalty = has_brevity_penalty(audit.metrics)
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


def _warn_of_doubts(name: str, blind: Blind, familiar_share: float) -> None:
    if blind.without_nouns:
        without = counted(blind.without_nouns, "caption")
        warn(f"{name}: {without} without a kept word, translated from empty input.")
    if familiar_share < _LEAST_FAMILIAR:
        warn(
            f"{name}: the captions are far from the translator's domain. Only {familiar_share:.0%} "
            "of their words are common in its training captions, so the blind score may be too "
            "low. Train one on captions like yours: blindcap train."
        )
    # A weak translator makes any system look far ahead. A sound one uses nearly all its input.
    if blind.noun_coverage is not None and blind.noun_coverage < _LOW_COVERAGE:
        warn(
            f"{name}: the translator used only {blind.noun_coverage:.0%} of the words it was "
            "given, so the blind score may be too low. It needs more training, or captions more "
            "like this system's."
        )


def noun_coverage(nouns: Sequence[Sequence[str]], captions: Sequence[str]) -> float | None:
    """The share of input words that appear in the tokenized output."""
    written = (set(caption.split()) for caption in captions)
    found = [word in words for given, words in zip(nouns, written, strict=True) for word in given]
    return sum(found) / len(found) if found else None
