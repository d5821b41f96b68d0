"""The flags of each command. Nothing heavy is imported, so that `--help` answers at once."""

from __future__ import annotations

import argparse
import dataclasses
from typing import Any, NoReturn

from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.registry import BUILT_IN
from blindcap.support.errors import BlindcapError
from blindcap.version import __version__

_SCORED = "--references refs.json --predictions mine.json"
COMMANDS = {
    "demo": ("Run everything on a small model-written sample", ""),
    "score": ("BLEU, CIDEr-D, ROUGE-L and other metrics, with intervals", f"{_SCORED} other.json"),
    "bounds": ("Which word categories earn a score, and which have room", _SCORED),
    "blind": ("How much a translator recovers from the nouns alone", _SCORED),
    "report": ("The whole audit as a page, tables and figures", f"{_SCORED} --output-dir report"),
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


def _columns(parser: Parser) -> None:
    parser.several("id-column", "NAME", "the column of image ids, if it cannot be told")
    parser.several("caption-column", "NAME", "the column of captions, if it cannot be told")


def _role_columns(parser: Parser, role: str) -> None:
    parser.several(f"{role}-column", "NAME", f"the {role}s' column, or a dotted path into records")
    parser.several(f"{role}-id-column", "NAME", f"the column of the {role}s' image ids")


def _language(parser: Parser) -> None:
    parser.flag("language", "CODE", "the captions' language, such as de or zh (default: en)")
    text = "spaces, characters, jieba, spacy, or none for tokenized text (default: the usual one)"
    parser.flag("segmenter", "NAME", text)


def _tagger(parser: Parser) -> None:
    text = "blindcap (the default), a spaCy pipeline such as en_core_web_sm, or a folder"
    parser.flag("tagger", "NAME", text)


def _metrics(parser: Parser, default: str) -> None:
    text = (
        f"{', '.join(BUILT_IN)}, coco (the first four), or your own as module:function or "
        f"module:Class (default: {default})"
    )
    parser.several("metrics", "METRIC", text)
    declared = set()  # Metrics may share a flag.
    for metric, flags in BUILT_IN_FLAGS.items():
        for flag in (flag for flag in flags if flag.keyword not in declared):
            declared.add(flag.keyword)
            name, text = flag.keyword.replace("_", "-"), f"for {metric}: {flag.help}"
            if flag.takes == "off":
                parser.switch(f"no-{name}", text, "store_false", dest=flag.keyword)
            else:
                add = parser.several if flag.takes == "several" else parser.flag
                add(name, flag.metavar, text)
    parser.flag("images", "DIR", "the pictures, for a report's examples and metrics that see them")
    parser.flag("resamples", "N", "for intervals and tests; 0 for none (default: 1000)", type=int)
    parser.flag("seed", "N", "for resamples and noun orders (default: 0)", type=int)
    parser.switch("json", "print JSON, on the scale 0 to 1, and no tables")


def _references(parser: Parser, text: str, required: bool) -> None:
    parser.several("references", "FILE", text, required=required)
    parser.several("split", "NAME", "the references' split, or a file of image ids")
    _columns(parser)
    _role_columns(parser, "reference")
    _language(parser)


def _agree(parser: Parser) -> None:
    parser.several("judgments", "FILE", "rated captions or compared pairs", required=True)
    _references(parser, "human captions, for judgments that have none of their own", False)
    _metrics(parser, "bleu cider_d rouge_l accord")


def _probe(parser: Parser) -> None:
    _references(parser, "human captions; several files are merged", required=True)
    parser.flag(
        "predictions", "FILE", "the captions to edit (default: each image's first reference)"
    )
    _role_columns(parser, "prediction")
    _metrics(parser, "bleu cider_d rouge_l accord")


def _adapt(parser: Parser) -> None:
    parser.several("train", "FILE", "people's captions, one or several for an item", required=True)
    parser.several("train-split", "NAME", "their splits, or a file of ids")
    _columns(parser)
    parser.flag("output-dir", "DIR", "for the weights and their card", required=True)
    parser.flag("accord-weights", "NAME", "the weights to start from (default: shipped)")
    parser.flag("language", "CODE", "only en, since accord is for English alone")


def _scoring(parser: Parser, default_metrics: str) -> None:
    parser.several(
        "predictions",
        "FILE",
        "a file for each system, or NAME=FILE; files with one NAME are runs of one system",
        required=True,
    )
    _references(
        parser, "human captions; several files are merged; some metrics need none", required=False
    )
    _role_columns(parser, "prediction")
    text = "the column that names each row's system (default: one called system or model)"
    parser.flag("system-column", "NAME", text)
    parser.switch("common-images", "score all systems on the images that they share")
    parser.switch("first-sentence", "score only the first sentence of each prediction")
    parser.switch("whole-sentences", "drop a prediction's last sentence if it was cut off")
    parser.switch("clean", "remove echoed prompts, chat tokens, reasoning and Markdown first")
    parser.flag(
        "by", "COLUMN|FILE", "also score subsets: a column of the references, or {id: label}"
    )
    parser.switch("costly-controls", "run costly metrics, such as a judge, on all controls too")
    parser.flag("baseline", "NAME", "compare each system with this one only, and mark the table")
    parser.flag("item", "WORD", "what is captioned, for the wording (default: image, or clip)")
    parser.flag("per-image", "FILE", "save each image's scores as JSON, keyed by id")
    _metrics(parser, default_metrics)


def _categories(parser: Parser) -> None:
    text = (
        "standard (the default nine), noun, NNS, plural=NNS,NNPS, colour=red,blue or colour=@FILE"
    )
    parser.several("categories", "CATEGORY", text)


def _decoding(parser: Parser) -> None:
    parser.flag("num-beams", "N", "beam width (default: the model's)", type=int)
    parser.flag("length-penalty", "X", "of beam search (default: the model's)", type=float)
    parser.flag(
        "noun-orders", "N", "take the consensus of N orders (default: the model's)", type=int
    )
    parser.flag("device", "NAME", "cpu, cuda, ... (default: a GPU if there is one)")
    parser.flag("engine", "NAME", "ctranslate2 or torch (default: as docs/blind.md says)")


def _blind(parser: Parser, or_none: str = "") -> None:
    text = (
        f"folder, Hub name, or own to learn each system's style{or_none}; several give a ladder "
        "(default: the shipped translator, or own for a system that writes unlike it)"
    )
    parser.several("model", "MODEL", text)
    text = "more of a system's outputs, on other images, to learn its style from; or NAME=FILE"
    parser.several("style-from", "FILE", text)
    _decoding(parser)
    parser.flag("order-seeds", "N", "repeat with N seeds for the spread over noun orders", type=int)
    parser.switch("skip-training-images", "leave the model's training images out of the blind part")
    parser.switch("allow-training-images", "go on although scored ids are among the training ids")


def _dataset(parser: Parser) -> None:
    parser.several("train", "FILE", "captions to train on, and id lists to narrow them")
    parser.several("validation", "FILE", "captions or id lists; kept out of training")
    parser.several("test", "FILE", "captions or id lists; kept out of training")
    parser.flag("dataset-name", None, "download the official annotations", choices=["coco2014"])
    for split in ("train", "validation", "test"):
        parser.several(f"{split}-split", "NAME", f"the splits of a file to use as {split}")
    _columns(parser)
    parser.several("keep", "CATEGORY", "the source's categories, such as noun,verb (default: noun)")
    _tagger(parser)
    _language(parser)
    parser.switch("by-sentence", "make a pair of each sentence, as blind translates long captions")
    parser.flag(
        "num-pairs", "N", "training pairs (default: one a caption; paper: 500000)", type=int
    )
    parser.flag("seed", "N", "for the permutations (default: 0)", type=int)
    parser.flag("credit", "TEXT", "a sentence for the card on who wrote the captions")
    parser.flag("output-dir", "DIR", "where Parquet files and the card go", required=True)
    parser.flag("push-to-hub", "NAME", "also upload to this Hub dataset")
    parser.switch("private", "create the Hub repository as private")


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
    for name in ("score", "bounds", "blind", "report"):
        _scoring(commands[name], "bleu cider_d rouge_l" + (" accord" if name == "report" else ""))
    forms = ["text", "markdown", "latex", "csv"]
    for name in ("score", "probe"):
        commands[name].flag("format", None, "print a paper's table in this form", choices=forms)
    _probe(commands["probe"])
    _agree(commands["agree"])
    _adapt(commands["adapt"])
    for name in ("bounds", "report"):
        _categories(commands[name])
    for name, text in (
        ("bounds", "figures"),
        ("blind", "nouns and blind captions"),
        ("report", "the page"),
    ):
        _tagger(commands[name])
        commands[name].flag(
            "output-dir", "DIR", f"for {text} and results.json", required=name == "report"
        )
    _blind(commands["blind"])
    _blind(commands["report"], ", or none to leave the blind part out")
    commands["report"].several("train", "FILE", "training captions, for the retrieval control")
    commands["report"].several("train-split", "NAME", "their splits, or a file of image ids")
    commands["report"].flag("note", "TEXT", "a remark for the top of the page")
    _dataset(commands["dataset"])
    _train(commands["train"])
    commands["translate"].flag("model", "MODEL", "folder or Hub name (default: the shipped one)")
    commands["translate"].add_argument(
        "nouns", nargs="*", default=[], help="default: a line each from standard input"
    )
    commands["translate"].flag("seed", "N", "for the noun order (default: 0)", type=int, default=0)
    _decoding(commands["translate"])
    commands["push"].add_argument("folder", help="the output folder of train, dataset or adapt")
    commands["push"].add_argument("name", help="the Hub repository, as user/name")
    commands["push"].switch("private", "create the repository as private")
    commands["push"].flag("revision", "BRANCH", "upload to this branch")
    return parser
