"""What the names of columns suggest, checked against their first cells."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from blindcap.reading.captions import ReadOptions
from blindcap.reading.fields import (
    Sampler,
    holds_sentences,
    is_token_ids,
    letters_of,
    mostly,
)
from blindcap.reading.meaning import FIELDS

# In order of trust: beside any other, `id` numbers the caption and `imgid` is Karpathy's own count.
ID_NAMES = """
    imageid cocoid filename imagename imagefile image img imagepath imgid id key questionid
    videoid clipid audioid youtubeid video fname
""".split()
_SYSTEM_NAMES = ("system", "systemname", "model", "modelname")
_LONGEST_NAME = 4  # Of a system, in words.
FILE_NAMES = ("filename", "imagename", "imagefile", "imagepath")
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
    return plain(name) in [*ID_NAMES, *map(plain, options.named_ids)]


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


def first_present(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The columns that go by the first of the wanted names that any column has."""
    found = ([name for name in names if plain(name) == plain(one)] for one in wanted)
    return next(filter(None, found), [])


def _usual_captions(names: Sequence[str], role: str | None) -> tuple[list[str], bool]:
    """The columns whose names suggest captions in this role, and whether they belong together."""
    general, numbered = _matching(names, _CAPTION), _matching(names, _NUMBERED)
    predictions, references = _matching(names, _PREDICTION), _matching(names, _REFERENCE)
    if role == "prediction":
        others = [name for name in general if name not in references]
        rarer = first_present(names, _RARER_PREDICTIONS)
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


def captions_with_text(
    names: Sequence[str], role: str | None, sample: Sampler
) -> tuple[list[str], bool]:
    """`_usual_captions`, passing over a column of token ids where another holds the text."""
    usual, belong_together = _usual_captions(names, role)
    if not any(mostly(sample(name), is_token_ids) for name in usual):
        return usual, belong_together
    others = [name for name in names if not mostly(sample(name), is_token_ids)]
    # Beside the ids of one role, a name as general as `caption` may well be the other role's.
    if role == "prediction" and _matching(usual, _PREDICTION):
        others = _matching(others, _PREDICTION) or first_present(others, _RARER_PREDICTIONS)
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


def numbered_like(names: Sequence[str], chosen: Sequence[str], sample: Sampler) -> list[str]:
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
        and plain(name) != plain(options.label_column or "")
        and not _NO_CAPTION.fullmatch(plain(name))
        and not any(re.fullmatch(pattern, plain(name)) for pattern in FIELDS.values())
    ]
    if options.is_both_roles:
        other_role = "reference" if options.role == "prediction" else "prediction"
        read_anyway = _usual_captions(names, other_role)[0]
        read_anyway += numbered_like(names, read_anyway, sample)
        candidates = [name for name in candidates if name not in read_anyway]
    return [
        name
        for name in candidates
        if holds_sentences(sample(name)) and letters_of(sample(name)) not in taken
    ]


def system_column(names: Sequence[str], options: ReadOptions, sample: Sampler) -> str | None:
    if options.role != "prediction" and not options.is_both_roles:
        return None
    if options.system_column:
        return next(iter(first_present(names, [options.system_column])), None)
    # In a chat's record, `system` holds the system prompt.
    usual = (name for wanted in _SYSTEM_NAMES for name in first_present(names, [wanted]))
    return next((name for name in usual if mostly(sample(name), _is_name)), None)


def run_column(names: Sequence[str], options: ReadOptions) -> str | None:
    is_wanted = options.role == "prediction" or options.is_both_roles
    return next(iter(first_present(names, ["seed", "run"])), None) if is_wanted else None


def _is_name(cell: Any) -> bool:
    return isinstance(cell, str | int) and len(str(cell).split()) <= _LONGEST_NAME
