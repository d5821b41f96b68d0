"""The chosen columns of a table, with a row for each caption."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from blindcap.reading import ids
from blindcap.reading.captions import ReadOptions
from blindcap.reading.cells import captions_in, is_list_of_token_ids, is_plain_caption, mostly
from blindcap.reading.columns import Columns
from blindcap.reading.replies import reached_limit
from blindcap.reading.splits import choose_splits
from blindcap.reading.table import SAMPLED_ROWS, Place, Table
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.support.notices import warn

_ONE_FOR_EACH_CAPTION = ("language", "span", "start", "end")


@dataclass(frozen=True)
class Rows:
    source: str
    images: Sequence[Any]  # As the source spells them.
    captions: Sequence[Any]
    place: Place
    fields: Mapping[str, Sequence[Any]]  # By their kind, as in `Columns.kinds`.
    aliases: Mapping[str, Sequence[Any]]

    def take(self, chosen: Sequence[int]) -> Rows:
        def taken(cells: Sequence[Any]) -> list[Any]:
            return [cells[index] for index in chosen]

        return Rows(
            self.source,
            taken(self.images),
            taken(self.captions),
            lambda index: self.place(chosen[index]),
            {kind: taken(cells) for kind, cells in self.fields.items()},
            {name: taken(cells) for name, cells in self.aliases.items()},
        )


def rows_of(table: Table, columns: Columns, options: ReadOptions) -> Rows:
    """Those of the wanted splits. A caption is None if it failed, and [] if its list was empty."""
    cells = _caption_cells(table, columns)
    images = table.column(columns.image) if columns.image else table.keys
    if images is None:
        images = [ids.line_id(number) for number in range(1, len(cells) + 1)]
    fields = {kind: table.column(names[0]) for kind, names in columns.kinds.items() if names}
    aliases = {name: table.column(name) for name in columns.aliases}
    for name in columns.kinds.get("rejection", ()):
        _warn_of_rejected(table, name)
    rows = Rows(table.source, images, cells, table.place, fields, aliases)
    if "split" in fields:
        rows = _in_splits(rows, options)
    return _one_caption_a_row(rows, options)


def _caption_cells(table: Table, columns: Columns) -> Sequence[Any]:
    if not columns.captions:
        return [[] for _ in table.keys or ()]
    if len(columns.captions) == 1:
        return table.column(columns.captions[0])
    # One column a reference: a blank cell pads an image that has fewer.
    rows = zip(*map(table.column, columns.captions), strict=True)
    return [[cell for cell in row if cell not in ("", None)] for row in rows]


def _warn_of_rejected(table: Table, name: str) -> None:
    if marked := sum(str(cell).strip().lower() in ("true", "1") for cell in table.column(name)):
        warn(
            "{captions:caption} marked {mark}, and used all the same. The corpus's own scorer may "
            "leave them out; remove them to match it.",
            about=table.source,
            captions=marked,
            mark=name,
        )


def _in_splits(rows: Rows, options: ReadOptions) -> Rows:
    names = [str(split).strip() for split in rows.fields["split"]]
    members: dict[str, set[str]] = {}
    for name, image in zip(names, rows.images, strict=True):
        members.setdefault(name, set()).add(str(image))
    sizes = {name: len(images) for name, images in members.items()}
    wanted = choose_splits(rows.source, sizes, options.splits_among(sizes)) if sizes else []
    return rows.take([index for index, name in enumerate(names) if name in wanted])


def _one_caption_a_row(rows: Rows, options: ReadOptions) -> Rows:
    if mostly(rows.captions[:SAMPLED_ROWS], is_list_of_token_ids):
        raise BlindcapError(
            f"{rows.source}, {rows.place(0)}: {excerpt(rows.captions[0])} is a list of token ids, "
            "not a caption. Decode the ids with the model's tokenizer, and give the text."
        )
    if all(map(is_plain_caption, rows.captions)):
        return rows
    groups: list[Sequence[Any]] = []
    for index, cell in enumerate(rows.captions):
        try:
            texts = captions_in(cell, options.strings_are_text)
        except BlindcapError as error:
            raise BlindcapError(f"{rows.source}, {rows.place(index)}: {error}") from None
        groups.append(texts or [texts])
    fields = dict(rows.fields)
    are_cut = [type(cell) is not str and reached_limit(cell) for cell in rows.captions]
    if any(are_cut):
        fields["finish"] = ["length" if is_cut else None for is_cut in are_cut]
    spread = replace(rows, fields=fields).take([i for i, group in enumerate(groups) for _ in group])
    own_values = {
        kind: _for_each_caption(fields[kind], groups)
        for kind in _ONE_FOR_EACH_CAPTION
        if kind in fields
    }
    captions = [text for group in groups for text in group]
    return replace(spread, captions=captions, fields={**spread.fields, **own_values})


def _for_each_caption(cells: Sequence[Any], groups: Sequence[Sequence[Any]]) -> list[Any]:
    """A list of captions has its own list of values, or else one value for all."""
    values: list[Any] = []
    for cell, group in zip(cells, groups, strict=True):
        is_one_each = isinstance(cell, list) and len(cell) == len(group)
        values += cell if is_one_each else [cell] * len(group)
    return values
