import argparse
import json
import re
import shlex
from pathlib import Path

import pytest
from helpers import ROOT, load, python, write

import blindcap
from blindcap.cli.main import main
from blindcap.cli.options import COMMANDS, build_parser

HEAVY = {"torch", "transformers", "spacy", "datasets", "matplotlib"}
IMPORTS = """
import sys
from blindcap.cli.main import main
try:
    main()
finally:
    print(*sys.modules, file=sys.stderr)
"""


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_that_parses_and_imports_nothing_heavy(command):
    done = python("-c", IMPORTS, command, "--help")
    assert not (HEAVY | {"numpy"}) & set(done.stderr.split())
    example = shlex.split(done.stdout.split("example:")[1])
    assert build_parser().parse_args(example[1:]).command == command


@pytest.mark.parametrize("command", ["score", "bounds"])
def test_scoring_imports_nothing_heavy(command, sample):
    done = python(
        "-c",
        IMPORTS,
        command,
        "--references",
        sample.references,
        "--predictions",
        sample.predictions,
    )
    assert not HEAVY & set(done.stderr.split()) and "BLEU-4" in done.stdout


def test_json_tables_and_per_image_scores_agree(cli):
    references = write("r.json", {"x.jpg": ["a dog runs"], "2": ["a cat sleeps here"]})
    flags = [
        "--references",
        references,
        "--predictions",
        "mine=" + write("p.json", {"x.jpg": "a dog runs", 2: "no"}),
    ]
    results = json.loads(cli("score", *flags, "--json", "--per_image", "rows.json").out)
    assert results["systems"]["mine"]["precisions"][0] == pytest.approx(0.75)
    assert re.search(r"mine +75\.0", cli("score", *flags).out)
    rows = load("rows.json")["systems"]["mine"]
    assert (rows["x.jpg"]["rouge_l"], rows["2"]["rouge_l"]) == (1, 0)
    fields = [field.split(":")[0] for field in results["signature"].split("|")]
    assert fields == [
        "blindcap",
        "tokenizer",
        "tagger",
        "categories",
        "brevity_penalty",
        "resamples",
        "seed",
    ]


def test_common_images(cli):
    references = write("r", dict.fromkeys(range(4), "a dog"))
    systems = [
        write(name, dict.fromkeys(ids, "a dog"))
        for name, ids in (("a", [0, 1, 2]), ("b", [1, 2, 3]))
    ]
    flags = ["score", "--references", references, "--predictions", *systems]
    assert "not comparable" in " ".join(cli(*flags).out.split())
    common = json.loads(cli(*flags, "--common-images", "--json").out)["systems"]
    assert common["a"] == common["b"] and common["a"]["images"] == 2


def test_bounds_draws_its_figure(cli, sample):
    printed = cli(
        "bounds",
        "--references",
        sample.references,
        "--predictions",
        sample.predictions,
        "--output-dir",
        "out",
    ).out
    assert all(category in printed for category in ("noun", "conjunction", "numeral"))
    assert Path("out/bounds-predictions.png").read_bytes().startswith(b"\x89PNG")


def test_unknown_flags_and_ctrl_c(refused, monkeypatch):
    assert "no captions" in refused("score", "--references", "r")
    assert "--no-such" in refused("train", "--no-such")

    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    monkeypatch.setattr("blindcap.pipeline.run.read_files", interrupt)
    assert main(["score", "--references", "r", "--predictions", "p"]) == 130


def test_public_names_exist():
    assert all(getattr(blindcap, name) for name in blindcap.__all__)


def test_the_docs_commands_parse_and_their_links_resolve():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    assert len(pages) >= 8
    for page in pages:
        text = page.read_text().replace("\\\n", " ")
        commands = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
        for line in re.findall(r"^blindcap (?!train)([^>\n]+)", commands, re.MULTILINE):
            assert build_parser().parse_args(shlex.split(line, comments=True)).command
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                titles = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
                assert anchor in anchors, (page, file, anchor)


def test_the_page_of_flags_names_every_flag_of_the_audits():
    commands = next(a for a in build_parser()._actions if a.dest == "command").choices
    actions = [
        a for name in ("score", "bounds", "blind", "report") for a in commands[name]._actions
    ]
    shown = [a.option_strings for a in actions if a.help != argparse.SUPPRESS and a.dest != "help"]
    named = set(re.findall(r"`(--[a-z-]+)`", (ROOT / "docs/flags.md").read_text()))
    assert [strings for strings in shown if strings[-1] not in named] == []
    assert named <= {flag for strings in shown for flag in strings}
