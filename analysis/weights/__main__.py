"""Rebuild the weights that blindcap ships. Their cards in blindcap/weights say what each needs.

    python -m analysis.weights --data FOLDER [tagger translator accord spice chance]

FOLDER is laid out as docs/reproduction.md describes. The others learn from the shipped tagger.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from analysis.weights import chance, tagger, translator
from analysis.weights.accord import build as accord
from analysis.weights.spice import build as spice
from analysis.weights.spice.error import error_table
from blindcap.support.console import run_command
from blindcap.support.weights import SHIPPED
from blindcap.text.tagging.pipeline import find_pipeline

PARTS = ("tagger", "translator", "accord", "spice", "chance")


def rebuild(argv: Sequence[str] | None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"default: {' '.join(PARTS)}")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("runs/weights"))
    parser.add_argument("--output", type=Path, default=SHIPPED, help="default: blindcap/weights")
    parser.add_argument("--tagger-teacher", default="en_core_web_trf", help="a name or a folder")
    parser.add_argument("--no-teacher", action="store_true", help="accord from the captions alone")
    options = parser.parse_args(argv)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()}")
    data, work, output = options.data, options.work, options.output
    work.mkdir(parents=True, exist_ok=True)
    if "tagger" in options.parts:
        teacher = find_pipeline(options.tagger_teacher).location
        print(tagger.build(data, work, output / "tagger", teacher).markdown())
    if "translator" in options.parts:
        translator.build(data, work, output / "translator")
    if "accord" in options.parts:
        accord.build(data, work, output / "accord", None if options.no_teacher else accord.TEACHER)
    if "spice" in options.parts:
        spice.build(data, output / "spice")
        print(error_table(data, output / "spice").markdown())
    if "chance" in options.parts:
        chance.build(data, output / "chance")


if __name__ == "__main__":
    sys.exit(run_command(lambda: rebuild(None)))
