"""`blindcap demo`: train, translate and audit on the model-written sample."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path

import blindcap
from blindcap.api import AUDITS
from blindcap.rendering.prose import wrapped
from blindcap.reporting import saving
from blindcap.studies.blind.show import blind_table
from blindcap.studies.bounds.result import bounded_outputs
from blindcap.studies.bounds.show import system_bounds_table
from blindcap.studies.hallucination.show import all_verdicts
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
    found = AUDITS["score"].run(None, systems, {"metrics": objects, "per_image": True})
    results = found.as_json()
    first, second = (entry["per_image"] for entry in results["systems"].values())
    image = next(i for i in first if first[i]["chair_s"] > second[i]["chair_s"])
    print(f"Two long descriptions of image {image}, and the objects that they invent\n")
    for name, path in systems.items():
        (description,) = blindcap.read_captions(path)[image]
        invented = results["systems"][name]["per_image"][image]["hallucinated"]
        print(wrapped(f"{name}: {description} Invented: {', '.join(invented) or 'nothing'}."))
    print(wrapped(all_verdicts(found.overview, found.studies.hallucination)))


def run_demo(folder: Path, train: Callable[[Sequence[str]], int]) -> int:
    Destination(folder / "report", "report").check(
        [saving.RESULTS_FILE, *saving.REPORT.patterns(["sample"])]
    )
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
    keywords = {"output_dir": folder / "report", "model": model, "train": sample.train}
    results = AUDITS["report"].run(
        sample.references, {"sample": sample.predictions}, keywords | {"note": CREDIT}
    )
    overview, bounds = results.overview, results.studies.bounds
    shown = bounded_outputs(overview, bounds)[:2]
    print(blind_table(overview, results.studies.blind).text())
    print(system_bounds_table(overview, bounds, "sample", shown).text())
    _show_descriptions(folder / "sample/descriptions")
    print(f"{CREDIT}\nFigure: {folder / 'report/figures/bounds.png'}")
    print(f"Report: {folder / 'report/index.html'}")
    return 0
