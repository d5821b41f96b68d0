"""Scores for parallel lists of predictions and references, as the `evaluate` modules take them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any

from blindcap.scoring.inputs import References
from blindcap.scoring.signature import signature
from blindcap.support.errors import BlindcapError, excerpt


def as_list(value: Any, name: str) -> list[Any]:
    ordered = hasattr(value, "__len__") and hasattr(value, "__getitem__")
    if not ordered or isinstance(value, str | bytes | dict):
        raise BlindcapError(f"{name} is {excerpt(value)}, but must be a list.")
    return list(value)


def checked_lists(predictions: Any, references: Any) -> tuple[list[str], list[list[str]]]:
    """Both as plain lists, or an error: a wrong shape would otherwise give a wrong score."""
    texts, groups = as_list(predictions, "predictions"), as_list(references, "references")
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
        groups = [as_list(group, f"references[{index}]") for index, group in enumerate(groups)]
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
    from blindcap.scoring.bleu import bleu_counts, bleu_from_counts

    texts, groups = checked_lists(predictions, references)
    truth = References.of((), groups)
    vocabulary = truth.texts.vocabulary
    counts = bleu_counts(vocabulary.encode(texts), vocabulary.encode(truth.texts.text), truth.image)
    scores = bleu_from_counts(counts.sum(axis=0), brevity_penalty)
    result: dict[str, Any] = {name: value.tolist() for name, value in scores._asdict().items()}
    return result | {"signature": signature(tokenizer="none", brevity_penalty=brevity_penalty)}
