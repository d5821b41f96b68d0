"""The report's answer, in the order in which the page and the terminal both give it."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.rendering.cells import Cell, count, number
from blindcap.rendering.table import Table
from blindcap.studies.blind.show import NO_SHARE_NOTE, share_cell
from blindcap.studies.comparison import verdicts
from blindcap.studies.core import ranking as layout
from blindcap.studies.core.ranking import heading, sentences, when
from blindcap.studies.core.results import Output, Results
from blindcap.studies.room import show as findings
from blindcap.support.errors import counted

_MEANINGS = {
    "bleu": "counts runs of up to four words that a reference has too",
    "cider_d": "weighs shared words by how rare they are",
    "rouge_l": "finds the longest sequence of words in common",
    "meteor": "also matches stems, synonyms and paraphrases",
    "chair_s": "is the share of captions that name an object that is not there",
    "chair_i": "is the share of named objects that are not there",
    "object_recall": "is the share of an image's objects that are named",
    "spice_estimate": "compares objects, attributes and relations, and only imitates SPICE",
    "clip_score": "is how well a model that sees the picture finds the caption to fit",
    "accord": "is a learned score that also sees synonyms, word order and false details",
}


@dataclass(frozen=True)
class Summary:
    about: str
    subject: str  # The system that the answers are about: the best that is not the baseline.
    rankings: dict[str, Table]  # By the stem of their files.
    terms: list[str]  # Paragraphs that define the rankings' columns.
    answers: dict[str, str]  # By their headings.


def _about(results: Results) -> str:
    entries = results.systems.values()
    text = (
        f"This report scores {counted(len(entries), 'image captioning system')} against captions "
        "that people wrote for the same images (the references)"
    )
    if layout.lead_output(results).key == "chair_s":
        systems = counted(len(entries), "image captioning system")
        return f"This report finds the objects that are named but not there, for {systems}."
    if any(entry.blind for entry in entries):
        return f"{text}, and shows how much of a score can be had without seeing an image."
    return f"{text}, and shows which kinds of word earn a score."


def _outputs(results: Results) -> list[Output]:
    lead = layout.lead_output(results)
    return [lead, *(output for output in layout.tested_outputs(results) if output != lead)]


def _ranking(results: Results, title: str, names: list[str], is_ranked: bool) -> Table:
    (lead, *others), systems = _outputs(results), results.systems
    has_share = lead.higher_is_better and any(entry.blind for entry in systems.values())
    header = ["System", heading(lead)] + (["Survives blind %"] if has_share else [])
    table = Table(title, [*header, *map(heading, others), "Length", "Images"])
    values = [systems[name].scores.of(lead) for name in names]
    for name, value in zip(names, values, strict=True):
        entry = systems[name]
        row: list[Cell] = [f"{values.index(value) + 1}. {name}" if is_ranked else name]
        row.append(number(entry.scores, lead))
        if has_share:
            row.append(share_cell(entry.blind, lead) if entry.blind else "no image left")
        row += [
            number(entry.scores, o, bare=True) for o in [*others, layout.length_output(results)]
        ]
        table.rows.append([*row, count(entry.images)])
    return table


def _rankings(results: Results) -> dict[str, Table]:
    """Only systems that were scored on the same images are ranked."""
    groups, label = layout.rankings(results), layout.lead_output(results).label
    tables = []
    for names in (names for names in groups if len(names) > 1):
        images = counted(results.systems[names[0]].images, "image")
        tables.append(_ranking(results, f"Ranked by {label}, on the same {images}", names, True))
    if alone := [names[0] for names in groups if len(names) == 1]:
        title = "Not ranked, since each was scored on images of its own"
        tables.append(_ranking(results, title if len(groups) > 1 else "Scores", alone, False))
    return {f"ranking-{index}": table for index, table in enumerate(tables, 1)}


def _share_terms(results: Results) -> str:
    lead = layout.lead_output(results)
    blinds = [entry.blind for entry in results.systems.values() if entry.blind]
    if not blinds or not lead.higher_is_better:
        return ""
    with_share = [blind for blind in blinds if lead.name not in blind.no_share]
    is_over_100 = any((blind.recovered.of(lead) or 0) > 1 for blind in with_share)
    skips_images = any(blind.training_images_skipped for blind in blinds)
    return sentences(
        "Survives blind: a blind translator, a small model that never sees an image, writes a new "
        f"caption from only the {layout.plural(blinds[0].keep)} of the system's. This is its "
        f"{lead.label} as a share of the system's.",
        when(is_over_100, "Over 100%, its wording fits the references better than the system's."),
        when(len(with_share) < len(blinds), NO_SHARE_NOTE),
        when(skips_images, "The share leaves out the images that the translator was trained on."),
    )


def _score_terms(results: Results) -> str:
    outputs = _outputs(results)
    meanings = [f"{o.label} {_MEANINGS[o.key]}." for o in outputs if o.key in _MEANINGS]
    return sentences(
        *meanings,
        layout.direction_note(outputs),
        "Length is in words.",
        when(
            results.resamples,
            "Brackets hold 95% intervals: how far a figure could move on other such images.",
        ),
    )


def _other_leaders(results: Results, names: list[str]) -> str:
    found = []
    for output in (o for o in _outputs(results)[1:] if o.role == "headline"):
        sign = 1 if output.higher_is_better else -1
        values = {
            name: sign * value
            for name in names
            if (value := results.systems[name].scores.of(output)) is not None
        }
        if len(values) == len(names):
            best = max(names, key=values.__getitem__)
            found.append(when(best != names[0], f"By {output.label}, {best} is first."))
    return sentences(*found)


def _leads(results: Results) -> dict[str, str]:
    """Each system against the baseline, or else the first two of the largest ranking."""
    leads, ranked = layout.leads(results), layout.rankings(results)[0]
    if results.baseline:
        others = [one.behind if one.ahead == results.baseline else one.ahead for one in leads]
        return {
            f"{name} against {results.baseline}": verdicts.verdict(results, lead)
            for name, lead in zip(others, leads, strict=True)
        }
    if len(ranked) == 1:
        return (
            {"On the images that they share": verdicts.verdict(results, leads[0])} if leads else {}
        )
    own = next((one for one in leads if {one.ahead, one.behind} == set(ranked[:2])), None)
    title = verdicts.title(own) if own else "By the other scores"
    return {
        title: sentences(
            verdicts.verdict(results, own) if own else "", _other_leaders(results, ranked)
        )
    }


def summary(results: Results) -> Summary:
    ranked = [name for names in layout.rankings(results) for name in names]
    subject = next((name for name in ranked if name != results.baseline), ranked[0])
    answers = _leads(results)
    answers[f"What {subject} hallucinates"] = findings.hallucination(results, subject)
    if results.systems[subject].blind:
        answers["What survives blind"] = findings.recovery(results, subject)
    answers[f"Where {subject} has room to improve"] = findings.room(results, subject)
    answers = {title: text for title, text in answers.items() if text}
    terms = [text for text in (_share_terms(results), _score_terms(results)) if text]
    return Summary(_about(results), subject, _rankings(results), terms, answers)
