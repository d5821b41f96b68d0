"""Files that hold several collections: under a JSON key, on a sheet, or in an archive.

`FILE:PART` names one of them, wherever a path is taken.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection

from blindcap.reading.captions import ReadOptions
from blindcap.reading.splits import EVERY_SPLIT, choose_splits
from blindcap.support.errors import BlindcapError

_SPLIT_NAME = re.compile(
    r"(?i)(?:.*[\W_])?(train(ing)?|(rest)?val(id|idation)?|dev|test)([\W\d_].*)?"
)


def file_and_part(source: str) -> tuple[str, str | None]:
    """`out.json:beam` gives the file and `beam`, unless a file has that whole name."""
    if not os.path.exists(source):
        for colon in re.finditer(":", source):
            if os.path.isfile(source[: colon.start()]):
                return source[: colon.start()], source[colon.end() :]
    return source, None


def is_split_name(name: object) -> bool:
    return bool(_SPLIT_NAME.fullmatch(str(name))) and not re.search(r"\d{5}|\.\w+$", str(name))


def choose_parts(
    source: str, names: Collection[str], options: ReadOptions
) -> tuple[list[str], bool]:
    """The parts to read, and whether the wanted splits chose them."""
    if options.part is not None and options.part in names:
        return [options.part], False
    if options.part is None:
        splits = options.splits_among(names)
        if set(splits) & set(names) or all(map(is_split_name, names)):
            return choose_splits(source, dict.fromkeys(names), splits), True
        if any(map(is_split_name, names)) and set(splits) - {EVERY_SPLIT}:
            return choose_splits(source, dict.fromkeys(names), splits), True
        if len(names) == 1:
            return list(names), False
    if not names:
        raise BlindcapError(
            f"{source} has no parts that hold captions. Check the file and its name."
        )
    problem = f"has no part {options.part!r}" if options.part else "holds several collections"
    raise BlindcapError(
        f"{source} {problem}. Name one of {', '.join(list(names)[:20])} after the file, "
        f"as in {source}:{next(iter(names))}"
    )
