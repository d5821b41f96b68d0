"""Systems' BLEU-4 beside their blind translations', as the cells of a table."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from blindcap.api import AUDITS
from blindcap.rendering.cells import Cell, Number, count, difference, number
from blindcap.scoring.output import Output
from blindcap.studies.blind.result import Blind
from blindcap.studies.blind.sentences import share_cell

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
    keywords = {"model": model, "metrics": "bleu", "language": language}
    results = AUDITS["blind"].run(references, predictions, keywords)
    stored = results.as_json()["systems"]
    entries = results.overview.systems
    return {
        name: BlindBleu(
            count(entries[name].images),
            number(entries[name].scores, _BLEU_4, bare=True),
            number(found.blind.scores, _BLEU_4, bare=True),
            difference(found.blind.gap, _BLEU_4),
            _share(found.blind),
            stored[name]["blind"],
        )
        for name, found in results.studies.blind.systems.items()
    }
