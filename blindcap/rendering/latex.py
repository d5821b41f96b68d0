"""Users' text as LaTeX that compiles, whatever it holds."""

from __future__ import annotations

import re
import unicodedata

from blindcap.support.console import printable

_ESCAPES = {
    **{char: "\\" + char for char in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{
        "†": r"$\dagger$",
        "‡": r"$\ddagger$",
        "↓": r"$\downarrow$",
        "≥": r"$\geq$",
        "×": r"$\times$",
    },
    # At the start of a row, these would be read as arguments of the \\ before it.
    **{"[": "{[}", "]": "{]}", "*": "{*}"},
}
_SET_BY_PDFLATEX = frozenset(
    "ßæøœłÆØŒŁ–—±°‘’“”àáâãäåçèéêëìíîïñòóôõöùúûüýÿčšžřěńśÀÁÂÃÄÅÇÈÉÊËÍÑÓÖÚÜČŠŽ"
)
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi".split()


def _character(char: str) -> str:
    if char in _ESCAPES:
        return _ESCAPES[char]
    if char.isascii() or char in _SET_BY_PDFLATEX:
        return char
    if "α" <= char <= "ξ":
        return f"$\\{_GREEK[ord(char) - ord('α')]}$"
    # pdfLaTeX would stop at it, and shows its number. XeLaTeX and LuaLaTeX set the character.
    return rf"\ifdefined\Umathchar {char}\else{{[U+{ord(char):04X}]}}\fi{{}}"


def escaped(text: str) -> str:
    characters = "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub("-(?=-)", "-{}", characters)
