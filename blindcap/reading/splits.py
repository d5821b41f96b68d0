"""Choosing among the splits that one file or dataset holds."""

from __future__ import annotations

import logging
import re
from collections.abc import Mapping, Sequence

from blindcap.support.errors import BlindcapError

logger = logging.getLogger(__name__)

EVERY_SPLIT = "all"
_SYNONYMS = {"validation": "val", "valid": "val", "dev": "val"}


def _plain(name: str) -> str:
    name = re.sub(r"20\d\d$", "", name.strip().lower())
    return _SYNONYMS.get(name, name)


def choose_splits(source: str, sizes: Mapping[str, int | None], wanted: Sequence[str]) -> list[str]:
    """The splits to read. `train` never brings `restval` along, and several need a choice."""
    listing = ", ".join(
        name if size is None else f"{name} ({size:,} images)" for name, size in sizes.items()
    )
    if EVERY_SPLIT in wanted or (not wanted and len(sizes) == 1):
        return list(sizes)
    if not wanted:
        raise BlindcapError(
            f"{source} holds several splits: {listing}. Choose with --split "
            "(for training data: --train-split, --validation-split, --test-split)."
        )
    chosen: list[str] = []
    for name in wanted:
        found = (
            [name]
            if name in sizes
            else [s for s in sizes if _plain(s) == _SYNONYMS.get(name, name)]
        )
        if len(found) != 1:
            raise BlindcapError(f"{source} has no split {name!r}. Choose from: {listing}.")
        chosen += [split for split in found if split not in chosen]
    logger.info("%s holds %s; using %s.", source, listing, " and ".join(chosen))
    if "train" in chosen and "restval" in sizes and "restval" not in chosen:
        logger.info("%s: restval is left out. Name it beside train to use it.", source)
    return chosen
