"""Captions that are a system's own failures. They are scored as they are, and counted."""

from __future__ import annotations

import re
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence

from blindcap.support.errors import listed

KINDS = ("empty", "refusal", "loop", "cut_off", "no_words")
_IN_WORDS = {
    "empty": "empty",
    "refusal": "refused",
    "loop": "looping",
    "cut_off": "cut off",
    "no_words": "without words",
}

_WORD = re.compile(r"[^\W_]")
UNKNOWN_WORD = re.compile(r"(?i:<unk(?:nown)?>|\[unk\])|\bUNK\b")

_APOLOGY = r"(?:(?:I['’]m|I am) (?:\w+ )?(?:sorry|afraid)|sorry|I apologi[sz]e|(?:my )?apologies)"
_REFUSAL = re.compile(
    rf"(?i)\W*(?:{_APOLOGY}|unfortunately|as an? (?:text-based |large )?(?:AI|language model))\b"
    r".{0,120}?\b(?:I\b.{0,12}(?:not|n['’]t|unable)|can(?:not|['’]t)|unable|no (?:image|picture))\b"
    r"|\W*I (?:do not|don['’]t) see (?:the|any?) (?:image|picture|photo)"
    r"|\W*(?:I(?: can ?not| can['’]t| won['’]t| will not| (?:do not|don['’]t) (?:feel|have the)"
    r"|(?:['’]m| am) (?:unable|not))|unable to)\b.{0,30}?\b(?:help|assist|describ|identif|provid"
    r"|comply|fulfil|process|analy[sz]|generat|creat|caption|answer|respond|discuss|do that"
    r"|(?:see|view|access|open) (?:the |this |any? )?(?:image|picture|photo))"
    r"|\W*I (?:must|have to) (?:decline|refuse)|(?:很|非常)?(?:抱歉|对不起).{0,20}(?:无法|不能)"
)
_DESCRIBES_ANYWAY = re.compile(
    r"(?i)\b(?:(?:image|picture|photo|it) (?:shows|depicts|features)|I (?:can )?see an?)\b"
    r"|\bbut (?:an?|the|two|he|she|they|there)\b(?: \w+){4}"
)
_LONGEST_REFUSAL = 500  # In characters. A longer answer declines one thing, and describes the rest.

_PROBE = 12  # Characters that are looked for again.
_FEWEST_TURNS = 3
_SHORTEST_LOOP = 32  # In characters, so that "very very very" is none.
# People's descriptions shrink to a third at most. A loop that counts as it goes shrinks far more.
_LOOPS_COMPRESS_BY = 5

# No English sentence ends so, but one may end "the letter a", or "a toy to play with".
_DANGLING = re.compile(
    r"(?<!letter)(?<!vitamin)(?<!case) (?:a|an|the)(?: ?\.)?$"
    r"| (?:and|or|but|its|their|while|which|including|such as|next to|(?:front|top|side) of)$"
)
_DANGLING_PREPOSITION = re.compile(r" (?:with|of|from|at|for|to)$")
_STRANDS_A_PREPOSITION = re.compile(
    r"\b(?:to \w+ (?:it |them )?\w+$|on to$|(?:that|which|what|who|where|being)\b)"
)
_SENTENCE_END = re.compile(r"""[^\W\d_]{3}[.!?]["'”’)]?\s+[A-Z]|[。！？]""")
_FORGOTTEN_SHARE = 0.005  # One of ImageInWords' 400 descriptions lacks its last period.


def kinds_of(
    captions: Iterable[str], language: str = "en", reached_limit: Collection[str] = ()
) -> list[str | None]:
    """For each caption one of `KINDS`, or None if it is sound.

    `reached_limit` has the captions that are known to have used up their tokens.

    >>> kinds_of(["a dog on a", "I can't help with that.", "...", "a dog"])
    ['cut_off', 'refusal', 'no_words', None]
    """
    texts = list(captions)
    cut_off = {*reached_limit, *_without_last_period(texts)}
    return [_kind_of(text, language) or ("cut_off" if text in cut_off else None) for text in texts]


def count_broken(
    captions: Iterable[str], language: str = "en", reached_limit: Collection[str] = ()
) -> dict[str, int]:
    kinds = kinds_of(captions, language, reached_limit)
    return {kind: kinds.count(kind) for kind in KINDS}


def broken_in_words(counts: Mapping[str, int]) -> str:
    """
    >>> broken_in_words({"empty": 2, "loop": 0, "cut_off": 1200})
    '2 empty and 1,200 cut off'
    """
    return listed([f"{count:,} {_IN_WORDS[kind]}" for kind, count in counts.items() if count])


def _kind_of(caption: str, language: str) -> str | None:
    text = caption.strip()
    if not text:
        return "empty"
    if not _WORD.search(UNKNOWN_WORD.sub("", text) if "unk" in text.lower() else text):
        return "no_words"
    if _is_refusal(text):
        return "refusal"
    if _loops(text):
        return "loop"
    return "cut_off" if language == "en" and _dangles(text) else None


def _is_refusal(text: str) -> bool:
    is_short = len(text) <= _LONGEST_REFUSAL
    return is_short and bool(_REFUSAL.match(text)) and not _DESCRIBES_ANYWAY.search(text)


def _loops(text: str) -> bool:
    """Whether one stretch comes several times in a row, at the text's end or in its middle."""
    if len(text) < _SHORTEST_LOOP:
        return False
    for start in (len(text) - _PROBE - 1, len(text) // 2):
        probe, earlier = text[start : start + _PROBE], start
        # The probe may also recur within one turn of the loop.
        for _ in range(8):
            earlier = text.rfind(probe, 0, earlier + _PROBE - 1)
            if earlier < 0:
                break
            turn = text[earlier:start]
            turns = max(_FEWEST_TURNS, _SHORTEST_LOOP // len(turn))
            if turn.strip() and (turn * turns)[:-2] in text:
                return True
    if len(text) < 400:
        return False
    data = " ".join(text.split()).encode(errors="replace")
    return len(data) > _LOOPS_COMPRESS_BY * len(zlib.compress(data, 1))


def _dangles(text: str) -> bool:
    end = text[-40:]
    if _DANGLING.search(end):
        return True
    return bool(_DANGLING_PREPOSITION.search(end)) and not _STRANDS_A_PREPOSITION.search(end)


def _without_last_period(texts: Sequence[str]) -> list[str]:
    """People forget one now and then. A limit on tokens cuts many captions, or the longest."""
    found = [text for text in texts if _stops_in_a_later_sentence(text.strip())]
    if not found or len(found) > _FORGOTTEN_SHARE * len(texts):
        return found
    long = sorted(map(len, texts))[int(0.95 * len(texts))]
    return [text for text in found if len(text) >= long]


def _stops_in_a_later_sentence(text: str) -> bool:
    """The writer closes sentences, but not the last. The items of a list need no closing."""
    if not (text[-1:].isalnum() or text.endswith((",", "，", "、", "-", "("))):
        return False
    *earlier, last = (line.strip() for line in text.splitlines() if line.strip())
    follows_a_paragraph = bool(earlier) and earlier[-1].endswith((".", "。"))
    return follows_a_paragraph or bool(_SENTENCE_END.search(last))
