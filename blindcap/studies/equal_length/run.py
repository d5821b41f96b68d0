"""The paired test again, with the longer of each image's two captions cut to the shorter."""

from __future__ import annotations

from dataclasses import replace

from blindcap.scoring.equal_length import Cutter, differ_in_length
from blindcap.scoring.meter import common_rows
from blindcap.scoring.paired import Pair, Test, adjusted, paired_tests
from blindcap.studies.causes.result import LENGTH, CauseFindings
from blindcap.studies.core.inputs import Rows
from blindcap.studies.core.overview import Overview
from blindcap.studies.core.results import Findings
from blindcap.studies.equal_length.result import EqualLength, EqualLengthFindings
from blindcap.support import progress


def equal_length(rows: Rows, overview: Overview, causes: CauseFindings) -> EqualLengthFindings:
    def needs_test(pair: Pair) -> bool:
        both = [rows.systems[name] for name in pair]
        named = causes.pairs[pair].causes if pair in causes.pairs else []
        return (
            any(metric.rewards_saying_less for metric in rows.meter.metrics)
            or any(cause.cause == LENGTH for cause in named)
            or differ_in_length([system.length_on(common_rows(*both)) for system in both])
        )

    tester = replace(rows.estimator, resamples=overview.swaps)
    tests: dict[Pair, Test] = {}
    for pairs, systems in rows.on_common_images(filter(needs_test, overview.comparisons)):
        cutter = Cutter(rows.meter)
        for pair in pairs:
            progress.step(f"Cutting {' and '.join(pair)} to one length", 0.5 / len(rows.systems))
            cut = cutter.runs_at_shortest({name: systems[name] for name in pair})
            tests |= paired_tests(rows.estimator, tester, cut, [pair])
    return Findings(pairs={pair: EqualLength(test) for pair, test in adjusted(tests).items()})
