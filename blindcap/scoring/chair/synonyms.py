"""The words that name objects: CHAIR's list for COCO, or AMBER's."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from blindcap.reading.decoding import read_text
from blindcap.scoring.chair.labels import read_json
from blindcap.scoring.chair.mentions import Synonyms
from blindcap.support.downloads import cached_download
from blindcap.support.errors import BlindcapError

SYNONYMS_URL = (
    "https://raw.githubusercontent.com/LisaAnne/Hallucination/"
    "6e4d33c4bedf6dfcd24c61bf527f40714717be47/data/synonyms.txt"
)
SYNONYMS_SHA256 = "b685537b36fe21b791c87151b96a991ceb582edff19f3da204dcc7a7905502f2"


def _plain(names: Iterable[str]) -> list[str]:
    return [" ".join(name.lower().split()) for name in names if name.strip()]


def _rows(text: str) -> list[list[str]]:
    """A line for each object: its name, then its other names, with commas between."""
    lines = (line.replace(";", ",").replace("\t", ",") for line in text.splitlines())
    return [names for line in lines if (names := _plain(line.split(",")))]


def coco_synonyms(path: str | None) -> Synonyms:
    if path is None:
        url = os.environ.get("BLINDCAP_SYNONYMS_URL", SYNONYMS_URL)
        try:
            path = str(cached_download(url, "chair-synonyms.txt", SYNONYMS_SHA256))
        except BlindcapError as error:
            raise BlindcapError(f"{error} Or give CHAIR's file with --synonyms.") from None
    object_of = {name: names[0] for names in _rows(read_text(path)) for name in names}
    if not object_of or any(name.startswith(("{", "[")) for name in object_of):
        raise BlindcapError(f"{path} is no list of synonyms. Write lines like: couch, sofa")
    return Synonyms(object_of)


def amber_synonyms(labels: Iterable[str], path: str | None, safe_words: str | None) -> Synonyms:
    """Each word is an object of its own, since "ground" may stand for grass or for a road."""
    safe = set(_plain(read_text(safe_words).splitlines())) if safe_words else set()
    related: dict[str, list[str]] = {}
    if path is None:
        raise BlindcapError(
            "AMBER's scores need its relation.json, or other words for a real object would count "
            "as invented. Add it with --synonyms."
        )
    if not (text := read_text(path)).lstrip().startswith(("{", "[")):
        related = {names[0]: names[1:] for names in _rows(text)}
    else:
        try:
            content = read_json(text)
            if not isinstance(content, Mapping):
                safe.update(_plain(row["word"] for row in content if row.get("always_safe")))
                content = {row["word"]: row["synonyms"] for row in content if "synonyms" in row}
            related = {_plain([word])[0]: _plain(others) for word, others in content.items()}
        except (ValueError, TypeError, KeyError, AttributeError, IndexError):
            raise BlindcapError(
                f'{path} is no list of synonyms. Give JSON such as {{"road": ["street"]}}.'
            ) from None
    words = {*labels, *related, *(word for others in related.values() for word in others)}
    return Synonyms({word: word for word in words}, related, safe)
