"""Systems' BLEU-4 beside their blind translations', as the cells of a table."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import blindcap
from blindcap.rendering.cells import Cell, Number, count, difference, number
from blindcap.scoring.output import Output
from blindcap.studies.blind.result import BLIND, Blind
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


def _share(blind: Blind) -> Cell:
    share = share_cell(blind, _BLEU_4)
    if blind.at_equal_length and isinstance(share, Number):
        return replace(share, mark=" at equal length")
    return share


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
            _share(blind),
            results["systems"][name]["blind"],
        )
        for name, entry in results.typed.systems.items()
        if (blind := BLIND.of(entry))
    }
