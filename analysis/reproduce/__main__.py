"""Reproduce the paper, and carry it to every system in FOLDER/systems.

    python -m analysis.reproduce --data FOLDER [--work DIR] [training flags]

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
from analysis.reproduce.stages import Stages
from blindcap.support.bundled import bundled_path
from blindcap.support.console import run_command
from blindcap.support.errors import BlindcapError
from blindcap.support.files import staged

LADDER = ("noun", "verb", "adjective", "preposition")
LADDER_SYSTEMS = ("blip2", "show_and_tell")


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
    """The rungs are compared with each other only, so one epoch each will do."""
    short = ["--num_train_epochs=1", "--max_eval_samples=500"]
    keeps = [LADDER[: size + 1] for size in range(len(LADDER))]
    return [
        _model(layout, stages, f"ladder-{len(keep)}", [f"--keep={','.join(keep)}", *short, *extra])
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
    folder = stages.folder / name
    work = partial(
        blindcap.report,
        layout.references,
        systems,
        folder,
        model=models,
        split=layout.reference_split,
        train=layout.train if retrieval else None,
        train_split=layout.train_split,
        note=f"The translator was trained on {layout.description}.",
    )
    weights = [model / "model.safetensors" for model in models]
    stages.run(folder / "results.json", [layout.references, layout.train, *systems, *weights], work)
    return folder


def reproduce(argv: Sequence[str] | None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("runs/reproduction"))
    options, extra = parser.parse_known_args(argv)
    layout, stages = find_layout(options.data), Stages(options.work)
    model = _model(layout, stages, "translator", extra)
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


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(lambda: reproduce(argv))


if __name__ == "__main__":
    sys.exit(main())
