"""What each command leaves in its output folder."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from blindcap.rendering.blocks import Drawing, every
from blindcap.rendering.studio import drawing
from blindcap.studies.catalogue import study_classes, views
from blindcap.studies.core.audit import Audit
from blindcap.studies.core.results import (
    Results,
)
from blindcap.studies.core.study import Study
from blindcap.support.errors import BlindcapError
from blindcap.support.files import dump_json, file_stems
from blindcap.support.machine import return_freed_memory
from blindcap.support.notices import warn
from blindcap.support.outputs import Destination

RESULTS_FILE = "results.json"


def _files(stems: Sequence[str], systems: Sequence[str], suffixes: Sequence[str]) -> list[str]:
    spelled = (stem.format(system=system) for stem in stems for system in systems)
    return [f"{stem}.{suffix}" for stem in dict.fromkeys(spelled) for suffix in suffixes]


def file_patterns(command: str, systems: Sequence[str], studies: Sequence[Study] = ()) -> list[str]:
    """Glob patterns for all that a command may write, so that it can be checked before the work."""
    stems = list(file_stems(systems).values())
    kinds = [kind.view for kind in study_classes()]
    captions = [name for study in studies for name in study.caption_files(stems)]
    figures = [stem for kind in kinds for stem in kind.figure_stems]
    if command != "report":
        of_systems = [stem for stem in figures if "{system}" in stem and command == "bounds"]
        return [RESULTS_FILE, *captions, *_files(of_systems, stems, ("png", "pdf"))]
    tables = ["key", "ranking-[0-9]*", *(stem for kind in kinds for stem in kind.table_stems)]
    return [
        RESULTS_FILE,
        "index.html",
        *(f"figures/{name}" for name in _files(figures, stems, ("png", "pdf"))),
        *(f"tables/{name}" for name in _files(tables, stems, ("tex", "csv", "md"))),
        *(f"captions/{name}" for name in captions),
    ]


def checked_destination(audit: Audit, studies: Sequence[Study]) -> Destination | None:
    options = audit.options
    if options.output_dir is None:
        return None
    destination = Destination(options.output_dir, options.command, audit.input_files)
    patterns = file_patterns(options.command, [system.name for system in audit.systems], studies)
    destination.check(patterns)
    if file := options.per_image_file:
        folder = destination.folder.resolve()
        if any(Path(file).resolve().match(str(folder / name)) for name in patterns):
            raise BlindcapError(
                f"The {options.command} has a file {file} too. Give --per-image another."
            )
    return destination


def save(results: Results, audit: Audit, studies: list[Study], destination: Destination) -> None:
    """A report uses up the audit and its studies."""
    command = audit.options.command
    with destination.staged(last=RESULTS_FILE, removes_outdated=command == "report") as folder:
        for study in studies:
            study.save_captions(folder / "captions" if command == "report" else folder)
        if command == "bounds":
            _save_figures_of_systems(results, folder)
        if command == "report":
            _save_report(results, audit, studies, folder, destination.folder)
        # It comes last, so that it holds the warnings of all the steps above.
        dump_json(folder / RESULTS_FILE, results.as_json())


def _save_figures_of_systems(results: Results, folder: Path) -> None:
    from blindcap.studies.core.figure_names import FigureNames

    for name, key in FigureNames(results).keys.items():
        warn(f"The figures' font cannot draw {name}, and they call it {key}.")
    blocks = (
        b for view in views(results) for name in results.systems for b in view.of_system(name)
    )
    with drawing(list(every(Drawing, blocks)), folder, for_page=False) as finish:
        finish()


def _save_report(
    results: Results, audit: Audit, studies: list[Study], folder: Path, final_folder: Path
) -> None:
    from blindcap.rendering.html import packed_examples, page_html
    from blindcap.rendering.pictures import picture_sources
    from blindcap.studies.report.examples import examples, picture_files
    from blindcap.studies.report.page import report_page

    return_freed_memory()
    rows = examples(audit, studies)
    # The processes that draw the figures need the memory.
    audit.release()
    studies.clear()
    page = report_page(results)
    packed = packed_examples(page, rows, picture_sources(picture_files(audit), final_folder))
    del rows
    with drawing(page.drawings, folder / "figures") as finish_drawing:
        (folder / "tables").mkdir()
        for stem, table in page.tables.items():
            for suffix, text in table.forms().items():
                (folder / "tables" / f"{stem}.{suffix}").write_text(text, encoding="utf-8")
        panels = finish_drawing()
    pdfs = {stem: (folder / "figures" / f"{stem}.pdf").read_bytes() for stem in panels}
    html = page_html(page, panels, pdfs, packed)
    (folder / "index.html").write_text(html, encoding="utf-8")
