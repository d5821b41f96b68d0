"""Image ids: one spelling for each image, and never one spelling for two."""

from __future__ import annotations

import re
from numbers import Integral

from blindcap.reading.limits import MAX_ID_CHARACTERS
from blindcap.support.errors import BlindcapError, excerpt

_EXTENSION = r"\.(?i:jpe?g|png|gif|bmp|webp|tiff?)"
_FILE_NAME = re.compile(rf"{_EXTENSION}(?:\.\d+)?(?:(?:#[a-z]+)?#\d+)?$")
_CAPTION_NUMBER = re.compile(r"(?:#[a-z]+)?#\d+$")
_GROUPED = re.compile(r"([1-9][0-9]{0,2}(?:[,'’ \u00a0\u202f][0-9]{3})+)(?:\.0+)?")
_NUMBER = re.compile(r"(0|[1-9][0-9]*)(?:\.0+|(?i:\.jpg))?")
_COCO_NAME = re.compile(
    rf"(?:.*[/\\])?(?:COCO_((?:train|val|test)20\d\d)_)?([0-9]{{12}})(?:{_EXTENSION})?"
)
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")
_LIST_OF_ONE = re.compile(r"""\s*(?:tensor\()?\[\s*(["']?)([^"'\[\]]+)\1\s*\]\)?\s*""")
_COCO_DIGITS = 12
_LINE = "line-"


def unwrapped(raw: object) -> object:
    """An id as chat formats and data loaders hold it: in a list of one, or as a picture's path."""
    if type(raw) is int:
        return raw
    if isinstance(raw, list | tuple) and len(raw) == 1:
        raw = raw[0]
    if isinstance(raw, dict) and "path" in raw:
        return raw["path"]
    listed = _LIST_OF_ONE.fullmatch(raw) if isinstance(raw, str) and "[" in raw else None
    return listed[2] if listed else raw


def image_id(raw: object) -> str:
    """`42`, `"42"`, `42.0`, `"42.jpg"` and `"COCO_val2014_000000000042.jpg"` all give `"42"`.

    Other names lose only `.jpg` and Flickr's caption number (`#3`). Folders, other extensions and
    leading zeros stay, because they can be all that tells two images apart.
    """
    if type(raw) is int:  # The usual case, which needs none of the slow tests below.
        return str(raw)
    if not isinstance(raw, str):
        if isinstance(raw, Integral) and not isinstance(raw, bool):
            return str(raw)
        if isinstance(raw, float) and raw.is_integer() and abs(raw) < 2**53:
            return str(int(raw))
        raise BlindcapError(f"{excerpt(raw)} is no image id. Use a whole number or a file name.")
    text = raw.strip()
    if text.isascii() and text.isdigit() and len(text) < _COCO_DIGITS:
        return text
    if grouped := _GROUPED.fullmatch(text):  # A spreadsheet's 391,895.
        text = re.sub("[^0-9]", "", grouped[1])
    if not 0 < len(text) <= MAX_ID_CHARACTERS or not text.isprintable():
        raise BlindcapError(
            f"{excerpt(text)} is no image id. Give each caption its image's number or file name."
        )
    if "#" in text and is_file_name(text):
        text = _CAPTION_NUMBER.sub("", text)
    if match := _NUMBER.fullmatch(text):
        return match[1]
    if match := _COCO_NAME.fullmatch(text):
        return str(int(match[2]))
    if _ROUNDED.fullmatch(text):
        raise BlindcapError(
            f"the image id {text!r} was rounded by a spreadsheet. "
            "Export the file again with the id column formatted as text."
        )
    return text[:-4] if len(text) > 4 and text[-4:].lower() == ".jpg" else text


def without_caption_number(image: str) -> str:
    return _CAPTION_NUMBER.sub("", image)


def same_file(first: str, second: str) -> bool:
    """Whether two spellings that `image_id` maps to one id can name the same image."""
    one, other = _COCO_NAME.fullmatch(first), _COCO_NAME.fullmatch(second)
    if not (one and other):
        return True
    if one[1] and other[1]:
        return one[1] == other[1]
    folders = [match.string[: match.start(2)] for match in (one, other) if not match[1]]
    return len(set(filter(None, folders))) < 2


def is_file_name(text: str) -> bool:
    return bool(_FILE_NAME.search(text))


def looks_like_id(text: str) -> bool:
    """True for numbers, image file names and codes with a digit; false for words and captions."""
    text = text.strip()
    is_code = " " not in text and any(map(str.isdigit, text))
    return is_file_name(text) or is_code or bool(_GROUPED.fullmatch(text))


def line_id(number: int) -> str:
    """The id of a caption known only by its position. It can never meet a real image's number."""
    return f"{_LINE}{number}"


def line_number(image: str) -> int:
    return int(image.removeprefix(_LINE))


def is_line_id(raw: object) -> bool:
    return isinstance(raw, str) and raw.startswith(_LINE) and raw[len(_LINE) :].isdigit()


def sort_key(image: str) -> tuple[int, str]:
    """Numeric order for numbers, so that no result depends on the order of a file."""
    return len(image), image


def as_number(image: str) -> int | str:
    """COCO's tools want numeric ids as JSON numbers."""
    return int(image) if re.fullmatch("0|[1-9][0-9]*", image) else image
