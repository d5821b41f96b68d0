"""What each command leaves in its output folder, beside results.json."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from blindcap.rendering.blocks import Drawing
from blindcap.studies.bounds.result import bounded_outputs
from blindcap.studies.bounds.show import bounds_drawing
from blindcap.studies.results import Results
from blindcap.support import progress
from blindcap.support.files import dump_json, file_stems
from blindcap.support.notices import given_so_far, warn

RESULTS_FILE = "results.json"
_FIGURES = "systems recovered ladder bounds curves sight".split()
_TABLES = """scores paper precisions runs comparisons equal-length common-length causes subsets
    subset-comparisons hallucinates-less hallucination by-sentence recovered floor controls blind
    room categories bounds key sight sight-categories sight-positions sight-subsets
    sight-comparisons""".split()


class Folder(NamedTuple):
    kind: str
    # From the systems' names to glob patterns for its files, so that a user's file in their way
    # is found before the work.
    patterns: Callable[[Sequence[str]], list[str]]
    write: Callable[[Results, Path], None]
    removes_outdated: bool = False


def _files(stems: Iterable[str], *suffixes: str) -> list[str]:
    return [f"{stem}.{suffix}" for stem in stems for suffix in suffixes]


def draw(drawing: Drawing, folder: Path, *more_formats: str) -> dict[str, bytes]:
    from blindcap.rendering.drawing import render

    figure = drawing.draw()
    drawn = {suffix: render(figure, suffix) for suffix in ("png", "pdf", *more_formats)}
    folder.mkdir(exist_ok=True)
    for suffix in ("png", "pdf"):
        (folder / f"{drawing.stem}.{suffix}").write_bytes(drawn[suffix])
    return drawn


def _bounds_files(systems: Sequence[str]) -> list[str]:
    return _files((f"bounds-{stem}" for stem in file_stems(systems).values()), "png", "pdf")


def _write_bounds(results: Results, folder: Path) -> None:
    from blindcap.studies.core.figure_names import FigureNames

    overview, found = results.overview, results.studies.bounds
    for name, key in FigureNames(overview, results.categories).keys.items():
        warn("the figures' font cannot draw this name, and they say {key}.", about=name, key=key)
    outputs = bounded_outputs(overview, found)
    for name, stem in file_stems(overview.systems).items():
        if drawing := bounds_drawing(overview, found, [name], outputs, f"bounds-{stem}"):
            draw(drawing, folder)


def _caption_files(systems: Sequence[str]) -> list[str]:
    kinds = ("nouns", "blind", "nouns[2-9]", "blind[2-9]")
    return _files((f"{k}-{stem}" for k in kinds for stem in file_stems(systems).values()), "json")


def _write_captions(results: Results, folder: Path) -> None:
    """The nouns and the blind captions, in COCO's result format. The files of the second
    translator and later ones are numbered."""
    stems = file_stems(results.overview.systems)
    for name, found in results.studies.blind.systems.items():
        folder.mkdir(exist_ok=True)
        for place, written in found.written.items():
            for kind, captions in (("nouns", written.nouns), ("blind", written.captions)):
                both = zip(written.images, captions, strict=True)
                rows = [{"image_id": image, "caption": caption} for image, caption in both]
                dump_json(
                    folder / f"{kind}{place + 1 if place else ''}-{stems[name]}.json", rows, None
                )


def _report_files(systems: Sequence[str]) -> list[str]:
    return [
        "index.html",
        *(f"figures/{name}" for name in _files(_FIGURES, "png", "pdf")),
        *(f"tables/{name}" for name in _files(_TABLES, "tex", "csv", "md")),
        *(f"captions/{name}" for name in _caption_files(systems)),
    ]


def _write_report(results: Results, folder: Path) -> None:
    from blindcap.rendering.html import packed_examples, page_html
    from blindcap.reporting.page import report_page
    from blindcap.reporting.pictures import picture_sources

    assert results.examples
    progress.step("Writing the report", 2 + len(results.overview.systems) / 2)
    _write_captions(results, folder / "captions")
    pictures = picture_sources(results.pictures, results.examples.images, folder)
    page = report_page(replace(results, notices=given_so_far()))
    examples = packed_examples(page, results.examples, pictures)
    (folder / "tables").mkdir()
    for stem, table in page.tables.items():
        for suffix, text in table.forms().items() if table.has_files else ():
            (folder / "tables" / f"{stem}.{suffix}").write_text(text, encoding="utf-8")
    figures = {one.stem: draw(one, folder / "figures", "svg") for one in page.drawings}
    (folder / "index.html").write_text(page_html(page, figures, examples), encoding="utf-8")


BOUNDS = Folder("bounds", _bounds_files, _write_bounds)
BLIND = Folder("blind", _caption_files, _write_captions)
REPORT = Folder("report", _report_files, _write_report, removes_outdated=True)
