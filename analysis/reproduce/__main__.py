"""Reproduce the paper, and carry it to every system in FOLDER/systems.

    python -m analysis.reproduce --data FOLDER [--work DIR] [--shipped] [--only PART...] [flags]

docs/reproduction.md describes FOLDER. Stages that are done are skipped, and a killed one resumes.
Other flags go to train_seq2seq.py, as in `--threads 1`.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import blindcap
from analysis.reproduce import paper, scaling
from analysis.reproduce.claims import PAPER_SYSTEMS
from analysis.reproduce.descriptions import description_tables
from analysis.reproduce.languages import language_table
from analysis.reproduce.layout import Layout, file_of, find_layout
from analysis.reproduce.models import trained
from analysis.reproduce.robustness import find_flickr, robustness_tables
from analysis.reproduce.stages import Stages
from analysis.weights.translator import EPOCHS
from blindcap.rendering.drawing import render
from blindcap.rendering.table import Table
from blindcap.support.console import run_command
from blindcap.support.staging import staged
from blindcap.translator.decoding.record import SHIPPED_MODEL, model_location

PARTS = ("report", "paper", "ladder", "scaling", "languages", "robustness", "descriptions")
_DEFAULT_PARTS = PARTS[:3]
LADDER = ("noun", "verb", "adjective", "preposition")
LADDER_SYSTEMS = ("blip2", "show_and_tell")
SCALING_SYSTEMS = ("blip2", "m2", "show_and_tell")
# The ladder's and the variants' models are compared with each other only, so one epoch will do.
_SHORT = ("--num_train_epochs=1", "--max_eval_samples=500")
# Each differs from the ladder's first rung in a single choice.
VARIANTS = {"seed-1": "--seed=1", "seed-2": "--seed=2", "en_core_web_sm": "--tagger=en_core_web_sm"}
_SHIPPED = Path(model_location(SHIPPED_MODEL))


def _weights(*models: Path | None) -> list[Path]:
    return [model / "model.safetensors" for model in models if model]


class Reproduction:
    """Each part is a method, which returns the file to look at."""

    def __init__(
        self, layout: Layout, stages: Stages, shipped: bool, extra: list[str], claims_images: int
    ) -> None:
        self._layout = layout
        self._stages = stages
        self._shipped = shipped
        self._extra = extra
        self._claims_images = claims_images
        self._scored = [file_of(layout.references), *layout.systems]

    def _model(self, name: str, *flags: str) -> Path:
        all_flags = [*self._layout.training_flags, *flags, *self._extra]
        return trained(self._stages, name, self._layout.training_files, all_flags)

    @cached_property
    def _translator(self) -> Path:
        return (
            _SHIPPED if self._shipped else self._model("translator", f"--num_train_epochs={EPOCHS}")
        )

    def _rung(self, size: int) -> Path:
        return self._model(f"ladder-{size}", f"--keep={','.join(LADDER[:size])}", *_SHORT)

    def _systems(self, names: Sequence[str]) -> list[Path]:
        return [path for path in self._layout.systems if path.stem in names] or self._layout.systems

    def _page(self, name: str, systems: list[Path], models: list[Path], train: str | None) -> Path:
        folder, references = self._stages.folder / name, self._layout.references
        skips = models == [_SHIPPED]
        options: dict[str, Any] = {"model": models, "train": train, "skip_training_images": skips}
        work = partial(blindcap.report, references, systems, folder, **options)
        inputs = [file_of(references), file_of(self._layout.train), *systems, *_weights(*models)]
        self._stages.run(folder / "results.json", inputs, work)
        return folder / "index.html"

    def report(self) -> Path:
        return self._page("report", self._layout.systems, [self._translator], self._layout.train)

    def ladder(self) -> Path:
        models = [self._rung(size) for size in range(1, len(LADDER) + 1)]
        return self._page("ladder", self._systems(LADDER_SYSTEMS), models, None)

    def paper(self) -> Path | str:
        if missing := set(PAPER_SYSTEMS) - {path.stem for path in self._layout.systems}:
            return f"skipped; it needs the systems {', '.join(sorted(missing))}"
        model = self._model("paper", *paper.TRAINING_FLAGS)
        inputs = [file_of(self._layout.val2014), *self._layout.systems, *_weights(model)]
        tables = self._stages.tables(
            "paper", inputs, lambda _: paper.paper_tables(self._layout, model)
        )
        with staged(self._stages.folder) as staging:
            (staging / "claims.md").write_bytes(tables.read_bytes())
        return self._stages.folder / "claims.md"

    def scaling(self) -> Path:
        models = {
            name: self._model(
                f"captions-{size}", f"--max_train_samples={size}", f"--num_train_epochs={EPOCHS}"
            )
            for name, size in scaling.SUBSETS.items()
        }
        models |= scaling.RELEASED | {"all": self._translator}

        def make(folder: Path) -> list[Table]:
            points = scaling.measure(self._layout, models, self._systems(SCALING_SYSTEMS))
            (folder / "scaling.png").write_bytes(render(scaling.scaling_figure(points), "png"))
            return [scaling.scaling_table(points)]

        return self._stages.tables("scaling", [*self._scored, *_weights(*models.values())], make)

    def languages(self) -> Path:
        table = language_table(self._layout.folder, self._stages, self._extra)
        with staged(self._stages.folder) as staging:
            (staging / "languages.md").write_text(table.markdown(), encoding="utf-8")
        return self._stages.folder / "languages.md"

    def descriptions(self) -> Path:
        tables = description_tables(self._layout, self._stages, self._claims_images)
        with staged(self._stages.folder) as staging:
            text = "\n".join(table.markdown() for table in tables)
            (staging / "descriptions.md").write_text(text, encoding="utf-8")
        return self._stages.folder / "descriptions.md"

    def robustness(self) -> Path:
        models = {"seed-42": self._rung(1)}
        models |= {name: self._model(name, *_SHORT, flag) for name, flag in VARIANTS.items()}
        flickr, own = find_flickr(self._layout.folder), None
        if flickr:
            flags = [*flickr.training_flags, *self._extra]
            own = trained(self._stages, "flickr8k", [flickr.captions], flags)
        return self._stages.tables(
            "robustness",
            [*self._scored, *_weights(self._translator, *models.values(), own)],
            lambda _: robustness_tables(self._layout, self._translator, models, flickr, own),
        )


def reproduce(argv: Sequence[str] | None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("runs/reproduction"))
    parser.add_argument("--shipped", action="store_true", help="report with the shipped translator")
    text = f"default: {' '.join(_DEFAULT_PARTS)}"
    parser.add_argument("--only", nargs="+", choices=PARTS, default=_DEFAULT_PARTS, help=text)
    parser.add_argument(
        "--robustness", action="store_true", help="also try other seeds, spaCy's tags and Flickr8k"
    )
    text = "also score N of each system's descriptions under claims"
    parser.add_argument("--claims-images", type=int, default=0, metavar="N", help=text)
    options, extra = parser.parse_known_args(argv)
    layout = find_layout(options.data)
    work = Reproduction(layout, Stages(options.work), options.shipped, extra, options.claims_images)
    for part in dict.fromkeys([*options.only, *["robustness"] * options.robustness]):
        print(f"{part.capitalize()}: {getattr(work, part)()}", flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(lambda: reproduce(argv))


if __name__ == "__main__":
    sys.exit(main())
