"""SPICE's estimate: its matching against the original's, its parser, and its shapes."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pycocoevalcap
import pytest
from helpers import ROOT

import blindcap
from analysis.weights.spice.data import in_our_order, read_rows
from analysis.weights.spice.error import error_table
from blindcap.scoring.meteor.language import English, find_data
from blindcap.scoring.spice.matching import CATEGORIES, counts, scene_graph, senses_in

NAMES = dict(
    zip(
        ["all", *CATEGORIES],
        "All Object Attribute Relation Color Cardinality Size".split(),
        strict=True,
    )
)


@pytest.fixture(scope="module")
def senses():
    return senses_in(English(find_data(None)[0]))


def assert_equal_counts(senses, caption, references, expected):
    graphs = (scene_graph(in_our_order(side), senses) for side in (caption, references))
    for name, (matched, predicted, referenced) in counts(*graphs).items():
        theirs = [expected[NAMES[name]][key] for key in ("tp", "fp", "fn")]
        assert [matched, predicted - matched, referenced - matched] == theirs, (name, caption)


def test_the_originals_tuples_give_its_counts_on_700_images(senses, data):
    parses = {row["caption"]: row["tuples"] for row in read_rows(data / "spice/parses.jsonl.gz")}
    images = read_rows(data / "spice/coco_detailed.jsonl.gz")
    for image in images:
        references = [one for text in image["references"] for one in parses[text]]
        assert_equal_counts(senses, parses[image["candidate"]], references, image["scores"])
    assert len(images) == 700


@pytest.mark.skipif(not shutil.which("javac"), reason="javac is not on the PATH")
def test_merging_of_random_synonyms_equals_the_original(senses):
    generator = np.random.default_rng(0)
    words = [
        "kid child man piece slice couch sofa field area".split(),
        "big large red two 2 tiny".split(),
    ]
    words.append(["hold", "have", "hold up", "on", "along", "sit on"])

    def tuples(number):
        shapes = ([0], [0, 1], [0, 0, 2])
        return [
            [str(generator.choice(words[k])) for k in shapes[generator.integers(3)]]
            for _ in range(number)
        ]

    cases = [[tuples(4), tuples(12)] for _ in range(300)]
    folder = Path(pycocoevalcap.__path__[0])
    path = f"{folder}/spice/spice-1.0.jar:{folder}/spice/lib/*:{folder}/tokenizer/*"
    command = ["java", "-cp", path, ROOT / "tests/java/SpiceOracle.java"]
    done = subprocess.run(
        command, input="\n".join(map(json.dumps, cases)), capture_output=True, text=True, check=True
    )
    for case, answer in zip(cases, json.loads(done.stdout), strict=True):
        assert_equal_counts(senses, *case, answer["scores"])


def test_the_estimate_follows_the_original_on_images_that_it_never_saw(data):
    rows = error_table(data, with_test_set=False).rows
    for (_, _, original, estimate, correlation), least in zip(rows, (0.95, 0.88), strict=True):
        assert abs(estimate.value - original.value) < 0.003 and correlation.value > least


def test_a_worked_example_with_its_tuples_and_its_label(cli):
    references = {1: ["A red couch in a room.", "A dog on a sofa."]}
    results = blindcap.score(
        references, {1: "a blue sofa"}, metrics="spice_estimate", per_image=True
    )
    row = results["systems"]["predictions"]["per_image"]["1"]
    assert (row["matched_tuples"], row["unmatched_tuples"]) == (["sofa"], ["sofa | blue"])
    # The references have three objects, one attribute and two relations.
    assert row["spice_estimate"] == pytest.approx(2 * 1 / (2 + 6)) and row["spice_object"] == 0.5
    assert row["spice_colour"] == 0 and row["spice_count"] is None
    assert "spice_estimate:blindcap-spice-1+" in results["signature"]
    assert "SPICE (est.)" in results._repr_html_()


def test_long_empty_and_far_off_captions_warn():
    predictions = ["a dog near a cat and " * 200, "", "pneumothorax atelectasis " * 200]
    results = blindcap.score(
        [["a dog"], ["a cat"], ["!", " a bus"]], predictions, metrics="spice_estimate"
    )
    warnings = " ".join(results["warnings"])
    assert "2 predictions of over 40 words" in warnings and "unknown to the parser" in warnings


def test_the_originals_nested_results_are_read():
    class Spice:
        def method(self):
            return "SPICE"

        def compute_score(self, gts, res):
            images = [
                {"All": {"f": image / 10}, "Color": {"f": float("nan")}} for image in sorted(gts)
            ]
            return np.mean([image["All"]["f"] for image in images]), images

    results = blindcap.score({5: ["a"], 1: ["b"]}, {5: "a", 1: "c"}, metrics=Spice, per_image=True)
    rows = results["systems"]["predictions"]["per_image"]
    assert {image: row["spice"] for image, row in rows.items()} == {"1": 0.1, "5": 0.5}
