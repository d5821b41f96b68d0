"""From the data options to pairs in memory."""

from __future__ import annotations

import logging
import random
from dataclasses import dataclass, replace
from typing import Any

from blindcap.reading.ids import image_id
from blindcap.support.errors import BlindcapError
from blindcap.support.files import temporary_folder
from blindcap.text.language import Language
from blindcap.text.tagging.backends import source_of
from blindcap.text.tagging.categories import parse_categories
from blindcap.translator.decoding.record import ModelRecord
from blindcap.translator.pairs.builder import build_pairs
from blindcap.translator.pairs.sources import COCO_2014, PairSettings
from blindcap.translator.pairs.stored import Pairs, load_pairs
from blindcap.translator.sample import CREDIT, write_sample
from blindcap.translator.training.options import DataArguments

logger = logging.getLogger(__name__)

_BUILD_OPTIONS = """
    train_file validation_file test_file train_split validation_split test_split id_column
    caption_column encoding tagger num_pairs by_sentence
""".split()


@dataclass
class Split:
    images: list[str]
    nouns: list[list[str]]
    captions: list[str]

    def __len__(self) -> int:
        return len(self.images)

    def subset(self, indices: list[int]) -> Split:
        return Split(*([column[i] for i in indices] for column in vars(self).values()))

    def rows_by_image(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for index, image in enumerate(self.images):
            rows.setdefault(image, []).append(index)
        return rows


@dataclass
class TrainingData:
    train: Split
    validation: Split | None
    test: Split | None
    facts: dict[str, Any]


def load_training_data(
    options: DataArguments, seed: int, resumed: ModelRecord | None = None
) -> TrainingData:
    """A run that is `resumed` keeps its tagger and its pairs, whatever the defaults have become."""
    if resumed and options.dataset_name in (None, COCO_2014):
        options = replace(options, tagger=options.tagger or source_of(resumed.tagger))
        if options.by_sentence is None:
            options = replace(options, by_sentence=resumed.data.get("by_sentence", False))
    pairs = _pairs(options, seed)
    splits = {name: _in_memory(dataset) for name, dataset in pairs.splits.items()}
    train, validation = splits["train"], splits.get("validation")
    if not len(train):
        raise BlindcapError(f"{options.dataset_name} has no training pairs. Export it again.")
    generator = random.Random(seed)
    if options.max_train_samples and options.max_train_samples < len(train):
        train = train.subset(sorted(generator.sample(range(len(train)), options.max_train_samples)))
    if validation and options.max_eval_samples:
        groups = list(validation.rows_by_image().values())[: options.max_eval_samples]
        validation = validation.subset([index for group in groups for index in group])
    facts = pairs.facts | ({"credit": options.credit} if options.credit else {})
    return TrainingData(train, validation, splits.get("test"), facts)


def _in_memory(dataset: Any) -> Split:
    table = dataset.with_format("arrow")[:]
    images = table["image_id"].to_pylist()
    canonical = {image: image_id(image) for image in set(images)}
    images = [canonical[image] for image in images]
    return Split(images, table["nouns"].to_pylist(), table["caption"].to_pylist())


def _pairs(options: DataArguments, seed: int) -> Pairs:
    if options.dataset_name and options.dataset_name != COCO_2014:
        return _exported_pairs(options.dataset_name, options)
    if not options.uses_sample:
        return _build(options, options.train_file, options.validation_file, seed)
    if options.validation_file or options.test_file:
        raise BlindcapError("There is nothing to train on. Add --train_file.")
    logger.warning(
        "Training on the bundled sample, which is model-written and only shows that things run.\n"
        "For real data: --train_file F --validation_file F --output_dir D, "
        "or --dataset_name coco2014 --output_dir D."
    )
    with temporary_folder() as folder:
        sample = write_sample(folder)
        pairs = _build(options, [str(sample.train)], [str(sample.validation)], seed)
    pairs.facts["credit"] = CREDIT
    return pairs


def _build(options: DataArguments, train: list[str], validation: list[str], seed: int) -> Pairs:
    settings = PairSettings(
        train=train,
        validation=validation,
        test=options.test_file,
        train_split=options.train_split,
        validation_split=options.validation_split,
        test_split=options.test_split,
        id_column=options.id_column,
        caption_column=options.caption_column,
        coco2014=options.dataset_name == COCO_2014,
        encoding=options.encoding,
        keep=options.keep or ["noun"],
        tagger=options.tagger,
        num_pairs=options.num_pairs,
        by_sentence=options.by_sentence,
        seed=seed,
        language=Language.named(options.language, options.segmenter),
    )
    return build_pairs(settings)


def _exported_pairs(name: str, options: DataArguments) -> Pairs:
    if unused := [option for option in _BUILD_OPTIONS if getattr(options, option)]:
        raise BlindcapError(
            f"--{unused[0]} has no effect on {name}, whose pairs are made already. "
            "Leave it out, or give it to `blindcap dataset`."
        )
    pairs = load_pairs(name)
    own = Language.named(pairs.facts.get("language"), pairs.facts.get("segmenter"))
    if own != Language.named(options.language or own.code, options.segmenter or own.segmenter):
        raise BlindcapError(
            f"{name} was exported with {own.flags}. Give the same, or neither flag."
        )
    if options.keep and set(parse_categories(options.keep)) != set(
        parse_categories(pairs.facts["keep"])
    ):
        raise BlindcapError(
            f"{name} keeps {','.join(pairs.facts['keep'])}, which --keep cannot change. "
            "Export it again with `blindcap dataset --keep`."
        )
    return pairs
