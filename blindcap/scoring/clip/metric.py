"""CLIPScore and RefCLIPScore, as Hessel et al. (2021) define them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from blindcap.scoring.contract import Metric, PreparedMetric, ratio
from blindcap.scoring.corpus import Floats
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.output import Output
from blindcap.support.errors import BlindcapError, require
from blindcap.support.files import display_name
from blindcap.support.notices import GRAVE, warn

if TYPE_CHECKING:
    from blindcap.scoring.clip.encoder import Encoder

DEFAULT_MODEL = "openai/clip-vit-base-patch32"
_PREFIX, _WEIGHT = "A photo depicts ", 2.5


class ClipScore(Metric):
    needs_references, is_english_only = False, True
    is_for_short_text = True
    flags = BUILT_IN_FLAGS["clip_score"]

    def __init__(
        self, model: str | os.PathLike[str] | None = None, device: str | None = None
    ) -> None:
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
        self._device = device
        self._references: dict[str, Floats] = {}  # Several sets of images share their vectors.

    def __reduce__(self) -> tuple[Any, ...]:
        return ClipScore, (self._name, self._device)

    @cached_property
    def encoder(self) -> Encoder:
        from blindcap.scoring.clip.encoder import Encoder

        encoder = Encoder(self._name, self._device)
        self.signature = {"clip_model": f"{display_name(self._name)}+{encoder.checksum[:8]}"}
        return encoder

    def vectors(self, texts: Sequence[str]) -> dict[str, Floats]:
        prompted = self.encoder.texts([_PREFIX + text for text in texts])
        return {text.removeprefix(_PREFIX): vector for text, vector in prompted.items()}

    def reference_vectors(self, texts: Sequence[str]) -> Mapping[str, Floats]:
        self._references |= self.vectors([t for t in texts if t and t not in self._references])
        return self._references

    def cut_among(self, texts: Sequence[str], side: str, score: str) -> set[str]:
        """Those of which the model reads only the start. It says so."""
        are_cut = self.encoder.too_long([_PREFIX + text for text in texts]) if texts else []
        values: dict[str, Any] = {"side": side, "score": score, "limit": self.encoder.most_tokens}
        if 2 * sum(are_cut) > len(texts):
            warn(
                "{score} is withheld: its model reads only {limit} tokens, and most {side}s are "
                "longer. Give --clip-model one that reads more, or use --metrics claims.",
                GRAVE,
                **values,
            )
        elif any(are_cut):
            warn(
                "{score} cuts {share} {side}s at its model's limit of {limit} tokens.",
                share=f"{sum(are_cut):,} of {len(texts):,}",
                **values,
            )
        return set(compress(texts, are_cut))

    def prepare(self, references: References) -> PreparedMetric:
        return PreparedClipScore(self, references)

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        found = {}
        for output, own in zip(self.outputs, np.split(sums, 2, axis=-1), strict=True):
            total, images, cut = np.moveaxis(own, -1, 0)
            found[output.name] = np.where(2 * cut > images, np.nan, ratio(total, images))
        return found


class PreparedClipScore(PreparedMetric):
    def __init__(self, metric: ClipScore, references: References) -> None:
        paths = dict(zip(references.image_ids, references.picture_paths, strict=True))
        found = [path for path in paths.values() if path]
        vectors = metric.encoder.pictures(found) if found else {}
        if unreadable := [path for path in found if path not in vectors]:
            warn(
                "{pictures:picture} cannot be read, such as {example}.",
                pictures=len(unreadable),
                example=unreadable[0].name,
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
                "CLIPScore leaves out {lacking:image} without a readable picture, and scores the "
                "other {scored}.",
                lacking=lacking,
                scored=len(self._pictures),
            )

    def statistics(self, predictions: Predictions) -> Floats:
        """Each output as a sum, a count, and how many of those rest on text that was cut."""
        images, texts = predictions.image_ids, predictions.texts.text
        groups = predictions.references.grouped(predictions.references.texts.text)
        seen = [row for row, image in enumerate(images) if image in self._pictures]
        captions = [texts[row] for row in seen]
        references = [text for row in seen for text in groups[row] if text]
        cut = self._metric.cut_among(captions, "prediction", "CLIPScore")
        cut |= self._metric.cut_among(references, "reference", "RefCLIPScore")
        own, theirs = self._metric.vectors(captions), self._metric.reference_vectors(references)
        rows = np.zeros((len(images), 6))
        for row in seen:
            vector, is_cut = own[texts[row]], texts[row] in cut
            score = _WEIGHT * max(0.0, float(vector @ self._pictures[images[row]]))
            rows[row, :3] = score, 1, is_cut
            if group := list(filter(None, groups[row])):
                best = max(0.0, *(float(vector @ theirs[text]) for text in group))
                both = 2 * score * best / (score + best) if score else 0.0
                share_cut = sum(text in cut for text in group) / len(group)
                rows[row, 3:] = both, 1, 1.0 if is_cut else share_cut
        return rows
