"""Store what the installed blindcap writes, in a folder named after its version."""

import contextlib
import inspect
import io
import json
import re
import shutil
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import blindcap
from blindcap.cli.commands import COMMANDS
from blindcap.cli.main import main

HERE = Path(__file__).parent
INPUTS = """references.json first.json second.json train.json validation.json judgments.jsonl
    objects.json synonyms.txt""".split()
FILES = "--references references.json --predictions first.json second.json --resamples 100"
CHAIR = "chair --objects objects.json --synonyms synonyms.txt"
TRAINING = (
    "--train_file train.json --validation_file validation.json --vocab_size 400 --hidden_size 16 "
    "--encoder_layers 1 --decoder_layers 1 --max_source_length 32 --max_target_length 32 "
    "--per_device_train_batch_size 24 --bf16 false --disable_tqdm true --learning_rate 0.02"
)
# Each file of results, and the command that writes or prints it.
RESULTS = {
    "score.json": f"score {FILES} --metrics coco spice_estimate {CHAIR} --per-image per-image.json",
    "bounds/results.json": f"bounds {FILES} --categories noun --output-dir bounds",
    "blind/results.json": f"blind {FILES} --model compact --metrics bleu --output-dir blind",
    "report/results.json": f"report {FILES} --model compact --metrics bleu cider_d --categories "
    "noun verb --output-dir report",
}
METHODS = "Scorer.rewards Scorer.reward_function Scorer.score Translator.load Translator.translate"


def parameters(name):
    found = inspect.signature(attrgetter(name)(blindcap)).parameters
    kinds = {key: parameter.kind.name for key, parameter in found.items() if key != "self"}
    return {
        "positional": [key for key, kind in kinds.items() if kind.startswith("POSITIONAL")],
        "keywords": [key for key, kind in kinds.items() if kind == "KEYWORD_ONLY"],
    }


def flags(command):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        main([command, "--help"])
    return sorted(set(re.findall(r"^  (--[\w-]+)(?=[\s,])", printed.getvalue(), re.MULTILINE)))


def interface():
    functions = [name for name in blindcap.__all__ if name not in ("__version__", "BlindcapError")]
    return {
        "names": sorted(blindcap.__all__),
        "functions": {name: parameters(name) for name in [*functions, *METHODS.split()]},
        "flags": {command: flags(command) for command in COMMANDS},
    }


def store(folder):
    def run(line):
        command = [sys.executable, "-m", "blindcap", *line.split()]
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout

    folder.mkdir()
    for name in INPUTS:
        shutil.copy(HERE / "0.3.0" / name, folder)
    (folder / "interface.json").write_text(json.dumps(interface(), indent=1))
    run("dataset --train train.json --validation validation.json --output-dir pairs")
    run(f"train {TRAINING} --max_steps 300 --output_dir compact")
    for name, line in RESULTS.items():
        printed = run(f"{line} --json")
        if not (folder / name).exists():
            (folder / name).write_bytes(printed)


if __name__ == "__main__":
    store(HERE / blindcap.__version__)
