"""`blindcap demo`: train, translate and audit on the model-written sample."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import blindcap
from blindcap.rendering.prose import wrapped
from blindcap.studies.blind.tables import blind_table
from blindcap.studies.bounds.result import bounded_outputs
from blindcap.studies.bounds.show import bounds_table
from blindcap.studies.catalogue import views
from blindcap.studies.core.ranking import leads
from blindcap.studies.report.saving import file_patterns
from blindcap.studies.report.summary import about_pair
from blindcap.support.outputs import Destination
from blindcap.translator.decoding.record import RECORD_FILE
from blindcap.translator.sample import CREDIT, write_sample
from blindcap.translator.training.options import SAMPLE_DEFAULTS

logger = logging.getLogger(__name__)

_EXAMPLES = ["plate food table woman", "dog frisbee park", "street bus building", "boat lake"]


def _show_descriptions(folder: Path) -> None:
    """Two systems' long descriptions of one image, and whether one of them invents less."""
    systems = {name: folder / f"{name}.json" for name in ("baseline", "repaired")}
    objects = blindcap.Chair(folder / "objects.json", folder / "synonyms.txt")
    results: Any = blindcap.score(None, systems, metrics=objects, per_image=True)
    first, second = (entry["per_image"] for entry in results["systems"].values())
    image = next(i for i in first if first[i]["chair_s"] > second[i]["chair_s"])
    print(f"Two long descriptions of image {image}, and the objects that they invent\n")
    for name, path in systems.items():
        (description,) = blindcap.read_captions(path)[image]
        invented = results["systems"][name]["per_image"][image]["hallucinated"]
        print(wrapped(f"{name}: {description} Invented: {', '.join(invented) or 'nothing'}."))
    (lead,) = leads(results.typed)
    print(wrapped(about_pair(views(results.typed), lead)))


def run_demo(folder: Path, train: Callable[[Sequence[str]], int]) -> int:
    Destination(folder / "report", "report").check(file_patterns("report", ["sample"]))
    sample = write_sample(folder / "sample")
    model = str(folder / "model")
    logger.info("1/3 Building the pairs and training a small translator.")
    record = Path(model, RECORD_FILE)
    is_earlier_demo = record.exists() and CREDIT.encode() in record.read_bytes()
    settings = SAMPLE_DEFAULTS | {
        "train_file": sample.train,
        "validation_file": sample.validation,
        "output_dir": model,
        "credit": CREDIT,
        "save_strategy": "no",
        "logging_strategy": "no",
        "overwrite_output_dir": is_earlier_demo,
    }
    with redirect_stdout(sys.stderr):
        if status := train([f"--{name}={value}" for name, value in settings.items()]):
            return status
    logger.info("2/3 Translating nouns.")
    print(f"{CREDIT}\n")
    captions = blindcap.Translator.load(model).translate([nouns.split() for nouns in _EXAMPLES])
    for nouns, caption in zip(_EXAMPLES, captions, strict=True):
        print(f"{nouns:>24} -> {caption}")
    print()
    logger.info("3/3 Auditing the sample's stand-in captioner.")
    results: Any = blindcap.report(
        sample.references,
        {"sample": sample.predictions},
        folder / "report",
        model=model,
        train=sample.train,
        note=CREDIT,
    ).typed
    shown = bounded_outputs(results, results.systems["sample"])[:2]
    print(blind_table(results).text())
    print(bounds_table("sample", results.systems["sample"], shown).text())
    _show_descriptions(folder / "sample/descriptions")
    print(f"{CREDIT}\nFigure: {folder / 'report/figures/bounds-sample.png'}")
    print(f"Report: {folder / 'report/index.html'}")
    return 0
