"""Systems, their references and the settings: what every experiment starts from."""

from __future__ import annotations

import logging
import zlib
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, combinations, islice
from typing import TYPE_CHECKING, Any

from blindcap.categories import Category, kept_words
from blindcap.errors import counted
from blindcap.reading.systems import References, System
from blindcap.scoring.bleu import bleu_from_counts
from blindcap.scoring.estimate import Estimate, Estimator
from blindcap.scoring.scorer import ImageScores, Scorer
from blindcap.scoring.signature import signature

if TYPE_CHECKING:
    from blindcap.tagging.tagger import Tagger

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
Images = tuple[str, ...]


class Audit:
    def __init__(
        self,
        references: References,
        systems: Sequence[System],
        estimator: Estimator,
        tagger: str | None = None,
        tags_references: bool = True,
    ) -> None:
        self.references, self.systems, self.estimator = references, systems, estimator
        self.tagger_name, self._tags_references = tagger, tags_references
        self._scorers: dict[Images, Scorer] = {}
        self._image_scores = {s.name: self.scorer(s.images).score(s.tokens) for s in systems}
        self.estimates = {n: estimator.all_scores(s) for n, s in self._image_scores.items()}
        self.entries = {system.name: self._entry(system) for system in systems}

    def scorer(self, images: Images) -> Scorer:
        """One for each set of images, shared by the systems scored on it."""
        if images not in self._scorers:
            self._scorers[images] = Scorer(self.references.tokens(images))
        return self._scorers[images]

    def image_scores(self, system: System) -> ImageScores:
        return self._image_scores[system.name]

    def describe(self, scores: ImageScores, estimate: Estimate) -> dict[str, Any]:
        bleu = bleu_from_counts(scores.counts.sum(axis=0), self.estimator.brevity_penalty)
        penalty = float(bleu.brevity_penalty)
        result = {"images": len(scores.counts), **estimate.as_json(), "brevity_penalty": penalty}
        result.setdefault("cider_d", None)
        return result

    def versus(self, scores: ImageScores, system: Estimate) -> dict[str, Any]:
        """Other captions' scores on a system's images, and the paired gap: system minus those."""
        estimate = self.estimator.all_scores(scores)
        gap, recovered = (system - estimate).as_json(), (estimate / system).as_json()
        return self.describe(scores, estimate) | {"gap": gap, "recovered": recovered}

    def _entry(self, system: System) -> dict[str, Any]:
        return self.describe(self.image_scores(system), self.estimates[system.name]) | {
            "empty_predictions": system.tokens.count(""),
            # Equal for systems whose scores can be compared.
            "image_set": f"{len(system.images)}-{zlib.crc32(' '.join(system.images).encode()):08x}",
        }

    def warn_without_cider(self) -> None:
        for name, entry in self.entries.items():
            if entry["cider_d"] is None:
                logger.warning(
                    "%s: no CIDEr-D, because %s give no document frequencies.",
                    *(name, "the references of " + counted(entry["images"], "image")),
                )

    @cached_property
    def tagger(self) -> Tagger:
        from blindcap.tagging.tagger import Tagger

        files = [system.file for system in self.systems]
        files += [self.references.file] if self._tags_references else []
        return Tagger(self.tagger_name, [(file.source, file.texts()) for file in files])

    def tag_everything(self, categories: Sequence[Category]) -> None:
        """Tag in one go, so that the tagger starts once, and check that it knows the categories."""
        captions = [caption for system in self.systems for caption in system.captions]
        tokens = [text for system in self.systems for text in system.tokens]
        if self._tags_references:
            images = list(dict.fromkeys(chain.from_iterable(s.images for s in self.systems)))
            captions += chain.from_iterable(self.references.captions(images))
            tokens += chain.from_iterable(self.references.tokens(images))
        self.tagger.check(categories, self.tagger.tag(captions, tokens))

    def tags(self, system: System) -> list[str]:
        return self.tagger.tag(system.captions, system.tokens)

    def reference_tags(self, images: Images) -> list[list[str]]:
        captions, tokens = self.references.captions(images), self.references.tokens(images)
        tags = iter(self.tagger.tag(list(chain(*captions)), list(chain(*tokens))))
        return [list(islice(tags, len(group))) for group in tokens]

    def kept_words(self, system: System, keep: Sequence[Category]) -> list[list[str]]:
        pairs = zip(system.tokens, self.tags(system), strict=True)
        return [kept_words(tokens, tags, keep) for tokens, tags in pairs]

    def add_per_image(self) -> None:
        for system in self.systems:
            scores = self.image_scores(system)
            columns = bleu_from_counts(scores.counts, self.estimator.brevity_penalty).as_json()
            columns["rouge_l"] = scores.rouge_l.tolist()
            missing = [None] * len(system.images)
            columns["cider_d"] = missing if scores.cider_d is None else scores.cider_d.tolist()
            self.entries[system.name]["per_image"] = {
                str(system.file.spelling(image)): {key: columns[key][row] for key in columns}
                for row, image in enumerate(system.images)
            }

    def _scores_on(self, system: System, images: Images) -> ImageScores:
        if images == system.images:
            return self.image_scores(system)
        tokens = dict(zip(system.images, system.tokens, strict=True))
        return self.scorer(images).score([tokens[image] for image in images])

    def _comparisons(self) -> list[dict[str, Any]]:
        """The paired test of every two systems, on the images that both have."""
        comparisons = []
        for first, second in combinations(self.systems, 2):
            images = tuple(filter(set(second.images).__contains__, first.images))
            if len(images) < 2:
                logger.warning(
                    "%s and %s share too few images to compare.", first.name, second.name
                )
                continue
            one, other = self._scores_on(first, images), self._scores_on(second, images)
            difference = self.estimator.all_scores(one) - self.estimator.all_scores(other)
            comparisons.append(
                {
                    "first": first.name,
                    "second": second.name,
                    "images": len(images),
                    "difference": difference.as_json(),
                    "p_values": self.estimator.p_values(one, other),
                }
            )
        return comparisons

    def results(self, categories: Sequence[Category] = ()) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "signature": signature(
                tagger=self.tagger.name if categories else "none",
                categories=categories,
                brevity_penalty=self.estimator.brevity_penalty,
                resamples=self.estimator.resamples,
                seed=self.estimator.seed,
            ),
            "systems": self.entries,
            "comparisons": self._comparisons() if self.estimator.resamples else [],
        }
