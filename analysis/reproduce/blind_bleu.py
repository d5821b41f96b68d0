"""Systems' BLEU-4 beside their blind translations', as the cells of a table."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import blindcap
from blindcap.rendering.cells import Cell, count, difference, number
from blindcap.scoring.output import Output
from blindcap.studies.blind.result import BLIND
from blindcap.studies.blind.tables import share_cell
from blindcap.studies.core.results import Results

_BLEU_4 = Output("bleu", "BLEU-4", position=3)


class BlindBleu(NamedTuple):
    images: Cell
    own: Cell
    blind: Cell
    gap: Cell
    share: Cell
    blind_scores: dict[str, Any]  # As in the JSON.


def blind_bleu(
    references: Any, predictions: Any, model: Path, language: str | None = None
) -> dict[str, BlindBleu]:
    results = blindcap.blind(references, predictions, model, metrics="bleu", language=language)
    assert isinstance(results.typed, Results)
    return {
        name: BlindBleu(
            count(entry.images),
            number(entry.scores, _BLEU_4, bare=True),
            number(blind.scores, _BLEU_4, bare=True),
            difference(blind.gap, _BLEU_4),
            share_cell(blind, _BLEU_4),
            results["systems"][name]["blind"],
        )
        for name, entry in results.typed.systems.items()
        if (blind := BLIND.of(entry))
    }
