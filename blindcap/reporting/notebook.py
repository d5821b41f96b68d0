"""Results that show as tables in a notebook."""

from __future__ import annotations

from collections.abc import Mapping
from html import escape
from typing import Any

from blindcap.rendering.blocks import Answer
from blindcap.rendering.table import Table
from blindcap.reporting.terminal import Printed


class ShownDict(dict[str, Any]):
    """The results as `--json` prints them. A pickle or a copy of it is a plain dict."""

    def __init__(self, results: Mapping[str, Any], blocks: Printed) -> None:
        super().__init__(results)
        self._blocks = blocks

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return dict, (dict(self),)

    def _repr_html_(self) -> str:
        warnings = (f"Warning: {text}" for text in self["warnings"])
        html = map(_html, filter(None, [*self._blocks, *warnings]))
        return f"{''.join(html)}<p><code>{escape(self['signature'])}</code></p>"


def _html(block: Table | Answer | str) -> str:
    if isinstance(block, Answer):
        return f"<p><b>{escape(block.question)}</b> {escape(block.verdict)}</p>"
    return block.html() if isinstance(block, Table) else f"<p>{escape(block)}</p>"
