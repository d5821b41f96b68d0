"""Finding the captions and the systems in a data folder."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from blindcap.support.errors import BlindcapError
from blindcap.support.files import visible_files


@dataclass(frozen=True)
class Layout:
    folder: Path
    description: str
    systems: list[Path]
    train: Path
    validation: Path
    references: Path
    train_split: str | None = None
    reference_split: str | None = None

    @property
    def training_files(self) -> list[Path]:
        return [self.train, self.validation]

    @property
    def training_flags(self) -> list[str]:
        flags = {
            "train_file": self.train,
            "validation_file": self.validation,
            "train_split": self.train_split,
            "validation_split": self.reference_split,
            "max_eval_samples": 5000,
        }
        return [f"--{name}={value}" for name, value in flags.items() if value]


def find_layout(folder: Path) -> Layout:
    def find(*names: str) -> list[Path]:
        found = [next(iter(sorted(folder.rglob(name))), None) for name in names]
        return [path for path in found if path] if all(found) else []

    systems = sorted(path for path in visible_files(folder / "systems") if path.suffix != ".md")
    if not systems:
        raise BlindcapError(f"{folder / 'systems'} has no files. Put each system's captions there.")
    if files := find("captions_train2014.json", "captions_val2014.json"):
        return Layout(folder, "COCO train2014", systems, files[0], files[1], files[1])
    if files := find("annotations_trainval2014.zip"):
        archive = files[0]
        splits = "train2014", "val2014"
        return Layout(folder, "COCO train2014", systems, archive, archive, archive, *splits)
    if files := find("train.tsv.gz", "validation.tsv.gz", "karpathy_test_references.json"):
        description = f"{files[0].name}, not on the COCO train2014 captions that the paper used"
        return Layout(folder, description, systems, files[0], files[1], files[2])
    raise BlindcapError(
        f"{folder} has no captions to train on. Add annotations_trainval2014.zip, or "
        "captions_train2014.json and captions_val2014.json, or train.tsv.gz, validation.tsv.gz "
        "and karpathy_test_references.json."
    )
