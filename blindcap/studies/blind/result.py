"""What the blind experiment adds to a system and to a pair."""

from __future__ import annotations

from dataclasses import dataclass, field

from blindcap.scoring.meter import Scored
from blindcap.scoring.output import Scores
from blindcap.studies.core.overview import SystemResult
from blindcap.studies.core.results import NOT_STORED, Findings, Measured, Versus


@dataclass(frozen=True)
class OrderSpread:
    bleu_4: list[float]
    standard_deviation: float


@dataclass(frozen=True)
class OwnStyle:
    """How a translator learned a system's style. The figures are those of the first fold."""

    folds: int
    training_sentences: int
    epochs: int
    loss: float  # On the system's sentences about the other fold's images, in nats for each word.
    loss_with_a_quarter: float  # The same, after learning from a quarter of the images.


@dataclass(frozen=True)
class EqualLengthShare(Versus):
    """The blind captions and the system's, with the longer of each image cut to the shorter."""

    system: Measured
    no_share: dict[str, str]


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class BlindLead:
    """Two systems on the images for which both have blind captions: first minus second."""

    blind_images: int
    blind_difference: Scores
    sighted_difference: Scores | None = None  # If these are fewer than all their common images.


@dataclass(frozen=True)
class Written:
    """One translator's input and output for a system, image by image."""

    images: list[int | str]  # As the system's file spells them.
    nouns: list[str]
    captions: list[str]


@dataclass(frozen=True)
class SystemBlind:
    blind: Blind
    written: dict[int, Written] = field(metadata=NOT_STORED)  # By the place of the translator.
    ladder: list[Blind] | None = None  # With several translators, one for each.


BlindFindings = Findings[SystemBlind, BlindLead]


@dataclass(frozen=True)
class Translated:
    """A system beside its blind translation, for the studies that go on from those."""

    sighted: Scored  # The system, on the same images as `blind`.
    blind: Scored
    nouns: list[list[str]]  # In the order in which the translator got them.


def sighted(entry: SystemResult, blind: Blind) -> Scores:
    """A system's own scores on the images of its blind captions."""
    return blind.system.scores if blind.system else entry.first_run
