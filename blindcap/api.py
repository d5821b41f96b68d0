"""One function for each command. docs/python-api.md describes their arguments."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blindcap.tagging.categories import parse_categories
from blindcap.support.errors import BlindcapError
from blindcap.experiments.audit import Audit
from blindcap.support.files import check_writable
from blindcap.reading.captions import ReadOptions
from blindcap.reading.systems import Source, load_captions, load_systems
from blindcap.scoring.estimate import Estimator

if TYPE_CHECKING:
    from blindcap.translation.record import ModelRecord

PathLike = str | os.PathLike[str]
Names = PathLike | Sequence[PathLike] | None
Results = dict[str, Any]


def _names(value: Names) -> tuple[str, ...]:
    if isinstance(value, str | os.PathLike):
        return (os.fspath(value),)
    return tuple(os.fspath(name) for name in value or ())


def open_audit(
    references: Source,
    predictions: Source,
    output_dir: PathLike | None,
    tagger: PathLike | None = None,
    tags_references: bool = True,
    /,
    *,
    split: Names = None,
    id_column: Names = None,
    caption_column: Names = None,
    common_images: bool = False,
    brevity_penalty: bool = True,
    resamples: int = 1000,
    seed: int = 0,
    per_image: bool = False,
) -> Audit:
    """The keywords here are the `options` that `score`, `bounds`, `blind` and `report` share."""
    estimator = Estimator(brevity_penalty, resamples, seed)
    if output_dir is not None:
        check_writable(output_dir)
    reading = ReadOptions(_names(split), _names(id_column), _names(caption_column))
    loaded = load_systems(references, predictions, reading, common_images)
    audit = Audit(*loaded, estimator, os.fspath(tagger) if tagger else None, tags_references)
    if per_image:
        audit.add_per_image()
    return audit


def _records(audit: Audit, model: Names, allow_training_images: bool) -> dict[str, ModelRecord]:
    from blindcap.experiments.blind_translation import checked_record

    return {m: checked_record(m, audit.systems, allow_training_images) for m in _names(model)}


def read_captions(
    source: Source, *, split: Names = None, id_column: Names = None, caption_column: Names = None
) -> dict[str, list[str]]:
    """`{image id: [captions]}` from one or several files, in any format that blindcap reads."""
    options = ReadOptions(_names(split), _names(id_column), _names(caption_column))
    return load_captions(source, options, "captions").by_image


def score(references: Source, predictions: Source, **options: Any) -> Results:
    """BLEU-1..4, P-1..4, CIDEr-D and ROUGE-L of each system, with intervals and paired tests."""
    audit = open_audit(references, predictions, None, **options)
    audit.warn_without_cider()
    return audit.results()


def bounds(
    references: Source,
    predictions: Source,
    *,
    categories: str | Sequence[str] | None = None,
    tagger: PathLike | None = None,
    output_dir: PathLike | None = None,
    **options: Any,
) -> Results:
    """The scores, and BLEU's lower and upper bound for each word category."""
    from blindcap.experiments.category_bounds import add_bounds

    chosen = parse_categories(categories)
    audit = open_audit(references, predictions, output_dir, tagger, **options)
    add_bounds(audit, chosen)
    results = audit.results(chosen)
    if output_dir is not None:
        from blindcap.reporting.saving import save_bounds

        save_bounds(results, Path(output_dir))
    return results


def blind(
    references: Source,
    predictions: Source,
    model: PathLike | Sequence[PathLike],
    *,
    tagger: PathLike | None = None,
    output_dir: PathLike | None = None,
    allow_training_images: bool = False,
    order_seeds: int = 1,
    num_beams: int | None = None,
    length_penalty: float | None = None,
    noun_orders: int | None = None,
    device: str | None = None,
    **options: Any,
) -> Results:
    """The scores, and those of a blind translator that is given only each system's nouns."""
    from blindcap.experiments.blind_translation import Decoding, add_blind

    if not _names(model):
        raise BlindcapError("The blind experiment needs a model. Give a folder or a Hub name.")
    audit = open_audit(references, predictions, output_dir, tagger, False, **options)
    audit.warn_without_cider()
    decoding = Decoding(num_beams, length_penalty, noun_orders, device)
    rungs = add_blind(audit, _records(audit, model, allow_training_images), decoding, order_seeds)
    results = audit.results(list(dict.fromkeys(c for rung in rungs for c in rung.keep)))
    if output_dir is not None:
        from blindcap.reporting.saving import save_blind

        save_blind(results, audit, rungs, Path(output_dir))
    return results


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
    allow_training_images: bool = False,
    order_seeds: int = 1,
    num_beams: int | None = None,
    length_penalty: float | None = None,
    noun_orders: int | None = None,
    device: str | None = None,
    **options: Any,
) -> Results:
    """The whole audit, written as a page, results.json, tables and figures."""
    from blindcap.experiments.blind_translation import Decoding, add_blind
    from blindcap.experiments.category_bounds import add_bounds
    from blindcap.experiments.controls import add_controls
    from blindcap.experiments.word_errors import add_word_errors
    from blindcap.reporting.saving import save_report

    chosen = parse_categories(categories)
    audit = open_audit(references, predictions, output_dir, tagger, **options)
    audit.warn_without_cider()
    records = _records(audit, model, allow_training_images)
    columns = _names(options.get("id_column")), _names(options.get("caption_column"))
    reading = ReadOptions(_names(train_split), *columns)
    training = load_captions(train, reading, "training captions") if train else None
    add_bounds(audit, chosen)
    add_word_errors(audit, chosen)
    decoding = Decoding(num_beams, length_penalty, noun_orders, device)
    rungs = add_blind(audit, records, decoding, order_seeds) if records else []
    add_controls(audit, rungs[0] if rungs else None, training)
    results = audit.results(chosen) | ({"note": note} if note else {})
    save_report(results, audit, rungs, chosen, Path(output_dir))
    return results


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
    from datasets import DatasetDict

    from blindcap.dataset.sources import PairSettings
    from blindcap.dataset.stored import build_pairs, check_export_folder, export_pairs

    if output_dir is not None:
        check_export_folder(Path(output_dir))
    settings = PairSettings(
        train=_names(train),
        validation=_names(validation),
        test=_names(test),
        train_split=_names(train_split),
        validation_split=_names(validation_split),
        test_split=_names(test_split),
        id_column=_names(id_column),
        caption_column=_names(caption_column),
        coco2014=coco2014,
        keep=_names(keep),
        tagger=os.fspath(tagger) if tagger else None,
        num_pairs=num_pairs,
        seed=seed,
    )
    pairs = build_pairs(settings)
    if output_dir is not None:
        export_pairs(pairs, Path(output_dir), credit)
    return DatasetDict(pairs.splits)
