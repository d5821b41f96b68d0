"""In the manner of the paper's Figure 3: a bar for each category and captioner."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from blindcap.rendering.drawing import line_style, shortened, stand_ins, style
from blindcap.studies.sight.result import SightFindings

_TITLES = {
    "bits": "Over any other picture",
    "beyond_objects": "Over a picture with mostly the same objects",
}


def sight_figure(found: SightFindings) -> Figure:
    sights = {name: one.sight for name, one in found.systems.items()}
    categories = list(next(iter(sights.values())).by_category)
    keys = stand_ins(categories, "Category") | stand_ins(sights, "Captioner")
    has_twins = any(one.beyond_objects is not None for one in sights.values())
    amounts = list(_TITLES)[: 1 + has_twins]
    width = max(5.4, len(categories) * min(1.0, 0.2 + 0.32 * len(sights)))
    with style():
        figure = Figure(figsize=(width, 1.3 + 2.4 * len(amounts)), layout="constrained")
        panels = figure.subplots(len(amounts), sharex=True, sharey=True, squeeze=False)[:, 0]
        for axes, amount in zip(panels, amounts, strict=True):
            lines = []
            for place, one in enumerate(sights.values()):
                look, parts = line_style(place), one.by_category.values()
                across = np.arange(len(parts)) + 0.8 * ((place + 0.5) / len(sights) - 0.5)
                heights = np.array([getattr(part, amount) for part in parts], float)
                ends = np.array([part.intervals.get(amount, [np.nan] * 2) for part in parts])
                axes.bar(across, heights, 0.7 / len(sights), color=look["color"], alpha=0.35)
                axes.vlines(across, ends[:, 0], ends[:, 1], color=look["color"])
                lines += axes.plot(across, heights, linestyle="", markersize=5, **look)
            axes.axhline(0, color="black", linestyle=":")
            axes.set_title(_TITLES[amount], size=10)
            axes.set_ylabel("Bits a caption")
            axes.grid(axis="y")
        labels = [shortened(keys.get(name, name), 20) for name in categories]
        axes.set_xticks(range(len(labels)), labels, rotation=30, ha="right", rotation_mode="anchor")
        names = [shortened(keys.get(name, name), 30) for name in sights]
        figure.legend(lines, names, loc="outside lower center", ncols=2)
    return figure
