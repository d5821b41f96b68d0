"""The tables of `blindcap agree`."""

from __future__ import annotations

from blindcap.rendering.cells import Cell, Number, p_value
from blindcap.rendering.table import Table
from blindcap.studies.agreement.result import AgreementResults, AgreementSet

_STATISTICS = {
    "kendall_c": "Kendall tau-c",
    "kendall_b": "Kendall tau-b",
    "pearson": "Pearson",
    "accuracy": "Accuracy",
}


def _metrics_table(name: str, found: AgreementSet, labels: dict[str, str]) -> Table:
    first = next(iter(found.metrics.values()), {})
    statistics, kinds = [key for key in _STATISTICS if key in first], list(first.get("by_kind", {}))
    table = Table(
        f"{name}: {found.rows:,} rows of {found.images:,} images",
        ["Metric", *(_STATISTICS[key] for key in statistics), *kinds],
        explanation="Scores are times 100, and brackets hold 95% intervals over images.",
        note="The share of pairs in which the metric prefers what people did; a tie counts half."
        if "accuracy" in first
        else "Correlations with people's ratings: 100 is full agreement, and 0 is none.",
    )
    for metric, scores in found.metrics.items():
        intervals = scores.get("intervals", {})
        row: list[Cell] = [
            labels[metric],
            *(Number(scores[k], intervals.get(k)) for k in statistics),
        ]
        table.rows.append(row + [Number(scores["by_kind"][kind]) for kind in kinds])
    return table


def _tests_table(found: AgreementSet, labels: dict[str, str], resamples: int) -> Table:
    table = Table(
        f"Differences in {_STATISTICS[found.statistic]}, first minus second",
        ["First", "Second", "Difference", "p"],
        note="p is from a paired bootstrap over images, Holm-adjusted for the number of pairs.",
    )
    for pair in found.comparisons:
        digits = 1 if abs(pair.difference) >= 0.0005 or not pair.difference else 3
        is_at_floor = pair.p_value * (resamples + 1) < 2.5  # The test is two-sided.
        table.rows.append(
            [
                labels[pair.first],
                labels[pair.second],
                Number(pair.difference, pair.interval, signed=True, digits=digits),
                p_value(pair.adjusted_p_value, is_at_floor),
            ]
        )
    return table


def agreement_tables(results: AgreementResults) -> list[Table]:
    labels = {output.name: output.label for output in results.outputs}
    tables = []
    for name, found in results.sets.items():
        tables.append(_metrics_table(name, found, labels))
        if found.comparisons:
            tables.append(_tests_table(found, labels, results.resamples))
    return tables
