"""Finding the captions and the systems in a data folder."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from analysis.annotations import coco2014
from blindcap.support.errors import BlindcapError
from blindcap.support.files import visible_files


@dataclass(frozen=True)
class Layout:
    """The captions are sources that blindcap reads: a file, or FILE:PART."""

    folder: Path
    systems: list[Path]
    train: str
    val2014: str
    validation: str
    references: str

    @property
    def training_files(self) -> list[Path]:
        return [file_of(self.train), file_of(self.validation)]

    @property
    def training_flags(self) -> list[str]:
        files = [f"--train_file={self.train}", f"--validation_file={self.validation}"]
        return [*files, "--max_eval_samples=5000"]


def file_of(source: str) -> Path:
    return Path(source if Path(source).exists() else source.rpartition(":")[0])


def find_layout(folder: Path) -> Layout:
    """Karpathy's validation and test captions serve where the folder has them, and else val2014."""
    systems = sorted(path for path in visible_files(folder / "systems") if path.suffix != ".md")
    if not systems:
        raise BlindcapError(f"{folder / 'systems'} has no files. Put each system's captions there.")
    coco = coco2014(folder)
    validation, references = (
        str(next(iter(sorted(folder.rglob(name))), coco["val2014"]))
        for name in ("validation.tsv.gz", "karpathy_test_references.json")
    )
    return Layout(folder, systems, coco["train2014"], coco["val2014"], validation, references)
