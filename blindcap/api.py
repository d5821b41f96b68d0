"""One function for each command. docs/python-api.md describes their arguments."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from blindcap.keywords import naming_keywords
from blindcap.options import (
    FOR_AGREEMENT,
    FOR_CAPTION,
    FOR_PROBE,
    FOR_SIGHT,
    Files,
    Names,
    Options,
    PathLike,
    also_takes,
    names,
    path_or_none,
)
from blindcap.pipeline import commands
from blindcap.pipeline.caption_file import run_caption
from blindcap.pipeline.run import run
from blindcap.reading.sources import Source, paths_in
from blindcap.reading.systems import load_captions
from blindcap.reporting import saving, terminal
from blindcap.reporting.model_card import write_card
from blindcap.reporting.notebook import ShownDict
from blindcap.scoring.lists import as_list
from blindcap.scoring.registry import DEFAULT
from blindcap.studies.core.results import flattened
from blindcap.studies.results import Results
from blindcap.support.errors import BlindcapError, excerpt, require
from blindcap.support.outputs import Destination
from blindcap.text.language import Language
from blindcap.text.tagging.tagger import Tagger


class Audit(NamedTuple):
    """A command that studies systems, with what it shows and what it writes."""

    command: commands.Command
    blocks: Callable[[Results], terminal.Printed]
    folder: saving.Folder | None = None

    def run(self, references: Source, predictions: Source, keywords: Mapping[str, Any]) -> Results:
        return run(self.command, references, predictions, keywords, self.folder)


AUDITS = {
    "score": Audit(commands.SCORE, terminal.score_blocks),
    "bounds": Audit(commands.BOUNDS, terminal.bounds_blocks, saving.BOUNDS),
    "blind": Audit(commands.BLIND, terminal.blind_blocks, saving.BLIND),
    "report": Audit(commands.REPORT, terminal.report_blocks, saving.REPORT),
}


def _audit(name: str, references: Source, predictions: Source, **keywords: Any) -> dict[str, Any]:
    results = AUDITS[name].run(references, predictions, keywords)
    return ShownDict(results.as_json(), AUDITS[name].blocks(results))


@naming_keywords
def read_captions(
    source: Source,
    *,
    split: Names = None,
    id_column: Names = None,
    caption_column: Names = None,
    language: str | None = None,
    encoding: str | None = None,
) -> dict[str, list[str]]:
    """`{image id: [captions]}` from one or several files, in any format that blindcap reads."""
    files = Files(id_column, caption_column, encoding, language)
    by_image = load_captions(source, files.reading_any(split), "captions").by_image
    return {image: list(texts) for image, texts in by_image.items()}


@naming_keywords
@also_takes(commands.SCORE.stages)
def score(references: Source = None, predictions: Source = None, **options: Any) -> dict[str, Any]:
    """Each system's scores, with intervals and paired tests."""
    return _audit("score", references, predictions, **options)


@naming_keywords
@also_takes(commands.BOUNDS.stages)
def bounds(references: Source, predictions: Source = None, **options: Any) -> dict[str, Any]:
    """The scores, and their lower and upper bounds for each word category."""
    return _audit("bounds", references, predictions, **options)


@naming_keywords
@also_takes(commands.BLIND.stages)
def blind(
    references: Source = None, predictions: Source = None, model: Names = None, **options: Any
) -> dict[str, Any]:
    """The scores, and those of a blind translator that is given only each system's nouns."""
    return _audit("blind", references, predictions, model=model, **options)


@naming_keywords
@also_takes(commands.REPORT.stages)
def report(
    references: Source = None,
    predictions: Source = None,
    output_dir: PathLike | None = None,
    **options: Any,
) -> dict[str, Any]:
    """The whole audit, written as a page, results.json, tables and figures."""
    return _audit("report", references, predictions, output_dir=output_dir, **options)


@naming_keywords
@also_takes(FOR_CAPTION)
def caption(
    captioner: PathLike,
    images: Any = None,
    output: PathLike | None = None,
    *,
    references: Source = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """A model's caption for each picture, as records that serve as predictions."""
    chosen = Options.of(options | {"captioner": captioner, "images": images}, FOR_CAPTION)
    chosen.load_metrics(())  # It refuses a mistyped keyword.
    return run_caption(references, output, chosen)


@naming_keywords
@also_takes(FOR_SIGHT)
def sight(
    captioner: Names,
    images: Any = None,
    references: Source = None,
    predictions: Source = None,
    **options: Any,
) -> dict[str, Any]:
    """The bits that its own picture gives a model over another, by kind of word and position."""
    from blindcap.pipeline.sight_run import run_sight
    from blindcap.studies.sight.show import sight_blocks

    chosen = Options.of(options | {"captioner": captioner, "images": images}, FOR_SIGHT)
    results = run_sight(references, predictions, chosen)
    return ShownDict(results.as_json(), sight_blocks(results.found))


@naming_keywords
def card(
    results: PathLike | Mapping[str, Any],
    model: PathLike,
    *,
    system: str | None = None,
    dataset: str | None = None,
) -> Path:
    """Put a system's scores into the README.md of a model's folder. Returns that file."""
    return write_card(results, str(model), system, dataset)


@naming_keywords
@also_takes(FOR_AGREEMENT)
def agree(judgments: Source, *, references: Source | None = None, **options: Any) -> dict[str, Any]:
    """How well each metric agrees with people's ratings or preferences."""
    from blindcap.pipeline.checks_of_metrics import run_agreement
    from blindcap.studies.agreement.show import agreement_tables

    results = run_agreement(judgments, references, Options.of(options, FOR_AGREEMENT))
    return ShownDict(flattened(results, results.outputs), agreement_tables(results))


@naming_keywords
@also_takes(FOR_PROBE)
def probe(references: Source, predictions: Source = None, **options: Any) -> dict[str, Any]:
    """What each kind of edit costs under each metric, as a share of what a wrong object costs."""
    from blindcap.pipeline.checks_of_metrics import run_probe
    from blindcap.studies.probe.show import probe_tables

    results = run_probe(references, predictions, Options.of(options, FOR_PROBE))
    return ShownDict(flattened(results, results.outputs), probe_tables(results))


@naming_keywords
def adapt(
    train: Source,
    output_dir: PathLike,
    *,
    train_split: Names = None,
    id_column: Names = None,
    caption_column: Names = None,
    accord_weights: PathLike | None = None,
    language: str | None = None,
    encoding: str | None = None,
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

    reading = Files(id_column, caption_column, encoding).reading_any(train_split)
    destination = Destination(output_dir, "accord", paths_in(train))
    captions = load_captions(train, reading, "training captions")
    return adapt_accord(captions, destination, path_or_none(accord_weights))


@naming_keywords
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


@naming_keywords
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
    by_sentence: bool | None = None,
    num_pairs: int | None = None,
    seed: int = 0,
    output_dir: PathLike | None = None,
    credit: str | None = None,
    language: str | None = None,
    segmenter: str | None = None,
    encoding: str | None = None,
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
        encoding=encoding,
        language=Language.named(language, segmenter),
    )
    pairs = build_pairs(settings)
    if destination:
        export_pairs(pairs, destination, credit)
    return DatasetDict(pairs.splits)
