"""`blindcap adapt`: accord's training, continued on the captions of another domain."""

from __future__ import annotations

import random
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import torch

from blindcap.reading.captions import Captions
from blindcap.scoring.accord.blend import parts_of, score_of
from blindcap.scoring.accord.fitting.checker import (
    checker_batches,
    train_checker,
    train_denial_finder,
)
from blindcap.scoring.accord.fitting.draft import Draft, by_frequency
from blindcap.scoring.accord.fitting.examples import ExampleMaker
from blindcap.scoring.accord.fitting.meanings import Meanings, train_meanings
from blindcap.scoring.accord.fitting.networks import Checker, DenialFinder
from blindcap.scoring.accord.fitting.slots import slot_vectors
from blindcap.scoring.accord.fitting.words import tagged
from blindcap.scoring.accord.lexicon import unit
from blindcap.scoring.inputs import References
from blindcap.support import progress
from blindcap.support.errors import BlindcapError
from blindcap.support.outputs import Destination
from blindcap.support.weights import load_weights, weights_file
from blindcap.text.language import ENGLISH
from blindcap.text.scripts import other_script, sample_of
from blindcap.version import __version__

Groups = list[list[str]]

_FEWEST_ITEMS = 100
_MOST_IN_ANOTHER_SCRIPT = 0.25
_MOST_HELD_OUT = 500
_MOST_MEANING_STEPS = 400
_CHECKED_CAPTIONS = 40_000
_DENIAL_ITEMS = 5000
_RIVALS = 10
_PEOPLES_DISORDER = 0.02  # Some of people's captions are careless, but most are fine.
_WORD_TABLES = ("meanings", "weights", "slots", "cues", "inputs")


def _carried_over(features: Any, values: Any, is_known: Any) -> Any:
    """Values for all words, by a ridge regression on the features of the known ones."""
    known = features[is_known]
    penalty = np.eye(features.shape[1], dtype=np.float32)
    return features @ np.linalg.solve(known.T @ known + penalty, known.T @ values[is_known])


def with_domain_words(start: Draft, groups: Groups) -> Draft:
    """The domain's words come first, with new meanings. The start's others keep theirs."""
    texts = [text for group in groups for text in group]
    counts, old_words = by_frequency(texts), set(start.words)
    words = [word for word, count in counts.items() if count > 1 or word in old_words]
    model = Meanings(words)
    model.start_from(start.lexicon.look_up(words), start.arrays)
    progress.step("Learning words", 2)
    train_meanings(model, groups, min(_MOST_MEANING_STEPS, len(texts) // 50), 4e-3)

    learned, lexicon = model.arrays(), start.lexicon
    others = [word for word in start.words if word not in counts]
    rows = [0, *map(lexicon.row_of, words + others)]
    arrays = start.arrays | {name: start.arrays[name][rows] for name in _WORD_TABLES}
    own, is_known = slice(1, len(words) + 1), np.array([word in old_words for word in words])
    features = np.hstack([learned["meanings"], slot_vectors(words, texts)])
    for name in ("slots", "cues", "inputs"):
        guesses = _carried_over(features, arrays[name][own], is_known)
        arrays[name][own][~is_known] = guesses[~is_known]
    arrays["slots"] = unit(arrays["slots"])
    arrays["meanings"][own], arrays["weights"][own] = (
        learned.pop("meanings"),
        learned.pop("weights"),
    )
    return Draft(words + others, arrays | learned)


def continue_networks(draft: Draft, groups: Groups) -> None:
    """Items with several captions go first, since they show how true captions differ."""
    progress.step("Making errors", 3)
    ordered = sorted(groups, key=lambda group: len(group) == 1)
    enough = np.searchsorted(
        np.cumsum([min(len(group), 5) for group in ordered]), _CHECKED_CAPTIONS
    )
    captions = tagged(ordered[:enough])
    finder, checker = DenialFinder(draft.vectors("cues")), Checker(draft.vectors("inputs"))
    finder.start_from(draft.arrays)
    checker.start_from(draft.arrays)
    maker = ExampleMaker(captions, draft.lexicon, 0)
    train_denial_finder(finder, list(maker.denials(captions[:_DENIAL_ITEMS])), draft.lexicon, 1e-3)
    draft.arrays |= finder.arrays()
    found = checker_batches(maker.examples(captions, 5), draft.lexicon, draft.arrays)
    progress.step("Training the checker", 4)
    train_checker(checker, found, 1, 2e-3)
    draft.arrays |= checker.arrays()


def own_caption_wins(draft: Draft, groups: Groups) -> float:
    """How often an item's first caption scores above the first captions of the items whose
    references share most words with its own."""
    bags = [set(" ".join(group[1:]).split()) for group in groups]
    overlap = np.array([[len(a & b) / len(a | b) for b in bags] for a in bags])
    np.fill_diagonal(overlap, 2)
    items = np.argsort(-overlap, axis=1, kind="stable")[:, : 1 + _RIVALS]
    references = References.of(list(map(str, range(len(groups)))), [g[1:] for g in groups])
    model, scores = draft.model, []
    for column in items.T:
        captions = references.predicted([groups[item][0] for item in column])
        found = model.findings(captions)
        parts = parts_of(found, captions.words, references.image[captions.reference_words.caption])
        scores.append(score_of(model, found, parts, captions.words))
    return float(np.mean(scores[0] > np.array(scores[1:])))


def _card(figures: dict[str, Any], source: str) -> str:
    template = Path(__file__).with_name("card_template.md").read_text(encoding="utf-8")
    measured = "Too few items have several captions for a check on held-out ones."
    if figures["held_out"]:
        measured = (
            f"On {figures['held_out']:,} held-out items, accord prefers an item's own caption to a "
            f"similar item's in {figures['after']:.1%} of pairs. The start did in "
            f"{figures['before']:.1%}."
        )
    return Template(template).substitute(
        release=__version__,
        start=figures["start"],
        new_words=f"{figures['new_words']:,}",
        captions=f"{figures['captions']:,}",
        sources=", ".join(f"`{Path(name).name}`" for name in source.split(", ")),
        figures=measured,
    )


def _items(captions: Captions) -> Groups:
    sample = sample_of(list(captions.texts()))
    script, share = other_script(sample, ENGLISH.code) or ("", 0)
    if share > _MOST_IN_ANOTHER_SCRIPT:
        raise BlindcapError(
            f"{captions.source} is largely in {script} script, but accord is for English alone. "
            "Give English captions."
        )
    groups = (list(filter(None, map(ENGLISH.tokens, g))) for g in captions.by_image.values())
    items = sorted(filter(None, groups))
    if len(items) < _FEWEST_ITEMS:
        raise BlindcapError(
            f"{captions.source} has captions of {len(items)} items, which is too few to learn "
            f"from. Give {_FEWEST_ITEMS} or more; thousands are better."
        )
    return random.Random(0).sample(items, len(items))


def adapt_accord(
    captions: Captions, destination: Destination, start_name: str | None
) -> dict[str, Any]:
    destination.check(["accord.safetensors", "README.md"])
    weights, items = load_weights(weights_file("accord", start_name)), _items(captions)
    if weights.version < 2:
        raise BlindcapError(f"{start_name} holds accord 1. Leave --accord-weights out.")
    start = Draft(weights.facts["words"].split(" "), weights.arrays)
    ordered = sorted(items, key=lambda group: len(group) == 1)
    several = sum(len(group) > 1 for group in items)
    size = min(_MOST_HELD_OUT, (several or len(items)) // 10 or len(items) // 10)
    unseen, groups = ordered[:size], ordered[size:]
    with torch.random.fork_rng(devices=[]), progress.whole_run(9):
        torch.manual_seed(0)
        draft = with_domain_words(start, groups)
        continue_networks(draft, groups)
        draft.calibrate(unseen, _PEOPLES_DISORDER)
    # The shipped discount for loose ends rests on ratings of image captions. Here there are none.
    draft.arrays["loose_end"] = np.ones(1, dtype=np.float32)
    checked = [group for group in unseen if len(group) > 1]
    checked = checked if len(checked) > _RIVALS else []
    figures = {
        "start": weights.name,
        "captions": sum(map(len, groups)),
        "new_words": len(draft.words) - len(start.words),
        "held_out": len(checked),
        "before": own_caption_wins(start, checked) if checked else None,
        "after": own_caption_wins(draft, checked) if checked else None,
    }
    with destination.staged() as staging:
        draft.save(staging)
        card = _card(figures, captions.source)
        (staging / "README.md").write_text(card, encoding="utf-8")
    return figures
