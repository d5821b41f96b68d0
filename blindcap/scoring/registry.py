"""The metrics by name. One that is not asked for is not imported."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from blindcap.scoring.contract import Metric, MetricOptions
from blindcap.support.errors import BlindcapError

BUILT_IN = {
    "bleu": "blindcap.scoring.bleu:Bleu",
    "meteor": "blindcap.scoring.meteor.metric:Meteor",
    "rouge_l": "blindcap.scoring.rouge:RougeL",
    "cider_d": "blindcap.scoring.cider:CiderD",
    "chair": "blindcap.scoring.chair.metric:Chair",
    "accord": "blindcap.scoring.accord.metric:Accord",
}
DEFAULT = ("bleu", "cider_d", "rouge_l")
WITH_ACCORD = (*DEFAULT, "accord")  # The default of `report` and `agree`.
_OTHER_NAMES = {
    "coco": ["bleu", "meteor", "rouge_l", "cider_d"],
    "cider": ["cider_d"],
    "rouge": ["rouge_l"],
}
# The results' own keys, which a user's metric would overwrite.
_RESERVED = frozenset(
    """images intervals image_set empty_predictions per_image bounds by_category categories room
    blind ladder controls gap recovered recovered_above_floor distance system model keep no_share
    noun_coverage without_nouns order_spread length reference_length""".split()
)


def _built_in_names(text: str) -> list[str]:
    names = []
    for typed in text.replace(",", " ").split():
        name = typed.lower().replace("-", "_")
        if name not in BUILT_IN and name not in _OTHER_NAMES:
            raise BlindcapError(
                f"There is no metric {typed!r}. Choose from {', '.join(BUILT_IN)} and coco, "
                "or name your own as module:function or module:Class."
            )
        names += _OTHER_NAMES.get(name, [name])
    return names


def load_metrics(asked: Any, options: MetricOptions) -> list[Metric]:
    """Metrics from names, `module:name` strings, functions, classes or their instances."""
    is_one = isinstance(asked, str) or not isinstance(asked, Sequence)
    items: list[Any] = []
    for item in [asked] if is_one else asked:
        is_name = isinstance(item, str) and ":" not in item
        items += [new for new in (_built_in_names(item) if is_name else [item]) if new not in items]
    if not items:
        raise BlindcapError("No metric is named. Give at least one, such as cider_d.")
    metrics = [_load(item, options) for item in items]
    taken = set(_RESERVED)
    for metric in metrics:
        keys = {output.key for output in metric.outputs}
        if clash := keys & taken:
            raise BlindcapError(
                f"The results have a key {min(clash)!r} already. Give that metric another name."
            )
        taken |= keys
    return metrics


def _load(item: Any, options: MetricOptions) -> Metric:
    if isinstance(item, str) and item in BUILT_IN:
        module, _, name = BUILT_IN[item].partition(":")
        metric: Metric = getattr(import_module(module), name)(options)
        return metric
    from blindcap.scoring.custom import users_metric

    return users_metric(item, options)
