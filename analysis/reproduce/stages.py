"""Skipping work whose inputs have not changed since it was done."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from blindcap.rendering.table import Table
from blindcap.support.files import read_versioned
from blindcap.support.staging import staged, write_json
from blindcap.version import __version__

logger = logging.getLogger("blindcap.reproduce")

FORMAT_VERSION = 1


def _fingerprint(inputs: Sequence[Path | str]) -> str:
    digest = hashlib.sha256(__version__.encode())
    for item in inputs:
        content = (
            item.name.encode() + item.read_bytes() if isinstance(item, Path) else item.encode()
        )
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()


class Stages:
    def __init__(self, folder: Path) -> None:
        self.folder, self._ledger = folder, folder / "stages.json"

    def _done(self) -> dict[str, str]:
        return read_versioned(self._ledger, FORMAT_VERSION)["done"] if self._ledger.exists() else {}

    def run(self, product: Path, inputs: Sequence[Path | str], work: Callable[[], object]) -> None:
        """`work` writes `product` last. Paths among the inputs count by name and content."""
        name = product.parent.relative_to(self.folder).as_posix()
        if product.exists() and self._done().get(name) == _fingerprint([*inputs, product]):
            logger.info("Skipping %s, which is done.", name)
            return
        logger.info("Making %s.", name)
        work()
        done = self._done() | {name: _fingerprint([*inputs, product])}
        write_json(self._ledger, {"format_version": FORMAT_VERSION, "done": done})

    def tables(
        self, name: str, inputs: Sequence[Path], make: Callable[[Path], list[Table]]
    ) -> Path:
        """A stage that writes NAME/tables.md. `make` may put other files into the given folder."""
        product = self.folder / name / "tables.md"

        def work() -> None:
            with staged(product.parent) as staging:
                text = "\n".join(table.markdown() for table in make(staging))
                (staging / product.name).write_text(text, encoding="utf-8")

        self.run(product, inputs, work)
        return product
