"""Time blindcap beside its peers. Run it from the repository's root, on an idle machine.

    python -m analysis.benchmark --data FOLDER [PART ...]

FOLDER is laid out as docs/reproduction.md describes. `training` also runs without it.
"""

from __future__ import annotations

import argparse
import compileall
import importlib
import os
import tempfile
from pathlib import Path

import blindcap
from analysis.benchmark.timing import Setup
from blindcap.translator.decoding.record import SHIPPED_MODEL

PARTS = (
    "scoring",
    "report",
    "growth",
    "own_style",
    "training",
    "translation",
    "captioning",
    "million",
)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"default: {' '.join(PARTS)}")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--model", default=SHIPPED_MODEL, help="default: the shipped translator")
    parser.add_argument("--repeats", type=int, default=5, help="medians are of this many runs")
    parser.add_argument("--pairs", type=int, default=51_200, help="for the training part")
    parser.add_argument("--pictures", type=int, default=64, help="for the captioning part")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()}")
    os.environ["TQDM_DISABLE"] = "1"
    # pip compiled the peers when it installed them. It leaves an editable install uncompiled.
    compileall.compile_dir(Path(blindcap.__file__).parent, quiet=1)
    for part in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            setup = Setup(
                options.data,
                Path(scratch),
                options.model,
                options.repeats,
                options.pairs,
                options.pictures,
            )
            for table in importlib.import_module(f"analysis.benchmark.{part}").run(setup):
                print(table.markdown(), flush=True)


if __name__ == "__main__":
    main()
