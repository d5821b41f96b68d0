"""One function for each command. docs/python-api.md describes their arguments."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from blindcap.experiments.whole_audit import Outcome, Plan
from blindcap.job import Job
from blindcap.options import Metrics, Names, Options, PathLike, names, path_or_none
from blindcap.reading.captions import ReadOptions
from blindcap.reading.systems import Source, load_captions, paths_in
from blindcap.reporting import saving
from blindcap.reporting.notebook import ShownResults
from blindcap.results import FORMAT_VERSION, AgreementResults
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.lists import as_list
from blindcap.scoring.registry import DEFAULT, WITH_ACCORD
from blindcap.scoring.signature import metric_fields, signature
from blindcap.support.errors import BlindcapError, excerpt, require
from blindcap.support.notices import collecting_warnings
from blindcap.tagging.categories import parse_categories
from blindcap.text.tagged import tokens_of
from blindcap.translation.decoding import Decoding


def read_captions(
    source: Source, *, split: Names = None, id_column: Names = None, caption_column: Names = None
) -> dict[str, list[str]]:
    """`{image id: [captions]}` from one or several files, in any format that blindcap reads."""
    options = ReadOptions(names(split), names(id_column), names(caption_column))
    return load_captions(source, options, "captions").by_image


def score(
    references: Source,
    predictions: Source,
    *,
    metrics: Metrics = None,
    objects: Any = None,
    synonyms: PathLike | None = None,
    meteor_data: PathLike | None = None,
    accord_weights: PathLike | None = None,
    brevity_penalty: bool = True,
    split: Names = None,
    id_column: Names = None,
    caption_column: Names = None,
    reference_column: Names = None,
    prediction_column: Names = None,
    reference_id_column: Names = None,
    prediction_id_column: Names = None,
    common_images: bool = False,
    first_sentence: bool = False,
    baseline: str | None = None,
    resamples: int = 1000,
    seed: int = 0,
    per_image: bool | PathLike = False,
) -> ShownResults:
    """Each system's scores, with intervals and paired tests."""
    options = Options.among(locals())
    with collecting_warnings() as warnings:
        job = Job(references, predictions, options, DEFAULT)
        return job.run(job.audit(), Plan(), warnings)


def bounds(
    references: Source,
    predictions: Source,
    *,
    categories: str | Sequence[str] | None = None,
    tagger: PathLike | None = None,
    output_dir: PathLike | None = None,
    metrics: Metrics = None,
    objects: Any = None,
    synonyms: PathLike | None = None,
    meteor_data: PathLike | None = None,
    accord_weights: PathLike | None = None,
    brevity_penalty: bool = True,
    split: Names = None,
    id_column: Names = None,
    caption_column: Names = None,
    reference_column: Names = None,
    prediction_column: Names = None,
    reference_id_column: Names = None,
    prediction_id_column: Names = None,
    common_images: bool = False,
    first_sentence: bool = False,
    baseline: str | None = None,
    resamples: int = 1000,
    seed: int = 0,
    per_image: bool | PathLike = False,
) -> ShownResults:
    """The scores, and their lower and upper bounds for each word category."""
    options = Options.among(locals())
    with collecting_warnings() as warnings:
        plan = Plan(categories=parse_categories(categories))
        job = Job(references, predictions, options, DEFAULT)
        destination = None if output_dir is None else job.destination(output_dir, "bounds")

        def save(outcome: Outcome) -> None:
            if destination:
                saving.save_bounds(outcome.results, destination)

        return job.run(job.audit(), plan, warnings, save)


def blind(
    references: Source,
    predictions: Source,
    model: Names = None,
    *,
    tagger: PathLike | None = None,
    output_dir: PathLike | None = None,
    allow_training_images: bool = False,
    skip_training_images: bool = False,
    order_seeds: int = 1,
    num_beams: int | None = None,
    length_penalty: float | None = None,
    noun_orders: int | None = None,
    device: str | None = None,
    metrics: Metrics = None,
    objects: Any = None,
    synonyms: PathLike | None = None,
    meteor_data: PathLike | None = None,
    accord_weights: PathLike | None = None,
    brevity_penalty: bool = True,
    split: Names = None,
    id_column: Names = None,
    caption_column: Names = None,
    reference_column: Names = None,
    prediction_column: Names = None,
    reference_id_column: Names = None,
    prediction_id_column: Names = None,
    common_images: bool = False,
    first_sentence: bool = False,
    baseline: str | None = None,
    resamples: int = 1000,
    seed: int = 0,
    per_image: bool | PathLike = False,
) -> ShownResults:
    """The scores, and those of a blind translator that is given only each system's nouns."""
    options = Options.among(locals())
    with collecting_warnings() as warnings:
        decoding = Decoding(num_beams, length_penalty, noun_orders, device)
        job = Job(references, predictions, options, DEFAULT)
        models = job.models(model, allow_training_images, skip_training_images)
        plan = Plan(models=models, decoding=decoding, order_seeds=order_seeds, needs_blind=True)
        destination = (
            None if output_dir is None else job.destination(output_dir, "blind", len(models))
        )

        def save(outcome: Outcome) -> None:
            if destination:
                saving.save_blind(outcome.results, outcome.blind_captions, destination)

        return job.run(job.audit(models, tags_references=False), plan, warnings, save)


def report(
    references: Source,
    predictions: Source,
    output_dir: PathLike,
    *,
    model: Names = None,
    train: Source | None = None,
    train_split: Names = None,
    categories: str | Sequence[str] | None = None,
    tagger: PathLike | None = None,
    note: str | None = None,
    images: PathLike | None = None,
    allow_training_images: bool = False,
    skip_training_images: bool = False,
    order_seeds: int = 1,
    num_beams: int | None = None,
    length_penalty: float | None = None,
    noun_orders: int | None = None,
    device: str | None = None,
    metrics: Metrics = None,
    objects: Any = None,
    synonyms: PathLike | None = None,
    meteor_data: PathLike | None = None,
    accord_weights: PathLike | None = None,
    brevity_penalty: bool = True,
    split: Names = None,
    id_column: Names = None,
    caption_column: Names = None,
    reference_column: Names = None,
    prediction_column: Names = None,
    reference_id_column: Names = None,
    prediction_id_column: Names = None,
    common_images: bool = False,
    first_sentence: bool = False,
    baseline: str | None = None,
    resamples: int = 1000,
    seed: int = 0,
    per_image: bool | PathLike = False,
) -> ShownResults:
    """The whole audit, written as a page, results.json, tables and figures."""
    options = Options.among(locals())
    from blindcap.experiments.examples import examples
    from blindcap.reporting.pictures import find_pictures

    with collecting_warnings() as warnings:
        chosen = parse_categories(categories)
        decoding = Decoding(num_beams, length_penalty, noun_orders, device)
        job = Job(references, predictions, options, WITH_ACCORD, other_inputs=train)
        models = job.models(model, allow_training_images, skip_training_images, is_optional=True)
        destination = job.destination(output_dir, "report", len(models))
        reading = ReadOptions(names(train_split), names(id_column), names(caption_column))
        training = None if train is None else load_captions(train, reading, "training captions")
        plan = Plan(chosen, models, decoding, order_seeds, with_controls=True, training=training)
        audit = job.audit(models)
        pictures = find_pictures(Path(images), audit.references.image_ids) if images else {}

        def save(outcome: Outcome) -> None:
            if note:
                outcome.results["note"] = note
            rows = examples(audit, outcome.rungs[0] if outcome.rungs else None, chosen)
            saving.save_report(outcome.results, outcome.blind_captions, rows, pictures, destination)

        return job.run(audit, plan, warnings, save)


def agree(
    judgments: Source,
    *,
    references: Source | None = None,
    metrics: Metrics = None,
    objects: Any = None,
    synonyms: PathLike | None = None,
    meteor_data: PathLike | None = None,
    accord_weights: PathLike | None = None,
    brevity_penalty: bool = True,
    split: Names = None,
    id_column: Names = None,
    caption_column: Names = None,
    reference_column: Names = None,
    reference_id_column: Names = None,
    resamples: int = 1000,
    seed: int = 0,
) -> ShownResults:
    """How well each metric agrees with people's ratings or preferences."""
    options = Options.among(locals())
    from blindcap.experiments.agreement import agreement
    from blindcap.reading.judgment_sets import load_judgment_sets

    with collecting_warnings() as warnings:
        estimator, chosen = Estimator(resamples, seed), options.load_metrics(WITH_ACCORD)
        reading = options.reading("reference")
        truth = None if references is None else load_captions(references, reading, "references")
        sets = load_judgment_sets(judgments, truth)
        found = {name: agreement(rows, chosen, estimator) for name, rows in sets.items()}
    results = AgreementResults(
        format_version=FORMAT_VERSION,
        signature=signature(
            brevity_penalty=brevity_penalty,
            others=metric_fields(chosen),
            resamples=resamples,
            seed=seed,
        ),
        outputs=[asdict(output) for metric in chosen for output in metric.outputs],
        resamples=resamples,
        sets=found,
        warnings=warnings,
    )
    return ShownResults(results)


def tag(captions: Sequence[str], *, tagger: PathLike | None = None) -> list[list[tuple[str, str]]]:
    """Each caption's tokens with their Penn Treebank tags, which are model-labelled.

    >>> tag(["a duck swimming"])
    [[('a', 'DT'), ('duck', 'NN'), ('swimming', 'VBG')]]
    """
    from blindcap.tagging.tagger import Tagger

    texts = as_list(captions, "captions")
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise BlindcapError(f"captions[{index}] is {excerpt(text)}, but must be a string.")
    tokens = list(map(tokens_of, texts))
    tags = Tagger(path_or_none(tagger)).tag(texts, tokens)
    return [
        list(zip(words.split(), row.split(), strict=True))
        for words, row in zip(tokens, tags, strict=True)
    ]


def build_dataset(
    train: Names = None,
    validation: Names = None,
    test: Names = None,
    *,
    coco2014: bool = False,
    train_split: Names = None,
    validation_split: Names = None,
    test_split: Names = None,
    id_column: Names = None,
    caption_column: Names = None,
    keep: str | Sequence[str] = "noun",
    tagger: PathLike | None = None,
    num_pairs: int | None = None,
    seed: int = 0,
    output_dir: PathLike | None = None,
    credit: str | None = None,
) -> Any:
    """Noun-permutation pairs as a `datasets.DatasetDict`, exported if there is an `output_dir`."""
    require("Building pairs", "datasets")
    from datasets import DatasetDict

    from blindcap.dataset.builder import build_pairs
    from blindcap.dataset.sources import PairSettings
    from blindcap.dataset.stored import export_destination, export_pairs

    inputs = [path for source in (train, validation, test) for path in paths_in(source)]
    destination = None if output_dir is None else export_destination(Path(output_dir), inputs)
    settings = PairSettings(
        train=names(train),
        validation=names(validation),
        test=names(test),
        train_split=names(train_split),
        validation_split=names(validation_split),
        test_split=names(test_split),
        id_column=names(id_column),
        caption_column=names(caption_column),
        coco2014=coco2014,
        keep=names(keep),
        tagger=path_or_none(tagger),
        num_pairs=num_pairs,
        seed=seed,
    )
    pairs = build_pairs(settings)
    if destination:
        export_pairs(pairs, destination, credit)
    return DatasetDict(pairs.splits)
