"""The names of systems, scores and categories as figures can show them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from blindcap.rendering.drawing import shortened, stand_ins
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output
from blindcap.studies.core import ranking
from blindcap.studies.core.results import Results

NOT_COMPARABLE = "Systems with different letters are not comparable"


class FigureNames:
    """A long name is shortened, and one that the font cannot draw gets a key."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self.item = results.item
        self._suffixes = ranking.set_suffixes(results)
        self.keys = {
            **stand_ins([output.label for output in results.outputs_with("headline")], "Score"),
            **stand_ins(results.categories, "Category"),
            **stand_ins(results.systems, "System"),
        }

    def key_table(self) -> Table | None:
        table = Table("Key to the figures", ["In figures", "Name"], stem="key")
        table.rows += ([key, name] for name, key in self.keys.items())
        return table if table.rows else None

    def short(self, name: str, width: int = 30) -> str:
        return shortened(self.keys.get(name, name), width)

    def label(self, system: str) -> str:
        return self.short(system, 26) + self._suffixes[system]

    def axis(self, output: Output) -> str:
        name = self.short(output.label)
        return name if output.higher_is_better else f"{name} (lower is better)"

    def add_legend(self, figure: Figure, lines: Sequence[Any], systems: Sequence[str]) -> None:
        title = NOT_COMPARABLE if ranking.comparability(self._results) else None
        labels = list(map(self.label, systems))
        figure.legend(lines, labels, loc="outside lower center", ncols=2, title=title)
