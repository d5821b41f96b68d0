"""A mention is hallucinated if neither the image's labels nor its references have the object."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from blindcap.reading.objects import read_objects
from blindcap.results import Output
from blindcap.scoring.chair.mentions import Mention, Synonyms
from blindcap.scoring.contract import DirectMetric, ratio
from blindcap.scoring.corpus import Floats
from blindcap.scoring.flags import Flag
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.marks import Kind, Marks
from blindcap.support.errors import BlindcapError, counted
from blindcap.support.notices import warn

_HALLUCINATED = Kind("hallucinated", "prediction", "an object that is not in the image")


class Chair(DirectMetric):
    outputs = (
        Output("chair_s", "CHAIRs", higher_is_better=False),
        Output("chair_i", "CHAIRi", higher_is_better=False, role="score"),
        Output("object_recall", "Object recall", role="score"),
    )
    flags = (
        Flag(
            "objects",
            "objects",
            "FILE",
            "COCO's instances files, or {id: [names]}",
            "several",
            True,
        ),
        Flag("synonyms", "synonyms", "FILE", "its synonyms.txt (default: fetched once)"),
    )

    def __init__(self, objects: Any = None, synonyms: str | os.PathLike[str] | None = None) -> None:
        if objects is None:
            raise BlindcapError(
                "CHAIR needs the objects that each image holds. Add --objects with COCO's "
                "instances_*.json, or a JSON file of {id: [names]}."
            )
        self._synonyms = Synonyms(os.fspath(synonyms) if synonyms else None)
        labels = read_objects(objects)
        self.signature = {"chair_synonyms": self._synonyms.checksum}
        object_of = self._synonyms.object_of
        if unknown := sorted(set().union(*labels.values()) - object_of.keys()):
            warn(
                f"CHAIR ignores {counted(len(unknown), 'label')} that its synonyms lack, such as "
                f"{unknown[0]!r}. Give --synonyms with a line for each of your objects."
            )
        self._labels = {
            image: {object_of[name] for name in names if name in object_of}
            for image, names in labels.items()
        }

    def prepare(self, references: References) -> Chair:
        unlabelled = [image for image in references.image_ids if image not in self._labels]
        if len(unlabelled) == len(references.image_ids):
            raise BlindcapError(
                f"--objects has no labels for any scored image (such as {unlabelled[0]}). "
                "Give the instances file of the same split."
            )
        if unlabelled:
            warn(
                f"CHAIR leaves out {counted(len(unlabelled), 'image')} without labels in --objects "
                f"(such as {unlabelled[0]})."
            )
        return self

    def _findings(
        self, predictions: Predictions
    ) -> Iterator[tuple[list[Mention], set[str]] | None]:
        """For each image its caption's mentions and the objects present; None without labels."""
        references, mentions = predictions.references, self._synonyms.mentions
        groups = references.grouped(references.texts.tokens)
        for image, caption, group in zip(
            predictions.image_ids, predictions.texts.tokens, groups, strict=True
        ):
            named = {mention.object for text in group for mention in mentions(text)}
            yield (
                (mentions(caption), self._labels[image] | named) if image in self._labels else None
            )

    def statistics(self, predictions: Predictions) -> Floats:
        rows = np.zeros((len(predictions.image_ids), 6))
        for row, finding in zip(rows, self._findings(predictions), strict=True):
            if finding:
                mentions, present = finding
                invented = sum(mention.object not in present for mention in mentions)
                found = len(present & {mention.object for mention in mentions})
                row[:] = invented > 0, 1, invented, len(mentions), found, len(present)
        return rows

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        with_invention, captions, invented, mentions, found, present = np.moveaxis(sums, -1, 0)
        return {
            "chair_s": ratio(with_invention, captions),
            "chair_i": np.where(captions > 0, ratio(invented, mentions, 0.0), np.nan),
            "object_recall": ratio(found, present),
        }

    def marks(self, predictions: Predictions) -> Sequence[Marks]:
        findings = [(row, one) for row, one in enumerate(self._findings(predictions)) if one]
        spans = (
            (row, mention.start, mention.end)
            for row, (mentions, present) in findings
            for mention in mentions
            if mention.object not in present
        )
        return [_HALLUCINATED.at(spans)]

    def words(self, predictions: Predictions) -> Mapping[str, Sequence[list[str] | None]]:
        return {
            "hallucinated": [
                [m.words for m in finding[0] if m.object not in finding[1]] if finding else None
                for finding in self._findings(predictions)
            ]
        }
