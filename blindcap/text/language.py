"""A language: how its captions become tokens and sentences, and what tags them."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from blindcap.reading.tagged import TaggedCaption
from blindcap.support.errors import BlindcapError, first_line
from blindcap.text.sentences import split_sentences
from blindcap.text.tagged import tokens_of
from blindcap.text.tokenizer import TOKENIZER

SEGMENTERS = ("spaces", "characters", "jieba", "spacy")
_USUAL_SEGMENTERS = {"zh": "jieba", "ja": "spacy", "th": "spacy"}
_USUAL_SEGMENTERS |= dict.fromkeys(("lo", "km", "my"), "characters")
# The languages for which spaCy has a pipeline that is named after news text.
_NEWS = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk".split()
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
_SAMPLE = 300


@dataclass(frozen=True)
class Language:
    code: str = "en"
    segmenter: str = "spaces"

    @classmethod
    def named(cls, code: str | None, segmenter: str | None = None) -> Language:
        """From what --language and --segmenter take."""
        short = re.split("[-_]", str(code or "en").strip().lower())[0]
        if not re.fullmatch("[a-z]{2,3}", short):
            raise BlindcapError(
                f"--language {code} is no language code. Give one such as de or zh."
            )
        chosen = (segmenter or _USUAL_SEGMENTERS.get(short, "spaces")).lower()
        if chosen not in SEGMENTERS:
            raise BlindcapError(
                f"There is no segmenter {segmenter!r}. Choose from {', '.join(SEGMENTERS)}."
            )
        if short == "en" and chosen != "spaces":
            raise BlindcapError(
                f"--segmenter {chosen} is for other languages than English. Add --language."
            )
        return cls(short, chosen)

    @property
    def is_english(self) -> bool:
        return self.code == "en"

    @property
    def tokenizer(self) -> str:
        """For the signature. Between spaces, every language gets coco-caption's tokens."""
        return TOKENIZER if self.segmenter == "spaces" else "nfkc-1"

    @property
    def fields(self) -> dict[str, str]:
        """What a signature or a model's record says of it, which for English is nothing."""
        return {} if self.is_english else {"language": self.code, "segmenter": self.segmenter}

    @property
    def flags(self) -> str:
        return (
            " ".join(f"--{name} {value}" for name, value in self.fields.items()) or "no --language"
        )

    @property
    def pipeline(self) -> str:
        """spaCy's tagger for a language other than English."""
        if self.code != "zh" and self.code not in _NEWS:
            raise BlindcapError(
                f"spaCy has no tagger for the language {self.code}. Name a pipeline of your own "
                "with --tagger, or give tagged text."
            )
        return "zh_core_web_sm" if self.code == "zh" else f"{self.code}_core_news_sm"

    def tokens(self, caption: str) -> str:
        """Lower-cased, without punctuation, and joined by spaces."""
        if self.segmenter == "spaces" or isinstance(caption, TaggedCaption):
            return tokens_of(caption)
        pieces = _segmenter(self.segmenter, self.code)(unicodedata.normalize("NFKC", caption))
        return " ".join(
            word for word in " ".join(pieces).lower().split() if not _is_punctuation(word)
        )

    def as_written(self, caption: str, tokens: str) -> str:
        """The tokens with their capitals, which tell a German tagger the nouns."""
        text = unicodedata.normalize("NFC", caption)
        lower, words, position = text.lower(), [], 0
        for token in tokens.split():
            found = lower.find(token, position) if len(lower) == len(text) else -1
            words.append(token if found < 0 else text[found : found + len(token)])
            position = position if found < 0 else found + len(token)
        return " ".join(words)

    def sentences(self, caption: str) -> list[str]:
        if self.is_english or isinstance(caption, TaggedCaption):
            return split_sentences(caption)
        parts = (
            part for one in split_sentences(caption) for part in re.split("(?<=[。！？])", one)
        )
        return [part for part in parts if any(map(str.isalnum, part))] or [caption]

    def check(self, source: str, texts: Sequence[str]) -> None:
        """Unsegmented text is one word a caption, and its scores would mean nothing."""
        sample = " ".join(texts[:: max(1, len(texts) // _SAMPLE)])[:100_000]
        if self.segmenter != "spaces" or sample.isascii():
            return
        runs = re.findall(f"{_LETTER}+", sample)
        letters = "".join(runs)
        if 2 * len(letters) < sum(map(str.isalpha, sample)) or not runs:
            return
        code = next(code for code, span in _UNSPACED.items() if re.search(f"[{span}]", letters))
        has_spaces = re.search(rf"{_LETTER} {_LETTER}", sample)
        if not has_spaces or len(letters) / len(runs) > _LONGEST_MEAN_RUN.get(
            code, _LONGEST_MEAN_RUN_ELSEWHERE
        ):
            advice = (
                f"Add --language {code}"
                if self.is_english
                else f"Use --segmenter {Language.named(code).segmenter}"
            )
            raise BlindcapError(
                f"{source} is in a script without spaces between words, so each caption would "
                f"count as a word or two. {advice}."
            )


ENGLISH = Language()


def _is_punctuation(word: str) -> bool:
    return not word.isalnum() and all(unicodedata.category(char)[0] == "P" for char in word)


@cache
def _segmenter(name: str, code: str) -> Callable[[str], Iterable[str]]:
    if name == "characters":  # A number or a word in Latin letters stays whole.
        return re.compile(r"[0-9A-Za-zÀ-ɏ]+|\S").findall
    try:
        if name == "jieba":
            import jieba

            jieba.setLogLevel(logging.WARNING)
            return jieba.cut
        import spacy

        tokenizer = spacy.blank(code).tokenizer
    except ImportError as error:
        extra = "zh" if name == "jieba" else code
        fix = (
            f'Run: pip install ".[{extra}]" in the clone, or use'
            if extra in _USUAL_SEGMENTERS
            else "Use"
        )
        raise BlindcapError(
            f"--segmenter {name} is not there for {code} ({first_line(error)}). {fix} --segmenter "
            "characters."
        ) from None
    return lambda text: (token.text for token in tokenizer(text))
