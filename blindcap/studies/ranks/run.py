"""A system's best rank is one more than the systems that are clearly better. Its worst is the
number of systems, less those that are clearly worse.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations

from blindcap.scoring.equal_length import Cutter, differ_in_length
from blindcap.scoring.meter import Scored
from blindcap.scoring.output import Output
from blindcap.scoring.paired import Pair, Runs, Test, adjusted, over_runs, paired_tests
from blindcap.scoring.statistics import Statistics
from blindcap.studies.core.inputs import Rows
from blindcap.studies.core.overview import Overview
from blindcap.studies.core.results import Findings
from blindcap.studies.ranks.result import AtCommonLength, Ranked, RankFindings
from blindcap.support import progress


def _ranks(
    names: Sequence[str], tests: Mapping[Pair, Test], output: Output
) -> dict[str, list[int]]:
    found = {name: [1, len(names)] for name in names}
    for pair, test in tests.items():
        if pair[0] in found and pair[1] in found and test.is_clear(output):
            better, worse = pair if test.favours_first(output) else pair[::-1]
            found[better][1] -= 1
            found[worse][0] += 1
    return found


def _only(runs: Runs, output: Output) -> Runs:
    """The rows of the metric that gives this output."""
    metric = next(m for m, rows in runs[0].rows.items() if output in m.outputs_of(rows))
    return [Statistics({metric: run.rows[metric]}, run.corpus_scores) for run in runs]


def _at_common_length(
    rows: Rows, systems: Mapping[str, Scored], output: Output, is_ranked: bool
) -> dict[str, AtCommonLength]:
    progress.step("Ranking at one length", len(systems) / 4)
    cut = Cutter(rows.meter).runs_at_shortest(systems, counts_empty=False)
    places = {}
    if is_ranked:
        pairs = list(combinations(cut, 2))
        runs = {name: _only(own, output) for name, own in cut.items()}
        tests = paired_tests(rows.estimator, rows.estimator.enough_for(len(pairs)), runs, pairs)
        places = _ranks(list(cut), adjusted(tests), output)
    return {
        name: AtCommonLength(over_runs(rows.estimator, runs).scores, places.get(name))
        for name, runs in cut.items()
    }


def ranks(rows: Rows, overview: Overview) -> RankFindings:
    found: dict[str, Ranked] = {}
    for systems in rows.by_image_set() if overview.lead.role == "headline" else []:
        ranked = list(filter(overview.is_ranked, systems)) if overview.resamples else []
        is_alone = len(ranked) == 1 < len(rows.systems)
        places = {} if is_alone else _ranks(ranked, overview.all_pairs, overview.lead)
        cut = {}
        if differ_in_length([scored.length_on(scored.rows) for scored in systems.values()]):
            cut = _at_common_length(rows, systems, overview.lead, len(ranked) > 1)
        found |= {name: Ranked(places.get(name), cut.get(name)) for name in systems}
    return Findings(found)
