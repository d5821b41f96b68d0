"""Checks of captions against their references. A wrong number is refused, an odd one is named."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TypeVar

from blindcap.reading.broken import UNKNOWN_WORD
from blindcap.reading.captions import Captions
from blindcap.reading.cells import is_token_ids, mostly
from blindcap.reading.cleaning import clean_caption
from blindcap.reading.references import SENTENCE_BREAK, joint_of
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.support.notices import GRAVE, warn

Item = TypeVar("Item")
Groups = Sequence[Sequence[str]]

_SAMPLE = 200
_WORD = re.compile(r"[^\W_]+")
# A captioner with a closed vocabulary writes "UNK" now and then, and is scored with it.
_USUAL_SHARE_WITH_UNK = 0.02
_MOST_REPEATED_SHARE = 0.05
_FEWEST_TO_JUDGE_VARIETY = 3
# The least varied of ten real systems has about one different caption for six images.
_FEWEST_DISTINCT_SHARE = 0.1
_FEWEST_TO_JUDGE_FIT = 8
_OTHER_IMAGES = 8
# The share of other images that a caption fits worse than its own is a half by chance.
_LEAST_FIT = 0.65
_FAR_LONGER = 2.5


def _sample(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: max(1, len(items) // _SAMPLE)]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def check_references(source: str, by_image: Mapping[str, Sequence[str]]) -> None:
    """Those of the images that are scored."""
    wordless = Counter(i for i, group in by_image.items() for t in group if not _WORD.search(t))
    for image, group in by_image.items():
        if wordless[image] == len(group):
            raise BlindcapError(
                f"{source}: image {image} has only empty references. "
                "Give it a caption, or remove the image."
            )
    if wordless:
        warn(
            "{references:reference} without words, kept as coco-caption keeps them. They lower "
            "CIDEr-D.",
            about=source,
            references=wordless.total(),
        )
    total = sum(map(len, by_image.values()))
    repeats = total - sum(len(set(group)) for group in by_image.values())
    if repeats > _MOST_REPEATED_SHARE * total:
        warn(
            "{repeats} of {references} references repeat another of their image. They count "
            "twice, as in coco-caption, and a person may be scored against a copy of their own "
            "caption.",
            GRAVE,
            about=source,
            repeats=repeats,
            references=total,
        )


def check_judged(source: str, captions: Sequence[str], references: Groups) -> None:
    """Judged captions stay as people saw them. Many are wrong on purpose, so fit is not checked."""
    if joint := joint_of(references):
        raise BlindcapError(
            f"{source}: each row's references are joined into one text, as in "
            f"{excerpt(next(t for g in references for t in g if joint.search(t)))}. Give a list."
        )
    _check_token_ids(source, captions, source, references)
    _warn_of_copies(source, captions, references)
    _warn_of_markup(source, captions)


def check_predictions(
    name: str, file: Captions, images: Sequence[str], truth: Captions | None, cleans: bool
) -> None:
    """One run on its scored images. Without `cleans` the user has asked for the text as typed."""
    captions = [file.by_image[image][0] for image in images]
    references = [truth.by_image[image] for image in images] if truth else []
    _check_token_ids(file.source, captions, truth.source if truth else "", references)
    if not cleans:
        _warn_of_markup(name, captions)
    _warn_of_unknown_words(name, captions)
    is_collapsed = _warn_of_one_text(name, captions)
    if not truth:
        return
    _check_paragraphs(truth.source, name, _sample(captions), _sample(references), cleans)
    _warn_of_copies(name, captions, references)
    # No ids could make a collapsed system fit.
    if not is_collapsed and fit(_sample(captions), _sample(references)) < _LEAST_FIT:
        _refuse_row_counters(file, len(images))
        warn(
            "the predictions fit their own images hardly better than other images. Unless they "
            "are a control, check the ids and the order of the lines.",
            GRAVE,
            about=name,
        )


def _check_token_ids(source: str, captions: Sequence[str], other: str, references: Groups) -> None:
    """Token ids on both sides stand for words, as self-critical training has them."""
    are_ids = mostly(_sample(captions), is_token_ids)
    if are_ids != mostly([text for group in _sample(references) for text in group], is_token_ids):
        raise BlindcapError(
            f"{source if are_ids else other} holds token ids, and not words. Decode them with the "
            "model's tokenizer, and give the text."
        )


def _check_paragraphs(
    source: str, name: str, captions: Sequence[str], groups: Groups, cleans: bool
) -> None:
    """People's paragraphs differ in their number of sentences, and joined captions do not."""
    if any(len(group) != 1 for group in groups):
        return
    texts = [text for (text,) in groups]
    if len(" ".join(texts).split()) <= _FAR_LONGER * len(" ".join(captions).split()):
        return
    sizes = Counter(len(re.split(rf"{SENTENCE_BREAK.pattern}|[;\n]+", t.strip())) for t in texts)
    ((size, alike),) = sizes.most_common(1)
    if cleans and size > 2 and alike >= max(_FEWEST_TO_JUDGE_FIT, 0.8 * len(texts)):
        raise BlindcapError(
            f"{source}: nearly every image has one reference of {size} sentences, far longer than "
            f"the captions of {name}, so several references seem to be joined. Give each its own "
            "entry. If they are paragraphs, add --no-clean."
        )
    if 2 * sizes[1] < len(texts):
        warn(
            "the predictions are far shorter than each image's one reference of several sentences. "
            "If that is several references joined, give each its own entry in {references}.",
            GRAVE,
            about=name,
            references=source,
        )


def _warn_of_markup(name: str, captions: Sequence[str]) -> None:
    if marked := [text for text in captions if clean_caption(text) != text]:
        warn(
            "{captions:caption} with a prompt, reasoning or markup, scored as typed. The first is "
            "{example}.",
            GRAVE,
            about=name,
            captions=len(marked),
            example=excerpt(marked[0]),
        )


def _warn_of_unknown_words(name: str, captions: Sequence[str]) -> None:
    found = sum("unk" in text.lower() and bool(UNKNOWN_WORD.search(text)) for text in captions)
    if found >= _USUAL_SHARE_WITH_UNK * len(captions):
        warn(
            "{captions:caption} with an unknown-word token such as <unk>, which counts as a wrong "
            "word.",
            about=name,
            captions=found,
        )


def _warn_of_copies(name: str, captions: Sequence[str], references: Groups) -> None:
    def is_copy(text: str, group: Sequence[str]) -> bool:
        return _words(text) in map(_words, group)

    pairs = list(zip(captions, references, strict=True))
    if 2 * sum(is_copy(*pair) for pair in _sample(pairs)) > len(_sample(pairs)):
        warn(
            "{copies} of {predictions} predictions equal one of their references. If a column of "
            "truths was read, name the system's with --prediction-column.",
            GRAVE,
            about=name,
            copies=sum(is_copy(*pair) for pair in pairs),
            predictions=len(pairs),
        )


def _warn_of_one_text(name: str, captions: Sequence[str]) -> bool:
    """Warn of a system that writes nearly the same for all images, and say whether it does."""
    counts = Counter(text.strip() for text in captions if text.strip())
    images = counts.total()
    if images < _FEWEST_TO_JUDGE_VARIETY:
        return False
    commonest, repeats = counts.most_common(1)[0]
    # A few images cannot show a small share of different texts, only a small number of them.
    is_low = len(counts) <= max(_FEWEST_DISTINCT_SHARE * images, min(3, images / 4))
    if not is_low and (repeats < _FEWEST_TO_JUDGE_VARIETY or 2 * repeats <= images):
        return False
    warn(
        "only {distinct:distinct prediction} for {images:image}, and the same text, {text}, for "
        "{repeats} of them. The scores then say more about what the references have in common "
        "than about what the system sees.",
        GRAVE,
        about=name,
        distinct=len(counts),
        images=images,
        text=excerpt(commonest),
        repeats=repeats,
    )
    return True


def _refuse_row_counters(file: Captions, shared: int) -> None:
    """A shuffled control has the references' ids. A row counter meets only some, by chance."""
    numbers = [int(image) for image in file.by_image if image.isdecimal()]
    rows = len(file.by_image) + file.failed
    if len(numbers) == len(file.by_image) > shared and min(numbers) <= 1 and max(numbers) <= rows:
        raise BlindcapError(
            f"{file.source}: the ids count its rows, and the predictions do not fit the images "
            "that have those ids. Give the images' own ids, or name their column with "
            "--prediction-id-column."
        )


def _terms(texts: Sequence[str]) -> set[str]:
    """Words, but pairs of characters in the scripts that put no spaces between words."""
    terms = set()
    for word in _words(" ".join(texts)):
        is_unspaced = word[0] >= "\u0e00" and len(word) > 2
        terms.update([word[i : i + 2] for i in range(len(word) - 1)] if is_unspaced else [word])
    return terms


def fit(captions: Sequence[str], references: Groups) -> float:
    """The share of a few other images whose references have fewer rare words in common with a
    caption than its own have. It is 1 where the images are too few to tell."""
    bags = list(map(_terms, references))
    rows = {row: terms for row, text in enumerate(captions) if (terms := _terms([text]))}
    if len(rows) < _FEWEST_TO_JUDGE_FIT or all(bag == bags[0] for bag in bags):
        return 1.0
    frequency = Counter(term for bag in bags for term in bag)
    rarity = {term: math.log(len(bags) / count) for term, count in frequency.items()}
    # Long references have more in common with any caption.
    sizes = [math.sqrt(math.fsum(rarity[term] for term in bag)) or 1 for bag in bags]
    # Spread out, since neighbouring images may be frames of one scene.
    shifts = sorted({len(bags) * part // (_OTHER_IMAGES + 1) for part in range(_OTHER_IMAGES + 1)})
    wins = []
    for row, terms in rows.items():
        own, *others = (
            math.fsum(rarity[term] for term in terms & bags[row - shift]) / sizes[row - shift]
            for shift in shifts
        )
        wins += [(own > other) + (own == other) / 2 for other in others]
    return fmean(wins)
