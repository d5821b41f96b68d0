"""The paper's second experiment: how far each word category can move BLEU."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from itertools import chain

from blindcap.categories import Category
from blindcap.experiments.audit import Audit
from blindcap.scoring.bounds import TaggedCorpus, bound_counts

logger = logging.getLogger(__name__)


def add_bounds(audit: Audit, categories: Sequence[Category]) -> None:
    audit.tag_everything(categories)
    for images in dict.fromkeys(system.images for system in audit.systems):
        systems = [system for system in audit.systems if system.images == images]
        scorer = audit.scorer(images)
        vocabulary = scorer.vocabulary
        tags = list(chain.from_iterable(audit.reference_tags(images)))
        references = TaggedCorpus(scorer.references, vocabulary, tags)
        corpora = [
            TaggedCorpus(vocabulary.encode(s.tokens), vocabulary, audit.tags(s)) for s in systems
        ]
        counts = [bound_counts(scorer, references, corpora, category) for category in categories]
        for category in categories:
            if category.words and not any(
                c.members(category).any() for c in [references, *corpora]
            ):
                logger.warning("No caption has a word of the category %r.", category.name)
        for index, system in enumerate(systems):
            tables = [table for by_system in counts for table in by_system[index]]
            estimates = iter(audit.estimator.bleu_only(tables))
            score = audit.estimates[system.name]
            audit.entries[system.name]["bounds"] = {
                category.name: {
                    side: bound.as_json() | {"distance": (bound - score).as_json()}
                    for side, bound in (("lower", next(estimates)), ("upper", next(estimates)))
                }
                for category in categories
            }
