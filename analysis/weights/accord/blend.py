"""Choosing accord's four blend weights on judgments/tune."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from blindcap.reading.judgments import Judgment, read_judgments
from blindcap.scoring.accord.blend import conflict_of, parts_of
from blindcap.scoring.accord.model import Model
from blindcap.scoring.corpus import Floats
from blindcap.scoring.inputs import References

# Plain SugarCrepe is left out: its false caption is usually the longer, so it rewards saying less.
_SET_WEIGHTS = {"cxc": 1.0, "nebula": 3.0, "cxc_caption_pairs": 0.25, "sugarcrepe_pp": 1.0}
_MOST_ROWS = 8000
_DRAWN_PAIRS = 40_000
_CLEAR_GAP = 0.12  # Of the rating scale.
# The share of its score that a caption loses for a sure conflict. More lowers the agreement on
# these judgments; with less, a wrong colour costs under half of a wrong object.
CONFLICT_COST = 0.2


def is_set_aside(image: str) -> bool:
    """Half of SugarCrepe++'s images. Their pairs are not used for any choice."""
    return hashlib.sha256(image.encode()).digest()[0] % 2 == 1


def _parts(model: Model, rows: Sequence[Judgment], side: int) -> Floats:
    references = References.of([row.image for row in rows], [row.references for row in rows])
    predictions = references.predicted([row.captions[side] for row in rows])
    captions, words = predictions.words, predictions.reference_words
    found = model.findings(predictions)
    parts = np.column_stack(parts_of(found, captions, references.image[words.caption]))
    return parts * (1 - CONFLICT_COST * conflict_of(found, captions))[:, None]


def _better_less_worse(model: Model, rows: Sequence[Judgment]) -> Floats:
    """The differences in the parts, for pairs of captions of which people prefer one."""
    first = _parts(model, rows, 0)
    if not rows[0].ratings:
        signs = np.array([1 - 2 * row.preferred for row in rows])
        return (first - _parts(model, rows, 1)) * signs[:, None]
    ratings = np.array([np.mean(row.ratings) for row in rows])
    better, worse = np.random.default_rng(0).integers(len(rows), size=(2, _DRAWN_PAIRS))
    is_clear = ratings[better] - ratings[worse] > _CLEAR_GAP * ratings.max()
    return first[better[is_clear]] - first[worse[is_clear]]


def choose_blend(model: Model, tune: Path) -> dict[str, Floats]:
    """Logistic regression on those differences, with weights that cannot be negative."""
    differences = {}
    for name in _SET_WEIGHTS:
        rows = read_judgments(str(tune / f"{name}.jsonl.gz"), None).rows
        rows = [row for row in rows if row.ratings or not is_set_aside(row.image)]
        rows = rows[:: 1 + len(rows) // _MOST_ROWS]
        differences[name] = torch.from_numpy(_better_less_worse(model, rows))
    log_weights = torch.zeros(4, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.Adam([log_weights], lr=0.05)
    for _ in range(600):
        optimizer.zero_grad()
        for name, share in _SET_WEIGHTS.items():
            margins = differences[name] @ log_weights.exp()
            (share * torch.nn.functional.softplus(-margins).mean()).backward()
        optimizer.step()
    blend = log_weights.detach().softmax(dim=0).numpy()
    return {"blend": blend, "conflict_cost": np.array([CONFLICT_COST])}
