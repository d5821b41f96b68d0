"""CLIPScore and RefCLIPScore, as Hessel et al. (2021) define them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from blindcap.scoring.contract import Metric, PreparedMetric, ratio
from blindcap.scoring.corpus import Floats
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.output import Output
from blindcap.support.errors import BlindcapError, counted, require
from blindcap.support.notices import warn

if TYPE_CHECKING:
    from blindcap.scoring.clip.encoder import Encoder

DEFAULT_MODEL = "openai/clip-vit-base-patch32"
_PREFIX, _WEIGHT = "A photo depicts ", 2.5


class ClipScore(Metric):
    needs_references, is_english_only = False, True
    is_for_short_text = True
    flags = BUILT_IN_FLAGS["clip_score"]

    def __init__(self, model: str | os.PathLike[str] | None = None) -> None:
        require("CLIPScore", "torch", "transformers")
        self._name = os.fspath(model or DEFAULT_MODEL)
        short = os.path.basename(os.path.abspath(self._name))
        other = "" if self._name == DEFAULT_MODEL else f" ({short})"
        self.outputs = (
            Output(
                "clip_score",
                f"CLIPScore{other}",
                meaning="CLIPScore is how well a model that sees the picture finds the caption "
                "to fit.",
            ),
            Output("ref_clip_score", f"RefCLIPScore{other}", role="score"),
        )
        self._shown = short if os.path.isdir(self._name) else self._name
        self._references: dict[str, Floats] = {}  # Several sets of images share their vectors.

    def __reduce__(self) -> tuple[Any, ...]:
        return ClipScore, (self._name,)

    @cached_property
    def encoder(self) -> Encoder:
        from blindcap.scoring.clip.encoder import Encoder

        encoder = Encoder(self._name)
        self.signature = {"clip_model": f"{self._shown}+{encoder.checksum[:8]}"}
        return encoder

    def vectors(self, texts: Sequence[str], side: str) -> dict[str, Floats]:
        prompted = [_PREFIX + text for text in texts]
        if cut := prompted and self.encoder.too_long(prompted):
            limit = self.encoder.most_tokens
            warn(f"CLIPScore cuts {counted(cut, side)} at its model's limit of {limit} tokens.")
        return {text.removeprefix(_PREFIX): v for text, v in self.encoder.texts(prompted).items()}

    def reference_vectors(self, texts: Sequence[str]) -> Mapping[str, Floats]:
        new = [text for text in texts if text and text not in self._references]
        self._references |= self.vectors(new, "reference")
        return self._references

    def prepare(self, references: References) -> PreparedMetric:
        return ClipCounter(self, references)

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        alone, pictures, with_references, both = np.moveaxis(sums, -1, 0)
        return {
            "clip_score": ratio(alone, pictures),
            "ref_clip_score": ratio(with_references, both),
        }


class ClipCounter(PreparedMetric):
    def __init__(self, metric: ClipScore, references: References) -> None:
        paths = dict(zip(references.image_ids, references.picture_paths, strict=True))
        found = [path for path in paths.values() if path]
        vectors = metric.encoder.pictures(found) if found else {}
        if unreadable := [path for path in found if path not in vectors]:
            warn(
                f"{counted(len(unreadable), 'picture')} cannot be read, "
                f"such as {unreadable[0].name}."
            )
        self._metric = metric
        self._pictures = {image: vectors[path] for image, path in paths.items() if path in vectors}
        if not self._pictures:
            raise BlindcapError(
                f"--images has no readable picture of any scored image (such as "
                f"{next(iter(paths))}). Name a folder whose files are named after the images' ids."
            )
        if lacking := len(paths) - len(self._pictures):
            warn(
                f"CLIPScore leaves out {counted(lacking, 'image')} without a readable picture, "
                f"and scores the other {len(self._pictures):,}."
            )

    def statistics(self, predictions: Predictions) -> Floats:
        """Each output as a sum and a count."""
        images, texts = predictions.image_ids, predictions.texts.text
        groups = predictions.references.grouped(predictions.references.texts.text)
        seen = [row for row, image in enumerate(images) if image in self._pictures]
        own = self._metric.vectors([texts[row] for row in seen], "prediction")
        theirs = self._metric.reference_vectors([text for row in seen for text in groups[row]])
        rows = np.zeros((len(images), 4))
        for row in seen:
            vector = own[texts[row]]
            score = _WEIGHT * max(0.0, float(vector @ self._pictures[images[row]]))
            rows[row, :2] = score, 1
            if cosines := [float(vector @ theirs[text]) for text in groups[row] if text]:
                best = max(0.0, *cosines)
                rows[row, 2:] = 2 * score * best / (score + best) if score else 0.0, 1
        return rows
