"""Which column holds the image id, and which the captions."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from blindcap.reading.captions import DEFAULT_LANGUAGE, ReadOptions, Rows
from blindcap.reading.column_names import (
    FILE_NAMES,
    ID_NAMES,
    captions_with_text,
    first_present,
    numbered_like,
    other_sentences,
    plain,
    run_column,
    system_column,
)
from blindcap.reading.fields import (
    Sampler,
    is_list_of_token_ids,
    mostly,
)
from blindcap.reading.meaning import FIELDS, with_meaning
from blindcap.support.errors import BlindcapError, excerpt, listed
from blindcap.support.notices import warn


class Columns(NamedTuple):
    image: str | None  # None if the rows are known by their position.
    captions: list[str]
    split: str | None = None
    file_name: str | None = None  # Another name of each image, beside its id.
    beside: Sequence[tuple[str, str]] = ()  # Each with its kind, one of `meaning.FIELDS`.
    language: str = DEFAULT_LANGUAGE  # The wanted one.
    other_ids: Sequence[str] = ()  # To be tried if `image` fits none of the other file's ids.
    system: str | None = None
    run: str | None = None
    label: str | None = None

    @property
    def required(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.image, *self.captions, self.split])))

    @property
    def names(self) -> list[str]:
        others = [
            self.file_name,
            self.system,
            self.run,
            self.label,
            *self.other_ids,
            *(name for name, _ in self.beside),
        ]
        return list(dict.fromkeys(filter(None, [*self.required, *others])))


def _warn_of_unused(
    source: str, chosen: Sequence[str], unused: Sequence[str], options: ReadOptions
) -> None:
    if not unused:
        return
    advice = {
        "reference": "If those are references too, name all of them with --reference-column.",
        "prediction": "To score another column, name it with --prediction-column.",
        None: "To read another column, name it with --caption-column.",
    }
    warn(
        f"{source}: the captions are read from {listed(list(map(repr, chosen)))}. The sentences "
        f"in {listed(list(map(repr, unused[:10])))} are not used. {advice[options.role]}"
    )


def choose_columns(
    source: str, names: Sequence[str], options: ReadOptions, sample: Sampler
) -> Columns:
    """Columns named by a flag come first, then the usual names."""

    def refusal(problem: str, flags: str) -> BlindcapError:
        leaves = [n for n in names if not any(other.startswith(f"{n}.") for other in names)]
        listing = ", ".join(excerpt(name, 80) for name in leaves[:40])
        advice = f"Name it with {flags}; the columns are {listing}."
        if flags == options.id_flags and options.role and not options.named_ids:
            advice += (
                " If the rows have no ids, and both files have them in the same order, name the "
                f"captions with --{options.role}-column."
            )
        return BlindcapError(f"{source} {problem}. {advice}")

    def only(found: list[str], flagged: Sequence[str], kind: str, flags: str) -> list[str]:
        if flagged and not found:
            raise refusal(f"has no column {flagged[0]!r}", flags)
        if len(found) != 1:
            raise refusal(f"has no one column that is clearly the {kind}", flags)
        if flagged and not first_present(names, flagged):
            warn(f"{source} has no column {flagged[0]!r}; using {found[0]!r}.")
        return found

    # A flag for one role is never guessed around: the guess could be the other role's column.
    belong_together = False
    is_named = bool(options.role_caption_columns or first_present(names, options.caption_columns))
    if options.role_caption_columns and options.role == "reference":
        wanted = set(map(plain, options.role_caption_columns))
        captions = [name for name in names if plain(name) in wanted]
        belong_together = len(captions) > 1
    elif is_named:
        captions = first_present(names, options.named_captions)
    else:
        captions, belong_together = captions_with_text(names, options.role, sample)
    if not belong_together:
        captions = only(captions, options.named_captions, "caption", options.caption_flags)
    for name in captions:
        if mostly(sample(name), is_list_of_token_ids):
            problem = f"has token ids in {name!r}, where a column with their text is needed"
            raise refusal(problem, options.caption_flags)
    repeats = (n for n in names if re.fullmatch(r".+\.\d+", n) and n not in options.named_captions)
    chosen = set(map(plain, captions))
    captions += [n for n in repeats if plain(n.rpartition(".")[0]) in chosen and n not in captions]
    if not is_named:
        if options.role != "prediction":
            captions += numbered_like(names, captions, sample)
        _warn_of_unused(
            source, captions, other_sentences(names, captions, options, sample), options
        )
    elif not options.role_caption_columns:
        _warn_of_unused(source, captions, numbered_like(names, captions, sample), options)

    ids = first_present(names, options.role_id_columns or [*options.id_columns, *ID_NAMES])
    if not ids and not options.named_ids and options.may_lack_ids:
        return Columns(
            None, captions, beside=fields_beside(names, captions[0]), language=options.language
        )
    (image,) = only(ids, options.named_ids, "id", options.id_flags)
    file_names = [name for name in first_present(names, FILE_NAMES) if name != image]
    other_ids = [name for name in names if plain(name) in ID_NAMES and name != image]
    labels = first_present(names, [options.label_column]) if options.label_column else []
    return Columns(
        image,
        captions,
        split=next(iter(first_present(names, ["split"])), None),
        file_name=next(iter(file_names), None),
        beside=fields_beside(names, captions[0]),
        language=options.language,
        other_ids=[] if options.named_ids else other_ids,
        system=system_column(names, options, sample),
        run=run_column(names, options),
        label=labels[0] if labels else None,
    )


def fields_beside(names: Sequence[str], caption: str) -> list[tuple[str, str]]:
    """The fields that change a caption's meaning: its record's, or those at the top."""
    parents = {"", caption, caption.rpartition(".")[0]}
    return [
        (name, kind)
        for name in names
        for kind, pattern in FIELDS.items()
        if name.rpartition(".")[0] in parents and re.fullmatch(pattern, plain(name.split(".")[-1]))
    ]


def rows_from_columns(
    source: str, columns: Columns, values: Mapping[str, Sequence[Any]], place: Callable[[int], str]
) -> Rows:
    captions = values[columns.captions[0]]
    if len(columns.captions) > 1:
        # One column a reference: a blank cell pads an image that has fewer.
        cells = zip(*(values[name] for name in columns.captions), strict=True)
        captions = [[cell for cell in row if cell not in ("", None)] for row in cells]
    images = values[columns.image] if columns.image else None
    rows = Rows(images, captions, place, values[columns.split] if columns.split else None)
    if images and columns.file_name:
        rows.file_names = list(zip(images, values[columns.file_name], strict=True))
    if columns.system:
        rows.systems = values[columns.system]
    if columns.run:
        rows.runs = values[columns.run]
    if images and columns.label:
        rows.labels = list(zip(images, values[columns.label], strict=True))
    if images:
        rows.other_ids = {name: (images, values[name]) for name in columns.other_ids}
    fields = {kind: {n: values[n] for n, of in columns.beside if of == kind} for kind in FIELDS}
    return with_meaning(source, rows, fields, columns.language)
