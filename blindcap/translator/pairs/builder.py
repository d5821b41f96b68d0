"""The `datasets` builder of noun-permutation pairs."""

from __future__ import annotations

import logging
import os
import shutil
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets

from blindcap.support.checksums import digest, is_intact, is_sealed, seal
from blindcap.support.downloads import cached_download
from blindcap.support.errors import BlindcapError
from blindcap.support.files import cache_dir, cache_folder, display_name, explain_write_error
from blindcap.support.notices import warn
from blindcap.text.tagged import given_tags
from blindcap.text.tagging.categories import kept_words, parse_categories
from blindcap.text.tagging.tagger import Tagger
from blindcap.translator.pairs.pairs import make_pairs
from blindcap.translator.pairs.sentences import are_paragraphs, tagged_sentences
from blindcap.translator.pairs.sources import COCO_2014, PairSettings, read_splits
from blindcap.translator.pairs.stored import Pairs, credit_for
from blindcap.version import __version__

logger = logging.getLogger(__name__)

COCO_URL = "http://images.cocodataset.org/annotations/annotations_trainval2014.zip"


@dataclass
class NounPermutationsConfig(datasets.BuilderConfig):
    fingerprint: str = ""


class NounPermutations(datasets.GeneratorBasedBuilder):
    """`NounPermutations(PairSettings(train=["captions.json"])).download_and_prepare()`

    The sources are read at once, because the cache is keyed by the captions themselves: no change
    to a file, a Hub dataset or a setting can meet a stale copy.
    """

    VERSION = datasets.Version("1.0.0")
    BUILDER_CONFIG_CLASS = NounPermutationsConfig

    def __init__(self, settings: PairSettings, **kwargs: Any) -> None:
        self.sources = [COCO_2014] if settings.coco2014 else list(settings.train)
        self.categories = parse_categories(settings.keep)
        self.settings = settings.with_archive(_download_coco()) if settings.coco2014 else settings
        self.captions = read_splits(self.settings)
        self.by_sentence = settings.by_sentence
        if self.by_sentence is None:
            self.by_sentence = are_paragraphs(self.captions.splits["train"], settings.language)
        files = [(split.source, split.texts()) for split in self.captions.splits.values()]
        self.tagger = Tagger(settings.tagger, files, language=settings.language)
        kwargs.setdefault("cache_dir", str(cache_folder("datasets")))
        fingerprint = self._fingerprint()
        try:
            super().__init__(fingerprint=fingerprint, **kwargs)
        except (ValueError, TypeError):  # The cached description of these pairs is damaged.
            shutil.rmtree(self.cache_dir)
            super().__init__(fingerprint=fingerprint, **kwargs)

    def _fingerprint(self) -> str:
        keep = [category.definition for category in self.categories]
        how: list[object] = [
            __version__,
            self.settings.language.tokenizer,
            self.settings.language.fields,
            self.tagger.key,
            keep,
            self.settings.num_pairs,
            self.by_sentence,
            self.settings.seed,
        ]
        for name, split in self.captions.splits.items():
            tags = [given_tags(c) for c in split.texts() if self.tagger.uses_given_tags]
            how.append(digest((name, split.by_image, tags)))
        return digest(how)

    def _info(self) -> datasets.DatasetInfo:
        text = datasets.Value("string")
        features = {"image_id": text, "nouns": datasets.List(text), "source": text, "caption": text}
        return datasets.DatasetInfo(
            description="A random permutation of a caption's nouns, and the caption.",
            features=datasets.Features(features),
        )

    def _split_generators(self, dl_manager: datasets.DownloadManager) -> list[Any]:
        # Tagging all splits together starts the tagger once.
        texts = [text for split in self.captions.splits.values() for text in split.texts()]
        tokens = list(map(self.settings.language.tokens, texts))
        tags = self.tagger.tag(texts, tokens)
        self.tagger.check(self.categories, tags)
        analysed = zip(tokens, tags, strict=True)
        generators = []
        for name, split in self.captions.splits.items():
            rows = [
                (image, *part)
                for image, group in split.by_image.items()
                for caption in group
                for part in self._parts(caption, *next(analysed))
            ]
            kept = [row for row in rows if row[1]]
            if not kept:
                raise BlindcapError(f"{split.source} has only empty captions. Check its columns.")
            if empty := len(rows) - len(kept):
                warn("{captions:empty caption} left out.", about=split.source, captions=empty)
            generators.append(datasets.SplitGenerator(name, {"split": name, "rows": kept}))
        return generators

    def _parts(self, caption: str, tokens: str, tags: str) -> list[tuple[str, str]]:
        """The tokens and tags of each pair that a caption gives."""
        if self.by_sentence and tokens:
            return tagged_sentences(caption, tokens, tags, self.settings.language)
        return [(tokens, tags)]

    def _generate_examples(
        self, split: str, rows: list[tuple[str, str, str]]
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        images, captions = [row[0] for row in rows], [row[1] for row in rows]
        nouns = [kept_words(tokens, tags, self.categories) for _, tokens, tags in rows]
        num_pairs = self.settings.num_pairs if split == "train" else None
        yield from enumerate(make_pairs(images, captions, nouns, num_pairs, self.settings.seed))


def _download_coco() -> str:
    """The archive never changes, so once it is here no server is asked again."""
    url = os.environ.get("BLINDCAP_COCO_URL", COCO_URL)
    if "://" not in url:  # A copy on this machine.
        return url
    archive = cached_download(url, os.path.basename(COCO_URL))
    if not zipfile.is_zipfile(archive):
        archive.unlink()
        raise BlindcapError(
            f"Cannot download {url}: what came is no zip archive. "
            f"Run again, or fetch it another way and save it as {archive}."
        )
    return str(archive)


def _prepared_splits(builder: NounPermutations) -> dict[str, Any]:
    folder = Path(builder.cache_dir)
    builder.download_and_prepare()
    if not is_sealed(folder):
        seal(folder)
    elif not is_intact(folder):
        raise ValueError("The pairs have changed on disk.")
    splits = dict(builder.as_dataset())
    for split in splits.values():
        split.data.table.validate(full=True)
    if splits.keys() != builder.captions.splits.keys() or not all(map(len, splits.values())):
        raise ValueError("Pairs are missing.")
    return splits


def build_pairs(settings: PairSettings) -> Pairs:
    """Build the pairs, or take them from the cache. A damaged cache is built again."""
    try:
        builder = NounPermutations(settings)
        was_cached = os.path.isdir(builder.cache_dir)
        try:
            splits = _prepared_splits(builder)
        except Exception:  # Arrow and `datasets` each report a damaged file in their own ways.
            if not was_cached:
                raise
            shutil.rmtree(builder.cache_dir)
            splits = _prepared_splits(NounPermutations(settings))
    except (OSError, datasets.exceptions.DatasetGenerationError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        if not isinstance(cause, OSError):
            raise
        raise explain_write_error(cache_dir(), cause) from None
    logger.info("Pairs: %s.", ", ".join(f"{len(s):,} {name}" for name, s in splits.items()))
    facts = {
        "blindcap": __version__,
        "sources": [display_name(source) for source in builder.sources],
        "credit": credit_for(builder.sources),
        "keep": [category.definition for category in builder.categories],
        "tagger": builder.tagger.name,
        "seed": settings.seed,
        **settings.language.fields,
        "dropped_images": builder.captions.dropped_images,
    }
    if builder.by_sentence:
        logger.info("Each sentence of a caption is a pair, since `blind` translates them singly.")
        facts["by_sentence"] = True
    return Pairs(splits, facts)
