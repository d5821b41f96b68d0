"""Scores for parallel lists of predictions and references, as the `evaluate` modules take them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any

from blindcap.errors import BlindcapError, excerpt
from blindcap.scoring.bleu import bleu_from_counts
from blindcap.scoring.scorer import Scorer
from blindcap.scoring.signature import signature


def _as_list(value: Any, name: str) -> list[Any]:
    ordered = hasattr(value, "__len__") and hasattr(value, "__getitem__")
    if not ordered or isinstance(value, str | bytes | dict):
        raise BlindcapError(f"{name} is {excerpt(value)}, but must be a list.")
    return list(value)


def checked_lists(predictions: Any, references: Any) -> tuple[list[str], list[list[str]]]:
    """Both as plain lists, or an error: a wrong shape would otherwise give a wrong score."""
    texts, groups = _as_list(predictions, "predictions"), _as_list(references, "references")
    if len(texts) != len(groups):
        raise BlindcapError(
            f"Got {len(texts):,} predictions but {len(groups):,} lists of references. "
            "Give one list of references for each prediction."
        )
    if not texts:
        raise BlindcapError("There are no predictions. Give at least one.")
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise BlindcapError(f"predictions[{index}] is {excerpt(text)}, but must be a string.")
    if set(map(type, groups)) != {list}:
        groups = [_as_list(group, f"references[{index}]") for index, group in enumerate(groups)]
    if not all(groups) or set(map(type, chain.from_iterable(groups))) != {str}:
        for index, group in enumerate(groups):
            if not group or not all(isinstance(text, str) for text in group):
                raise BlindcapError(
                    f"references[{index}] is {excerpt(group)}, but must be one or more strings."
                )
    return texts, groups


def corpus_bleu(
    predictions: Sequence[str], references: Sequence[Sequence[str]], *, brevity_penalty: bool = True
) -> dict[str, Any]:
    """Corpus BLEU of captions that are tokenized already, with spaces between their tokens.

    Returns `precisions` (P-1..4), `bleu` (BLEU-1..4), `brevity_penalty` and `signature`.
    """
    texts, groups = checked_lists(predictions, references)
    scorer = Scorer(groups)
    corpus = scorer.vocabulary.encode(texts)
    counts = scorer.bleu_counts(corpus, scorer.clipping_table(scorer.references, [corpus]))
    result = bleu_from_counts(counts.sum(axis=0), brevity_penalty).as_json()
    return result | {"signature": signature(tokenizer="none", brevity_penalty=brevity_penalty)}
