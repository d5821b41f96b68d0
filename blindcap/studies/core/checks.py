"""Warnings about files that were read without a fault, yet give scores that mislead."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence

from blindcap.scoring.inputs import Predictions, References
from blindcap.studies.core.audit import Audit, Scored
from blindcap.support.errors import counted, excerpt
from blindcap.support.notices import GRAVE, warn

_SAMPLE = 400
_FEWEST_TO_JUDGE_FIT = 5
_ENOUGH_TO_JUDGE_FIT = 15
_FEWEST_TO_JUDGE_VARIETY = 3
# The least varied of ten real systems has about one different caption for six images.
_FEWEST_DISTINCT_SHARE = 0.1
_OTHER_IMAGES = 8
# Real systems fit their own image best on over 90% of images, and shuffled ones on under 20%.
_LEAST_FITTING_SHARE = 0.4
_MOST_COPIED_SHARE = 0.5
_MOST_REPEATED_SHARE = 0.05
FAR_LONGER = 2.0
MUCH_LONGER = 1.5
_JOINT = re.compile(r"&&|\|\|\|| \| |\t|<sep>|\[SEP\]|##|['\"], ?['\"]")


def check_audit(audit: Audit) -> None:
    totals = {name: scored.statistics.totals() for name, scored in audit.scored.items()}
    lengths = {name: one["length"] for name, one in totals.items()}
    if audit.has_references:
        _check_references(audit.truth.source, audit.references, max(lengths.values()))
    tokens = audit.references.grouped(audit.references.texts.tokens)
    for system in audit.systems:
        for run, scored in zip(system.runs, audit.scored[system.name].runs, strict=True):
            name = run.file.source if system.more_runs else system.name
            if empty := scored.texts.tokens.count(""):
                warn(f"{name}: {counted(empty, 'empty prediction')}, scored as such.")
            is_collapsed = _check_variety(name, scored.texts.tokens)
            if audit.has_references:
                references = [tokens[row] for row in scored.rows]
                _check_copies(name, scored.texts.tokens, references)
                if not is_collapsed:  # Otherwise no ids could make it fit.
                    _check_fit(name, scored, references)
        if any(metric.counts_overlap for metric in audit.metrics):
            name = system.name
            advice = " --first-sentence scores only each one's first sentence."
            _check_length(name, lengths[name], totals[name]["reference_length"], advice)
    shortest, longest = min(lengths, key=lengths.__getitem__), max(lengths, key=lengths.__getitem__)
    if (
        lengths[longest] > MUCH_LONGER * lengths[shortest]
        and lengths[longest] > lengths[shortest] + 3
    ):
        warn(
            f"The systems differ much in length, from {lengths[shortest]:.1f} words ({shortest}) "
            f"to {lengths[longest]:.1f} ({longest}), which alone moves their scores. "
            "--first-sentence may make them more alike."
        )


def check_judged(source: str, distinct: References, judged: Predictions) -> None:
    """Judged captions are often wrong on purpose, so their fit is not checked."""
    length, references = float(judged.words.lengths.mean()), judged.references
    _check_references(source, distinct, length)
    _check_copies(source, judged.texts.tokens, references.grouped(references.texts.tokens))
    _check_length(source, length, float(judged.reference_words.lengths.mean()))


def _check_length(name: str, length: float, reference_length: float, advice: str = "") -> None:
    if length > FAR_LONGER * reference_length:
        warn(
            f"{name}: the predictions are far longer than the references ({length:.1f} words "
            f"against {reference_length:.1f}), and n-gram scores then mostly measure "
            f"length.{advice}"
        )


def _check_references(source: str, references: References, predicted_length: float) -> None:
    texts, tokens = references.texts.text, references.grouped(references.texts.tokens)
    repeats = sum(len(group) - len(set(group)) for group in tokens)
    if repeats > _MOST_REPEATED_SHARE * len(texts):
        warn(
            f"{source}: {repeats:,} of {len(texts):,} references repeat another of their image. "
            "Repeats count twice, and a person is then scored against a copy of their own "
            "caption. List each reference once.",
            GRAVE,
        )
    check_joined(source, references, predicted_length)


def check_joined(source: str, references: References, predicted_length: float) -> None:
    """Warn where each image's references seem to have been joined into one text."""
    texts = references.texts.text
    sample = texts[:: max(1, len(texts) // _SAMPLE)]
    joints = [found[0] for text in sample if (found := _JOINT.search(text.strip()))]
    if 2 * len(joints) > len(sample):
        warn(
            f"{source}: the references look joined by {joints[0]!r}, and each such string counts "
            "as one long reference. Give every reference its own entry.",
            GRAVE,
        )
    elif len(texts) == len(references.counts) and _look_like_several(sample, predicted_length):
        warn(
            f"{source}: each image has one reference of several sentences, far longer than the "
            "predictions. If they are several references joined, give each its own entry.",
            GRAVE,
        )


def _look_like_several(sample: Sequence[str], predicted_length: float) -> bool:
    are_long = len(" ".join(sample).split()) > 2.5 * predicted_length * len(sample)
    with_several_sentences = [text for text in sample if re.search(r"[.;\n].*\w", text)]
    return are_long and len(with_several_sentences) > len(sample) / 2


def _check_copies(name: str, predictions: Sequence[str], references: Sequence[list[str]]) -> None:
    copied = sum(text in group for text, group in zip(predictions, references, strict=True))
    if copied > _MOST_COPIED_SHARE * len(predictions):
        warn(
            f"{name}: {copied:,} of {len(predictions):,} predictions equal one of their "
            "references, so the scores are too high. If a column of truths was read, name the "
            "system's with --prediction-column.",
            GRAVE,
        )


def _check_variety(name: str, predictions: Sequence[str]) -> bool:
    """Warn of a system that writes nearly the same for all images, and say whether it does."""
    counts = Counter(text for text in predictions if text)
    images = counts.total()
    if images < _FEWEST_TO_JUDGE_VARIETY:
        return False
    commonest, repeats = counts.most_common(1)[0]
    # A few images cannot show a small share of different texts, only a small number of them.
    is_low = len(counts) <= max(_FEWEST_DISTINCT_SHARE * images, min(3, images / 4))
    if not is_low and (repeats < _FEWEST_TO_JUDGE_VARIETY or 2 * repeats <= images):
        return False
    warn(
        f"{name} writes only {counted(len(counts), 'distinct prediction')} for {images:,} images, "
        f"and the same text, {excerpt(commonest)}, for {repeats:,} of them. Its scores then say "
        "more about what the references have in common than about what it sees.",
        GRAVE,
    )
    return True


def _check_fit(name: str, scored: Scored, references: Sequence[list[str]]) -> None:
    step = max(1, len(references) // _SAMPLE)
    # Single letters are in every caption. Runs of three stand in for words.
    run = 3 if scored.texts.language.segmenter == "characters" else 1
    predicted = [_runs([text], run) for text in scored.texts.tokens[::step]]
    share = _fitting_share(predicted, [_runs(group, run) for group in references[::step]])
    if share >= _LEAST_FITTING_SHARE:
        return
    # Among few images, a sound system can fall below the limit by chance.
    if len(predicted) < _ENOUGH_TO_JUDGE_FIT and share > 1 / min(len(predicted), _OTHER_IMAGES + 1):
        return
    chance = 1 / (_OTHER_IMAGES + 1)
    is_above_chance = share > chance + 3 * math.sqrt(chance * (1 - chance) / len(predicted))
    warn(
        f"{name}: the predictions fit their own images {'little' if is_above_chance else 'no'} "
        "better than other images. Check the ids, which may be row counters, and the order of the "
        "lines; --prediction-id-column names another column of ids.",
        GRAVE,
    )


def _runs(captions: Sequence[str], size: int) -> set[str]:
    """The captions' words, and their runs of `size` words."""
    runs = set()
    for words in map(str.split, captions):
        runs.update(words)
        if size > 1:
            runs.update(" ".join(words[start : start + size]) for start in range(len(words)))
    return runs


def _fitting_share(predictions: Sequence[set[str]], bags: Sequence[set[str]]) -> float:
    """The share of predictions with more rare words in common with their own references than with
    those of any of a few other images. A tie is shared out."""
    rows = [row for row, words in enumerate(predictions) if words]
    if len(rows) < _FEWEST_TO_JUDGE_FIT or all(bag == bags[0] for bag in bags):
        return 1.0
    frequency = Counter(word for bag in bags for word in bag)
    # Spread out, since neighbouring images may be frames of one scene.
    shifts = sorted({len(bags) * part // (_OTHER_IMAGES + 1) for part in range(_OTHER_IMAGES + 1)})
    wins = 0.0
    for row in rows:
        shared = [predictions[row] & bags[row - shift] for shift in shifts]
        fits = [math.fsum(math.log(len(bags) / frequency[w]) for w in words) for words in shared]
        wins += (fits[0] == max(fits)) / fits.count(fits[0])
    return wins / len(rows)
