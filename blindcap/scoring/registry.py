"""The metrics by name. One that is not asked for is not imported."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import MINOR, warn

if TYPE_CHECKING:
    from blindcap.scoring.contract import Metric
    from blindcap.scoring.output import Output

BUILT_IN = {
    "bleu": "blindcap.scoring.bleu:Bleu",
    "meteor": "blindcap.scoring.meteor.metric:Meteor",
    "rouge_l": "blindcap.scoring.rouge:RougeL",
    "cider_d": "blindcap.scoring.cider:CiderD",
    "spice_estimate": "blindcap.scoring.spice.metric:SpiceEstimate",
    "clip_score": "blindcap.scoring.clip.metric:ClipScore",
    "chair": "blindcap.scoring.chair.metric:Chair",
    "judge": "blindcap.scoring.judge.metric:Judge",
    "accord": "blindcap.scoring.accord.metric:Accord",
    "claims": "blindcap.scoring.claims.metric:Claims",
    "grounded": "blindcap.scoring.grounded.metric:Grounded",
}
DEFAULT = ("bleu", "cider_d", "rouge_l")
WITH_ACCORD = (*DEFAULT, "accord")  # The default of `report` and `agree`.
_OTHER_NAMES = {
    "coco": ["bleu", "meteor", "rouge_l", "cider_d"],
    "cider": ["cider_d"],
    "rouge": ["rouge_l"],
}


def _built_in_names(text: str) -> list[str]:
    names = []
    for typed in text.replace(",", " ").split():
        name = typed.lower().replace("-", "_")
        if name == "spice":
            raise BlindcapError(
                "There is no metric 'spice'. spice_estimate needs no Java, and "
                "pycocoevalcap.spice.spice:Spice runs the original."
            )
        if name not in BUILT_IN and name not in _OTHER_NAMES:
            raise BlindcapError(
                f"There is no metric {typed!r}. Choose from {', '.join(BUILT_IN)} and coco, "
                "or name your own as module:function or module:Class."
            )
        names += _OTHER_NAMES.get(name, [name])
    return names


def load_metrics(
    asked: Any, settings: Mapping[str, Any] | None = None, device: str | None = None
) -> list[Metric]:
    """Metrics from names, `module:name` strings, functions, classes or their instances.

    `settings` are keywords such as `accord_weights`. Each goes to the metric that declares it.
    """
    is_one = isinstance(asked, str) or not isinstance(asked, Sequence)
    items: list[Any] = []
    for item in [asked] if is_one else asked:
        is_name = isinstance(item, str) and ":" not in item
        items += [new for new in (_built_in_names(item) if is_name else [item]) if new not in items]
    if not items and asked != ():  # That is the default where there are no references.
        raise BlindcapError("No metric is named. Give at least one, such as cider_d.")
    given = {keyword: value for keyword, value in (settings or {}).items() if value is not None}
    metrics = [_load(item, given, device) for item in items]
    _check_settings(settings or {}, metrics, items)
    check_keys([metric.outputs for metric in metrics])
    return metrics


def _load(item: Any, settings: Mapping[str, Any], device: str | None) -> Metric:
    if isinstance(item, str) and item in BUILT_IN:
        module, _, name = BUILT_IN[item].partition(":")
        kind: type[Metric] = getattr(import_module(module), name)
        return kind.configured(settings, device)
    from blindcap.scoring.custom import users_metric

    return users_metric(item, settings)


def _check_settings(settings: Mapping[str, Any], metrics: list[Metric], items: list[Any]) -> None:
    """No setting may be mistyped, or be dropped because its metric came configured already."""
    unused = set(settings)
    for metric, item in zip(metrics, items, strict=True):
        for flag in (flag for flag in metric.flags if flag.keyword in settings):
            unused.discard(flag.keyword)
            if metric is item and settings[flag.keyword] not in (None, True):
                raise BlindcapError(
                    f"{flag.keyword} cannot change a metric that is configured already. "
                    f"Write {type(metric).__name__}({flag.parameter}=...) instead."
                )
    if not unused:
        return
    declared = reversed(BUILT_IN_FLAGS.items())  # Of two metrics with one flag, name the first.
    known = {flag.keyword: (name, flag) for name, flags in declared for flag in flags}
    for keyword in sorted(unused):
        if keyword not in known:
            raise TypeError(f"got an unexpected keyword argument {keyword!r}")
        name, flag = known[keyword]
        if settings[keyword] in (None, True):
            continue
        dashed = ("no-" if flag.takes == "off" else "") + keyword.replace("_", "-")
        if flag.needs_metric:
            raise BlindcapError(f"--{dashed} is for {name.upper()} alone. Add {name} to --metrics.")
        warn(
            "--{flag} has no effect without {metric}. To use it, add {metric} to --metrics.",
            MINOR,
            flag=dashed,
            metric=name,
        )


def check_keys(of_each_metric: Sequence[Sequence[Output]], reserved: Sequence[str] = ()) -> None:
    """Scores travel under their keys and under their flat names, and neither may be taken."""
    taken = {*reserved, "length", "reference_length"}
    for outputs in of_each_metric:
        keys = {key for output in outputs for key in (output.key, output.name)}
        if clash := keys & taken:
            raise BlindcapError(
                f"The results have a key {min(clash)!r} already. Give that metric another name."
            )
        taken |= keys
