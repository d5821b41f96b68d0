"""Which column holds the image id, and which the captions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from blindcap.reading.captions import ReadOptions, Rows
from blindcap.reading.fields import (
    Sampler,
    holds_sentences,
    is_list_of_token_ids,
    is_token_ids,
    letters_of,
    mostly,
)
from blindcap.reading.meaning import FIELDS, with_meaning
from blindcap.support.errors import BlindcapError, excerpt, listed
from blindcap.support.notices import warn

# In order of trust: beside any other, `id` numbers the caption and `imgid` is Karpathy's own count.
_ID_NAMES = """
    imageid cocoid filename imagename imagefile image img imagepath imgid id key questionid
    videoid clipid audioid youtubeid video fname
""".split()
_SYSTEM_NAMES = ("system", "systemname", "model", "modelname")
_LONGEST_NAME = 4  # Of a system, in words.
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
_REFERENCE = re.compile(
    rf"(multi?|all)?(references?|refs)|groundtruths?|{_TRUE}{_TEXT}|{_TEXT}{_TRUE}"
)
_NUMBERED_REFERENCE = re.compile(rf"{_TEXT}?{_TRUE}{_TEXT}?\d+")
_NUMBERED = re.compile(rf"(caption|sentence)\d+|{_NUMBERED_REFERENCE.pattern}")
# What a model was asked, or what it thought before it answered, is nobody's caption.
_NO_CAPTION = re.compile(r"\w*(prompt|question|instruction|quer[yi]|reasoning|thinking)\w*|inputs?")


class Columns(NamedTuple):
    image: str | None  # None if the rows are known by their position.
    captions: list[str]
    split: str | None = None
    file_name: str | None = None  # Another name of each image, beside its id.
    beside: Sequence[tuple[str, str]] = ()  # Each with its kind, one of `meaning.FIELDS`.
    language: str = "en"  # The wanted one.
    other_ids: Sequence[str] = ()  # To be tried if `image` fits none of the other file's ids.
    system: str | None = None

    @property
    def required(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.image, *self.captions, self.split])))

    @property
    def names(self) -> list[str]:
        others = [self.file_name, self.system, *self.other_ids, *(name for name, _ in self.beside)]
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


def names_an_image(name: str, options: ReadOptions) -> bool:
    """A bare `id` may number the captions instead, unless a flag says otherwise."""
    is_named = plain(name) in map(plain, options.named_ids)
    return is_named or (is_id_name(name, options) and plain(name) not in ("id", "key"))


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


def _captions_with_text(
    names: Sequence[str], role: str | None, sample: Sampler
) -> tuple[list[str], bool]:
    """`_usual_captions`, passing over a column of token ids where another holds the text."""
    usual, belong_together = _usual_captions(names, role)
    if not any(mostly(sample(name), is_token_ids) for name in usual):
        return usual, belong_together
    others = [name for name in names if not mostly(sample(name), is_token_ids)]
    # Beside the ids of one role, a name as general as `caption` may well be the other role's.
    if role == "prediction" and _matching(usual, _PREDICTION):
        others = _matching(others, _PREDICTION) or _first_present(others, _RARER_PREDICTIONS)
    elif role:
        others = [name for name in others if not _is_of_other_role(name, role)]
    with_text = _usual_captions(others, role)
    return with_text if with_text[0] else (usual, belong_together)


def _is_of_other_role(name: str, role: str | None) -> bool:
    """By the whole name or by one of its words, as in `beam_candidates`."""
    last = name.rpartition(".")[2]
    keys = [plain(last), *re.split(r"[\W_]+", last.lower())]
    if role == "prediction":
        return any(_REFERENCE.fullmatch(key) or _NUMBERED_REFERENCE.fullmatch(key) for key in keys)
    is_predicted = (_PREDICTION.fullmatch(key) or key in _RARER_PREDICTIONS for key in keys)
    return role == "reference" and any(is_predicted)


def _numbered_like(names: Sequence[str], chosen: Sequence[str], sample: Sampler) -> list[str]:
    """The columns such as `raw_1` and `raw_2` beside `raw`, unless they hold no text."""
    stems = {plain(name).rstrip("0123456789") for name in chosen}
    return [
        name
        for name in names
        if name not in chosen
        and plain(name)[-1:].isdigit()
        and plain(name).rstrip("0123456789") in stems - {""}
        and not mostly(sample(name), lambda cell: is_token_ids(cell) or not letters_of([cell]))
    ]


def other_sentences(
    names: Sequence[str], chosen: Sequence[str], options: ReadOptions, sample: Sampler
) -> list[str]:
    """The columns beside the chosen ones that could hold captions in this role too."""
    taken = {letters_of(sample(name)) for name in chosen}
    candidates = [
        name
        for name in names
        if not any(f"{name}.".startswith(f"{c}.") or c.startswith(f"{name}.") for c in chosen)
        and not is_id_name(name, options)
        and not _is_of_other_role(name, options.role)
        and not _NO_CAPTION.fullmatch(plain(name))
        and not any(re.fullmatch(pattern, plain(name)) for pattern in FIELDS.values())
    ]
    if options.is_both_roles:
        other_role = "reference" if options.role == "prediction" else "prediction"
        read_anyway = _usual_captions(names, other_role)[0]
        read_anyway += _numbered_like(names, read_anyway, sample)
        candidates = [name for name in candidates if name not in read_anyway]
    return [
        name
        for name in candidates
        if holds_sentences(sample(name)) and letters_of(sample(name)) not in taken
    ]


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
        if flagged and not _first_present(names, flagged):
            warn(f"{source} has no column {flagged[0]!r}; using {found[0]!r}.")
        return found

    # A flag for one role is never guessed around: the guess could be the other role's column.
    belong_together = False
    is_named = bool(options.role_caption_columns or _first_present(names, options.caption_columns))
    if options.role_caption_columns and options.role == "reference":
        wanted = set(map(plain, options.role_caption_columns))
        captions = [name for name in names if plain(name) in wanted]
        belong_together = len(captions) > 1
    elif is_named:
        captions = _first_present(names, options.named_captions)
    else:
        captions, belong_together = _captions_with_text(names, options.role, sample)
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
            captions += _numbered_like(names, captions, sample)
        _warn_of_unused(
            source, captions, other_sentences(names, captions, options, sample), options
        )
    elif not options.role_caption_columns:
        _warn_of_unused(source, captions, _numbered_like(names, captions, sample), options)

    ids = _first_present(names, options.role_id_columns or [*options.id_columns, *_ID_NAMES])
    if not ids and not options.named_ids and options.may_lack_ids:
        return Columns(
            None, captions, beside=fields_beside(names, captions[0]), language=options.language
        )
    (image,) = only(ids, options.named_ids, "id", options.id_flags)
    file_names = [name for name in _first_present(names, _FILE_NAMES) if name != image]
    other_ids = [name for name in names if plain(name) in _ID_NAMES and name != image]
    return Columns(
        image,
        captions,
        split=next(iter(_first_present(names, ["split"])), None),
        file_name=next(iter(file_names), None),
        beside=fields_beside(names, captions[0]),
        language=options.language,
        other_ids=[] if options.named_ids else other_ids,
        system=_system_column(names, options, sample),
    )


def _system_column(names: Sequence[str], options: ReadOptions, sample: Sampler) -> str | None:
    if options.role != "prediction" and not options.is_both_roles:
        return None
    if options.system_column:
        return next(iter(_first_present(names, [options.system_column])), None)
    # In a chat's record, `system` holds the system prompt.
    usual = (name for wanted in _SYSTEM_NAMES for name in _first_present(names, [wanted]))
    return next((name for name in usual if mostly(sample(name), _is_name)), None)


def _is_name(cell: Any) -> bool:
    return isinstance(cell, str | int) and len(str(cell).split()) <= _LONGEST_NAME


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
    if images:
        rows.other_ids = {name: (images, values[name]) for name in columns.other_ids}
    fields = {kind: {n: values[n] for n, of in columns.beside if of == kind} for kind in FIELDS}
    return with_meaning(source, rows, fields, columns.language)
