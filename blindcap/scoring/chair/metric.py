"""A mention is hallucinated if neither the image's labels nor its references have the object."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from blindcap.scoring.chair.labels import read_objects
from blindcap.scoring.chair.mentions import Mention, is_colour
from blindcap.scoring.chair.synonyms import amber_synonyms, coco_synonyms
from blindcap.scoring.contract import DirectMetric, ratio
from blindcap.scoring.corpus import Floats
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.inputs import Predictions, References, Texts
from blindcap.scoring.marks import Kind, Marks
from blindcap.scoring.output import Output
from blindcap.support.errors import BlindcapError, counted
from blindcap.support.notices import warn

_HALLUCINATED = Kind("hallucinated", "prediction", "an object that is not there")
_REAL = Kind("real", "prediction", "an object that is there", "good")
_AMBER_OUTPUTS = (
    Output("amber_cover", "Cover", role="score"),
    Output("amber_hal", "Hal", higher_is_better=False, role="score"),
    Output("amber_cog", "Cog", higher_is_better=False, role="score"),
)


class Finding(NamedTuple):
    """What one caption names, beside what its image holds."""

    judged: list[tuple[Mention, bool]]  # Each mention, and whether it is hallucinated.
    present: list[str]
    likely: list[str]  # AMBER's: absent, but what people would imagine there.
    # "Orange" as a colour. CHAIR counts it as the fruit, and so do the scores, but not the page.
    colours: frozenset[Mention] = frozenset()

    def before(self, token: int) -> Finding:
        return self._replace(judged=[pair for pair in self.judged if pair[0].start < token])


def _colours(mentions: Sequence[Mention], texts: Texts, row: int) -> frozenset[Mention]:
    """Told by the words around it, so that CHAIR needs no tagger."""
    oranges = [mention for mention in mentions if mention.words == "orange"]
    words = ["", *texts.tokens[row].split(), "", ""] if oranges else []
    return frozenset(m for m in oranges if is_colour(*words[m.start : m.start + 4]))


class Chair(DirectMetric):
    is_english_only = True
    needs_references = False
    rewards_saying_less = True
    stands_alone = True
    label = "CHAIR"
    outputs: Sequence[Output] = (
        Output(
            "chair_s",
            "CHAIRs",
            higher_is_better=False,
            meaning="CHAIRs is the share of captions that name an object that is not there.",
        ),
        Output(
            "chair_i",
            "CHAIRi",
            higher_is_better=False,
            role="score",
            meaning="CHAIRi is the share of all mentions of objects that name one that is "
            "not there.",
            is_ranked=True,
        ),
        Output(
            "object_recall",
            "Object recall",
            role="score",
            meaning="Object recall is the share of an image's objects that its caption names.",
            is_ranked=True,
        ),
    )
    flags = BUILT_IN_FLAGS["chair"]

    def __init__(
        self,
        objects: Any = None,
        synonyms: str | os.PathLike[str] | None = None,
        safe_words: str | os.PathLike[str] | None = None,
    ) -> None:
        if objects is None:
            raise BlindcapError(
                "CHAIR needs the objects that each image holds. Add --objects with COCO's "
                "instances_*.json, AMBER's annotations.json, or a JSON file of {id: [names]}."
            )
        self._labels = read_objects(objects)
        self.labelled_images = set(self._labels)
        names = {
            name for one in self._labels.values() for name in (*one.present, *(one.likely or ()))
        }
        self._is_amber = any(one.likely is not None for one in self._labels.values())
        path, safe = (os.fspath(file) if file else None for file in (synonyms, safe_words))
        if self._is_amber:
            self._synonyms = amber_synonyms(names, path, safe)
            self.outputs = (*self.outputs, *_AMBER_OUTPUTS)
        elif safe:
            raise BlindcapError("--safe-words goes with AMBER's annotations as --objects.")
        else:
            self._synonyms = coco_synonyms(path)
        self.signature = {"chair_synonyms": self._synonyms.checksum}
        if unknown := sorted(names - self._synonyms.object_of.keys()):
            raise BlindcapError(
                f"--objects has {counted(len(unknown), 'label')} that CHAIR's synonyms lack, such "
                f"as {unknown[0]!r}, so real objects could count as invented. Use COCO's names, or "
                "give --synonyms with a line for each of your objects."
            )

    def prepare(self, references: References) -> Chair:
        unlabelled = [image for image in references.image_ids if image not in self._labels]
        if len(unlabelled) == len(references.image_ids):
            raise BlindcapError(
                f"--objects has no labels for any scored image (such as {unlabelled[0]}). "
                "Give the labels of the same split, or name another column of the predictions' "
                "ids with --prediction-id-column."
            )
        if unlabelled:
            warn(
                "CHAIR leaves out {images:image} without labels in --objects (such as {example}).",
                images=len(unlabelled),
                example=unlabelled[0],
            )
        return self

    def findings(self, predictions: Predictions) -> Iterator[Finding | None]:
        """For each image; None for one without labels."""
        references, texts, synonyms = predictions.references, predictions.texts, self._synonyms
        groups = references.grouped(references.texts.tokens)
        for row, (image, group) in enumerate(zip(predictions.image_ids, groups, strict=True)):
            if not (labels := self._labels.get(image)):
                yield None
                continue
            mentions = synonyms.mentions(texts.tokens[row])
            objects = [synonyms.object_of[n] for n in labels.present if n in synonyms.object_of]
            if self._is_amber:  # It counts nouns only, and a label as often as it is listed.
                tags = texts.tags[row].split()
                mentions = [one for one in mentions if tags[one.end - 1].startswith("NN")]
            else:
                named = (mention.object for text in group for mention in synonyms.mentions(text))
                objects = list({*objects, *named})
            allowed = synonyms.always_safe.union(*map(synonyms.naming, objects))
            judged = [(mention, mention.object not in allowed) for mention in mentions]
            colours = _colours(mentions, texts, row)
            yield Finding(judged, objects, labels.likely or [], colours)

    def is_always_safe(self, name: str) -> bool:
        """AMBER has words that are neither right nor wrong."""
        return name in self._synonyms.always_safe

    def rows(self, findings: Sequence[Finding | None]) -> Floats:
        rows = np.zeros((len(findings), 8))
        for row, finding in zip(rows, findings, strict=True):
            if finding:
                judged, present, likely, _ = finding
                named = {mention.object for mention, _ in judged} - self._synonyms.always_safe
                invented = [mention.object for mention, is_invented in judged if is_invented]
                row[:4] = bool(invented), 1, len(invented), len(judged)
                row[4:6] = self._synonyms.covered(present, named), len(present)
                # As in AMBER's script, a word that names a present object is settled there.
                row[6:] = self._synonyms.covered(likely, invented), len(likely)
        return rows

    def statistics(self, predictions: Predictions) -> Floats:
        return self.rows(list(self.findings(predictions)))

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        faulty, captions, invented, mentions, found, present, imagined, likely = np.moveaxis(
            sums, -1, 0
        )
        chair_s, recall = ratio(faulty, captions), ratio(found, present)
        chair_i = np.where(captions > 0, ratio(invented, mentions, 0.0), np.nan)
        values = chair_s, chair_i, recall, recall, chair_s, ratio(imagined, likely)
        return {output.name: value for output, value in zip(self.outputs, values, strict=False)}

    def marks(self, predictions: Predictions) -> Sequence[Marks]:
        spans: dict[bool, list[tuple[int, int, int]]] = {True: [], False: []}
        for row, finding in enumerate(self.findings(predictions)):
            for mention, is_invented in finding.judged if finding else ():
                if finding and mention not in finding.colours:
                    spans[is_invented].append((row, mention.start, mention.end))
        return [_HALLUCINATED.at(spans[True]), _REAL.at(spans[False])]

    def words(self, predictions: Predictions) -> Mapping[str, Sequence[list[str] | None]]:
        return {
            "hallucinated": [
                [m.words for m, is_invented in finding.judged if is_invented] if finding else None
                for finding in self.findings(predictions)
            ]
        }
