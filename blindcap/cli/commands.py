"""What each command does with its flags. Results go to standard output.

A public function is called unwrapped, so that its errors name flags and not keywords.
"""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from inspect import unwrap
from json import dumps
from pathlib import Path
from typing import Any

import blindcap
from blindcap.api import AUDITS
from blindcap.models.sharding import together
from blindcap.options import FOR_AGREEMENT, FOR_CAPTION, FOR_PROBE, FOR_SIGHT, Options
from blindcap.pipeline.caption_file import run_caption
from blindcap.reporting import terminal
from blindcap.reporting.answers import table_for_paper
from blindcap.studies.core.results import Findings, flattened
from blindcap.support.bundled import load_script
from blindcap.support.console import output_kept_clean, printable
from blindcap.support.errors import BlindcapError, counted, require

logger = logging.getLogger(__name__)


def _check_form(json: bool, format: str) -> None:
    if json and format != "text":
        raise BlindcapError(f"--json and --format {format} both choose the output. Give one.")


@together()
def _audit(
    command: str,
    references: Any = None,
    predictions: Any = None,
    json: bool = False,
    format: str = "text",
    quiet: bool = False,
    **keywords: Any,
) -> None:
    _check_form(json, format)
    with output_kept_clean():
        results = AUDITS[command].run(references, predictions, keywords)
    if json:
        # Each image's scores went to their own file.
        rest = replace(results, studies=replace(results.studies, per_image=Findings()))
        print(dumps(rest.as_json(), indent=1))
    elif format == "text":
        print(terminal.as_text(AUDITS[command].blocks(results), results.signature, quiet))
    else:
        table = table_for_paper(results, with_p_values=format == "csv")
        print(terminal.for_pasting(table, format, results.signature))
        if keywords.get("by"):
            logger.warning(
                "--format prints the main table alone. The subsets are in the plain output, in "
                "--json, and as tables/subsets in the folder that `blindcap report` writes."
            )
        if format == "csv":  # It has no place for them.
            logger.info("%s %s", table.note, results.signature)
    if "output_dir" in keywords:
        page = "index.html" if command == "report" else ""
        logger.info("Wrote %s", Path(keywords["output_dir"], page))


@together()
def _caption(output: str, references: Any = None, **keywords: Any) -> None:
    records = run_caption(references, output, Options.of(keywords, FOR_CAPTION))
    if cut_off := sum(record["finish_reason"] == "length" for record in records):
        logger.warning(
            "%s reached the limit on tokens. --max-new-tokens raises it.",
            counted(cut_off, "caption"),
        )
    logger.info("Wrote %s to %s", counted(len(records), "caption"), output)


@together()
def _sight(
    references: Any = None,
    predictions: Any = None,
    json: bool = False,
    quiet: bool = False,
    **keywords: Any,
) -> None:
    from blindcap.pipeline.sight_run import run_sight
    from blindcap.studies.sight.show import sight_blocks

    with output_kept_clean():
        results = run_sight(references, predictions, Options.of(keywords, FOR_SIGHT))
    if json:
        stored = results.as_json()
        for entry in stored["systems"].values():
            entry["sight"].pop("per_image", None)  # Those went to their own file.
        print(dumps(stored, indent=1))
    else:
        print(terminal.as_text(sight_blocks(results.found), results.heading.signature, quiet))


def _card(**options: Any) -> None:
    logger.info("Wrote %s", unwrap(blindcap.card)(**options))


def _agree(
    judgments: Any, references: Any = None, json: bool = False, quiet: bool = False, **keywords: Any
) -> None:
    from blindcap.pipeline.checks_of_metrics import run_agreement
    from blindcap.studies.agreement.show import agreement_tables

    with output_kept_clean():
        results = run_agreement(judgments, references, Options.of(keywords, FOR_AGREEMENT))
    if json:
        print(dumps(flattened(results, results.outputs), indent=1))
    else:
        print(terminal.as_text(agreement_tables(results), results.signature, quiet))


def _probe(
    references: Any,
    predictions: Any = None,
    json: bool = False,
    format: str = "text",
    quiet: bool = False,
    **keywords: Any,
) -> None:
    from blindcap.pipeline.checks_of_metrics import run_probe
    from blindcap.studies.probe.show import probe_table, probe_tables

    _check_form(json, format)
    with output_kept_clean():
        results = run_probe(references, predictions, Options.of(keywords, FOR_PROBE))
    if json:
        print(dumps(flattened(results, results.outputs), indent=1))
    elif format == "text":
        print(terminal.as_text(probe_tables(results), results.signature, quiet))
    else:
        print(terminal.for_pasting(probe_table(results), format, results.signature))


def _adapt(**options: Any) -> None:
    figures = unwrap(blindcap.adapt)(**options)
    print(
        f"Learned {figures['new_words']:,} new words from {figures['captions']:,} captions. On "
        f"{figures['held_out']:,} held-out items, accord prefers an item's own caption to a "
        f"similar item's in {figures['after']:.1%} of pairs, and did in {figures['before']:.1%}."
        if figures["held_out"]
        else f"Learned {figures['new_words']:,} new words from {figures['captions']:,} captions."
    )
    logger.info("Score with --metrics accord --accord-weights %s", options["output_dir"])


def _dataset(
    dataset_name: str | None = None,
    push_to_hub: str | None = None,
    private: bool | None = None,
    **options: Any,
) -> None:
    if push_to_hub:
        require("Pushing", "huggingface_hub")
        from blindcap.support.hub import check_can_push

        check_can_push(push_to_hub, "dataset", private=private)
    splits = unwrap(blindcap.build_dataset)(coco2014=bool(dataset_name), **options)
    for name, split in splits.items():
        print(f"{name}: {len(split):,} pairs of {len(split.unique('image_id')):,} images")
    logger.info("Wrote %s", options["output_dir"])
    if push_to_hub:
        _push(options["output_dir"], push_to_hub, private)


def _push(folder: str, name: str, private: bool | None = None, revision: str | None = None) -> None:
    require("Pushing", "huggingface_hub")
    from blindcap.support import hub
    from blindcap.translator.decoding.record import load_record
    from blindcap.translator.pairs.stored import FACTS_FILE

    if Path(folder, FACTS_FILE).exists():
        kind, files = "dataset", ["README.md", FACTS_FILE, "data/*.parquet"]
    elif Path(folder, "accord.safetensors").exists():
        kind, files = "model", ["README.md", "accord.safetensors"]
    elif Path(folder).is_dir() and (record := load_record(folder)) and record.files:
        kind, files = "model", record.files
    else:
        raise BlindcapError(
            f"{folder} is neither a trained model nor exported pairs. "
            "Give the output folder of `blindcap train`, `dataset` or `adapt`."
        )
    hub.check_can_push(name, kind, private=private)
    hub.push_folder(Path(folder), name, kind, files, private=private, revision=revision)


def train(argv: Sequence[str]) -> int:
    require("Training", "torch", "transformers", "accelerate", "datasets")
    return int(load_script("train_seq2seq.py").main(argv))


def _translate(nouns: list[str], seed: int, model: str | None = None, **decoding: Any) -> None:
    if not nouns and sys.stdin.isatty():
        raise BlindcapError("Name some nouns, as in: blindcap translate dog ball park")
    translator = blindcap.Translator.load(model, **decoding)
    inputs = [nouns] if nouns else [line.split() for line in sys.stdin]
    for caption in translator.translate(inputs, seed=seed):
        print(printable(caption))


def _demo(output_dir: str) -> int:
    from blindcap.cli.demo import run_demo

    return run_demo(Path(output_dir), train)


COMMANDS: dict[str, Callable[..., int | None]] = {
    **{name: partial(_audit, name) for name in AUDITS},
    "adapt": _adapt,
    "agree": _agree,
    "caption": _caption,
    "card": _card,
    "dataset": _dataset,
    "demo": _demo,
    "probe": _probe,
    "push": _push,
    "sight": _sight,
    "translate": _translate,
}
