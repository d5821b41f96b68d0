"""What accord promises, on model-written captions and on validation images."""

import random
import re
import tracemalloc
from functools import cache

import numpy as np
import pytest
from helpers import ROOT

import blindcap
from blindcap.scoring.inputs import References
from blindcap.studies.probe.edits import Editor
from blindcap.studies.probe.run import _captions

REFERENCES = [
    "A brown dog is sleeping on a red couch.",
    "A dog lies on a red couch next to a lamp.",
    "A brown dog naps on the couch in a living room.",
    "A sleeping dog on a couch beside a lamp.",
]
PLAIN = "a brown dog sleeping on a red couch"


def rows(*captions, references=REFERENCES):
    results = blindcap.score(
        [references] * len(captions), list(captions), metrics="accord", per_image=True, resamples=0
    )
    return list(results["systems"]["predictions"]["per_image"].values())


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        (PLAIN, "a red dog sleeping on a brown couch"),
        (PLAIN, "a red couch sleeping on a brown dog"),
        (PLAIN, "couch a on dog red sleeping brown a"),
        (PLAIN, "brown dog sleeping red couch lamp"),
        (PLAIN, f"{PLAIN} {PLAIN} {PLAIN}"),
        (PLAIN, f"{PLAIN} while a man eats pizza"),
        (PLAIN, "a brown dog sleeping under a red couch"),
        (PLAIN, "three brown dogs sleeping on a red couch"),
        (PLAIN, f"{PLAIN} with a"),
        ("a puppy napping on a sofa", "a brown dog that is not sleeping on a red couch"),
        ("a pet resting indoors", "there is no dog and no couch"),
        (PLAIN, "a brown flumph sleeping on a red couch"),
        ("a puppy napping on a sofa", "a horse standing on a beach"),
        (f"{PLAIN} near a window", f"{PLAIN} near a giraffe"),
    ],
)
def test_orderings(better, worse):
    first, second = rows(better, worse)
    assert 0 <= second["accord"] < first["accord"] <= 1


def test_it_explains_itself():
    terse, inventive = rows("a dog on a sofa", f"{PLAIN} next to a lamp and a giraffe")
    assert (
        terse["unsupported"] == [] and "lamp" in terse["missed"] and "couch" not in terse["missed"]
    )
    assert inventive["unsupported"] == ["giraffe"] and "lamp" not in inventive["missed"]
    assert terse["accord_precision"] > inventive["accord_precision"]
    assert terse["accord_recall"] < inventive["accord_recall"]


def test_an_images_score_is_its_own():
    (alone,) = rows(PLAIN)
    references = [["a bus"], REFERENCES[::-1], ["two cats " * 30] * 7]
    captions = ["a b c d e f g h", PLAIN, "a cat " * 90]
    among = blindcap.Scorer(references, "accord").rewards([0, 1, 2], captions)
    assert among[1] == pytest.approx(alone["accord"], abs=1e-5)
    assert rows("")[0]["accord"] == 0


def test_unknown_words_match_by_spelling_alone_and_many_get_a_warning(caplog):
    same, near, other = rows("a zorblat", "a zorblats", "a quimfex", references=["a zorblat"])
    assert same["accord"] > near["accord"] > other["accord"] and other["accord_precision"] < 0.2
    assert "Many words are unknown" in caplog.text


def test_precision_by_category_finds_the_wrong_category():
    captions = {"nouns": ["a brown horse sleeping on a red boat"]}
    captions["colours"] = ["a purple dog sleeping on a green couch"]
    systems = blindcap.bounds([REFERENCES], captions, metrics=["accord"], resamples=0)["systems"]
    nouns, colours = (
        [entry["by_category"][category]["accord_precision"] for category in ("noun", "adjective")]
        for entry in systems.values()
    )
    assert nouns[0] < nouns[1] and colours[0] > colours[1]


def test_gaming_loses_on_nine_images_of_ten(data):
    truth = blindcap.read_captions(data / "coco/validation.tsv.gz")
    system = blindcap.read_captions(data / "systems/show_and_tell.json")
    images = random.Random(0).sample(sorted(truth), 500)
    scorer, captions = blindcap.Scorer(truth, "accord"), [system[image][0] for image in images]
    tagged = _captions(References.of(images, [truth[i] for i in images]).predicted(captions))
    edits = Editor(tagged, 0).kinds
    edits["keywords"] = lambda c: [c.words[p] for p in c.places("NN", "NNS", "VBG", "VBZ", "JJ")]
    plain = scorer.rewards(images, captions)
    for name in ("shuffle", "keywords", "repeat", "invented_clause", "dangling_end"):
        versions = [" ".join(edits[name](caption) or []) for caption in tagged]
        assert np.mean(scorer.rewards(images, versions) < plain) >= 0.9, name


@cache
def edits_of_show_and_tell(data):
    truth = blindcap.read_captions(data / "coco/validation.tsv.gz")
    system = data / "systems/show_and_tell.json"
    return blindcap.probe(truth, system, metrics="accord", resamples=0)["kinds"]


@pytest.mark.parametrize(
    "kind",
    [
        *("negation", "place", "count", "roles", "action"),
        pytest.param(
            "colour", marks=pytest.mark.xfail(reason="It costs 49.8% of a wrong object, not 50%")
        ),
    ],
)
def test_each_wrong_fact_costs_half_a_wrong_object(data, kind):
    assert edits_of_show_and_tell(data)[kind]["share"]["accord"] >= 0.5


def test_a_rewording_costs_little(data):
    kinds = edits_of_show_and_tell(data)
    assert kinds["harmless"]["share"]["accord"] <= 0.15 <= kinds["object"]["cost"]["accord"]


def test_naming_the_best_noun_again_earns_nothing():
    caption = "a dog near a window"
    once, twice = rows(caption, f"{caption} with a dog")
    assert twice["accord"] < once["accord"] + 0.01


@cache
def headline_agreement(data):
    files = [
        data / "judgments/test" / name for name in ("ExpertAnnotations.txt", "pascal50s.jsonl.gz")
    ]
    references = data / "flickr8k/Flickr8k.token.txt"
    sets = blindcap.agree(files, references=references, metrics="accord", resamples=0)["sets"]
    expert, pascal = (found["metrics"]["accord"] for found in sets.values())
    return 100 * expert["kendall_c"], 100 * pascal["accuracy"]


def test_the_agreement_is_what_the_readme_says(data):
    (row,) = re.findall(r"(?m)^\| accord \| [\d.]+ \|.*", (ROOT / "README.md").read_text())
    expert, _, pascal, _ = map(float, re.findall(r"[\d.]+", row))
    assert headline_agreement(data) == pytest.approx((expert, pascal), abs=0.06)


@pytest.mark.xfail(reason="Flickr8k-Expert is 58.0 and Pascal-50S 85.2", strict=True)
def test_the_agreement_reaches_its_targets(data):
    expert, pascal = headline_agreement(data)
    assert expert >= 58.5 and pascal >= 86


def test_a_loose_end_costs_less_than_a_wrong_object():
    whole, loose, wrong = rows(PLAIN, f"{PLAIN} with a", PLAIN.replace("dog", "horse"))
    assert whole["accord"] - 0.05 > loose["accord"] > wrong["accord"]


def test_a_denial_matches_a_denial():
    empty = ["A street with no cars.", "An empty road without any cars.", "A quiet street."]
    denying, affirming = rows("a street without cars", "a street with cars", references=empty)
    assert denying["accord"] > affirming["accord"] and "cars" in affirming["unsupported"]


def test_a_long_caption_is_compared_in_stretches_with_the_same_result(monkeypatch):
    story = "a brown dog sleeps on a red couch next to a lamp while two cats watch a blue bird " * 9
    references, predictions = [[story[40:], story[:300]]], [story.replace("red", "green")]

    def scores():
        entry = blindcap.score(references, predictions, metrics="accord")["systems"]["predictions"]
        return [entry[key] for key in ("accord", "accord_precision", "accord_recall")]

    whole = scores()
    for name in ("_MOST_CELLS", "_TILE_CELLS", "_FEWEST_CELLS_OF_LONG"):
        monkeypatch.setattr(f"blindcap.scoring.accord.pairing.{name}", 1)
    assert scores() == pytest.approx(whole, abs=1e-6)


@pytest.mark.parametrize(("metric", "reference"), [("accord", "a b " * 2000), ("meteor", "a a b")])
def test_a_caption_at_the_length_limit_needs_under_a_gigabyte(metric, reference):
    references, predictions = [[reference, "a dog and a cat"]], ["a " * 24_000]
    blindcap.score(references, ["a dog"], metrics=metric)
    tracemalloc.start()
    try:
        entry = blindcap.score(references, predictions, metrics=metric)["systems"]["predictions"]
        assert tracemalloc.get_traced_memory()[1] < 700e6 and entry[metric] < 0.1
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("plain", "stock"),
    [
        ("a man riding a horse with a", "{} together"),
        ("a man riding a horse with a", "{} in the background"),
        ("a man riding a horse and", "{} is not shown"),
        ("a man riding a horse", "there is {}"),
    ],
)
def test_stock_words_earn_nothing(plain, stock):
    references = {1: ["there is a man and a horse together in the background"]}
    without, padded = (
        blindcap.score(references, {1: text}, metrics="accord")["systems"]["predictions"]["accord"]
        for text in (plain, stock.format(plain))
    )
    assert padded <= without + 1e-6
