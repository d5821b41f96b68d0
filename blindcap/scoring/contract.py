"""What a metric is. Every score is a function of statistics summed over images, so intervals,
paired tests, the blind experiment and the tables need to know nothing else about it."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from blindcap.scoring.corpus import Floats
from blindcap.scoring.flags import Flag
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.marks import Marks
from blindcap.scoring.output import Output
from blindcap.version import __version__

if TYPE_CHECKING:
    from blindcap.text.tagging.categories import Category


class PreparedMetric(ABC):
    """A metric with its references prepared. Only `statistics` must be written."""

    @abstractmethod
    def statistics(self, predictions: Predictions) -> Floats:
        """A row for each prediction. Their images are among those prepared, and may repeat."""

    def measure(self, predictions: Predictions) -> tuple[Floats, Mapping[str, float]]:
        """The rows, and by name any scores that are no function of their sums. Those get no
        interval and no test."""
        return self.statistics(predictions), {}

    def marks(self, predictions: Predictions) -> Sequence[Marks]:
        """The words that explain the scores, for the page."""
        return []

    def words(self, predictions: Predictions) -> Mapping[str, Sequence[list[str] | None]]:
        """For --per-image, each image's lists of words by key: by default, the marked ones."""
        references, found = predictions.references, {}
        for marks in self.marks(predictions):
            if marks.kind.side == "prediction":
                found[marks.kind.name] = marks.words(
                    predictions.texts.tokens, [1] * len(references.counts)
                )
            else:
                found[marks.kind.name] = marks.words(
                    references.texts.tokens, references.counts.tolist()
                )
        return found

    def under(self, mask: Category) -> PreparedMetric:
        """Prepared for many sets of captions whose references all hide this category."""
        return self

    def by_category(self, predictions: Predictions, category: Category) -> Floats | None:
        """Rows like those of `statistics`, over the words of one category."""
        return None


class Metric(ABC):
    """Its constructor takes its settings as keywords, each with a default."""

    outputs: Sequence[Output]
    # Its settings as flags and as keywords of the public functions.
    flags: Sequence[Flag] = ()
    # It reads `words` and `reference_words` of the predictions, and so has bounds.
    maskable = False
    # Its counter answers `by_category`.
    has_categories = False
    # An image's row depends on the other images, so a subset must be prepared and counted anew.
    depends_on_set = False
    # Otherwise it can be given one reference without words for each image.
    needs_references = True
    # It looks at the pictures.
    needs_pictures = False
    # It counts shared words, and so mostly measures length where lengths differ much.
    counts_overlap = False
    # Saying less improves it, so every pair of systems is also compared at equal length.
    rewards_saying_less = False
    # Asked for alone, it gets a report without the paper's experiments.
    stands_alone = False
    # For a costly one: how many captions it gets in a call, and how many calls may run at once.
    batch_size = 8
    calls_at_once = 1
    # For a costly one: what it needs to read its rows, if only its answers tell. It must be JSON.
    learned: Any = None
    # It was made for captions of one sentence, and says little about long descriptions.
    is_for_short_text = False
    is_english_only = False
    # Each caption takes a noticeable time, or costs money.
    is_costly = False
    # It was made for descriptions of several sentences.
    is_for_long_text = False
    # It cuts a description into single facts, and checks each.
    checks_facts = False
    # The kinds of `blindcap probe`'s edits that a learned metric has seen in training.
    trained_against: Sequence[str] = ()
    # The images of which it has labels of its own, beside the references.
    labelled_images: Collection[str] = ()
    # What it adds to the signature.
    signature: Mapping[str, str] = {}

    @classmethod
    def configured(cls, settings: Mapping[str, Any], device: str | None = None) -> Self:
        """From the keywords of a public function, of which it takes those that it declares."""
        given = [flag for flag in cls.flags if flag.keyword in settings]
        keywords = {flag.parameter: settings[flag.keyword] for flag in given}
        if device and "device" in inspect.signature(cls).parameters:
            keywords["device"] = device
        return cls(**keywords)

    @property
    def identity(self) -> object:
        """For a costly one: all that decides its answers, beside the captions and references."""
        kind = type(self)
        return __version__, kind.__module__, kind.__qualname__, sorted(self.signature.items())

    @property
    def is_thread_safe(self) -> bool:
        """Whether several threads may measure with it at once. Bounds need that."""
        return self.maskable

    @property
    def is_quick(self) -> bool:
        """Whether it can score two dozen variants of each pair of systems in a report."""
        return self.maskable or self.has_categories

    @property
    def scores_any_part(self) -> bool:
        """Whether, once prepared, it gives an image the same row among any others."""
        return self.maskable or not self.depends_on_set

    @property
    def is_remembered(self) -> bool:
        """Whether looking a caption's row up is worth it. A costly metric has its own cache."""
        is_slow = self.is_english_only and not self.maskable
        return is_slow and self.scores_any_part and not self.is_costly

    @property
    def key(self) -> str:
        """Its name in signatures."""
        return next(output.key for output in self.outputs if output.role != "detail")

    @property
    def label(self) -> str:
        """Its name in sentences."""
        return next(output.label for output in self.outputs if output.role == "headline")

    def outputs_of(self, rows: Floats) -> Sequence[Output]:
        """`outputs`, unless only its rows tell how many scores the metric gives."""
        return self.outputs

    def expect(self, systems: Sequence[Predictions]) -> None:  # noqa: B027
        """For a costly one: these will be scored next, so work on one image may serve them all."""

    @abstractmethod
    def prepare(self, references: References) -> PreparedMetric:
        """Called once, for any number of systems."""

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        """Each output by name, NaN where it has no value. Leading axes of `sums` are resamples.

        Unless a metric says otherwise, its rows come from `mean_rows`.
        """
        outputs = enumerate(self.outputs_of(sums))
        return {output.name: ratio(sums[..., i], sums[..., -1]) for i, output in outputs}


class DirectMetric(Metric, PreparedMetric):
    """A metric that has nothing to prepare."""

    def prepare(self, references: References) -> PreparedMetric:
        return self


def mean_rows(*columns: Floats | Sequence[float]) -> Floats:
    """The rows for scores that are means over images: a column for each output, and a count."""
    return np.column_stack([*columns, np.ones(len(columns[0]))])


def ratio(numerator: Floats, denominator: Floats, otherwise: float = np.nan) -> Floats:
    has_value = denominator > 1e-9
    return np.where(has_value, numerator / np.where(has_value, denominator, 1), otherwise)
