"""The paper's first experiment: translate a system's nouns, and score both on the same images."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from blindcap.scoring.meter import Scored
from blindcap.scoring.signature import has_brevity_penalty
from blindcap.studies.blind.fairness import FEWEST_SENTENCES, fairness, weaknesses
from blindcap.studies.blind.models import BlindModel, BlindPlan
from blindcap.studies.blind.result import Blind, OrderSpread, OwnStyle, Translated
from blindcap.studies.blind.words import SystemWords, sentences_of
from blindcap.studies.core.inputs import Rows
from blindcap.studies.core.results import Measured, versus
from blindcap.support import progress
from blindcap.support.checksums import digest
from blindcap.support.notices import warn, warnings_about
from blindcap.text.tagging.tagger import Tagger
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
class BlindRun(Translated):
    """One model on one system."""

    result: Blind
    by_sentence: bool  # Whether any caption was translated in parts.
    familiar_share: float
    settings: dict[str, str]  # What decides the captions, by its name in the signature.


class BlindExperiment:
    """One model on all systems. Creating it finds the words to translate."""

    def __init__(self, rows: Rows, plan: BlindPlan, model: BlindModel) -> None:
        self.rows, self.plan, self.model = rows, plan, model
        self.language = rows.meter.references.texts.language
        self.seeds = range(rows.estimator.seed, rows.estimator.seed + plan.order_seeds)
        recorded, tagger = model.record.tagger, rows.tagger
        if recorded != plan.models[0].record.tagger and not tagger.uses_given_tags:
            tagger = Tagger(plan.tagger, (), recorded, self.language)
        if recorded not in (tagger.name, "unknown"):
            wording = "it was trained on the tags of {recorded}, and now gets those of {tagger}."
            warn(wording, about=model.name, recorded=recorded, tagger=tagger.name)
        trained = set(model.record.training_images)
        image_ids = rows.meter.references.image_ids
        self._is_trained = np.array([image in trained for image in image_ids])
        self.words: dict[str, SystemWords] = {}  # Of each system that has images left.
        for name, system in rows.systems.items():
            is_skipped = self._is_trained[system.rows] & model.skips_training_images
            if is_skipped.all():
                continue
            sighted = rows.meter.narrow(system, system.rows[~is_skipped])
            images = [image_ids[row] for row in sighted.rows]
            sentences = sentences_of(images, sighted.texts.text, tagger, model.keep, self.language)
            self.words[name] = SystemWords(name, sighted, sentences)

    @cached_property
    def _translator(self) -> Translator:
        return Translator.load(self.model.source, **asdict(self.plan.decoding))

    def translate_ahead(self, names: Sequence[str]) -> Iterator[float]:
        """These systems' words at once, since they share many. It yields the share that is done."""
        every = [nouns for name in names for nouns in self.words[name].nouns]
        return self._translator.work_ahead(every, self.seeds)

    def run(self, name: str) -> BlindRun:
        """With the model as it is."""
        nouns = self.words[name].nouns
        with warnings_about(name):
            by_seed = [self._translator.translate_tokens(nouns, seed) for seed in self.seeds]
        return self.scored(name, Translation(by_seed, self.model.name, [self._translator]))

    def scored(self, name: str, translation: Translation) -> BlindRun:
        progress.step(f"Scoring the blind translation of {name}", 1)
        rows = self.rows
        words = self.words[name]
        sighted = words.sighted
        images = len(sighted.rows)
        translator = translation.translators[0]
        written = list(map(words.as_captions, translation.by_seed))
        blind = rows.meter.measure(sighted.rows, written[0], not self.language.is_english)
        nouns = [
            [noun for sentence in parts for noun in feeding_order(sentence.nouns, self.seeds[0])]
            for parts in words.by_caption
        ]
        coverage = noun_coverage(nouns, blind.texts.tokens)
        familiar_share = translator.familiar_share(sighted.texts.tokens)
        estimates = rows.estimator.estimates([sighted.statistics, blind.statistics])
        system_estimate, blind_estimate = estimates
        own_style, pairs = translation.own_style, self.model.record.data.get("pairs")
        no_share, cut = fairness(rows, (sighted, blind), estimates, own_style is not None)
        when_cut = _coverage_when_cut(nouns, sighted, blind) if cut else None
        skipped = len(rows.systems[name].rows) - images
        result = Blind(
            **vars(versus(blind_estimate, system_estimate, images)),
            no_share=no_share,
            noun_coverage=coverage,
            without_nouns=nouns.count([]),
            model=translation.model,
            keep=[category.name for category in self.model.keep],
            training_pairs=pairs,
            num_beams=translator.decoder.search.num_beams,
            length_penalty=translator.decoder.search.length_penalty,
            noun_orders=translator.record.noun_orders,
            training_images_scored=int(self._is_trained[sighted.rows].sum()),
            training_images_skipped=skipped,
            system=Measured(images, system_estimate.scores) if skipped else None,
            order_spread=_order_spread(rows, sighted, written) if len(written) > 1 else None,
            own_style=own_style,
            at_equal_length=cut,
            weak_translator=weaknesses(coverage, familiar_share, own_style, when_cut, pairs)
            or None,
        )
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
    checksum = checksums[0] if len(checksums) == 1 else digest(tuple(checksums))
    translator = translation.translators[0]
    return {
        "translator": translation.model,
        "engine": translator.decoder.name,
        "translator_checksum": checksum[:8],
        "beams": str(translator.decoder.search.num_beams),
        "length_penalty": f"{translator.decoder.search.length_penalty:g}",
        "noun_orders": str(translator.record.noun_orders),
    }


def _order_spread(rows: Rows, sighted: Scored, written: Sequence[list[str]]) -> OrderSpread:
    from blindcap.scoring.bleu import Bleu

    bleu = Bleu(has_brevity_penalty(rows.meter.metrics))
    are_tokens = not sighted.texts.language.is_english
    versions = (rows.meter.measure(sighted.rows, texts, are_tokens, [bleu]) for texts in written)
    values = [version.statistics.totals()["bleu_4"] for version in versions]
    return OrderSpread(values, statistics.stdev(values))


_DOUBTS = {
    "few_sentences": f"the translator learned from fewer than {FEWEST_SENTENCES} sentences, so the "
    "blind score may be far too low. Give it more, as with --style-from.",
    "unfamiliar_words": "the captions are far from the translator's domain. Only {familiar:.0%} "
    "of their words are common in its training captions, so the blind score may be too low. Train "
    "one on captions like yours: blindcap train.",
    "drops_words": "the translator used only {used:.0%} of the words it was given, so the blind "
    "score may be too low. It needs more training, or captions more like this system's.",
    "too_long": "the blind captions are longer than the system's, and lose many of their nouns "
    "when cut to its length, so the blind score may be too low. The translator writes a whole "
    "sentence for each of the system's, however short that is.",
    "still_learning": "the translator was still learning this system's style when the sentences "
    "ran out, so the blind score may be too low. Add more of the system's outputs, on other "
    "images, with --style-from.",
}


def warn_of_doubts(name: str, run: BlindRun) -> None:
    """A weak translator makes any system look far ahead."""
    blind = run.result
    if blind.without_nouns:
        wording = "{captions:caption} gave the translator no word, such as a noun, to start from."
        warn(wording, about=name, captions=blind.without_nouns)
    for sign in blind.weak_translator or []:
        warn(_DOUBTS[sign], about=name, familiar=run.familiar_share, used=blind.noun_coverage)


def noun_coverage(nouns: Sequence[Sequence[str]], captions: Sequence[str]) -> float | None:
    """The share of input words that appear in the tokenized output."""
    written = (set(caption.split()) for caption in captions)
    found = [word in words for given, words in zip(nouns, written, strict=True) for word in given]
    return sum(found) / len(found) if found else None
