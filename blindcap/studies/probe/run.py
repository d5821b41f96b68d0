"""What a metric can and cannot see: the cost of each kind of edit, beside a wrong object's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from blindcap.reading.captions import ReadOptions
from blindcap.reading.checks import check_references
from blindcap.reading.pictures import Pictures
from blindcap.reading.sources import Source
from blindcap.reading.systems import load_captions, load_systems
from blindcap.scoring.contract import Metric, ratio
from blindcap.scoring.corpus import Floats, Ints
from blindcap.scoring.costly import announce_at_most
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.output import Output, Scores
from blindcap.scoring.resampling import interval, resampled_sums
from blindcap.scoring.statistics import Prepared, Statistics
from blindcap.studies.probe.descriptions import DescriptionEditor, joined, with_sentence_ends
from blindcap.studies.probe.edits import Caption, Editor
from blindcap.studies.probe.result import YARDSTICK, EditExample, EditKind
from blindcap.support import progress
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn
from blindcap.text.language import ENGLISH, is_visibly_not_english

KINDS = len(Editor([], 0).kinds) + len(DescriptionEditor([], 0).kinds)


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
        check_references(truth.source, {image: group[1:] for image, group in groups.items()})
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
    if is_visibly_not_english(list(truth.texts())):
        raise BlindcapError(f"{truth.source} does not look like English, as probe's edits need.")
    others = References.of(
        list(groups), [group[1:] for group in groups.values()], pictures=pictures
    )
    return others.predicted([group[0] for group in groups.values()])


def _captions(predictions: Predictions) -> list[Caption]:
    references, texts = predictions.references, predictions.texts
    said = (
        frozenset(" ".join(group).split()) for group in references.grouped(references.texts.tokens)
    )
    rows = zip(texts.tokens, texts.tags, said, strict=True)
    return [Caption(tokens.split(), tags.split(), words) for tokens, tags, words in rows]


class _Edited(NamedTuple):
    """One kind of edit, made on all the captions that it fits."""

    kind: str
    example: EditExample
    rows: Ints
    before: Mapping[str, Floats]  # By output, the scores of these rows.
    after: Mapping[str, Floats]


def _measure_tokens(
    prepared: Prepared, predictions: Predictions, edited: Mapping[int, Sequence[str]]
) -> Statistics:
    """Tokens have lost their periods. A metric for long text needs them, and gets them back."""
    references = predictions.references.take(np.array(list(edited)))
    for_long_text = [metric for metric in prepared.metrics if metric.is_for_long_text]
    for_captions = [metric for metric in prepared.metrics if not metric.is_for_long_text]
    as_tokens = references.predicted(list(map(" ".join, edited.values())), are_tokens=True)
    if not for_long_text:
        return prepared.measure(as_tokens)
    texts = [
        with_sentence_ends(predictions.texts.text[row], words) for row, words in edited.items()
    ]
    rows = {
        **prepared.measure(as_tokens, for_captions).rows,
        **prepared.measure(references.predicted(texts), for_long_text).rows,
    }
    return Statistics({metric: rows[metric] for metric in prepared.metrics})


def _edits_of_words(
    prepared: Prepared, predictions: Predictions, plain: Statistics, seed: int
) -> Iterator[_Edited]:
    captions = _captions(predictions)
    for kind, edit in Editor(captions, seed).kinds.items():
        progress.step(f"Editing: {kind}", 1)
        attempts = {row: edit(caption) for row, caption in enumerate(captions) if caption.words}
        made = {row: words for row, words in attempts.items() if words}
        if not made and kind == YARDSTICK:
            raise BlindcapError(
                "No caption's first object could be replaced by a wrong one. That takes an object "
                "that the caption's references name too, and another caption's that they do not. "
                "Give captions of several different things that fit their references, or leave "
                "--predictions out to edit the references themselves."
            )
        if not made:
            continue
        rows = np.array(list(made))
        first = rows[0]
        example = EditExample(
            predictions.image_ids[first], predictions.texts.tokens[first], " ".join(made[first])
        )
        before = {name: scores[rows] for name, scores in plain.per_image().items()}
        after = _measure_tokens(prepared, predictions, made).per_image()
        yield _Edited(kind, example, rows, before, after)


def _edits_of_sentences(
    prepared: Prepared, predictions: Predictions, seed: int
) -> Iterator[_Edited]:
    editor = DescriptionEditor(predictions.texts.text, seed)
    if not editor.descriptions:
        return

    def scores_of(texts: Mapping[int, str]) -> dict[str, Floats]:
        references = predictions.references.take(np.array(list(texts)))
        return prepared.measure(references.predicted(list(texts.values()))).per_image()

    plain = {row: joined(sentences) for row, sentences in editor.descriptions.items()}
    plain_scores = scores_of(plain)
    for kind, edit in editor.kinds.items():
        progress.step(f"Editing: {kind}", 1)
        attempts = {row: edit(row) for row in plain}
        made = {row: text for row, text in attempts.items() if text}
        if not made:
            continue
        rows = np.array(list(made))
        first = rows[0]
        example = EditExample(predictions.image_ids[first], plain[first], made[first])
        is_edited = [row in made for row in plain]
        before = {name: scores[is_edited] for name, scores in plain_scores.items()}
        yield _Edited(kind, example, rows, before, scores_of(made))


def _mean_costs(
    edited: _Edited, outputs: Sequence[Output], images: int, estimator: Estimator
) -> dict[str, Floats]:
    """For each output: over the edited captions, and then in each resample of all images."""
    table = np.zeros((images, 2, len(outputs)))
    for column, output in enumerate(outputs):
        cost = (edited.before[output.name] - edited.after[output.name]) * output.direction
        table[edited.rows, 0, column] = np.nan_to_num(cost)
        table[edited.rows, 1, column] = ~np.isnan(cost)
    flat = table.reshape(images, -1)
    sums = flat.sum(axis=0, keepdims=True)
    if estimator.resamples and len(edited.rows) > 1:
        sums = np.vstack([sums, resampled_sums(flat, estimator.resamples, estimator.seed)])
    costs, counts = np.split(sums, 2, axis=1)
    return {output.name: ratio(costs[:, n], counts[:, n]) for n, output in enumerate(outputs)}


def probe(
    predictions: Predictions, metrics: Sequence[Metric], estimator: Estimator
) -> tuple[dict[str, EditKind], list[Output]]:
    """Each kind of edit that fits any caption, and the outputs that were measured."""
    prepared = Prepared(metrics, predictions.references)
    for metric in metrics:
        if metric.is_costly:  # Each caption has two plain forms, and its edits.
            announce_at_most(metric, (KINDS + 2) * len(predictions.image_ids))
    # Words are edited as tokens, so the plain captions are scored as tokens too.
    tokens = dict(enumerate(text.split() for text in predictions.texts.tokens))
    plain = _measure_tokens(prepared, predictions, tokens)
    plain.check_keys()
    outputs = [output for output in plain.outputs if output.role == "headline"]

    kinds: dict[str, EditKind] = {}
    yardstick: dict[str, Floats] = {}
    for edited in chain(
        _edits_of_words(prepared, predictions, plain, estimator.seed),
        _edits_of_sentences(prepared, predictions, estimator.seed),
    ):
        costs = _mean_costs(edited, outputs, len(tokens), estimator)
        if edited.kind == YARDSTICK:
            yardstick = _clearly_positive(costs, outputs)
        shares = {
            name: ratio(costs[name], whole[: len(costs[name])]) for name, whole in yardstick.items()
        }
        kinds[edited.kind] = EditKind(
            edited=len(edited.rows),
            example=edited.example,
            cost=_scores(costs),
            share=_scores(shares),
            trained_against=[m.key for m in metrics if edited.kind in m.trained_against],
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
            wording = "A wrong object does not clearly cost any {score}, so it has no shares."
            warn(wording, score=output.label)
    return clear
