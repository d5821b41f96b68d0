"""What each command does with its flags. Results go to standard output."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from json import dumps
from pathlib import Path
from typing import Any

import blindcap
from blindcap.support.bundled import load_script
from blindcap.support.errors import BlindcapError
from blindcap.support.files import check_writable, write_json
from blindcap.reporting import tables
from blindcap.reporting.summary import findings
from blindcap.reporting.table import printable

logger = logging.getLogger(__name__)


def _print_results(command: str, results: tables.Results) -> None:
    overall, systems = tables.overall_tables(results), results["systems"]
    if command == "bounds":
        blocks = [tables.bounds_table(name, entry).text() for name, entry in systems.items()]
    elif command == "report":
        blocks = [
            "\n  ".join([printable(n), *findings(entry)]) + "\n" for n, entry in systems.items()
        ]
    else:
        wanted = ["blind", "recovered"] if command == "blind" else overall
        blocks = [overall[name].text() for name in wanted]
    if command in ("bounds", "report") and tables.comparability(results):
        blocks.append("These systems were scored on different images and are not comparable.\n")
    if any("intervals" in entry for entry in systems.values()) and command != "report":
        blocks.append("Scores are times 100. Brackets hold 95% bootstrap intervals over images.")
    print("\n".join([*blocks, results["signature"]]))


def _audit(command: str, json: bool = False, per_image: str | None = None, **options: Any) -> None:
    if per_image:
        check_writable(Path(per_image).parent)
    results = getattr(blindcap, command)(per_image=bool(per_image), **options)
    if per_image:
        rows = {name: entry.pop("per_image") for name, entry in results["systems"].items()}
        head = {key: results[key] for key in ("format_version", "signature")}
        write_json(per_image, head | {"systems": rows}, None)
    if json:
        print(dumps(results, indent=1))
    else:
        _print_results(command, results)
    if "output_dir" in options:
        page = "index.html" if command == "report" else ""
        logger.info("Wrote %s", Path(options["output_dir"], page))


def _dataset(
    dataset_name: str | None = None,
    push_to_hub: str | None = None,
    private: bool | None = None,
    **options: Any,
) -> None:
    from blindcap.support.hub import check_can_push

    if push_to_hub:
        check_can_push(push_to_hub)
    splits = blindcap.build_dataset(coco2014=bool(dataset_name), **options)
    for name, split in splits.items():
        print(f"{name}: {len(split):,} pairs of {len(split.unique('image_id')):,} images")
    logger.info("Wrote %s", options["output_dir"])
    if push_to_hub:
        _push(options["output_dir"], push_to_hub, private)


def _push(folder: str, name: str, private: bool | None = None, revision: str | None = None) -> None:
    from blindcap.support import hub
    from blindcap.dataset.stored import FACTS_FILE
    from blindcap.translation.record import load_record

    if Path(folder, FACTS_FILE).exists():
        kind, files = "dataset", ["README.md", FACTS_FILE, "data/*.parquet"]
    elif Path(folder).is_dir() and (record := load_record(folder)) and record.files:
        kind, files = "model", record.files
    else:
        raise BlindcapError(
            f"{folder} is neither a trained model nor exported pairs. "
            "Give the output folder of `blindcap train` or `blindcap dataset`."
        )
    hub.check_can_push(name)
    hub.push_folder(Path(folder), name, kind, files, private=private, revision=revision)


def train(argv: Sequence[str]) -> int:
    return int(load_script("train_seq2seq.py").main(argv))


def _translate(model: str, nouns: list[str], seed: int, **decoding: Any) -> None:
    if not nouns and sys.stdin.isatty():
        raise BlindcapError("Name some nouns, as in: blindcap translate --model M dog ball park")
    translator = blindcap.Translator.load(model, **decoding)
    inputs = [nouns] if nouns else [line.split() for line in sys.stdin]
    for caption in translator.translate(inputs, seed=seed):
        print(printable(caption))


def _demo(output_dir: str) -> int:
    from blindcap.sample import CREDIT, write_sample
    from blindcap.training.options import SAMPLE_DEFAULTS
    from blindcap.translation.record import RECORD_FILE

    folder = Path(output_dir)
    sample, model = write_sample(folder / "sample"), str(folder / "model")
    logger.info("1/3 Building the pairs and training a small translator.")
    record = Path(model, RECORD_FILE)
    is_earlier_demo = record.exists() and CREDIT in record.read_text(encoding="utf-8")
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
    examples = ["plate food table woman", "dog frisbee park", "street bus building", "boat lake"]
    captions = blindcap.Translator.load(model).translate([nouns.split() for nouns in examples])
    for nouns, caption in zip(examples, captions, strict=True):
        print(f"{nouns:>24} -> {caption}")
    print()
    logger.info("3/3 Auditing the sample's stand-in captioner.")
    results = blindcap.report(
        sample.references,
        {"sample": sample.predictions},
        folder / "report",
        model=model,
        train=sample.train,
        note=CREDIT,
    )
    print(tables.blind_table(results).text())
    print(tables.bounds_table("sample", results["systems"]["sample"]).text())
    print(f"{CREDIT}\nFigure: {folder / 'report/figures/bounds-sample.png'}")
    print(f"Report: {folder / 'report/index.html'}")
    return 0


COMMANDS: dict[str, Callable[..., int | None]] = {
    **{name: partial(_audit, name) for name in ("score", "bounds", "blind", "report")},
    "dataset": _dataset,
    "demo": _demo,
    "push": _push,
    "translate": _translate,
}
