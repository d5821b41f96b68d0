"""Pairs with what is known of their making, and their exported form: Parquet and a card."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

from blindcap.reading.captions import DEFAULT_LANGUAGE
from blindcap.reading.formats.arrow import load_splits
from blindcap.reading.ids import image_id
from blindcap.support.checksums import digest_of_files
from blindcap.support.errors import BlindcapError
from blindcap.support.files import display_name, dump_json, read_versioned, visible_files
from blindcap.support.notices import warn
from blindcap.support.outputs import Destination

FORMAT_VERSION = 1
# Hidden, or `load_dataset` might take it for data.
FACTS_FILE = ".blindcap_dataset.json"
COLUMNS = ("image_id", "nouns", "source", "caption")


@dataclass
class Pairs:
    splits: dict[str, Any]  # `datasets.Dataset` by split name.
    facts: dict[str, Any]  # Sources, kept categories, tagger, seed.


def export_destination(folder: Path, inputs: Sequence[str]) -> Destination:
    destination = Destination(folder, "dataset", inputs)
    if (others := visible_files(folder)) and not (folder / FACTS_FILE).exists():
        raise BlindcapError(
            f"{folder} holds other files, such as {min(others)}, which `load_dataset` could "
            "mistake for data. Choose a new or empty folder."
        )
    splits = (f"data/{name}.parquet" for name in ("train", "validation", "test"))
    destination.check([FACTS_FILE, "README.md", *splits])
    return destination


def export_pairs(pairs: Pairs, destination: Destination, credit: str | None = None) -> None:
    """Write a folder that `load_dataset` opens without blindcap."""
    facts = pairs.facts | ({"credit": credit} if credit else {})
    with destination.staged(removes_outdated=True) as staging:
        (staging / "data").mkdir()
        for name, split in pairs.splits.items():
            split.to_parquet(str(staging / "data" / f"{name}.parquet"))
        # `datasets` keys its cache on the card's YAML and the folder's last name. Without this,
        # another export of the same name would load in this one's place.
        checksum = digest_of_files((staging / "data").iterdir())
        card = _card(pairs, facts | {"checksum": checksum})
        (staging / "README.md").write_text(card, encoding="utf-8")
        dump_json(staging / FACTS_FILE, {"format_version": FORMAT_VERSION, **facts})


def _card(pairs: Pairs, facts: dict[str, Any]) -> str:
    template = Path(__file__).with_name("card_template.md").read_text(encoding="utf-8")
    return Template(template).substitute(
        facts,
        language=facts.get("language", DEFAULT_LANGUAGE),
        data_files="\n".join(f"  - split: {s}\n    path: data/{s}.parquet" for s in pairs.splits),
        sizes="\n".join(
            f"| {name} | {len(split):,} | {len(split.unique('image_id')):,} |"
            for name, split in pairs.splits.items()
        ),
        keep=", ".join(facts["keep"]),
        unit="One sentence of a caption" if facts.get("by_sentence") else "The caption",
        sources=", ".join(f"`{source}`" for source in facts["sources"]),
    )


def credit_for(sources: Sequence[str]) -> str:
    """Who wrote the captions, as far as the paths tell."""
    paths = " ".join(sources).lower()
    known = {
        "coco": "MS COCO (Lin et al. 2014; Chen et al. 2015)",
        "flickr8k": "Flickr8k (Hodosh, Young and Hockenmaier 2013)",
        "flickr30k": "Flickr30k (Young et al. 2014)",
    }
    corpora = [name for key, name in known.items() if key in paths.replace("_", "")]
    if corpora:
        return f"The captions were written by the annotators of {' and '.join(corpora)}."
    return "The captions are the work of the authors of those files."


def load_pairs(name: str) -> Pairs:
    """An exported folder or a Hub dataset of pairs."""
    splits = load_splits(name)
    if "train" not in splits or not all(
        set(COLUMNS) <= set(s.column_names) for s in splits.values()
    ):
        raise BlindcapError(
            f"{name} is no dataset of pairs: it needs a train split and the columns "
            f"{', '.join(COLUMNS)}. If it holds plain captions, give it as --train_file."
        )
    held_out = {image_id(i) for s in splits if s != "train" for i in splits[s].unique("image_id")}
    if leaked := {i for i in splits["train"].unique("image_id") if image_id(i) in held_out}:
        warn("Dropped {images:image} of other splits from training.", images=len(leaked))
        images = splits["train"]["image_id"][:]
        splits["train"] = splits["train"].select(
            [n for n, i in enumerate(images) if i not in leaked]
        )
    return Pairs(splits, _load_facts(name) | {"sources": [display_name(name)]})


def _load_facts(name: str) -> dict[str, Any]:
    path = Path(name, FACTS_FILE)
    if not os.path.isdir(name):
        from blindcap.support.hub import fetch_optional

        path = fetch_optional(name, FACTS_FILE, "dataset") or path
    if path.exists():
        return read_versioned(path, FORMAT_VERSION)
    warn("it does not say which words it keeps; taking them for nouns.", about=display_name(name))
    return {"keep": ["noun"], "tagger": "unknown", "credit": credit_for([name])}
