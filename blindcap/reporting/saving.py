"""What each command leaves in its output folder."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from blindcap.tagging.categories import Category
from blindcap.experiments.audit import Audit
from blindcap.experiments.blind_translation import Rung
from blindcap.support.files import dump_json, staged
from blindcap.reporting import tables
from blindcap.reporting.tables import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RESULTS_FILE = "results.json"


def file_stems(names: Iterable[str]) -> dict[str, str]:
    """For each system a stem that is safe in a path, and its own even where case is ignored."""
    stems: dict[str, str] = {}
    for name in names:
        stem = plain = re.sub(r"[^\w-]+", "_", name)[:50].strip("_") or "system"
        taken = {other.lower() for other in stems.values()}
        while stem.lower() in taken:
            plain = stem = f"{plain}_{len(stems) + 1}"
        stems[name] = stem
    return stems


def _save_tables(results: Results, folder: Path) -> None:
    found = tables.overall_tables(results)
    for name, stem in file_stems(results["systems"]).items():
        for kind, table in tables.system_tables(name, results["systems"][name]).items():
            found[f"{kind}-{stem}"] = table
    folder.mkdir()
    for stem, table in found.items():
        for suffix, text in (
            ("md", table.markdown()),
            ("csv", table.csv()),
            ("tex", table.latex()),
        ):
            (folder / f"{stem}.{suffix}").write_text(text, encoding="utf-8")


def _save_figure(figure: Figure, folder: Path, stem: str) -> None:
    from blindcap.reporting.figures import render

    folder.mkdir(exist_ok=True)
    for suffix in ("png", "pdf"):
        (folder / f"{stem}.{suffix}").write_bytes(render(figure, suffix))


def _save_bounds_figures(results: Results, folder: Path) -> None:
    from blindcap.reporting.figures import bounds_figure

    for name, stem in file_stems(results["systems"]).items():
        _save_figure(bounds_figure(name, results["systems"][name]), folder, f"bounds-{stem}")


def _save_captions(audit: Audit, rungs: Sequence[Rung], folder: Path) -> None:
    """Nouns and blind captions in COCO's result format. Later models' files are numbered."""
    stems = file_stems(system.name for system in audit.systems)
    for index, rung in enumerate(rungs):
        for system in audit.systems:
            blind, ids = rung.by_system[system.name], list(map(system.file.spelling, system.images))
            nouns = [" ".join(words) for words in blind.nouns]
            for kind, texts in (("nouns", nouns), ("blind", blind.captions)):
                rows = [{"image_id": i, "caption": t} for i, t in zip(ids, texts, strict=True)]
                number = index + 1 if index else ""
                dump_json(folder / f"{kind}{number}-{stems[system.name]}.json", rows, None)


def save_bounds(results: Results, folder: Path) -> None:
    with staged(folder, last=RESULTS_FILE) as staging:
        dump_json(staging / RESULTS_FILE, results)
        _save_bounds_figures(results, staging)


def save_blind(results: Results, audit: Audit, rungs: Sequence[Rung], folder: Path) -> None:
    with staged(folder, last=RESULTS_FILE) as staging:
        dump_json(staging / RESULTS_FILE, results)
        _save_captions(audit, rungs, staging)


def save_report(
    results: Results,
    audit: Audit,
    rungs: Sequence[Rung],
    categories: Sequence[Category],
    folder: Path,
) -> None:
    from blindcap.reporting import figures
    from blindcap.reporting.examples import examples
    from blindcap.reporting.html import page

    html = page(results, examples(audit, rungs[0] if rungs else None, categories))
    with staged(folder, last=RESULTS_FILE, manifest=".blindcap-report") as staging:
        (staging / "index.html").write_text(html, encoding="utf-8")
        dump_json(staging / RESULTS_FILE, results)
        _save_tables(results, staging / "tables")
        _save_bounds_figures(results, staging / "figures")
        _save_figure(figures.systems_figure(results), staging / "figures", "systems")
        if rungs:
            _save_figure(figures.recovery_figure(results), staging / "figures", "recovered")
            (staging / "captions").mkdir()
            _save_captions(audit, rungs, staging / "captions")
        if len(rungs) > 1:
            _save_figure(figures.ladder_figure(results), staging / "figures", "ladder")
