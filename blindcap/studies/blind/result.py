"""What the blind experiment adds to a system and to a pair."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.scoring.output import Scores
from blindcap.studies.core.ranking import plural
from blindcap.studies.core.results import (
    Finding,
    Measured,
    Results,
    SystemResult,
    Versus,
)


@dataclass
class OrderSpread:
    bleu_4: list[float]
    standard_deviation: float


@dataclass
class OwnStyle:
    """How a translator learned a system's style. The figures are those of the first fold."""

    folds: int
    training_sentences: int
    epochs: int
    loss: float  # On the system's sentences about the other fold's images, in nats for each word.
    loss_with_a_quarter: float  # The same, after learning from a quarter of the images.


@dataclass
class EqualLengthShare(Versus):
    """The blind captions and the system's, with the longer of each image cut to the shorter."""

    system: Measured
    no_share: dict[str, str]


@dataclass
class Blind(Versus):
    """A system's blind translation."""

    # By output, "length" or "style" where that explains the recovered share, and not sight, and
    # "zero" where the system's score is too near zero to be divided by.
    no_share: dict[str, str]
    noun_coverage: float | None
    without_nouns: int
    model: str
    keep: list[str]
    training_pairs: int | None
    num_beams: int
    length_penalty: float
    noun_orders: int
    training_images_scored: int
    training_images_skipped: int
    system: Measured | None = None  # The system's own scores, if some of its images were skipped.
    order_spread: OrderSpread | None = None
    own_style: OwnStyle | None = None
    at_equal_length: EqualLengthShare | None = None  # If the lengths differ by over a tenth.
    # The signs that the blind score is too low, as docs/blind.md lists them.
    weak_translator: list[str] | None = None

    @property
    def is_shipped(self) -> bool:
        return not self.own_style and self.model.startswith("blindcap-translator-")

    @property
    def compared(self) -> Blind | EqualLengthShare:
        """What has the gap and the share that are shown."""
        return self.at_equal_length or self


@dataclass
class BlindLead:
    """Two systems on the images for which both have blind captions: first minus second."""

    blind_images: int
    blind_difference: Scores
    sighted_difference: Scores | None = None  # If these are fewer than all their common images.


BLIND = Finding[Blind]("blind")
LADDER = Finding[list[Blind]]("ladder")  # With several translators, one for each.
BLIND_LEAD = Finding[BlindLead]("blind_lead", is_spread=True)


def sighted(entry: SystemResult, blind: Blind) -> Scores:
    """A system's own scores on the images of its blind captions."""
    return blind.system.scores if blind.system else entry.first_run


def blind_parts(results: Results) -> dict[str, Blind]:
    """By the name of each system that has one."""
    return BLIND.by_system(results)


def rung_name(entry: SystemResult, rung: Blind) -> str:
    """The kept categories, and the model's name too if another one keeps the same."""
    keeping_the_same = [other for other in LADDER.of(entry) or [] if other.keep == rung.keep]
    return plural(rung.keep) + (f" ({rung.model})" if len(keeping_the_same) > 1 else "")
