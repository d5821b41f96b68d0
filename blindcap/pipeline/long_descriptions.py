"""The metric that a report adds by itself, since its usual ones cannot rank long descriptions."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence
from importlib.util import find_spec
from statistics import fmean

from blindcap.options import Options
from blindcap.pipeline.commands import REPORT, Command
from blindcap.scoring.contract import Metric
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.registry import load_metrics
from blindcap.studies.core.inputs import LONG, Corpus
from blindcap.support.errors import counted

logger = logging.getLogger(__name__)

_FOR_LONG_TEXT = ("grounded", "claims")
# On one core of a 2 GHz Xeon, for a picture and for a word of a description.
_SECONDS = {"grounded": (4.5, 0.06), "claims": (0.0, 0.01)}
_TIMES_SCORED = 4  # The test at equal length, the blind part and the controls score further text.


def usual_metrics(command: Command, options: Options, has_references: bool) -> list[str]:
    """For when none is named. In a report, a flag such as --grounded-url asks for its metric."""
    given = {keyword for keyword, value in options.metric_settings.items() if value is not None}
    flagged = [
        name
        for name in _FOR_LONG_TEXT
        if command is REPORT and any(flag.keyword in given for flag in BUILT_IN_FLAGS[name])
    ]
    return [*flagged, *(command.metrics if has_references else ())]


def _has_most_pictures(corpus: Corpus) -> bool:
    pictures = corpus.pictures
    return pictures is not None and fmean(image in pictures for image in corpus.images) > 0.5


def with_metric_for_long_text(
    command: Command, options: Options, corpus: Corpus, metrics: Sequence[Metric]
) -> list[Metric]:
    """grounded if there are pictures, and else claims. The light install can run neither."""
    is_open = options.metrics is None and not any(metric.checks_facts for metric in metrics)
    is_english = corpus.language.is_english and not corpus.not_english
    can_run = find_spec("torch") and find_spec("transformers")
    if not (command is REPORT and is_open and is_english and can_run) or options.first_sentence:
        return list(metrics)
    words = [
        [len(corpus.language.tokens(caption).split()) for caption in run.captions]
        for system in corpus.systems
        for run in system.runs
    ]
    name = "grounded" if _has_most_pictures(corpus) else "claims"
    # Among short captions a describer goes unranked, and does not make all of them cost hours.
    are_long = fmean(fmean(lengths) >= LONG for lengths in words) >= 0.5
    if not are_long or (name == "claims" and not corpus.has_references):
        return list(metrics)
    for_picture, for_word = _SECONDS[name]
    seconds = for_picture * len(corpus.images) + for_word * sum(map(sum, words))
    logger.info(
        "These are long descriptions, so %s ranks them. A first run takes roughly %s on one CPU "
        "core. --sample 100 scores fewer images, and --metrics chooses other scores.",
        name,
        counted(math.ceil(_TIMES_SCORED * seconds / 60), "minute"),
    )
    return [*load_metrics(name, device=options.device), *metrics]
