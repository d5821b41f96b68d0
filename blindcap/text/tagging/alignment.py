"""Tags for blindcap's tokens from a tagger that cuts text in its own way.

A tagger is reliable only on words like those that it learned on. French `l'homme` is one token
here and two there. So it gets the caption as typed, and each token then takes the tag of the main
word that it overlaps.
"""

from __future__ import annotations

import re
import unicodedata

from blindcap.support.errors import require
from blindcap.text.language import Language

_NO_WORD = "SYM"
_BRACKET = re.compile("-[lr][rsc]b-")
_MAIN_TAGS = ("NN", "NNP", "VB", "JJ")
# jieba makes one word of a numeral and its classifier, which the tagger learned as two.
_CHINESE_COUNT = re.compile(
    "([0-9一二两兩三四五六七八九十百千几幾半]+|[多数數](?=[个個名位只隻]))"
    "([个個只隻条條辆輛位名群匹头頭张張把座架艘棵株朵块塊片杯碗盘盤件双雙对對排堆束根本台间間栋棟"
    "幢幅支枝瓶盒副顶頂套列队隊些家扇盏盞颗顆粒串份层層场場种種组組箱袋篮籃桶部节節段道])"
)
_SPACE_IN_JAPANESE = re.compile(r"(?<=[\u3000-\u9fff]) | (?=[\u3000-\u9fff])")


def text_to_tag(caption: str, language: Language) -> str:
    """The caption with its capitals and punctuation. Chinese has spaces between its words."""
    if language.code == "zh":
        return " ".join(map(_with_count_apart, _chinese_words(caption, language)))
    text = " ".join(unicodedata.normalize("NFC", caption).split())
    if language.code == "ja":
        return _SPACE_IN_JAPANESE.sub("", unicodedata.normalize("NFKC", text))
    return text.replace("’", "'")


def _chinese_words(caption: str, language: Language) -> list[str]:
    if language.segmenter in ("spaces", "jieba"):
        return language.segments(caption)
    require("Tagging Chinese", "jieba")
    return Language("zh", "jieba").segments(re.sub(r"\s+(?=[^\x00-\x7f])", "", caption))


def _with_count_apart(word: str) -> str:
    count = _CHINESE_COUNT.fullmatch(word)
    return " ".join(count.groups()) if count else word


def _tagged_words(answer: str) -> list[tuple[str, str]]:
    parts = (entry.rpartition("/") for entry in answer.split())
    return [(word, tag) for word, _, tag in parts]


def covers(text: str, answer: str) -> bool:
    """Whether the tagger's answer spells the text."""
    return "".join(word for word, _ in _tagged_words(answer)) == text.replace(" ", "")


def _letters(text: str) -> str:
    """What stays the same under every tokenizer."""
    plain = unicodedata.normalize("NFKD", text).casefold().replace("ı", "i")
    return "".join(filter(str.isalnum, plain))


def tags_of_tokens(tokens: str, answer: str, language: Language) -> str:
    """A tag for each token, joined by spaces. `answer` has the tagger's words as `word/TAG`."""
    words = [(_letters(word), tag) for word, tag in _tagged_words(answer)]
    text = "".join(letters for letters, _ in words)
    tag_of_letter = [tag for letters, tag in words for _ in letters]
    tags = []
    position = 0
    for token in tokens.split():
        letters = _letters(_BRACKET.sub("", token))
        start = text.find(letters, position) if letters else -1
        if start < 0:
            tags.append(_NO_WORD)
            continue
        position = start + len(letters)
        is_count = language.code == "zh" and _CHINESE_COUNT.fullmatch(token)
        tags.append("CD" if is_count else _main_tag(tag_of_letter[start:position]))
    return " ".join(tags)


def _main_tag(tags: list[str]) -> str:
    """Of the tags of a token's letters, a content word's, and then the one with most letters."""
    return max(dict.fromkeys(reversed(tags)), key=lambda tag: (tag in _MAIN_TAGS, tags.count(tag)))
