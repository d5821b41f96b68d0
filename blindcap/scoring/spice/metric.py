"""The estimate of SPICE as a metric: an F-score over tuples, and the same for each category."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from blindcap.scoring.contract import Metric, PreparedMetric, ratio
from blindcap.scoring.corpus import Floats
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.meteor.language import English, find_data
from blindcap.scoring.output import Output
from blindcap.scoring.spice.matching import (
    CATEGORIES,
    Counts,
    Merged,
    Senses,
    are_alike,
    counts,
    scene_graph,
    senses_in,
    spelled,
)
from blindcap.scoring.spice.parser import MOST_WORDS, Parser
from blindcap.support.errors import BlindcapError, counted
from blindcap.support.notices import warn
from blindcap.support.weights import load_weights, weights_file, weights_name

_MANY_UNKNOWN = 0.1

Graph = list[Merged]


@lru_cache(maxsize=2)
def _tools(weights: Path, name: str, jar: Path) -> tuple[Parser, Senses]:
    """Kept apart from the metric, so that a pickled `Scorer` does not carry them."""
    english = English(jar)
    return Parser(load_weights(weights), english), senses_in(english)


class SpiceEstimate(Metric):
    is_english_only = True
    outputs = (
        Output(
            "spice_estimate",
            "SPICE (est.)",
            meaning="SPICE (est.) compares objects, attributes and relations, and only imitates "
            "SPICE.",
            place_in_papers=6,
        ),
        *(
            Output(
                f"spice_{name}",
                f"SPICE {name} (est.)",
                role="detail",
                meaning="SPICE's parts are its estimate over one kind of tuple.",
            )
            for name in CATEGORIES
        ),
    )
    is_for_short_text = True
    flags = BUILT_IN_FLAGS["spice_estimate"]

    def __init__(
        self,
        weights: str | os.PathLike[str] | None = None,
        data: str | os.PathLike[str] | None = None,
    ) -> None:
        try:
            self._jar, _ = find_data(os.fspath(data) if data else None)
        except BlindcapError as error:
            raise BlindcapError(f"SPICE takes its synonyms from METEOR's data. {error}") from None
        self._path = weights_file("spice", os.fspath(weights) if weights else None)
        self.signature = {"spice_estimate": weights_name(self._path)}

    def graphs(self, groups: Sequence[Sequence[str]], side: str) -> list[Graph]:
        """One scene graph for each group of tokenized captions."""
        parser, senses = _tools(self._path, self.signature["spice_estimate"], self._jar)
        captions = [caption for group in groups for caption in group]
        _warn_if_far_off(parser, captions, side)
        tuples = parser.parse(captions)
        return [
            scene_graph((t for text in group for t in tuples[text]), senses) for group in groups
        ]

    def prepare(self, references: References) -> PreparedSpice:
        return PreparedSpice(self, references)

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        return {
            output.name: ratio(sums[..., 2 * index], sums[..., 2 * index + 1])
            for index, output in enumerate(self.outputs)
        }


def _warn_if_far_off(parser: Parser, captions: Sequence[str], side: str) -> None:
    words = " ".join(captions).split()
    if long := sum(caption.count(" ") >= MOST_WORDS for caption in captions):
        warn(
            "SPICE's estimate parses {captions} of over {limit} words in stretches. Its error was "
            "measured on single short sentences, and may be larger here.",
            captions=counted(long, side),
            limit=MOST_WORDS,
        )
    if sum(word not in parser.rows for word in words) > _MANY_UNKNOWN * len(words):
        warn(
            "Over a tenth of the {side}s' words are unknown to the parser of SPICE's estimate, "
            "so its error may be larger than was measured on COCO.",
            side=side,
        )


class PreparedSpice(PreparedMetric):
    def __init__(self, metric: SpiceEstimate, references: References) -> None:
        self._metric = metric
        groups = list(dict.fromkeys(map(tuple, references.grouped(references.texts.tokens))))
        self._graphs = dict(zip(groups, metric.graphs(groups, "reference"), strict=True))

    def pairs(self, predictions: Predictions) -> Iterator[tuple[Graph, Graph]]:
        references = predictions.references
        own = self._metric.graphs([[text] for text in predictions.texts.tokens], "prediction")
        groups = references.grouped(references.texts.tokens)
        return zip(own, (self._graphs[tuple(group)] for group in groups), strict=True)

    def counts(self, predictions: Predictions) -> list[dict[str, Counts]]:
        return [counts(*pair) for pair in self.pairs(predictions)]

    def statistics(self, predictions: Predictions) -> Floats:
        """Each output as an F-score and a count. A category leaves out the images whose references
        have no tuple of it, as the original does."""
        return np.array(
            [
                [
                    x
                    for name, one in found.items()
                    for x in (one.f_score, name == "all" or one.referenced > 0)
                ]
                for found in self.counts(predictions)
            ]
        )

    def words(self, predictions: Predictions) -> Mapping[str, Sequence[list[str]]]:
        def among(graph: Graph, others: Graph, is_matched: bool) -> list[str]:
            return [spelled(m) for m in graph if any(are_alike(m, o) for o in others) == is_matched]

        pairs = list(self.pairs(predictions))
        return {
            "matched_tuples": [among(own, theirs, True) for own, theirs in pairs],
            "unmatched_tuples": [among(own, theirs, False) for own, theirs in pairs],
            "missed_tuples": [among(theirs, own, False) for own, theirs in pairs],
        }
