"""The names of systems, scores and categories as figures can show them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from blindcap.rendering.drawing import shortened, stand_ins
from blindcap.scoring.output import Output
from blindcap.studies.core.overview import Overview

NOT_COMPARABLE = "Systems with different letters are not comparable"


class FigureNames:
    """A long name is shortened, and one that the font cannot draw gets a key."""

    def __init__(self, overview: Overview, categories: Sequence[str] = ()) -> None:
        self._overview = overview
        self.keys = {
            **stand_ins([output.label for output in overview.outputs_with("headline")], "Score"),
            **stand_ins(categories, "Category"),
            **stand_ins(overview.systems, "System"),
        }

    def short(self, name: str, width: int = 30) -> str:
        return shortened(self.keys.get(name, name), width)

    def label(self, system: str) -> str:
        return self.short(system, 26) + self._overview.set_letters[system]

    def axis(self, output: Output) -> str:
        name = self.short(output.label)
        return name if output.higher_is_better else f"{name} (lower is better)"

    def add_legend(self, figure: Figure, lines: Sequence[Any], systems: Sequence[str]) -> None:
        title = NOT_COMPARABLE if self._overview.comparability else None
        labels = list(map(self.label, systems))
        columns = max(2, int(figure.get_figwidth() // 2.6))
        figure.legend(lines, labels, loc="outside lower center", ncols=columns, title=title)
