"""Which column holds the image id, and which the captions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from blindcap.reading.captions import ReadOptions, Rows
from blindcap.reading.meaning import FIELDS, with_meaning
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.support.notices import warn

# In order of trust: beside any other, `id` numbers the caption and `imgid` is Karpathy's own count.
_ID_NAMES = """
    imageid cocoid filename imagename imagefile image img imagepath imgid id key questionid
    videoid clipid audioid youtubeid video
""".split()
_FILE_NAMES = ("filename", "imagename", "imagefile", "imagepath")
_CAPTION = re.compile(
    r"captions?|sentences?|sentencesraw|raw|comment|text|description|predictions?|references?"
    r"|generatedtext|generatedcaption|predictedcaption|answer|output"
)
_TEXT = "(captions?|text|sentences?)"
_PREDICTED = "(generated|predicted|predictions?|pred|hypothesis|candidate)"
_TRUE = "(references?|refs?|gt|groundtruth|gold)"
_PREDICTION = re.compile(
    rf"predictions?|predict(ed)?|preds?|hypothesis|{_PREDICTED}{_TEXT}|{_TEXT}{_PREDICTED}"
)
_RARER_PREDICTIONS = "candidate candidates cand hyp generated generation response".split()
_REFERENCE = re.compile(rf"references?|refs|groundtruths?|{_TRUE}{_TEXT}|{_TEXT}{_TRUE}")
_NUMBERED_REFERENCE = re.compile(rf"{_TEXT}?{_TRUE}{_TEXT}?\d+")
_NUMBERED = re.compile(rf"(caption|sentence)\d+|{_NUMBERED_REFERENCE.pattern}")


class Columns(NamedTuple):
    image: str | None  # None if the rows are known by their position.
    captions: list[str]
    split: str | None = None
    file_name: str | None = None  # Another name of each image, beside its id.
    beside: Sequence[tuple[str, str]] = ()  # Each with its kind, one of `meaning.FIELDS`.
    language: str = "en"  # The wanted one.

    @property
    def required(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.image, *self.captions, self.split])))

    @property
    def names(self) -> list[str]:
        others = [self.file_name, *(name for name, _ in self.beside)]
        return list(dict.fromkeys(filter(None, [*self.required, *others])))


def plain(name: str) -> str:
    """A column name without case, spaces or punctuation: ` Image ID` is `imageid`."""
    return re.sub(r"[\W_]+", "", name.lower())


def distinct_names(names: Sequence[str]) -> list[str]:
    """A header with its repeats numbered as pandas does: `caption`, `caption.1`, `caption.2`."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        distinct.append(f"{name}.{seen[plain(name)]}" if name and seen[plain(name)] else name)
        seen[plain(name)] += 1
    return distinct


def is_id_name(name: str, options: ReadOptions) -> bool:
    return plain(name) in [*_ID_NAMES, *map(plain, options.named_ids)]


def is_caption_name(name: str, options: ReadOptions) -> bool:
    key = plain(name)
    known = any(kind.fullmatch(key) for kind in (_CAPTION, _PREDICTION, _REFERENCE, _NUMBERED))
    return known or key in map(plain, options.named_captions)


def _matching(names: Sequence[str], pattern: re.Pattern[str]) -> list[str]:
    return [name for name in names if pattern.fullmatch(plain(name))]


def _first_present(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The columns that go by the first of the wanted names that any column has."""
    found = ([name for name in names if plain(name) == plain(one)] for one in wanted)
    return next(filter(None, found), [])


def _usual_captions(names: Sequence[str], role: str | None) -> tuple[list[str], bool]:
    """The columns whose names suggest captions in this role, and whether they belong together."""
    general, numbered = _matching(names, _CAPTION), _matching(names, _NUMBERED)
    predictions, references = _matching(names, _PREDICTION), _matching(names, _REFERENCE)
    if role == "prediction":
        others = [name for name in general if name not in references]
        rarer = _first_present(names, _RARER_PREDICTIONS)
        return predictions or others or rarer or general or numbered, False
    if role == "reference":
        if references:
            return references, False
        if _matching(names, _NUMBERED_REFERENCE):
            return numbered, True
        others = [name for name in general if name not in predictions]
        general = others if others or numbered else general
    if general:
        return general, False
    return (numbered, True) if numbered else (references or predictions, False)


def choose_columns(source: str, names: Sequence[str], options: ReadOptions) -> Columns:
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
        if flagged and not _first_present(names, flagged):
            warn(f"{source} has no column {flagged[0]!r}; using {found[0]!r}.")
        return found

    # A flag for one role is never guessed around: the guess could be the other role's column.
    if options.role_caption_columns and options.role == "reference":
        wanted = set(map(plain, options.role_caption_columns))
        captions = [name for name in names if plain(name) in wanted]
        belong_together = len(captions) > 1
    elif options.role_caption_columns:
        captions, belong_together = _first_present(names, options.role_caption_columns), False
    elif captions := _first_present(names, options.caption_columns):
        belong_together = False
    else:
        captions, belong_together = _usual_captions(names, options.role)
    if not belong_together:
        captions = only(captions, options.named_captions, "caption", options.caption_flags)
    repeats = (n for n in names if re.fullmatch(r".+\.\d+", n) and n not in options.named_captions)
    chosen = set(map(plain, captions))
    captions += [n for n in repeats if plain(n.rpartition(".")[0]) in chosen and n not in captions]

    ids = _first_present(names, options.role_id_columns or [*options.id_columns, *_ID_NAMES])
    by_position = not ids and not options.named_ids and options.may_lack_ids
    image = None if by_position else only(ids, options.named_ids, "id", options.id_flags)[0]
    file_names = [name for name in _first_present(names, _FILE_NAMES) if name != image]
    return Columns(
        image,
        captions,
        split=next(iter(_first_present(names, ["split"])), None) if image else None,
        file_name=next(iter(file_names), None) if image else None,
        beside=fields_beside(names, captions[0]),
        language=options.language,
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
    fields = {kind: {n: values[n] for n, of in columns.beside if of == kind} for kind in FIELDS}
    return with_meaning(source, rows, fields, columns.language)
