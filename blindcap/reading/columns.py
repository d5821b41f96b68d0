"""Which of a table's columns holds the image id, which the captions, and what the others mean."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from blindcap.reading import column_names as naming
from blindcap.reading.captions import ReadOptions
from blindcap.reading.cells import (
    holds_sentences,
    is_list_of_token_ids,
    is_token_ids,
    letters_of,
    mostly,
)
from blindcap.reading.column_names import FIELDS, ID_NAMES, first_present, plain
from blindcap.reading.replies import is_reply
from blindcap.reading.table import BARE, Table
from blindcap.support.errors import BlindcapError, excerpt, listed
from blindcap.support.notices import warn

_SYSTEM_NAMES = ("system", "systemname", "model", "modelname")
_LONGEST_NAME = 4  # Of a system, in words.


@dataclass(frozen=True)
class Columns:
    image: str | None  # None if the format gives the ids, or the rows are known by position.
    captions: Sequence[str]
    aliases: Sequence[str] = ()  # Further columns of ids or file names.
    # What each further column is: one of `FIELDS`, or the split, system, run, seed or label.
    kinds: Mapping[str, Sequence[str]] = field(default_factory=dict)


def choose_columns(table: Table, options: ReadOptions) -> Columns:
    """Columns named by a flag come first, then the usual names."""
    if not set(table.names) - {BARE}:
        return Columns(None, table.names)
    is_named = options.role_caption_columns or first_present(table.names, options.caption_columns)
    captions = _named_captions(table, options) if is_named else _usual_captions(table, options)
    for name in captions:
        if mostly(table.sample(name), is_list_of_token_ids):
            problem = f"has token ids in {name!r}, where a column with their text is needed"
            raise _refusal(table, problem, options.caption_flags)
    image = _id_column(table, captions, options)
    aliases = [name for name in table.names if plain(name) in ID_NAMES and name != image]
    kinds = _fields_beside(table.names, captions[0])
    if image or table.keys is not None:
        kinds |= _groupings(table, options)
    # References keep their aliases, by which predictions may name them.
    is_settled = options.named_ids and options.role == "prediction"
    return Columns(image, captions, () if is_settled else aliases, kinds)


def _refusal(table: Table, problem: str, flags: str, more: str = "") -> BlindcapError:
    names = table.names
    leaves = [name for name in names if not any(other.startswith(f"{name}.") for other in names)]
    listing = ", ".join(excerpt(name, 80) for name in leaves[:40])
    return BlindcapError(
        f"{table.source} {problem}. Name it with {flags}; the columns are {listing}.{more}"
    )


def _check_one(
    table: Table, found: Sequence[str], named: Sequence[str], kind: str, flags: str, more: str = ""
) -> None:
    if named and not found:
        raise _refusal(table, f"has no column {named[0]!r}", flags)
    if len(found) != 1:
        raise _refusal(table, f"has no one column that is clearly the {kind}", flags, more)
    if named and not first_present(table.names, named):
        warn(
            "there is no column {named!r}; using {used!r}.",
            about=table.source,
            named=named[0],
            used=found[0],
        )


def _id_column(table: Table, captions: Sequence[str], options: ReadOptions) -> str | None:
    if table.keys is not None and not first_present(table.names, options.named_ids):
        return None
    # A flag for one role is never guessed around: the guess could be the other role's column.
    found = first_present(table.names, options.role_id_columns or [*options.id_columns, *ID_NAMES])
    # Transformers' pipeline gives no ids.
    may_lack_ids = options.may_lack_ids or table.has_pictures or captions[0] == "generated_text"
    if not found and not options.named_ids and may_lack_ids:
        return None
    by_position = (
        " If the rows have no ids, and both files have them in the same order, name the captions "
        f"with --{options.role}-column."
    )
    more = by_position if options.role else ""
    _check_one(table, found, options.named_ids, "id", options.id_flags, more)
    return found[0]


def _named_captions(table: Table, options: ReadOptions) -> list[str]:
    named = options.named_captions
    found = first_present(table.names, named)
    if found and options.role == "reference" and options.role_caption_columns:
        found = [name for name in table.names if plain(name) in map(plain, named)]
    else:
        _check_one(table, found, named, "caption", options.caption_flags)
    found += _repeats_of(table.names, found)
    if not options.role_caption_columns:
        _warn_of_unused(table, found, _numbered_like(table, found), options)
    return found


def _usual_captions(table: Table, options: ReadOptions) -> list[str]:
    found, belong_together = _with_text(table, options)
    if not found:
        found = [n for n in table.names if "." not in n and mostly(table.sample(n), is_reply)]
    if not belong_together:
        _check_one(table, found, options.named_captions, "caption", options.caption_flags)
    found += _repeats_of(table.names, found)
    if options.role != "prediction":
        found += _numbered_like(table, found)
    others = _other_sentences(table, found, options)
    rivals = list(filter(naming.may_name_references, others))
    if rivals and options.role == "reference":
        raise BlindcapError(
            f"{table.source}: the references could be in {_quoted([*found, *rivals])}, and the "
            "choice changes the scores. Name one or several with --reference-column."
        )
    _warn_of_unused(table, found, others, options)
    return found


def _with_text(table: Table, options: ReadOptions) -> tuple[list[str], bool]:
    """The usual columns, passing over one of token ids where another holds the text."""
    role, taken = options.role, set(map(plain, options.other_role_columns))
    names = [name for name in table.names if not (options.is_both_roles and plain(name) in taken)]
    usual, belong_together = naming.usual_captions(names, role)
    if not any(mostly(table.sample(name), is_token_ids) for name in usual):
        return usual, belong_together
    others = [name for name in names if not mostly(table.sample(name), is_token_ids)]
    # Beside the ids of one role, a name as general as `caption` may well be the other role's.
    if role == "prediction" and any(map(naming.is_prediction_name, usual)):
        others = list(filter(naming.is_prediction_name, others))
    with_text = naming.usual_captions(
        [name for name in others if not naming.is_of_other_role(name, role)], role
    )
    return with_text if with_text[0] else (usual, belong_together)


def _repeats_of(names: Sequence[str], chosen: Sequence[str]) -> list[str]:
    """A header that has `caption` twice calls the second `caption.1`."""
    repeats = (name for name in names if re.fullmatch(r".+\.\d+", name) and name not in chosen)
    return [name for name in repeats if plain(name.rpartition(".")[0]) in map(plain, chosen)]


def _numbered_like(table: Table, chosen: Sequence[str]) -> list[str]:
    """The columns such as `raw_1` and `raw_2` beside `raw`, unless they hold no text."""
    stems = {plain(name).rstrip("0123456789") for name in chosen} - {""}
    return [
        name
        for name in table.names
        if name not in chosen
        and plain(name)[-1:].isdigit()
        and plain(name).rstrip("0123456789") in stems
        and not mostly(table.sample(name), lambda c: is_token_ids(c) or not letters_of([c]))
    ]


def _other_sentences(table: Table, chosen: Sequence[str], options: ReadOptions) -> list[str]:
    """The columns beside the chosen ones that could hold captions in this role too."""
    spoken_for = [*chosen, *options.other_role_columns, options.label_column or ""]
    if options.is_both_roles and not options.other_role_columns:
        other_role = "reference" if options.role == "prediction" else "prediction"
        theirs = naming.usual_captions(table.names, other_role)[0]
        spoken_for += [*theirs, *_numbered_like(table, theirs)]
    candidates = [
        name
        for name in table.names
        if plain(name) not in map(plain, spoken_for)
        and not any(name.startswith(f"{one}.") or one.startswith(f"{name}.") for one in spoken_for)
        and not naming.is_id_name(name, options)
        and not naming.is_of_other_role(name, options.role)
        and not naming.is_no_caption(name)
    ]
    # A copy in other letters is no rival, and neither is one of the chosen captions.
    taken = [letters_of(table.sample(name)) for name in chosen]
    return [
        name
        for name in candidates
        if holds_sentences(cells := table.sample(name))
        and not all(letters_of([cell]) in "".join(taken) for cell in cells)
    ]


def _quoted(names: Sequence[str]) -> str:
    return listed(list(map(repr, names[:10])))


def _warn_of_unused(
    table: Table, chosen: Sequence[str], unused: Sequence[str], options: ReadOptions
) -> None:
    if unused:
        warn(
            "the captions are read from {used}. The sentences in {unused} are not used. To read "
            "another column, name it with --{role}-column.",
            about=table.source,
            used=_quoted(chosen),
            unused=_quoted(unused),
            role=options.role or "caption",
        )


def _fields_beside(names: Sequence[str], caption: str) -> dict[str, list[str]]:
    """The fields that change a caption's meaning: its record's, or those at the top."""
    parents = {"", caption, caption.rpartition(".")[0]}
    near = [name for name in names if name.rpartition(".")[0] in parents]
    return {
        kind: [name for name in near if re.fullmatch(pattern, plain(name.split(".")[-1]))]
        for kind, pattern in FIELDS.items()
    }


def _groupings(table: Table, options: ReadOptions) -> dict[str, list[str]]:
    wanted = {"split": "split", "label": options.label_column}
    if options.role == "prediction" or options.is_both_roles:
        wanted |= {"system": _system_column(table, options), "run": "run", "seed": "seed"}
    return {kind: first_present(table.names, [name]) for kind, name in wanted.items() if name}


def _system_column(table: Table, options: ReadOptions) -> str | None:
    """In a chat's record, `system` holds the system prompt, which is no name."""
    usual = (name for wanted in _SYSTEM_NAMES for name in first_present(table.names, [wanted]))
    named = (name for name in usual if mostly(table.sample(name), _is_name))
    return options.system_column or next(named, None)


def _is_name(cell: Any) -> bool:
    return isinstance(cell, str | int) and len(str(cell).split()) <= _LONGEST_NAME
