"""Fitting accord to another domain, on model-written captions of made-up sounds."""

import json
import random
from pathlib import Path

import pytest
from helpers import ROOT, write

import blindcap

# The words of a group mean the same, which only their use for the same clips can tell.
SOURCES = [
    ("zorbler", "quimmet"),
    ("flumph", "drazzle"),
    ("snerkle", "vorpine"),
    ("plimbo", "gruntle"),
]
MANNERS = ["sings outside", "hits a wall", "rings in the distance", "moves and stops"]


def clips(count, captions_each):
    generator = random.Random(0)
    kinds = [(generator.choice(SOURCES), generator.choice(MANNERS)) for _ in range(count)]
    return {
        f"clip{n}": [f"a {generator.choice(names)} {manner}" for _ in range(captions_each)]
        for n, (names, manner) in enumerate(kinds)
    }


def synonym_lead(weights):
    scorer = blindcap.Scorer({1: ["a zorbler sings outside"]}, [blindcap.Accord(weights)])
    same, other = scorer.rewards([1, 1], ["a quimmet sings outside", "a drazzle sings outside"])
    return same - other


def test_it_learns_the_domains_synonyms_and_keeps_its_own(cli):
    printed = cli("adapt", "--train", write("sounds.json", clips(400, 3)), "--output-dir", "fit")
    assert "8 new words" in printed.out and "`sounds.json`" in Path("fit/README.md").read_text()
    assert abs(synonym_lead(None)) < 0.1 < synonym_lead("fit")

    flags = ["score", "--metrics", "accord", "--json", "--references", write("r", {1: ["a couch"]})]
    flags += ["--predictions", write("near", {1: "a sofa"}), write("far", {1: "a zebra"})]
    shipped, fitted = (json.loads(cli(*flags, *f).out) for f in ([], ["--accord-weights", "fit"]))
    assert shipped["signature"] != fitted["signature"]
    assert fitted["systems"]["near"]["accord"] > fitted["systems"]["far"]["accord"] + 0.3


def test_one_caption_an_item_is_enough_to_learn_the_words():
    figures = blindcap.adapt(clips(150, 1), "fit")
    assert (figures["new_words"], figures["held_out"], figures["after"]) == (8, 0, None)
    files = {1: ["a zorbler sings"]}, {1: "the zorbler sings"}
    assert "blindcap adapt" in blindcap.score(*files, metrics="accord")["warnings"][-1]
    adapted = blindcap.score(*files, metrics="accord", accord_weights="fit")
    assert not [text for text in adapted["warnings"] if "unknown" in text]


def test_what_it_refuses_before_the_work(refused):
    flags = ["adapt", "--output-dir", "fit", "--train"]
    assert "too few" in refused(*flags, write("few.json", clips(20, 5)))
    first = ROOT / "tests/released/0.2.0/weights/accord"
    assert "accord 1" in refused(*flags, write("s.json", clips(150, 1)), "--accord-weights", first)
    write("fit/README.md", "my notes")
    with pytest.raises(blindcap.BlindcapError, match="README.md was not written by blindcap"):
        blindcap.adapt("s.json", "fit")
