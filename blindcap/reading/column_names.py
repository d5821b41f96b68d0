"""What the name of a column suggests."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from blindcap.reading.captions import ReadOptions

# In order of trust: beside any other, `id` numbers the caption and `imgid` is Karpathy's own count.
ID_NAMES = """
    imageid cocoid filename imagename imagefile image img imagepath imgid customid recordid id key
    questionid videoid clipid audioid youtubeid video fname imageurl
""".split()
# Each kind of field that changes what a caption means, and its names.
FIELDS = {
    "rejection": r"(is)?(rejected|precanned|spam|invalid)",
    "error": r"errors?|exception|errormessage",
    "finish": r"(finish|stop)reason",
    "prompt": r"prompt|inputtext|question|instruction",
    "language": r"(caption)?(language|lang|locale)(code|id|name)?",
    "span": r"timestamps?|segments?|times|span|interval",
    "start": r"(start|begin|onset)(time|timestamp|s|sec|seconds|ms|frame)?",
    "end": r"(end|stop|offset)(time|timestamp|s|sec|seconds|ms|frame)?",
}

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
_NO_CAPTION = re.compile(
    r"\w*(prompt|question|instruction|quer[yi]|reasoning|thinking)\w*|inputs?|request\w*"
)
_MAY_BE_REFERENCES = re.compile(
    r"\w*(ref|caption|descri|truth|gold|human|annotat|paragraph|narrat|sentence|paraphrase)\w*"
    r"|gt\w*|\w*gt|(target|label|answer|solution|text)s?"
)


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


def first_present(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The columns that go by the first of the wanted names that any column has."""
    found = ([name for name in names if plain(name) == plain(one)] for one in wanted)
    return next(filter(None, found), [])


def is_id_name(name: str, options: ReadOptions) -> bool:
    return plain(name) in [*ID_NAMES, *map(plain, options.named_ids)]


def is_caption_name(name: str, options: ReadOptions) -> bool:
    key = plain(name)
    known = any(kind.fullmatch(key) for kind in (_CAPTION, _PREDICTION, _REFERENCE, _NUMBERED))
    return known or key in map(plain, options.named_captions)


def is_prediction_name(name: str) -> bool:
    return bool(_PREDICTION.fullmatch(plain(name))) or plain(name) in _RARER_PREDICTIONS


def may_name_references(name: str) -> bool:
    return bool(_MAY_BE_REFERENCES.fullmatch(plain(name)))


def is_no_caption(name: str) -> bool:
    patterns = (_NO_CAPTION.pattern, *FIELDS.values())
    return any(re.fullmatch(pattern, plain(name)) for pattern in patterns)


def is_of_other_role(name: str, role: str | None) -> bool:
    """By the whole name or by one of its words, as in `beam_candidates`."""
    last = name.rpartition(".")[2]
    keys = [plain(last), *re.split(r"[\W_]+", last.lower())]
    if role == "prediction":
        return any(_REFERENCE.fullmatch(key) or _NUMBERED_REFERENCE.fullmatch(key) for key in keys)
    return role == "reference" and any(map(is_prediction_name, keys))


def usual_captions(names: Sequence[str], role: str | None) -> tuple[list[str], bool]:
    """The columns whose names suggest captions in this role, and whether they belong together."""

    def matching(pattern: re.Pattern[str]) -> list[str]:
        return [name for name in names if pattern.fullmatch(plain(name))]

    general, numbered = matching(_CAPTION), matching(_NUMBERED)
    predictions, references = matching(_PREDICTION), matching(_REFERENCE)
    if role == "prediction":
        others = [name for name in general if name not in references]
        rarer = first_present(names, _RARER_PREDICTIONS)
        return predictions or others or rarer or general or numbered, False
    if role == "reference":
        if references:
            return references, False
        if matching(_NUMBERED_REFERENCE):
            return numbered, True
        others = [name for name in general if name not in predictions]
        general = others if others or numbered else general
    if general:
        return general, False
    return (numbered, True) if numbered else (references or predictions, False)
