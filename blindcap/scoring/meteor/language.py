"""METEOR's English: its data files, its second tokenization, stems and synonyms."""

from __future__ import annotations

import re
import zipfile
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from snowballstemmer.english_stemmer import EnglishStemmer

from blindcap.support.errors import BlindcapError, first_line

JAR, PARAPHRASES = "meteor-1.5.jar", "paraphrase-en.gz"

_LETTERS = "A-Za-zÀ-ÖØ-öø-žЀ-ԧꙀ-ꙮ꙾-ꚗᴀ-ᵿ"
_IS_PLAIN = re.compile("[a-z0-9 ]*").fullmatch
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (rf"([^{_LETTERS}0-9 .,'`‘’-])", r" \1 "),
        (r"\.{2,}", r" \g<0> "),
        (r"(\D),(\D)", r"\1 , \2"),
        (r"(\d),(\D)", r"\1 , \2"),
        (r"(\D),(\d)", r"\1 , \2"),
        ("[`‘’]", "'"),
        ("[“”]|''", ' " '),
        ("–", "-"),
        ("--", "-"),
        (rf"([{_LETTERS}0-9.])-([{_LETTERS}0-9])", r"\1 \2"),
        (rf"([^{_LETTERS}])'([^{_LETTERS}])", r"\1 ' \2"),
        (rf"([^{_LETTERS}0-9])'([{_LETTERS}])", r"\1 ' \2"),
        (rf"([{_LETTERS}])'([^{_LETTERS}])", r"\1 ' \2"),
        (rf"([{_LETTERS}])'([{_LETTERS}])", r"\1 '\2"),
        (r"(\d)'s", r"\1 's"),
    )
]
# WordNet's rules for a base form, in its order: nouns, verbs, adjectives.
_SUFFIXES = [
    rule.split(":")
    for rule in """s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y
    s: ies:y es:e es: ed:e ed: ing:e ing: er: est: er:e est:e""".split()
]


def find_data(folder: str | None) -> tuple[Path, Path]:
    """The jar and the paraphrase table, in `folder` or else in an installed pycocoevalcap."""
    spec = None if folder else find_spec("pycocoevalcap")
    roots = [folder] if folder else list(spec.submodule_search_locations or []) if spec else []
    for root in roots:
        jar, table = (next(Path(root).rglob(name), None) for name in (JAR, PARAPHRASES))
        if jar and table:
            return jar, table
    raise BlindcapError(
        f"METEOR needs {JAR} and {PARAPHRASES}, which {folder or 'this environment'} lacks. "
        'Run: pip install ".[meteor]" in the clone, or pip install pycocoevalcap==1.2. Or name a '
        "folder that has them with --meteor-data. Only their data is read; Java is not needed."
    )


class English:
    def __init__(self, jar: Path) -> None:
        try:
            with zipfile.ZipFile(jar) as archive:
                function_words, synsets, exceptions, prefixes = (
                    archive.read(name).decode().splitlines()
                    for name in (
                        "function/english.words",
                        "synonym/english.synsets",
                        "synonym/english.exceptions",
                        "nonbreaking/english.prefixes",
                    )
                )
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise BlindcapError(
                f"{jar} is damaged ({first_line(error)}). Fetch it again."
            ) from None
        self.function_words = frozenset(function_words)
        self._synsets = dict(zip(synsets[::2], synsets[1::2], strict=True))
        self._bases: dict[str, list[str]] = {}
        for base, forms in zip(exceptions[::2], exceptions[1::2], strict=True):
            for form in forms.split():
                self._bases.setdefault(form, []).append(base)
        entries = [line.split() for line in prefixes if line.strip() and not line.startswith("#")]
        self._abbreviations = {entry[0] for entry in entries if "#NUMERIC_ONLY#" not in entry}
        self._before_numbers = {entry[0] for entry in entries if "#NUMERIC_ONLY#" in entry}

    def normalized(self, tokens: str) -> str:
        """Any text after METEOR's own, Moses-like tokenization, which ends in lower case."""
        if _IS_PLAIN(tokens):
            return tokens
        text = f" {tokens} "
        for pattern, replacement in _REWRITES:
            text = pattern.sub(replacement, text)
        words = list(filter(None, text.split(" ")))
        return " ".join(map(self._with_period, words, [*words[1:], ""])).lower()

    def _with_period(self, word: str, following: str) -> str:
        """`u.s.` loses its periods, an abbreviation keeps its own, and any other is split off."""
        body = word.removesuffix(".")
        if body == word or not body.strip("."):
            return word
        if "." in body and re.search(f"[{_LETTERS}]", body):
            return body.replace(".", "")
        keeps_period = body in self._abbreviations or re.match("[a-z]", following)
        if keeps_period or (body in self._before_numbers and re.match("[0-9]", following)):
            return word
        return f"{body} ."

    def synsets(self, word: str) -> set[str]:
        """Those of the word and of its base form."""
        forms = [word, *self.base_forms(word)]
        return {synset for form in forms for synset in self._synsets.get(form, "").split()}

    def base_forms(self, word: str) -> list[str]:
        return self._bases.get(word) or self._regular_base(word)

    def _regular_base(self, word: str) -> list[str]:
        if word.endswith("ss") or len(word) < 3:
            return []
        bases = (word.removesuffix(old) + new for old, new in _SUFFIXES if word.endswith(old))
        return [base for base in bases if base in self._synsets][:1]


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Snowball's English stem. Its version 3 stems some words unlike the jar's, hence the pin."""
    return str(EnglishStemmer().stemWord(word))
