"""What the letters of some captions tell about their language and their segmentation."""

from __future__ import annotations

import random
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache

_SAMPLE = 300
_SAMPLED_CHARACTERS = 2000  # Of each caption.
# Scripts that put no spaces between words, each with its likeliest language.
_UNSPACED = {
    "ja": "\u3040-\u30ff",
    "zh": "\u3400-\u9fff\uf900-\ufaff",
    "th": "\u0e00-\u0e7f",
    "lo": "\u0e80-\u0eff",
    "km": "\u1780-\u17ff",
    "my": "\u1000-\u109f",
}
_LETTER = f"[{''.join(_UNSPACED.values())}]"
# Segmented text has runs of about two such letters in Chinese and Japanese, and five in Thai.
_LONGEST_MEAN_RUN = {"ja": 3.5, "zh": 3.5}
_LONGEST_MEAN_RUN_ELSEWHERE = 9
_FEWEST_SPACED_OUT = 20
_SPACED_OUT_MEAN_RUN = 1.05

# Any other language, such as one with several scripts, is held to the main script of its file.
_LANGUAGES_OF_SCRIPT = {
    "Latin": "af ca cs cy da de en es et eu fi fil fr ga gl hr hu id is it lt lv mi ms mt nb nl nn "
    "no pl pt ro sk sl sq sv sw tl tr vi yo zu",
    "Cyrillic": "be bg ky mk ru tg uk",
    "Arabic": "ar fa ps ur",
    "Devanagari": "hi mr ne",
    "Bengali": "as bn",
    "Chinese": "zh yue",
    "Ethiopic": "am ti",
    "Hebrew": "he yi",
    "Armenian": "hy",
    "Georgian": "ka",
    "Greek": "el",
    "Gujarati": "gu",
    "Hangul": "ko",
    "Japanese": "ja",
    "Kannada": "kn",
    "Khmer": "km",
    "Lao": "lo",
    "Malayalam": "ml",
    "Myanmar": "my",
    "Oriya": "or",
    "Sinhala": "si",
    "Tamil": "ta",
    "Telugu": "te",
    "Thai": "th",
    "Tibetan": "bo dz",
}
_SCRIPT_OF = {code: name for name, codes in _LANGUAGES_OF_SCRIPT.items() for code in codes.split()}
# Unicode's names of letters start with their script, or with one of these.
_SCRIPT_NAMES = {
    **dict.fromkeys(["Cjk", "Ideographic"], "Chinese"),
    **dict.fromkeys(["Hiragana", "Katakana"], "Japanese"),
}
_LETTERS_A_SYLLABLE = {"Chinese": 3, "Japanese": 2, "Hangul": 2}
_LONGEST_WITHOUT_KANA = 6  # A short Japanese caption may be all Chinese characters.
# How much of a caption another script may take. Names in Latin letters are common everywhere.
_MOST_OTHER_SCRIPT = 1 / 3
_MOST_LATIN = 2 / 3
_MOST_FOREIGN_CAPTIONS = 0.05
# About a tenth of the words of English captions, and no other language's.
_ENGLISH_WORDS = frozenset(["the", "with", "and", "of"])
_LEAST_ENGLISH_SHARE = 0.04
_FEWEST_ENGLISH_WORDS = 3
# Articles, conjunctions and prepositions of other languages in Latin letters. Those that are also
# English words, such as "die", "van" and "pour", are left out.
_FOREIGN_WORDS = frozenset(
    """
    ein eine einer einem einen eines der das dem und mit auf im ist zwei neben sich
    le les un une des du et dans sur avec sont est deux au aux devant
    el la los las una unos unas de del en con sobre por que dos junto
    um uma em com na da ao duas il di che nel nella sul sulla della uno gli
    een het op zijn twee naast ett och og som med av
    bir ve ile iki bu yang sebuah seorang dengan sedang dari ang ng sa mga isang
    w z ze jest przy je se ja joka egy az wa ya kwa katika
    """.split()
)
_PLAINLY_ENGLISH = _ENGLISH_WORDS | {"at", "are", "by", "from", "near", "this", "that", "to"}
_FEWEST_FOREIGN_WORDS = 3


def sample_of(texts: Sequence[str]) -> list[str]:
    """Drawn by lot, since every fifth caption may be of one kind."""
    rows = random.Random(0).sample(range(len(texts)), min(len(texts), _SAMPLE))
    return [texts[row][:_SAMPLED_CHARACTERS] for row in sorted(rows)]


def _unspaced_runs(text: str) -> list[str]:
    """The runs of letters of scripts without spaces, if those are most of the text."""
    runs = [] if text.isascii() else re.findall(f"{_LETTER}+", text)
    return runs if runs and 2 * sum(map(len, runs)) >= sum(map(str.isalpha, text)) else []


def _likeliest_language(letters: str) -> str:
    """Kana are a good part of any Japanese text, and a stray one does not make Chinese Japanese."""
    counts = {code: len(re.findall(f"[{span}]", letters)) for code, span in _UNSPACED.items()}
    return "ja" if 10 * counts["ja"] > len(letters) else max(counts, key=counts.__getitem__)


def unsegmented_language(sample: Sequence[str]) -> str | None:
    """The language of captions that have no spaces between their words."""
    text = "\n".join(sample)
    runs = _unspaced_runs(text)
    if not runs:
        return None
    letters = "".join(runs)
    code = _likeliest_language(letters)
    has_spaces = re.search(rf"{_LETTER}\s{_LETTER}", text)
    longest = _LONGEST_MEAN_RUN.get(code, _LONGEST_MEAN_RUN_ELSEWHERE)
    return code if not has_spaces or len(letters) > longest * len(runs) else None


def spaced_out_language(sample: Sequence[str]) -> str | None:
    """The language of captions that have a space after every character."""
    runs = _unspaced_runs("\n".join(sample))
    letters = "".join(runs)
    if len(runs) < _FEWEST_SPACED_OUT or len(letters) > _SPACED_OUT_MEAN_RUN * len(runs):
        return None
    return _likeliest_language(letters)


@cache
def _script(letter: str) -> str:
    name = re.split("[ -]", unicodedata.name(letter, "CJK"))[0].title()
    return _SCRIPT_NAMES.get(name, name)


def _amounts(caption: str, code: str) -> Counter[str]:
    """How much of a caption is in each script, in letters of an alphabet."""
    letters = Counter(map(_script, filter(str.isalpha, unicodedata.normalize("NFKC", caption))))
    del letters["Modifier"]
    has_kana = 10 * letters["Japanese"] > letters["Chinese"]
    if has_kana or (code == "ja" and letters["Chinese"] <= _LONGEST_WITHOUT_KANA):
        letters["Japanese"] += letters.pop("Chinese", 0)
    return +Counter({name: n * _LETTERS_A_SYLLABLE.get(name, 1) for name, n in letters.items()})


def other_script(sample: Sequence[str], code: str) -> tuple[str, float] | None:
    """The commonest script that is not the language's, and the share of captions with much of any
    such script, if that share is large enough to move the scores."""
    if _SCRIPT_OF.get(code, "Latin") == "Latin" and all(map(str.isascii, sample)):
        return None
    captions = list(filter(None, (_amounts(caption, code) for caption in sample)))
    if not captions:
        return None
    own = _SCRIPT_OF.get(code) or sum(captions, Counter[str]()).most_common(1)[0][0]
    foreign: Counter[str] = Counter()
    for amounts in captions:
        for name, amount in amounts.most_common():
            allowed = _MOST_LATIN if name == "Latin" else _MOST_OTHER_SCRIPT
            if name != own and amount > allowed * amounts.total():
                foreign[name] += 1
                break
    share = foreign.total() / len(captions)
    return (foreign.most_common(1)[0][0], share) if share >= _MOST_FOREIGN_CAPTIONS else None


def looks_english(sample: Sequence[str]) -> bool:
    words = " ".join(sample).lower().split()
    english = sum(word in _ENGLISH_WORDS for word in words)
    return english >= max(_FEWEST_ENGLISH_WORDS, _LEAST_ENGLISH_SHARE * len(words))


def looks_foreign(sample: Sequence[str]) -> bool:
    """Whether most captions have far more signs of another language than of English.

    A lack of English function words is no sign, since a list of nouns lacks them too.
    """
    captions = [words for text in sample if (words := re.findall(r"[^\W\d_]+", text.lower()))]
    foreign_words: set[str] = set()
    foreign_captions = 0
    for words in captions:
        signs = [word for word in words if word in _FOREIGN_WORDS or not word.isascii()]
        if len(signs) > 2 * sum(word in _PLAINLY_ENGLISH for word in words):
            foreign_words.update(signs)
            foreign_captions += 1
    return 2 * foreign_captions > len(captions) and len(foreign_words) >= _FEWEST_FOREIGN_WORDS
