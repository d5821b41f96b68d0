"""Train the default translator, and pack it small enough to ship."""

from __future__ import annotations

import json
import zlib
from dataclasses import replace
from pathlib import Path

from safetensors.numpy import load_file, save

from analysis.annotations import train2014
from blindcap.cli.commands import train
from blindcap.support.errors import BlindcapError
from blindcap.translator.decoding.record import RECORD_FILE, load_record

_SETTINGS = ("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json")
_WEIGHTS = "model.safetensors"
_VERSION = 2  # Of the shipped weights, in the signature.
EPOCHS = 2
_LENGTH_PENALTY = 0.0  # Of 0, 0.5 and 1, the best on validation images.


def pack(trained: Path, folder: Path) -> None:
    """Half precision and JSON without spaces. blindcap loads it in full precision."""
    record = load_record(str(trained))
    assert record
    arrays = {
        name: array.astype("float16") for name, array in load_file(trained / _WEIGHTS).items()
    }
    weights = save(arrays, {"format": "pt"})
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _WEIGHTS).write_bytes(weights)
    for name in _SETTINGS:
        content = json.loads((trained / name).read_bytes())
        if "length_penalty" in content:
            content["length_penalty"] = _LENGTH_PENALTY
        (folder / name).write_text(json.dumps(content, separators=(",", ":")) + "\n")
    name = f"blindcap-translator-{_VERSION}+{zlib.crc32(weights):08x}"
    files = sorted([*_SETTINGS, _WEIGHTS, RECORD_FILE, "README.md"])
    replace(record, name=name, files=files).save(folder)


def build(data: Path, work: Path, folder: Path) -> None:
    flags = {
        "train_file": train2014(data),
        "num_train_epochs": EPOCHS,
        "validation_file": data / "coco/validation.tsv.gz",
        "max_eval_samples": 5000,
        "output_dir": work / "translator",
        "overwrite_output_dir": True,
    }
    if train([f"--{name}={value}" for name, value in flags.items()]):
        raise BlindcapError("Training the translator failed, for the reason above.")
    pack(work / "translator", folder)
