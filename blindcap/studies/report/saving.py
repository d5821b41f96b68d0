"""What each command leaves in its output folder."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Literal

from blindcap.rendering.studio import Order, drawing
from blindcap.rendering.table import Table
from blindcap.studies.blind.show import overall_tables
from blindcap.studies.bounds.show import system_tables
from blindcap.studies.core import ranking as layout
from blindcap.studies.core.results import BlindCaptions, Examples, Results
from blindcap.studies.report.summary import Summary, summary
from blindcap.support.files import dump_json, file_stems
from blindcap.support.notices import warn
from blindcap.support.outputs import Destination

Kind = Literal["bounds", "blind", "report"]
RESULTS_FILE = "results.json"
_FILES, _PANEL = ("png", "pdf"), ("svg",)
_MOST_LEAD_FIGURES = 45  # All pairs of ten systems. With more, neighbours in a ranking get one.
_OVERALL_TABLES = """scores paper precisions comparisons equal-length causes leads blind recovered
    floor by-sentence key""".split()
_SYSTEM_TABLES = "hallucination room bounds by_category controls categories".split()


def file_patterns(kind: Kind, systems: Sequence[str], models: int) -> list[str]:
    """Glob patterns for all that a command may write, so that it can be checked before the work."""
    stems = file_stems(systems).values()
    numbers = ["", *range(2, models + 1)][:models]
    captions = [
        f"{k}{n}-{stem}.json" for k in ("nouns", "blind") for n in numbers for stem in stems
    ]
    figures = [f"bounds-{stem}" for stem in stems]
    if kind != "report":
        own = [f"{stem}.{suffix}" for stem in figures for suffix in ("png", "pdf")]
        return [RESULTS_FILE, *(own if kind == "bounds" else captions)]
    figures += ["systems", "curves", "lead-*-over-*", *["recovered", "ladder"][:models]]
    tables = [
        *_OVERALL_TABLES,
        "ranking-[0-9]*",
        *(f"{k}-{s}" for k in _SYSTEM_TABLES for s in stems),
    ]
    return [
        RESULTS_FILE,
        "index.html",
        *(f"figures/{stem}.{suffix}" for stem in figures for suffix in ("png", "pdf")),
        *(f"tables/{stem}.{suffix}" for stem in tables for suffix in ("tex", "csv", "md")),
        *(f"captions/{name}" for name in captions),
    ]


def _save_captions(
    results: Results, by_model: Sequence[Mapping[str, BlindCaptions]], folder: Path
) -> None:
    """Nouns and blind captions in COCO's result format. Later models' files are numbered."""
    stems = file_stems(results.systems)
    for number, by_system in enumerate(by_model, 1):
        for name, written in by_system.items():
            folder.mkdir(exist_ok=True)
            for kind, texts in (("nouns", written.nouns), ("blind", written.captions)):
                rows = [
                    {"image_id": i, "caption": t}
                    for i, t in zip(written.images, texts, strict=True)
                ]
                dump_json(
                    folder / f"{kind}{number if number > 1 else ''}-{stems[name]}.json", rows, None
                )


def _bounds_figures(results: Results) -> list[Order]:
    return [
        Order(f"bounds-{stem}", "bounds", (name, outputs), _FILES, len(outputs))
        for name, stem in file_stems(results.systems).items()
        if (outputs := layout.masked_outputs(results, results.systems[name]))
    ]


def save_bounds(results: Results, destination: Destination) -> None:
    from blindcap.studies.blind.figures import Figures

    figures = Figures(results)
    for key, name in figures.key_table().rows:
        warn(f"The figures' font cannot draw {name}, and they call it {key}.")
    with destination.staged(last=RESULTS_FILE) as staging:
        with drawing(results, _bounds_figures(results), staging) as finish:
            finish()
        dump_json(staging / RESULTS_FILE, results.as_json())


def save_blind(
    results: Results, captions: Sequence[Mapping[str, BlindCaptions]], destination: Destination
) -> None:
    with destination.staged(last=RESULTS_FILE) as staging:
        dump_json(staging / RESULTS_FILE, results.as_json())
        _save_captions(results, captions, staging)


def _drawn_leads(results: Results) -> dict[tuple[str, str], tuple[str, layout.Lead]]:
    """The leads that get a figure, each with the stem of its files."""
    leads, stems = layout.leads(results), file_stems(results.systems)
    if len(leads) > _MOST_LEAD_FIGURES:
        neighbours = {pair for names in layout.rankings(results) for pair in pairwise(names)}
        leads = [lead for lead in leads if (lead.ahead, lead.behind) in neighbours]
    return {
        (x.ahead, x.behind): (f"lead-{stems[x.ahead]}-over-{stems[x.behind]}", x) for x in leads
    }


def _report_figures(results: Results) -> list[Order]:
    """A figure of several panels goes on the page panel by panel."""
    orders = [Order("systems", "systems", (), _FILES + _PANEL)]
    if layout.blind_parts(results):
        kinds = ["scores", "share"] if layout.lead_output(results).higher_is_better else ["scores"]
        orders.append(Order("recovered", "recovery", (kinds,), _FILES, len(kinds)))
        orders += [Order("recovered", "recovery", ([kind],), _PANEL) for kind in kinds]
    if any(entry.ladder for entry in results.systems.values()):
        orders.append(Order("ladder", "ladder", (), _FILES + _PANEL))
    if any(entry.hallucination for entry in results.systems.values()):
        orders.append(Order("curves", "curves", (), _FILES + _PANEL))
    for stem, lead in _drawn_leads(results).values():
        orders.append(Order(stem, "lead", (lead,), _FILES + _PANEL))
    for whole in _bounds_figures(results):
        name, outputs = whole.arguments
        orders += [whole, *(Order(whole.stem, "bounds", (name, [o]), _PANEL) for o in outputs)]
    return orders


def _save_tables(results: Results, answer: Summary, folder: Path) -> dict[str, Table]:
    from blindcap.studies.blind.figures import Figures

    tables = answer.rankings | overall_tables(results)
    for name, stem in file_stems(results.systems).items():
        tables |= {f"{kind}-{stem}": table for kind, table in system_tables(results, name).items()}
    if (key := Figures(results).key_table()).rows:
        tables["key"] = key
    folder.mkdir()
    for stem, table in tables.items():
        for suffix, text in table.forms().items():
            (folder / f"{stem}.{suffix}").write_text(text, encoding="utf-8")
    return tables


def save_report(
    results: Results,
    captions: Sequence[Mapping[str, BlindCaptions]],
    examples: Callable[[], Examples],
    pictures: Mapping[str, Path],
    destination: Destination,
) -> None:
    from blindcap.rendering.html import Parts, page
    from blindcap.rendering.pictures import picture_sources

    with destination.staged(last=RESULTS_FILE, removes_outdated=True) as staging:
        with drawing(results, _report_figures(results), staging / "figures") as finish_drawing:
            _save_captions(results, captions, staging / "captions")
            answer, rows = summary(results), examples()
            tables = _save_tables(results, answer, staging / "tables")
            panels = finish_drawing()
        lead_stems = {pair: stem for pair, (stem, _) in _drawn_leads(results).items()}
        sources = picture_sources(pictures, destination.folder)
        pdfs = {stem: (staging / "figures" / f"{stem}.pdf").read_bytes() for stem in panels}
        # These two come last, so that they hold the warnings of all the steps above.
        dump_json(staging / RESULTS_FILE, results.as_json())
        html = page(results, answer, Parts(tables, panels, pdfs, lead_stems), rows, sources)
        (staging / "index.html").write_text(html, encoding="utf-8")
