"""CoNLL-U: one word a line, with its tag."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from blindcap.reading.formats.tagged import TaggedCaption
from blindcap.reading.table import Table, numbered, of_captions
from blindcap.support.errors import BlindcapError

_IMAGE_COMMENT = re.compile(r"#\s*(?:image_id|newdoc id)\s*=\s*(.+)")
_SENTENCE_COMMENT = re.compile(r"#\s*sent_id\s*=\s*(.+?)(?:#\d+)?\s*")
_FIELDS = 10


@dataclass
class _Sentence:
    line: int
    image: str | None
    sentence_id: str | None
    words: list[tuple[str, str]] = field(default_factory=list)


def looks_like_conllu(lines: Sequence[str]) -> bool:
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    return bool(re.match(r"1(-\d+)?\t", first)) and first.count("\t") == _FIELDS - 1


def read_conllu(source: str, lines: Sequence[str]) -> Table:
    """Each sentence is one caption, of the image that the last `# image_id` comment named.

    Without such comments `# sent_id` is the image, and without either the file is line-aligned.
    """
    sentences: list[_Sentence] = []
    image = sentence_id = None
    is_open = False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            is_open, sentence_id = False, None
        elif match := _IMAGE_COMMENT.fullmatch(line):
            image = match[1]
        elif match := _SENTENCE_COMMENT.fullmatch(line):
            sentence_id = match[1]
        elif not line.startswith("#"):
            fields = line.split("\t")
            if not is_open:
                sentences.append(_Sentence(number, image, sentence_id))
                is_open = True
            if re.fullmatch(r"\d+[-.]\d+", fields[0]):  # A range of words, or an empty node.
                continue
            # The language's own tag (XPOS, fifth) comes before the universal one (UPOS, fourth).
            tags = [tag for tag in reversed(fields[3:5]) if tag != "_" and tag.split() == [tag]]
            if len(fields) != _FIELDS or not tags:
                raise BlindcapError(
                    f"{source}, line {number}: give each CoNLL-U word {_FIELDS} tab-separated "
                    "fields, with its Penn Treebank tag in the fifth (XPOS)."
                )
            sentences[-1].words.append((fields[1], tags[0]))
    images = [sentence.image if image else sentence.sentence_id for sentence in sentences]
    captions = [TaggedCaption.from_pairs(sentence.words) for sentence in sentences]
    place = numbered("line", [sentence.line for sentence in sentences])
    return of_captions(source, captions, place, images if any(images) else None)
