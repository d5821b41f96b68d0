"""Reproduce the paper, and carry it to every system in FOLDER/systems.

    python -m analysis.reproduce --data FOLDER [--work DIR] [--shipped] [--robustness] [flags]

docs/reproduction.md describes FOLDER. Stages that are done are skipped, and a killed one resumes.
Other flags go to train_seq2seq.py, as in `--num_pairs 500000`.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import blindcap
from analysis.reproduce.claims import PAPER_SYSTEMS, claims_table
from analysis.reproduce.layout import Layout, find_layout
from analysis.reproduce.robustness import Flickr, find_flickr, robustness_tables
from analysis.reproduce.stages import Stages
from blindcap.support.bundled import bundled_path
from blindcap.support.console import run_command
from blindcap.support.errors import BlindcapError
from blindcap.support.staging import staged
from blindcap.translation.record import SHIPPED_MODEL, model_location

LADDER = ("noun", "verb", "adjective", "preposition")
LADDER_SYSTEMS = ("blip2", "show_and_tell")
# The ladder's and the variants' models are compared with each other only, so one epoch will do.
_SHORT = ("--num_train_epochs=1", "--max_eval_samples=500")
# Each differs from the ladder's first rung in a single choice.
VARIANTS = {"seed-1": "--seed=1", "seed-2": "--seed=2", "en_core_web_sm": "--tagger=en_core_web_sm"}
_SHIPPED = Path(model_location(SHIPPED_MODEL))


def _train(flags: Sequence[str], folder: Path) -> None:
    script = bundled_path("train_seq2seq.py")
    command = [
        sys.executable,
        str(script),
        *flags,
        f"--output_dir={folder}",
        "--overwrite_output_dir",
    ]
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise BlindcapError(f"Training {folder} failed, for the reason above.")


def _model(layout: Layout, stages: Stages, name: str, flags: Sequence[str]) -> Path:
    folder = stages.folder / "models" / name
    work = partial(_train, [*layout.training_flags, *flags], folder)
    stages.run(folder / "blindcap.json", [*layout.training_files, *flags], work)
    return folder


def _ladder_models(layout: Layout, stages: Stages, extra: Sequence[str]) -> list[Path]:
    keeps = [LADDER[: size + 1] for size in range(len(LADDER))]
    return [
        _model(layout, stages, f"ladder-{len(keep)}", [f"--keep={','.join(keep)}", *_SHORT, *extra])
        for keep in keeps
    ]


def _report(
    layout: Layout,
    stages: Stages,
    name: str,
    systems: list[Path],
    models: list[Path],
    retrieval: bool,
) -> Path:
    folder, is_shipped = stages.folder / name, models == [_SHIPPED]
    work = partial(
        blindcap.report,
        layout.references,
        systems,
        folder,
        model=None if is_shipped else models,
        split=layout.reference_split,
        train=layout.train if retrieval else None,
        train_split=layout.train_split,
        note=None if is_shipped else f"The translator was trained on {layout.description}.",
    )
    weights = [model / "model.safetensors" for model in models]
    stages.run(folder / "results.json", [layout.references, layout.train, *systems, *weights], work)
    return folder


def _flickr_model(flickr: Flickr, stages: Stages, extra: Sequence[str]) -> Path:
    folder, flags = stages.folder / "models" / "flickr8k", [*flickr.training_flags, *extra]
    stages.run(folder / "blindcap.json", [flickr.captions, *flags], partial(_train, flags, folder))
    return folder


def _robustness(
    layout: Layout, stages: Stages, default: Path, first_rung: Path, extra: Sequence[str]
) -> Path:
    models = {"seed-42": first_rung}
    for name, flag in VARIANTS.items():
        models[name] = _model(layout, stages, name, [*_SHORT, *extra, flag])
    flickr = find_flickr(layout.folder)
    flickr_model = _flickr_model(flickr, stages, extra) if flickr else None
    product = stages.folder / "robustness" / "tables.md"

    def work() -> None:
        tables = robustness_tables(layout, default, models, flickr, flickr_model)
        with staged(product.parent) as staging:
            text = "\n".join(table.markdown() for table in tables)
            (staging / product.name).write_text(text, encoding="utf-8")

    used = [default, *models.values(), flickr_model]
    weights = [model / "model.safetensors" for model in used if model]
    stages.run(product, [layout.references, *layout.systems, *weights], work)
    return product


def reproduce(argv: Sequence[str] | None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("runs/reproduction"))
    parser.add_argument("--shipped", action="store_true", help="report with the shipped translator")
    parser.add_argument(
        "--robustness", action="store_true", help="also try other seeds, spaCy's tags and Flickr8k"
    )
    options, extra = parser.parse_known_args(argv)
    layout, stages = find_layout(options.data), Stages(options.work)
    model = _SHIPPED if options.shipped else _model(layout, stages, "translator", extra)
    report = _report(layout, stages, "report", layout.systems, [model], True)
    models = _ladder_models(layout, stages, extra)
    climbers = [path for path in layout.systems if path.stem in LADDER_SYSTEMS] or layout.systems
    ladder = _report(layout, stages, "ladder", climbers, models, False)
    systems = json.loads((report / "results.json").read_text())["systems"]
    if missing := [name for name in PAPER_SYSTEMS if name not in systems]:
        print(f"The paper's claims need the systems {', '.join(missing)}.", file=sys.stderr)
    else:
        with staged(options.work) as staging:
            (staging / "claims.md").write_text(claims_table(systems).markdown(), encoding="utf-8")
        print(f"Claims: {options.work / 'claims.md'}")
    print(f"Report: {report / 'index.html'}\nLadder: {ladder / 'index.html'}")
    if options.robustness:
        print(f"Robustness: {_robustness(layout, stages, model, models[0], extra)}")


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(lambda: reproduce(argv))


if __name__ == "__main__":
    sys.exit(main())
