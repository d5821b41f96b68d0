"""The tables of a dict of results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from blindcap.tagging.categories import STANDARD
from blindcap.reporting.table import Cell, Number, Table, count

Results = dict[str, Any]

_METRICS: dict[str, tuple[str, int | None]] = {
    **{f"P-{order + 1}": ("precisions", order) for order in range(4)},
    **{f"BLEU-{order + 1}": ("bleu", order) for order in range(4)},
    "CIDEr-D": ("cider_d", None),
    "ROUGE-L": ("rouge_l", None),
}
_PRECISIONS = list(_METRICS)[:4]
_SCORES = list(_METRICS)[4:]
_HEADLINE = ["BLEU-1", "BLEU-4", "CIDEr-D"]
_CONTROLS = {
    "retrieval": "retrieved training caption",
    "bare_nouns": "bare {words}",
    "other_image": "blind, another image's {words}",
    "system_on_fewer_references": "system, one reference fewer",
    "people": "people, one against the others",
}


def _pick(scores: dict[str, Any], metric: str) -> Any:
    key, order = _METRICS[metric]
    value = scores.get(key)
    return value if order is None or value is None else value[order]


def number(scores: dict[str, Any], metric: str, signed: bool = False, bare: bool = False) -> Number:
    interval = None if bare else _pick(scores.get("intervals", {}), metric)
    return Number(_pick(scores, metric), interval, signed)


def _numbers(scores: dict[str, Any], metrics: Sequence[str], **style: bool) -> list[Cell]:
    return [number(scores, metric, **style) for metric in metrics]


def plural(names: Sequence[str]) -> str:
    return " + ".join(f"{name}s" if name in STANDARD else name for name in names)


def labels(results: Results) -> dict[str, str]:
    """Each system's name, with a letter for its set of images if they are not all the same."""
    systems = results["systems"]
    sets = list(dict.fromkeys(entry["image_set"] for entry in systems.values()))
    if len(sets) == 1:
        return {name: name for name in systems}
    return {n: f"{n} ({chr(ord('A') + sets.index(e['image_set']))})" for n, e in systems.items()}


def comparability(results: Results) -> str:
    if all(name == label for name, label in labels(results).items()):
        return ""
    return (
        "Systems with different letters were scored on different images and are not comparable; "
        "--common-images restricts all to those they share."
    )


def scores_table(results: Results, precisions: bool = False) -> Table:
    metrics = _PRECISIONS if precisions else _SCORES
    title = "N-gram precisions" if precisions else "Scores"
    table = Table(title, ["System", "Images", *metrics], note=comparability(results))
    for name, label in labels(results).items():
        entry = results["systems"][name]
        table.rows.append([label, count(entry["images"]), *_numbers(entry, metrics)])
    return table


def comparisons_table(results: Results) -> Table:
    table = Table(
        "Paired differences, first minus second, on their common images",
        ["First", "Second", "Images", "BLEU-4", "p (BLEU-4)", "CIDEr-D", "p (CIDEr-D)"],
        note="p is from a paired randomization test, not corrected for the number of pairs.",
    )
    for pair in results["comparisons"]:
        row: list[Cell] = [pair["first"], pair["second"], count(pair["images"])]
        for metric in ("BLEU-4", "CIDEr-D"):
            row.append(number(pair["difference"], metric, signed=True))
            row.append(Number(_pick(pair["p_values"], metric), digits=3, scale=1))
        table.rows.append(row)
    return table


def blind_table(results: Results) -> Table:
    """The paper's Table 1, with BLEU and CIDEr-D beside the precisions."""
    metrics = [*_PRECISIONS, *_HEADLINE]
    table = Table("Each system beside its blind translation", ["System", "Captions", *metrics])
    for name, label in labels(results).items():
        entry = results["systems"][name]
        blind = entry["blind"]
        table.rows += [
            [label, "system", *_numbers(entry, metrics, bare=True)],
            [label, "blind", *_numbers(blind, metrics, bare=True)],
            [label, "gap", *_numbers(blind["gap"], metrics, signed=True)],
        ]
    table.note = (
        f"Blind: {blind['model']}, given only the system's {plural(blind['keep'])}. "
        f"Gap: system minus blind. {comparability(results)}"
    ).strip()
    return table


def ladder_table(results: Results) -> Table:
    header = ["System", "Translator sees", "BLEU-4", "Gap", "Recovered %", "CIDEr-D", "Coverage %"]
    table = Table(
        "What the kept words recover",
        header,
        note="Gap and Recovered are of the system's BLEU-4. Coverage is the share of input words "
        "that appear in the output.",
    )
    spreads: list[Cell] = []
    for name, label in labels(results).items():
        entry = results["systems"][name]
        for rung in entry.get("ladder", [entry["blind"]]):
            gap, share = (
                number(rung["gap"], "BLEU-4", signed=True),
                number(rung["recovered"], "BLEU-4"),
            )
            bleu, cider = _numbers(rung, ["BLEU-4", "CIDEr-D"], bare=True)
            coverage = Number(rung["noun_coverage"])
            table.rows.append([label, rung_name(entry, rung), bleu, gap, share, cider, coverage])
            if "order_spread" in rung:
                spreads.append(Number(rung["order_spread"]["standard_deviation"], digits=2))
    if spreads:
        table.header.append("SD over orders")
        table.rows = [[*row, spread] for row, spread in zip(table.rows, spreads, strict=True)]
    return table


def rung_name(entry: dict[str, Any], rung: dict[str, Any]) -> str:
    """The kept categories, and the model's name too if another one keeps the same."""
    twins = sum(other["keep"] == rung["keep"] for other in entry.get("ladder", []))
    return plural(rung["keep"]) + (f" ({rung['model']})" if twins > 1 else "")


def bounds_table(name: str, entry: dict[str, Any]) -> Table:
    header = ["Category"]
    for metric in ("BLEU-1", "BLEU-4"):
        header += [f"{metric} {column}" for column in ("lower", "upper", "loss", "room")]
    one, four = (number(entry, metric) for metric in ("BLEU-1", "BLEU-4"))
    table = Table(
        f"Bounds of {name}: BLEU-1 {one}, BLEU-4 {four}, {entry['images']:,} images",
        header,
        note="Lower: none of the category's words matches. Upper: any of them matches any other. "
        "Loss and room are their distances from the score; clipping can make room negative.",
    )
    for category, sides in entry["bounds"].items():
        row: list[Cell] = [category]
        for metric in ("BLEU-1", "BLEU-4"):
            row += [number(side, metric, bare=True) for side in sides.values()]
            row += [number(side["distance"], metric, signed=True) for side in sides.values()]
        table.rows.append(row)
    return table


def controls_table(name: str, entry: dict[str, Any]) -> Table:
    table = Table(
        f"Controls for {name}",
        ["Captions", *_HEADLINE, "BLEU-4 gap"],
        [["system", *_numbers(entry, _HEADLINE), ""]],
        "Gap: the system minus these captions, on the same references. People and the row above "
        "them have one reference fewer, so compare those two only with each other.",
    )
    words = plural(entry["blind"]["keep"] if "blind" in entry else ["noun"])
    rows = {"blind": f"blind, from its {words}"} | _CONTROLS
    for key, label in rows.items():
        if scores := entry.get(key) or entry["controls"].get(key):
            gap = number(scores["gap"], "BLEU-4", signed=True) if "gap" in scores else ""
            table.rows.append([label.replace("{words}", words), *_numbers(scores, _HEADLINE), gap])
    return table


def categories_table(name: str, entry: dict[str, Any]) -> Table:
    table = Table(
        f"Words of {name}",
        [
            "Category",
            "% of predictions",
            "% of references",
            "Precision %",
            "Wrong most",
            "Missed most",
        ],
        note="Wrong: predicted, but in none of the image's references. Missed: in at least one of "
        "them, but not predicted. The counts are images.",
    )
    for category, facts in entry["categories"].items():
        shares = ("share_of_predictions", "share_of_references", "precision")
        words = [
            ", ".join(f"{w} ({n:,})" for w, n in facts[key][:5]) for key in ("wrong", "missed")
        ]
        table.rows.append([category, *(Number(facts[key]) for key in shares), *words])
    return table


def overall_tables(results: Results) -> dict[str, Table]:
    tables = {"scores": scores_table(results), "precisions": scores_table(results, True)}
    if results["comparisons"]:
        tables["comparisons"] = comparisons_table(results)
    if all("blind" in entry for entry in results["systems"].values()):
        tables |= {"blind": blind_table(results), "recovered": ladder_table(results)}
    return tables


def system_tables(name: str, entry: dict[str, Any]) -> dict[str, Table]:
    makers = {"bounds": bounds_table, "controls": controls_table, "categories": categories_table}
    return {key: make(name, entry) for key, make in makers.items() if key in entry}
