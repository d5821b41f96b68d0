"""A language: how its captions become tokens and sentences, and what tags them."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from blindcap.reading.captions import DEFAULT_LANGUAGE
from blindcap.reading.formats.tagged import TaggedCaption
from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.notices import GRAVE, warn
from blindcap.text import scripts
from blindcap.text.sentences import split_sentences
from blindcap.text.tagged import given_tags, tokens_of
from blindcap.text.tokenizer import TOKENIZER
from blindcap.text.whole_words import WHOLE_WORDS, whole_words

SEGMENTERS = ("spaces", "characters", "jieba", "spacy", "none")
_USUAL_SEGMENTERS = {"zh": "jieba", "ja": "spacy", "th": "spacy"}
_USUAL_SEGMENTERS |= dict.fromkeys(("lo", "km", "my"), "characters")
# The languages for which spaCy has a pipeline that is named after news text.
_NEWS = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk".split()
# Full stops and question marks of other scripts, which need no space after them.
_SENTENCE_END = re.compile("(?<=[。！？।॥؟۔։።፧။។།])")
_FINISHED = re.compile(r"""[.!?。！？।॥؟۔։።፧။។།](?:[\s"'”’»)\]*_]|<[^<>\s]+>)*$""")
# NFKC takes the Thai and Lao vowel "am" apart, but the segmenters' dictionaries have it whole.
_SPLIT_AM = {
    "\u0e33": re.compile("\u0e4d([\u0e48-\u0e4b]?)\u0e32"),
    "\u0eb3": re.compile("\u0ecd([\u0ec8-\u0ecb]?)\u0eb2"),
}


@dataclass(frozen=True)
class Language:
    code: str = DEFAULT_LANGUAGE
    segmenter: str = "spaces"

    @classmethod
    def named(cls, code: str | None, segmenter: str | None = None) -> Language:
        """From what --language and --segmenter take."""
        short = re.split("[-_]", str(code or DEFAULT_LANGUAGE).strip().lower())[0]
        if not re.fullmatch("[a-z]{2,3}", short):
            raise BlindcapError(
                f"--language {code} is no language code. Give one such as de or zh."
            )
        chosen = (segmenter or _USUAL_SEGMENTERS.get(short, "spaces")).lower()
        if chosen not in SEGMENTERS:
            raise BlindcapError(
                f"There is no segmenter {segmenter!r}. Choose from {', '.join(SEGMENTERS)}."
            )
        if short == "en" and chosen not in ("spaces", "none"):
            raise BlindcapError(
                f"--segmenter {chosen} is for other languages than English. Add --language."
            )
        return cls(short, chosen)

    @property
    def is_english(self) -> bool:
        return self.code == "en"

    @property
    def _has_coco_tokens(self) -> bool:
        """Published scores of Chinese that comes segmented are on coco-caption's tokens too."""
        return self.code in ("en", "zh") and self.segmenter == "spaces"

    @property
    def tokenizer(self) -> str:
        """For the signature."""
        if self._has_coco_tokens:
            return TOKENIZER
        if self.segmenter == "none":
            return "none"
        return WHOLE_WORDS if self.segmenter == "spaces" else "nfkc-2"

    @property
    def fields(self) -> dict[str, str]:
        """What a signature or a model's record says of it. For plain English, nothing."""
        return {} if self == ENGLISH else {"language": self.code, "segmenter": self.segmenter}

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
        """Joined by spaces. They are in lower case and without punctuation, unless there is no
        segmenter, and the text's own spaces alone decide."""
        if self.segmenter == "none" and not isinstance(caption, TaggedCaption):
            return " ".join(caption.split())
        if self._has_coco_tokens:
            return tokens_of(caption)
        if isinstance(caption, TaggedCaption):
            words = (whole_words(word, self.code) for word, _ in caption.pairs)
            return " ".join(filter(None, words))
        if self.segmenter == "spaces":
            return whole_words(caption, self.code)
        words = (word.lower() for word in self.segments(caption))
        return " ".join(word for word in words if not _is_punctuation(word))

    def segments(self, caption: str) -> list[str]:
        """The segmenter's pieces, with capitals and punctuation."""
        text = unicodedata.normalize("NFKC", caption)
        if self.segmenter in ("spaces", "none"):
            return text.split()
        if self.segmenter != "characters":
            for vowel, halves in _SPLIT_AM.items():
                text = halves.sub(rf"\1{vowel}", text)
        text = text.replace("\u200b", " ")  # The zero-width space.
        return " ".join(_segmenter(self.segmenter, self.code)(text)).split()

    def given_tags(self, caption: str) -> str:
        """A tag for each token, joined by spaces; nothing for a caption that came without."""
        if self._has_coco_tokens or not isinstance(caption, TaggedCaption):
            return given_tags(caption)
        pairs = caption.pairs
        return " ".join(tag for word, tag in pairs for _ in whole_words(word, self.code).split())

    def sentences(self, caption: str) -> list[str]:
        if self.is_english or isinstance(caption, TaggedCaption):
            return split_sentences(caption)
        parts = (part for text in split_sentences(caption) for part in _SENTENCE_END.split(text))
        return [part for part in parts if any(map(str.isalnum, part))] or [caption]

    def whole_sentences(self, caption: str) -> str:
        """Without a last sentence that was cut off. A caption's only sentence always stays."""
        *earlier, last = self.sentences(caption)
        if not earlier or isinstance(caption, TaggedCaption) or _FINISHED.search(last):
            return caption
        return caption[: caption.rindex(last)].rstrip()

    def check(self, source: str, texts: Sequence[str]) -> None:
        """Refuse text that these tokens make no sense of, and warn of text in another language."""
        sample = scripts.sample_of(texts)
        if self.segmenter in ("spaces", "none") and (code := scripts.unsegmented_language(sample)):
            usual = Language.named(code).segmenter
            advice = f"Add --language {code}" if self.is_english else f"Use --segmenter {usual}"
            if not self.is_english and self.code not in _USUAL_SEGMENTERS:
                advice = f"Use --language {code}, or --segmenter characters"
            raise BlindcapError(
                f"{source} is in a script without spaces between words, so each caption would "
                f"count as a word or two. {advice}."
            )
        if self.segmenter not in ("characters", "none") and (
            code := scripts.spaced_out_language(sample)
        ):
            raise BlindcapError(
                f"{source} has a space between all characters, so each would count as a word. "
                "Remove the spaces, or score characters on all sides with "
                f"--language {code} --segmenter characters."
            )
        if foreign := scripts.other_script(sample, self.code):
            warn(
                "about {share:.0%} of the captions are in another script ({script}) than expected "
                "for the language {language}, so their tokens and scores may mean little. Score "
                "each language by itself, with its own --language.",
                GRAVE,
                about=source,
                script=foreign[0],
                share=foreign[1],
                language=self.code,
            )
        elif not self.is_english and scripts.looks_english(sample):
            warn(
                "many captions look like English, but the language is given as {language}. For "
                "English, leave --language out.",
                GRAVE,
                about=source,
                language=self.code,
            )


ENGLISH = Language()


def is_visibly_not_english(captions: Sequence[str]) -> bool:
    """Whether most of these captions are plainly in another language.

    >>> is_visibly_not_english(["Ein Hund liegt auf dem Sofa.", "Zwei Kinder mit einem Ball."])
    True
    >>> is_visibly_not_english(["dog sofa", "children ball café"])
    False
    """
    sample = scripts.sample_of(captions)
    _, share = scripts.other_script(sample, "en") or ("", 0.0)
    return share > 0.5 or scripts.looks_foreign(sample)


def _is_punctuation(word: str) -> bool:
    """Invisible characters, such as marks of writing direction, count as punctuation."""
    categories = map(unicodedata.category, word)
    return not word.isalnum() and all(name[0] == "P" or name == "Cf" for name in categories)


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
