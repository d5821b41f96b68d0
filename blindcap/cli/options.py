"""The flags of each command. Nothing heavy is imported, so that `--help` answers at once."""

from __future__ import annotations

import argparse
import dataclasses
from collections.abc import Sequence
from typing import Any, NoReturn

from blindcap.options import (
    FOR_AGREEMENT,
    FOR_CAPTION,
    FOR_PROBE,
    FOR_SIGHT,
    Files,
    Searching,
    Segmenting,
    Stages,
    Tagging,
    options_of,
)
from blindcap.pipeline.commands import COMMANDS as AUDITS
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.registry import WITH_ACCORD
from blindcap.support.errors import BlindcapError
from blindcap.version import __version__

_SCORED = "--references refs.json --predictions mine.json"
COMMANDS = {
    "demo": ("Run everything on a small model-written sample", ""),
    "score": ("BLEU, CIDEr-D, ROUGE-L and other metrics, with intervals", f"{_SCORED} other.json"),
    "bounds": ("Which word categories earn a score, and which have room", _SCORED),
    "blind": ("How much a translator recovers from the nouns alone", _SCORED),
    "report": ("The whole audit as a page, tables and figures", f"{_SCORED} --output-dir report"),
    "caption": (
        "Have a model caption pictures, for a file of predictions",
        "--captioner user/model --images pictures --output mine.json",
    ),
    "sight": (
        "What its picture tells a model, in bits, by kind of word",
        "--captioner user/model --images pictures --references refs.json",
    ),
    "card": ("Put a system's scores into a model's card", "report/results.json my-model"),
    "agree": ("How well metrics agree with people's judgments", "--judgments ratings.jsonl"),
    "probe": ("Which errors a metric sees, and which it misses", "--references refs.json"),
    "adapt": ("Fit accord to another English domain", "--train sounds.csv --output-dir accord"),
    "dataset": ("Build and export noun-permutation pairs", "--train train.json --output-dir pairs"),
    "train": ("Train a blind translator", "--train_file train.json --output_dir model"),
    "translate": ("Write a caption from nouns", "plate food table woman"),
    "push": ("Upload a model, pairs or accord's weights to the Hub", "model user/my-translator"),
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **kwargs: Any) -> None:
        # Flags left out stay out of the namespace, so the Python API's defaults are the only ones.
        kwargs.setdefault("argument_default", argparse.SUPPRESS)
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **kwargs
        )

    def error(self, message: str) -> NoReturn:
        raise BlindcapError(f"{message}. See {self.prog} --help.")

    def flag(self, name: str, metavar: str | None, text: str, **kwargs: Any) -> None:
        self.add_argument(f"--{name}", metavar=metavar, help=text, **kwargs)

    def several(self, name: str, metavar: str, text: str, **kwargs: Any) -> None:
        self.flag(name, metavar, text, nargs="+", action="extend", **kwargs)

    def switch(self, name: str, text: str, action: str = "store_true", **kwargs: Any) -> None:
        self.add_argument(f"--{name}", action=action, help=text, **kwargs)

    def options(self, stages: Stages, required: Sequence[str] = ()) -> None:
        """The flags of these stages' options, and with the choice of metrics theirs too."""
        options = options_of(stages)
        for name, option in options.items():
            flag = "--" + name.replace("_", "-")
            self.add_argument(flag, dest=name, required=name in required, **option.metadata)
        if "metrics" in options:
            self._metrics_flags()

    def _metrics_flags(self) -> None:
        declared = set()  # Metrics may share a flag.
        for metric, flags in BUILT_IN_FLAGS.items():
            for flag in (flag for flag in flags if flag.keyword not in declared):
                declared.add(flag.keyword)
                name, text = flag.keyword.replace("_", "-"), f"for {metric}: {flag.help}"
                if flag.takes == "off":
                    self.switch(f"no-{name}", text, "store_false", dest=flag.keyword)
                else:
                    add = self.several if flag.takes == "several" else self.flag
                    add(name, flag.metavar, text)


def _printing(parser: Parser, default_metrics: Sequence[str], has_table: bool = False) -> None:
    parser.switch("json", "print JSON, on the scale 0 to 1, and no tables")
    parser.switch("quiet", "print tables and verdicts, without the explanations")
    if has_table:
        forms = ["text", "markdown", "latex", "csv"]
        parser.flag("format", None, "print a paper's table in this form", choices=forms)
    parser.description = f"{parser.description} Default metrics: {' '.join(default_metrics)}."


def _audit(parser: Parser, name: str) -> None:
    text = "a file for each system, or NAME=FILE; files with one NAME are runs of one system"
    parser.several("predictions", "FILE", text)
    text = "human captions; several files are merged; some metrics need none"
    parser.several("references", "FILE", text)
    parser.options(AUDITS[name].stages, required=["output_dir"] if name == "report" else [])
    _printing(parser, AUDITS[name].metrics, has_table=name == "score")


def _caption(parser: Parser) -> None:
    parser.flag("output", "FILE", "for the captions, as .json or .jsonl", required=True)
    parser.several("references", "FILE", "caption the images of these, and not all pictures")
    parser.options(FOR_CAPTION, required=["captioner"])


def _sight(parser: Parser) -> None:
    text = "human captions, which the models read (default: each model reads its own)"
    parser.several("references", "FILE", text)
    parser.flag("predictions", "FILE", "captions for the models to read in their place")
    parser.options(FOR_SIGHT, required=["captioner"])
    parser.switch("json", "print JSON, and no tables")
    parser.switch("quiet", "print tables and verdicts, without the explanations")


def _card(parser: Parser) -> None:
    parser.add_argument("results", help="a report's folder, or a file of what --json prints")
    parser.add_argument("model", help="the model's folder, whose README.md is the card")
    parser.flag("system", "NAME", "whose scores (default: the only one, or the folder's namesake)")
    parser.flag("dataset", "NAME", "what the card calls the images, such as their Hub name")


def _agree(parser: Parser) -> None:
    parser.several("judgments", "FILE", "rated captions or compared pairs", required=True)
    parser.several("references", "FILE", "human captions, for judgments without their own")
    parser.options(FOR_AGREEMENT)
    _printing(parser, WITH_ACCORD)


def _probe(parser: Parser) -> None:
    parser.several("references", "FILE", "human captions; several files are merged", required=True)
    text = "the captions to edit (default: each image's first reference)"
    parser.flag("predictions", "FILE", text)
    parser.options(FOR_PROBE)
    _printing(parser, WITH_ACCORD, has_table=True)


def _adapt(parser: Parser) -> None:
    parser.several("train", "FILE", "people's captions, one or several for an item", required=True)
    parser.several("train-split", "NAME", "their splits, or a file of ids")
    parser.options([Files])
    parser.flag("output-dir", "DIR", "for the weights and their card", required=True)
    parser.flag("accord-weights", "NAME", "the weights to start from (default: shipped)")


def _visibility(parser: Parser) -> None:
    parser.switch("public", "make a new Hub repository public", "store_false", dest="private")
    parser.switch("private", "insist that it is private, as a new one is by default")


def _dataset(parser: Parser) -> None:
    parser.several("train", "FILE", "captions to train on, and id lists to narrow them")
    parser.several("validation", "FILE", "captions or id lists; kept out of training")
    parser.several("test", "FILE", "captions or id lists; kept out of training")
    parser.flag("dataset-name", None, "download the official annotations", choices=["coco2014"])
    for split in ("train", "validation", "test"):
        parser.several(f"{split}-split", "NAME", f"the splits of a file to use as {split}")
    parser.options([Segmenting, Tagging])
    parser.several("keep", "CATEGORY", "the source's categories, such as noun,verb (default: noun)")
    parser.add_argument(
        "--by-sentence",
        action=argparse.BooleanOptionalAction,
        help="make a pair of each sentence (default: where most captions have several)",
    )
    parser.flag(
        "num-pairs", "N", "training pairs (default: one a caption; paper: 500000)", type=int
    )
    parser.flag("seed", "N", "for the permutations (default: 0)", type=int)
    parser.flag("credit", "TEXT", "a sentence for the card on who wrote the captions")
    parser.flag("output-dir", "DIR", "where Parquet files and the card go", required=True)
    parser.flag("push-to-hub", "NAME", "also upload to this Hub dataset")
    _visibility(parser)


def _train(parser: Parser) -> None:
    """Only for `--help`: train_seq2seq.py does the parsing."""
    from blindcap.translator.training.options import DataArguments, ModelArguments

    parser.flag("output_dir", "DIR", "Where the model goes.")
    for field in (*dataclasses.fields(DataArguments), *dataclasses.fields(ModelArguments)):
        if field.default is False:
            parser.switch(field.name, field.metadata["help"])
            continue
        choices = field.metadata.get("choices")
        parser.flag(field.name, None if choices else "X", field.metadata["help"], choices=choices)
    parser.switch("help-all", "Also list Transformers' training arguments, which all apply.")


def build_parser() -> Parser:
    examples = {name: f"  blindcap {name} {rest}".rstrip() for name, (_, rest) in COMMANDS.items()}
    parser = Parser(
        prog="blindcap",
        description="Audit an image captioner. Flags take - or _ alike.",
        epilog="examples:\n" + "\n".join(examples.values()),
    )
    parser.add_argument("--version", action="version", version=f"blindcap {__version__}")
    choices = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    commands = {
        name: choices.add_parser(
            name, help=text, description=f"{text}.", epilog=f"example:\n{examples[name]}"
        )
        for name, (text, _) in COMMANDS.items()
    }
    commands["demo"].flag("output-dir", "DIR", "default: blindcap-demo", default="blindcap-demo")
    for name in AUDITS:
        _audit(commands[name], name)
    _caption(commands["caption"])
    _sight(commands["sight"])
    _card(commands["card"])
    _probe(commands["probe"])
    _agree(commands["agree"])
    _adapt(commands["adapt"])
    _dataset(commands["dataset"])
    _train(commands["train"])
    commands["translate"].flag("model", "MODEL", "folder or Hub name (default: the shipped one)")
    commands["translate"].add_argument(
        "nouns", nargs="*", default=[], help="default: a line each from standard input"
    )
    commands["translate"].flag("seed", "N", "for the noun order (default: 0)", type=int, default=0)
    commands["translate"].options([Searching])
    commands["push"].add_argument("folder", help="the output folder of train, dataset or adapt")
    commands["push"].add_argument("name", help="the Hub repository, as user/name")
    _visibility(commands["push"])
    commands["push"].flag("revision", "BRANCH", "upload to this branch")
    return parser
