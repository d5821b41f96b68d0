"""The captions of several files as one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from blindcap.reading.captions import Captions
from blindcap.support.errors import BlindcapError, counted
from blindcap.support.notices import warn


def merge(parts: Sequence[Captions]) -> Captions:
    """Pool the captions of each image."""
    if len(parts) == 1:
        return parts[0]
    source = ", ".join(dict.fromkeys(part.source for part in parts))
    if names := dict.fromkeys(name for part in parts for name in part.by_system):
        of_each = {n: [p.by_system[n] for p in parts if n in p.by_system] for n in names}
        return Captions(source, by_system={name: merge(own) for name, own in of_each.items()})
    check_alignment(parts)
    by_image: dict[str, list[str]] = {}
    aliases: dict[str, dict[str, object]] = {}
    cleaned: Counter[str] = Counter()
    for part in parts:
        for image, captions in part.by_image.items():
            # A blank line pads an image that has fewer references.
            kept = [text for text in captions if text.strip() or not part.line_aligned]
            by_image.setdefault(image, []).extend(kept)
        for column, by_alias in part.aliases.items():
            aliases.setdefault(column, {}).update(by_alias)
        cleaned.update(part.cleaned or {})
    _warn_of_pooling(source, parts, len(by_image))
    return replace(
        parts[0],
        source=source,
        by_image=by_image,
        spellings={image: name for part in parts for image, name in part.spellings.items()},
        split_chosen=any(part.split_chosen for part in parts),
        aliases=aliases,
        labels=[label for part in parts for label in part.labels],
        cleaned=dict(cleaned) or None,
        failed=0 if parts[0].line_aligned else sum(part.failed for part in parts),
        captioner=parts[0].captioner if len(parts) == 1 else None,
        reached_limit=frozenset().union(*(part.reached_limit for part in parts)),
    )


def _warn_of_pooling(source: str, parts: Sequence[Captions], images: int) -> None:
    if parts[0].line_aligned:
        if blank := sum(not text.strip() for part in parts for text in part.texts()):
            warn("{lines:blank line} left out.", about=source, lines=blank)
    elif repeats := sum(len(part.by_image) for part in parts) - images:
        warn(
            "{images:image} also in an earlier file; their captions are pooled.",
            about=source,
            images=repeats,
        )


def check_alignment(parts: Sequence[Captions]) -> None:
    """Line-aligned captions go only with others of the same length."""
    first = parts[0]
    for part in parts[1:]:
        if part.line_aligned != first.line_aligned:
            plain, keyed = (part, first) if part.line_aligned else (first, part)
            raise BlindcapError(
                f"{plain.source} has no image ids (its captions are known by position), but "
                f"{keyed.source} has. Give ids in both, or in neither. If it has a column of ids, "
                "name that with --id-column."
            )
        lines, first_lines = (len(one.by_image) + one.failed for one in (part, first))
        if part.line_aligned and lines != first_lines:
            raise BlindcapError(
                f"{part.source} has {counted(lines, 'line')}, but {first.source} has "
                f"{first_lines:,}. Give each one entry for every image, in the same order. "
                "Blank lines count, at the end too."
            )
