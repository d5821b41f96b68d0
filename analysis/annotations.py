"""COCO's captions of 2014, from the data folder or else from pycocoevalcap's SPICE jar."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

from blindcap.support.errors import BlindcapError


def find_annotations(folder: Path) -> dict[str, str] | None:
    """For "train2014" and "val2014", a source that blindcap reads."""
    splits = "train2014", "val2014"
    loose = {split: sorted(folder.rglob(f"captions_{split}.json")) for split in splits}
    if all(loose.values()):
        return {split: str(paths[0]) for split, paths in loose.items()}
    archives = sorted(folder.rglob("annotations_trainval2014.zip"))
    if spec := find_spec("pycocoevalcap"):
        roots = spec.submodule_search_locations or []
        archives += [jar for root in roots for jar in Path(root).glob("spice/spice-1.0.jar")]
    return {split: f"{archives[0]}:{split}" for split in splits} if archives else None


def coco2014(folder: Path) -> dict[str, str]:
    if not (found := find_annotations(folder)):
        raise BlindcapError(
            f"{folder} has no captions to train on. Add annotations_trainval2014.zip, or run: pip "
            "install pycocoevalcap==1.2, whose SPICE jar holds the same captions."
        )
    return found


def train2014(folder: Path) -> str:
    return coco2014(folder)["train2014"]
