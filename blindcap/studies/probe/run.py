"""What a metric can and cannot see: the cost of each kind of edit, beside a wrong object's."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from blindcap.reading.captions import ReadOptions
from blindcap.reading.pictures import Pictures
from blindcap.reading.systems import Source, load_captions, load_systems
from blindcap.scoring.contract import Metric, ratio
from blindcap.scoring.corpus import Floats, Ints
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.output import Output, Scores
from blindcap.scoring.resampling import interval, resampled_sums
from blindcap.scoring.statistics import Prepared
from blindcap.studies.core.audit import check_references
from blindcap.studies.probe.edits import Caption, Editor
from blindcap.studies.probe.result import EditExample, EditKind
from blindcap.support import progress
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn
from blindcap.text.language import ENGLISH

KINDS = len(Editor([], 0).kinds)


def captions_to_edit(
    references: Source,
    predictions: Source,
    reference_options: ReadOptions,
    prediction_options: ReadOptions,
    pictures: Pictures | None,
) -> Predictions:
    """One system's captions, or else each image's first reference against its others."""
    if predictions is None:
        truth = load_captions(references, reference_options, "references")
        groups = {image: group for image, group in truth.by_image.items() if len(group) > 1}
    else:
        truth, systems = load_systems(
            references, predictions, reference_options, prediction_options
        )
        if len(systems) > 1:
            raise BlindcapError("probe edits the captions of one system. Give one --predictions.")
        pairs = zip(systems[0].images, systems[0].captions, strict=True)
        groups = {image: [caption, *truth.by_image[image]] for image, caption in pairs}
    if not groups:
        raise BlindcapError(f"{truth.source} has no image with two references. Add --predictions.")
    ENGLISH.check(truth.source, list(truth.texts()))
    others = References.of(
        list(groups), [group[1:] for group in groups.values()], pictures=pictures
    )
    check_references(others, truth.source)
    return others.predicted([group[0] for group in groups.values()])


def _captions(predictions: Predictions) -> list[Caption]:
    references, texts = predictions.references, predictions.texts
    said = (
        frozenset(" ".join(group).split()) for group in references.grouped(references.texts.tokens)
    )
    rows = zip(texts.tokens, texts.tags, said, strict=True)
    return [Caption(tokens.split(), tags.split(), words) for tokens, tags, words in rows]


def probe(
    predictions: Predictions, metrics: Sequence[Metric], estimator: Estimator
) -> tuple[dict[str, EditKind], list[Output]]:
    """Each kind of edit that fits any caption, and the outputs that were measured."""
    references, captions = predictions.references, _captions(predictions)
    prepared, editor = Prepared(metrics, references), Editor(captions, estimator.seed)
    # The edits are made on tokens, so the plain captions are scored as tokens too.
    plain = prepared.measure(references.predicted(predictions.texts.tokens, are_tokens=True))
    plain.check_keys()
    outputs, before = [o for o in plain.outputs if o.role == "headline"], plain.per_image()

    def mean_costs(rows: Ints, edited: list[str]) -> dict[str, Floats]:
        """For each output: over the edited captions, and then in each resample of all images."""
        after = prepared.measure(
            references.take(rows).predicted(edited, are_tokens=True)
        ).per_image()
        table = np.zeros((len(captions), 2, len(outputs)))
        for column, output in enumerate(outputs):
            cost = (before[output.name][rows] - after[output.name]) * (
                1 if output.higher_is_better else -1
            )
            table[rows, 0, column], table[rows, 1, column] = np.nan_to_num(cost), ~np.isnan(cost)
        flat = table.reshape(len(captions), -1)
        sums = flat.sum(axis=0, keepdims=True)
        if estimator.resamples and len(rows) > 1:
            sums = np.vstack([sums, resampled_sums(flat, estimator.resamples, estimator.seed)])
        costs, counts = np.split(sums, 2, axis=1)
        return {output.name: ratio(costs[:, n], counts[:, n]) for n, output in enumerate(outputs)}

    kinds: dict[str, EditKind] = {}
    yardstick: dict[str, Floats] = {}
    for kind, edit in editor.kinds.items():
        progress.step(f"Editing: {kind}", 1)
        made = {
            row: " ".join(new)
            for row, one in enumerate(captions)
            if one.words and (new := edit(one))
        }
        if not made and not kinds:
            raise BlindcapError(
                "No caption's first object could be replaced by a wrong one. That takes an object "
                "that the caption's references name too, and another caption's that they do not. "
                "Give captions of several different things that fit their references, or leave "
                "--predictions out to edit the references themselves."
            )
        if not made:
            continue
        costs = mean_costs(np.array(list(made)), list(made.values()))
        if not kinds:
            yardstick = _clearly_positive(costs, outputs)
        shares = {
            name: ratio(costs[name], whole[: len(costs[name])]) for name, whole in yardstick.items()
        }
        row = next(iter(made))
        kinds[kind] = EditKind(
            edited=len(made),
            example=EditExample(
                references.image_ids[row], predictions.texts.tokens[row], made[row]
            ),
            cost=_scores(costs),
            share=_scores(shares),
            trained_against=[metric.key for metric in metrics if kind in metric.trained_against],
        )
    return kinds, outputs


def _scores(values_then_samples: dict[str, Floats]) -> Scores:
    values = {name: float(row[0]) for name, row in values_then_samples.items()}
    return Scores(values, interval({name: row[1:] for name, row in values_then_samples.items()}))


def _clearly_positive(costs: dict[str, Floats], outputs: Sequence[Output]) -> dict[str, Floats]:
    found, clear = _scores(costs), {}
    for output in outputs:
        if found.intervals.get(output.name, [found.values[output.name]])[0] > 1e-9:
            clear[output.name] = costs[output.name]
        else:
            warn(f"A wrong object does not clearly cost any {output.label}, so it has no shares.")
    return clear
