"""One function for each command. docs/python-api.md describes their arguments."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from blindcap.reading.captions import ReadOptions
from blindcap.reading.sources import Source, paths_in
from blindcap.reading.systems import load_captions
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.lists import as_list
from blindcap.scoring.registry import DEFAULT, WITH_ACCORD
from blindcap.studies.agreement.result import AgreementResults
from blindcap.studies.core.options import (
    FOR_AGREEMENT,
    FOR_AUDITS,
    FOR_PROBE,
    Names,
    Options,
    PathLike,
    also_takes,
    names,
    path_or_none,
)
from blindcap.studies.core.results import FORMAT_VERSION
from blindcap.studies.probe.result import ProbeResults
from blindcap.studies.report.notebook import ShownResults
from blindcap.studies.running import run_audit
from blindcap.support import progress
from blindcap.support.errors import BlindcapError, excerpt, require
from blindcap.support.notices import holding_warnings, sentences
from blindcap.support.outputs import Destination
from blindcap.text.language import Language
from blindcap.text.tagging.tagger import Tagger
from blindcap.translator.decoding.settings import Decoding


def read_captions(
    source: Source,
    *,
    split: Names = None,
    id_column: Names = None,
    caption_column: Names = None,
    language: str | None = None,
) -> dict[str, list[str]]:
    """`{image id: [captions]}` from one or several files, in any format that blindcap reads."""
    options = ReadOptions(
        names(split),
        names(id_column),
        names(caption_column),
        language=Language.named(language).code,
    )
    return load_captions(source, options, "captions").by_image


@also_takes(FOR_AUDITS)
def score(
    references: Source = None,
    predictions: Source = None,
    **options: Any,
) -> ShownResults:
    """Each system's scores, with intervals and paired tests."""
    return run_audit(Options.of(options, FOR_AUDITS), references, predictions)


@also_takes(FOR_AUDITS)
def bounds(
    references: Source,
    predictions: Source,
    *,
    categories: str | Sequence[str] | None = None,
    tagger: PathLike | None = None,
    output_dir: PathLike | None = None,
    **options: Any,
) -> ShownResults:
    """The scores, and their lower and upper bounds for each word category."""
    asked = Options.of(
        options,
        FOR_AUDITS,
        command="bounds",
        categories=categories,
        tagger=tagger,
        output_dir=output_dir,
    )
    return run_audit(asked, references, predictions)


@also_takes(FOR_AUDITS)
def blind(
    references: Source,
    predictions: Source,
    model: Names = None,
    *,
    style_from: Source | None = None,
    tagger: PathLike | None = None,
    output_dir: PathLike | None = None,
    allow_training_images: bool = False,
    skip_training_images: bool = False,
    order_seeds: int = 1,
    num_beams: int | None = None,
    length_penalty: float | None = None,
    noun_orders: int | None = None,
    device: str | None = None,
    engine: str | None = None,
    **options: Any,
) -> ShownResults:
    """The scores, and those of a blind translator that is given only each system's nouns."""
    asked = Options.of(
        options,
        FOR_AUDITS,
        command="blind",
        tagger=tagger,
        output_dir=output_dir,
        model=model,
        style_from=style_from,
        decoding=Decoding(num_beams, length_penalty, noun_orders, device, engine),
        order_seeds=order_seeds,
        allow_training_images=allow_training_images,
        skip_training_images=skip_training_images,
    )
    return run_audit(asked, references, predictions)


@also_takes(FOR_AUDITS)
def report(
    references: Source,
    predictions: Source,
    output_dir: PathLike,
    *,
    model: Names = None,
    style_from: Source | None = None,
    train: Source | None = None,
    train_split: Names = None,
    categories: str | Sequence[str] | None = None,
    tagger: PathLike | None = None,
    note: str | None = None,
    allow_training_images: bool = False,
    skip_training_images: bool = False,
    order_seeds: int = 1,
    num_beams: int | None = None,
    length_penalty: float | None = None,
    noun_orders: int | None = None,
    device: str | None = None,
    engine: str | None = None,
    **options: Any,
) -> ShownResults:
    """The whole audit, written as a page, results.json, tables and figures."""
    asked = Options.of(
        options,
        FOR_AUDITS,
        command="report",
        categories=categories,
        train=train,
        train_split=train_split,
        note=note,
        tagger=tagger,
        output_dir=output_dir,
        model=model,
        style_from=style_from,
        decoding=Decoding(num_beams, length_penalty, noun_orders, device, engine),
        order_seeds=order_seeds,
        allow_training_images=allow_training_images,
        skip_training_images=skip_training_images,
    )
    return run_audit(asked, references, predictions)


@also_takes(FOR_AGREEMENT)
def agree(
    judgments: Source,
    *,
    references: Source | None = None,
    **options: Any,
) -> ShownResults:
    """How well each metric agrees with people's ratings or preferences."""
    from blindcap.reading.judgment_sets import load_judgment_sets
    from blindcap.studies.agreement.run import agreement

    with holding_warnings() as notices:
        given = Options.of(options, FOR_AGREEMENT)
        estimator = Estimator(given.resamples, given.seed)
        chosen = given.load_metrics(WITH_ACCORD)
        reading = given.reading("reference")
        pictures = given.pictures()
        truth = None if references is None else load_captions(references, reading, "references")
        found = {}
        for name, rows in load_judgment_sets(judgments, truth, given.caption_language.code).items():
            found[name], outputs = agreement(
                rows, chosen, estimator, pictures, given.caption_language
            )
    line = given.signature(chosen)
    warnings = sentences(notices.given)
    results = AgreementResults(FORMAT_VERSION, line, outputs, given.resamples, warnings, found)
    return ShownResults.of(results)


@also_takes(FOR_PROBE)
def probe(references: Source, predictions: Source = None, **options: Any) -> ShownResults:
    """What each kind of edit costs under each metric, as a share of what a wrong object costs."""
    from blindcap.studies.probe import run as probing

    with holding_warnings() as notices, progress.whole_run(probing.KINDS):
        given = Options.of(options, FOR_PROBE)
        if not given.caption_language.is_english:
            raise BlindcapError("probe's edits are rules of English. Leave --language out.")
        estimator = Estimator(given.resamples, given.seed)
        chosen = given.load_metrics(WITH_ACCORD)
        sides = given.reading("reference"), given.reading("prediction")
        captions = probing.captions_to_edit(references, predictions, *sides, given.pictures())
        kinds, outputs = probing.probe(captions, chosen, estimator)
    line = given.signature(chosen, tagger=Tagger(None).name)
    warnings = sentences(notices.given)
    results = ProbeResults(
        FORMAT_VERSION, line, outputs, given.resamples, warnings, len(captions.image_ids), kinds
    )
    return ShownResults.of(results)


def adapt(
    train: Source,
    output_dir: PathLike,
    *,
    train_split: Names = None,
    id_column: Names = None,
    caption_column: Names = None,
    accord_weights: PathLike | None = None,
    language: str | None = None,
) -> dict[str, Any]:
    """Fit accord to people's captions of another English domain. The folder then serves as
    `accord_weights`. Returns the figures of its card."""
    if not Language.named(language).is_english:
        raise BlindcapError(
            "accord is for English alone, and adapt cannot teach it another language. Score "
            f"{language} with --metrics {' '.join(DEFAULT)}."
        )
    require("Adapting accord", "torch")
    from blindcap.scoring.accord.fitting.adaptation import adapt_accord

    reading = ReadOptions(names(train_split), names(id_column), names(caption_column))
    destination = Destination(output_dir, "accord", paths_in(train))
    captions = load_captions(train, reading, "training captions")
    return adapt_accord(captions, destination, path_or_none(accord_weights))


def tag(
    captions: Sequence[str],
    *,
    tagger: PathLike | None = None,
    language: str | None = None,
    segmenter: str | None = None,
) -> list[list[tuple[str, str]]]:
    """Each caption's tokens with their Penn Treebank tags, which are model-labelled.

    >>> tag(["a duck swimming"])
    [[('a', 'DT'), ('duck', 'NN'), ('swimming', 'VBG')]]
    """
    texts = as_list(captions, "captions")
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise BlindcapError(f"captions[{index}] is {excerpt(text)}, but must be a string.")
    chosen_language = Language.named(language, segmenter)
    tokens = list(map(chosen_language.tokens, texts))
    tags = Tagger(path_or_none(tagger), language=chosen_language).tag(texts, tokens)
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
    by_sentence: bool = False,
    num_pairs: int | None = None,
    seed: int = 0,
    output_dir: PathLike | None = None,
    credit: str | None = None,
    language: str | None = None,
    segmenter: str | None = None,
) -> Any:
    """Noun-permutation pairs as a `datasets.DatasetDict`, exported if there is an `output_dir`."""
    require("Building pairs", "datasets")
    from datasets import DatasetDict

    from blindcap.translator.pairs.builder import build_pairs
    from blindcap.translator.pairs.sources import PairSettings
    from blindcap.translator.pairs.stored import export_destination, export_pairs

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
        by_sentence=by_sentence,
        num_pairs=num_pairs,
        seed=seed,
        language=Language.named(language, segmenter),
    )
    pairs = build_pairs(settings)
    if destination:
        export_pairs(pairs, destination, credit)
    return DatasetDict(pairs.splits)
