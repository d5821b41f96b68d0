"""The paper's first experiment: translate a system's nouns, and score both on the same images."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from blindcap.scoring.signature import has_brevity_penalty
from blindcap.studies.blind.fairness import add_fairness, weaknesses
from blindcap.studies.blind.models import BlindModel
from blindcap.studies.blind.result import Blind, OrderSpread, OwnStyle
from blindcap.studies.blind.words import SystemWords, sentences_of
from blindcap.studies.core.audit import Audit, Scored, versus
from blindcap.studies.core.results import Measured
from blindcap.support import progress
from blindcap.support.errors import counted
from blindcap.support.notices import warn, warnings_about
from blindcap.text.tagging.categories import parse_categories
from blindcap.translator.decoding.engines import cache_key
from blindcap.translator.decoding.noun_order import feeding_order
from blindcap.translator.decoding.translator import Translator


@dataclass(frozen=True)
class Translation:
    """A system's captions, written anew."""

    by_seed: list[list[str]]  # For each seed of the nouns' order, each sentence.
    model: str
    translators: Sequence[Translator]  # With several, each wrote for some of the images.
    own_style: OwnStyle | None = None


@dataclass(frozen=True)
class BlindRun:
    """One model on one system."""

    sighted: Scored  # The system, on the same images as `blind`.
    blind: Scored
    nouns: list[list[str]]  # In the order in which the translator got them.
    result: Blind
    by_sentence: bool  # Whether any caption was translated in parts.
    familiar_share: float
    settings: dict[str, str]  # What decides the captions, by its name in the signature.


class BlindExperiment:
    """One model on all systems. Creating it finds the words to translate."""

    def __init__(self, audit: Audit, model: BlindModel) -> None:
        self.audit = audit
        self.model = model
        self.seeds = range(audit.estimator.seed, audit.estimator.seed + audit.options.order_seeds)
        self.keep = parse_categories(model.record.keep)
        recorded = model.record.tagger
        is_audits = recorded == audit.tagger_choice.recorded
        tagger = audit.tagger if is_audits else audit.tagger_for(recorded)
        if recorded not in (tagger.name, "unknown"):
            warn(
                f"{model.name} was trained on the tags of {recorded}, "
                f"and now gets those of {tagger.name}."
            )
        trained = set(model.record.training_images)
        image_ids = audit.references.image_ids
        self._is_trained = np.array([image in trained for image in image_ids])
        self.words: dict[str, SystemWords] = {}  # Of each system that has images left.
        for name, system in audit.scored.items():
            is_skipped = self._is_trained[system.rows] & model.skips_training_images
            if is_skipped.all():
                continue
            sighted = audit.narrow(system, system.rows[~is_skipped])
            images = [image_ids[row] for row in sighted.rows]
            sentences = sentences_of(images, sighted.texts.text, tagger, self.keep, audit.language)
            self.words[name] = SystemWords(name, sighted, sentences)

    @cached_property
    def _translator(self) -> Translator:
        return Translator.load(self.model.source, **asdict(self.audit.options.decoding))

    def translate_ahead(self, names: Sequence[str]) -> Iterator[float]:
        """These systems' words at once, since they share many. It yields the share that is done."""
        every = [nouns for name in names for nouns in self.words[name].nouns]
        return self._translator.work_ahead(every, self.seeds)

    def run(self, name: str) -> BlindRun:
        """With the model as it is."""
        nouns = self.words[name].nouns
        with warnings_about(f"The blind translation of {name}"):
            by_seed = [self._translator.translate_tokens(nouns, seed) for seed in self.seeds]
        return self.scored(name, Translation(by_seed, self.model.name, [self._translator]))

    def scored(self, name: str, translation: Translation) -> BlindRun:
        progress.step(f"Scoring the blind translation of {name}", 1)
        audit = self.audit
        words = self.words[name]
        sighted = words.sighted
        images = len(sighted.rows)
        translator = translation.translators[0]
        written = list(map(words.as_captions, translation.by_seed))
        blind = audit.measure(sighted.rows, written[0], are_tokens=not audit.language.is_english)
        nouns = [
            [noun for sentence in parts for noun in feeding_order(sentence.nouns, self.seeds[0])]
            for parts in words.by_caption
        ]
        coverage = noun_coverage(nouns, blind.texts.tokens)
        familiar_share = translator.familiar_share(sighted.texts.tokens)
        estimates = audit.estimator.estimates([sighted.statistics, blind.statistics])
        system_estimate, blind_estimate = estimates
        result = Blind(
            **vars(versus(blind_estimate, system_estimate, images)),
            no_share={},
            noun_coverage=coverage,
            without_nouns=nouns.count([]),
            model=translation.model,
            keep=[category.name for category in self.keep],
            training_pairs=self.model.record.data.get("pairs"),
            num_beams=translator.decoder.search.num_beams,
            length_penalty=translator.decoder.search.length_penalty,
            noun_orders=translator.record.noun_orders,
            training_images_scored=int(self._is_trained[sighted.rows].sum()),
            training_images_skipped=len(audit.scored[name].rows) - images,
            own_style=translation.own_style,
        )
        add_fairness(result, audit, (sighted, blind), estimates)
        when_cut = _coverage_when_cut(nouns, sighted, blind) if result.at_equal_length else None
        signs = weaknesses(coverage, familiar_share, translation.own_style, when_cut)
        result.weak_translator = signs or None
        if result.training_images_skipped:
            result.system = Measured(images, system_estimate.scores)
        if len(written) > 1:
            values = [_bleu_4(audit, sighted, version) for version in written]
            result.order_spread = OrderSpread(values, statistics.stdev(values))
        by_sentence = any(len(parts) > 1 for parts in words.by_caption)
        settings = _settings(translation)
        return BlindRun(sighted, blind, nouns, result, by_sentence, familiar_share, settings)


def _coverage_when_cut(
    nouns: Sequence[Sequence[str]], sighted: Scored, blind: Scored
) -> float | None:
    """That of the blind captions, once they are cut to the length of the system's."""
    both = zip(blind.texts.tokens, sighted.texts.words.lengths.tolist(), strict=True)
    return noun_coverage(nouns, [" ".join(caption.split()[:length]) for caption, length in both])


def _settings(translation: Translation) -> dict[str, str]:
    checksums = [translator.checksum() or "unknown" for translator in translation.translators]
    checksum = checksums[0] if len(checksums) == 1 else cache_key(*checksums)
    translator = translation.translators[0]
    return {
        "translator": translation.model,
        "engine": translator.decoder.name,
        "translator_checksum": checksum[:8],
        "beams": str(translator.decoder.search.num_beams),
        "length_penalty": f"{translator.decoder.search.length_penalty:g}",
        "noun_orders": str(translator.record.noun_orders),
    }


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


def warn_of_doubts(name: str, run: BlindRun) -> None:
    """A weak translator makes any system look far ahead."""
    blind = run.result
    signs = blind.weak_translator or []
    if blind.without_nouns:
        without = counted(blind.without_nouns, "caption")
        warn(f"{name}: {without} without a kept word, translated from empty input.")
    if "unfamiliar_words" in signs:
        warn(
            f"{name}: the captions are far from the translator's domain. Only "
            f"{run.familiar_share:.0%} of their words are common in its training captions, so the "
            "blind score may be too low. Train one on captions like yours: blindcap train."
        )
    if "drops_words" in signs:
        warn(
            f"{name}: the translator used only {blind.noun_coverage:.0%} of the words it was "
            "given, so the blind score may be too low. It needs more training, or captions more "
            "like this system's."
        )
    if "too_long" in signs:
        warn(
            f"{name}: the blind captions are longer than the system's, and lose many of their "
            "nouns when cut to its length, so the blind score may be too low. The translator "
            "writes a whole sentence for each of the system's, however short that is."
        )
    if "still_learning" in signs:
        warn(
            f"{name}: the translator was still learning this system's style when the sentences "
            "ran out, so the blind score may be too low. Add more of the system's outputs, on "
            "other images, with --style-from."
        )


def noun_coverage(nouns: Sequence[Sequence[str]], captions: Sequence[str]) -> float | None:
    """The share of input words that appear in the tokenized output."""
    written = (set(caption.split()) for caption in captions)
    found = [word in words for given, words in zip(nouns, written, strict=True) for word in given]
    return sum(found) / len(found) if found else None
