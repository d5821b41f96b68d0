"""Checking the facts of a description and of its references against each other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from blindcap.scoring.accord.lexicon import Lexicon
from blindcap.scoring.corpus import Floats
from blindcap.scoring.matched_facts import alike, are_restated, matches, meanings_of
from blindcap.text.facts.chance import is_telling
from blindcap.text.facts.fact import Fact
from blindcap.text.facts.parsing import facts_of

if TYPE_CHECKING:
    from blindcap.scoring.claims.entailment import EntailmentModel

_SAME_THING = 0.6  # Models call any two sentences about different things a contradiction.
SETTLED = 0.9  # A fact that is matched so well needs no model.
_MOST_EVIDENCE = 3  # Facts in a premise.


class Finding(NamedTuple):
    fact: Fact
    evidence: str  # The other side's facts that bear on it.
    match: float  # How nearly the other side says it, from 0 to 1.
    things: float  # The same for the things that it speaks of.
    # The entailment model's chances, or 0 where it was not asked.
    entailment: float = 0
    contradiction: float = 0

    @property
    def needs_model(self) -> bool:
        is_open = self.things >= _SAME_THING and self.match < SETTLED
        return is_open and self.fact.kind not in ("object", "text")


class CheckedImage(NamedTuple):
    description: list[Finding]
    references: list[Finding]  # What several references state comes once for each.
    stated_by: list[int]  # For each of those, the number of its reference.


def _findings(own: Sequence[Fact], theirs: Sequence[Fact], lexicon: Lexicon) -> list[Finding]:
    if not (own and theirs):
        return [Finding(fact, "", 0, 0) for fact in own]
    said, known = meanings_of(own, lexicon), meanings_of(theirs, lexicon)
    match = matches(said, known)
    subject, other = alike(said.subject, known.subject), alike(said.other, known.subject)
    things = np.minimum(subject.max(axis=1), np.where(said.other.any(axis=1), other.max(axis=1), 1))
    is_same_kind = np.array([[a.kind == b.kind for b in theirs] for a in own])
    # Evidence is about the same thing. It counts more for saying the same, or the same kind.
    bearing = match + np.maximum(subject, alike(said.subject, known.other)) * (1 + is_same_kind / 2)
    findings = []
    for row, fact in enumerate(own):
        most = 1 if fact.kind == "object" or match[row].max() >= SETTLED else _MOST_EVIDENCE
        chosen = np.argsort(-bearing[row], kind="stable")[:most]
        evidence = [theirs[i].statement for i in chosen if bearing[row, i] >= _SAME_THING]
        premise = " ".join(dict.fromkeys(evidence))
        findings.append(Finding(fact, premise, float(match[row].max()), float(things[row])))
    return findings


def _chances(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def check_images(
    descriptions: Sequence[str],
    references: Sequence[Sequence[str]],
    model: EntailmentModel,
    lexicon: Lexicon,
) -> list[CheckedImage]:
    images = []
    for description, group in zip(descriptions, references, strict=True):
        said, known = facts_of(description), [fact for text in group for fact in facts_of(text)]
        stated_by = [number for number, text in enumerate(group) for _ in facts_of(text)]
        both = _findings(said, known, lexicon), _findings(known, said, lexicon)
        images.append(CheckedImage(*both, stated_by))
    open_places = [
        (side, place)
        for image in images
        for side in (image.description, image.references)
        for place, finding in enumerate(side)
        if finding.needs_model and all(map(model.fits, (finding.evidence, finding.fact.statement)))
    ]
    pairs = [(side[place].evidence, side[place].fact.statement) for side, place in open_places]
    for (side, place), chances in zip(open_places, _chances(model.logits(pairs)), strict=True):
        entailment, _, contradiction = chances.tolist()
        side[place] = side[place]._replace(entailment=entailment, contradiction=contradiction)
    return [
        image._replace(description=_worth_saying(image.description, lexicon)) for image in images
    ]


def _worth_saying(findings: Sequence[Finding], lexicon: Lexicon) -> list[Finding]:
    """Without what is only said again in other words, or in an empty one that no reference has,
    unless the model finds it contradicted."""
    both = zip(findings, are_restated([one.fact for one in findings], lexicon), strict=True)
    return [
        one
        for one, is_restated in both
        if (not is_restated and (is_telling(one.fact) or one.match >= SETTLED))
        or one.contradiction > 0.5
    ]
