"""Each warning names the true cause, is given once, and reaches the results and the page."""

import gzip
import json
from pathlib import Path

import pytest
from helpers import load, write
from PIL import Image

import blindcap
from blindcap.scoring.contract import DirectMetric, mean_rows
from blindcap.scoring.output import Output
from blindcap.support.machine import in_threads
from blindcap.support.notices import holding_warnings, sentences, warn

FINDINGS = """fluid nodule fracture scarring pacemaker hernia clips emphysema stent calcium
    effusion opacity""".split()
REPORTS = {n: [f"the lungs are clear . there is {word} ."] for n, word in enumerate(FINDINGS)}


def warnings_of(predictions, references=REPORTS, **options):
    return " ".join(blindcap.score(references, predictions, resamples=0, **options)["warnings"])


@pytest.mark.parametrize("kinds", [1, 2])
def test_a_system_that_writes_the_same_for_all_is_not_told_to_check_its_ids(kinds):
    predictions = {n: f"the lungs are clear . there is {FINDINGS[n % kinds]} ." for n in REPORTS}
    results = blindcap.score(REPORTS, predictions, resamples=0)
    (warning,) = results["warnings"]
    assert results["systems"]["predictions"]["distinct"] == kinds
    assert f"only {kinds} distinct" in warning and "ids" not in warning


def test_a_users_metric_named_distinct_keeps_its_key():
    def distinct(predictions, **_):
        return [0.25] * len(predictions)

    results = blindcap.score(REPORTS, {n: FINDINGS[n] for n in REPORTS}, metrics=distinct)
    assert results["systems"]["predictions"]["distinct"] == 0.25


def test_real_systems_are_varied_enough(data):
    references = data / "coco/karpathy_test_references.json"
    systems = [data / f"systems/{name}.json" for name in ("neuraltalk", "show_attend_tell")]
    assert "distinct" not in warnings_of(systems, references, metrics="bleu")


@pytest.mark.parametrize(
    ("opening", "is_prompt"),
    [
        ("The heart is of normal size.", False),
        ("the heart is", False),
        ("FINDINGS:", False),
        ("The image shows", False),
        ("Describe the findings.", True),
        ("Write a report of this X-ray.", True),
        ("You are a helpful radiologist.", True),
        ("Here is the report:", True),
        ("a photography of", True),
    ],
)
def test_a_shared_opening_is_an_echo_only_if_it_reads_as_a_prompt(opening, is_prompt):
    predictions = {n: f"{opening} {word} is in the lung" for n, word in enumerate(FINDINGS)}
    entry = blindcap.score(REPORTS, predictions, resamples=0)["systems"]["predictions"]
    assert entry["length"] == (5 if is_prompt else 5 + len(opening.split()))


def test_thai_by_characters_fits_its_own_images(data):
    rows = load_rows(data / "languages/translated_7_languages.jsonl.gz", "th")
    references = {row["image_id"]: row["references"] for row in rows}
    captions = [row["candidate"] for row in rows]
    options = {"language": "th", "segmenter": "characters", "metrics": "bleu"}
    for shift in (0, 7):
        predictions = dict(zip(references, captions[shift:] + captions[:shift], strict=True))
        assert ("own images" in warnings_of(predictions, references, **options)) == bool(shift)


def load_rows(path, language):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [row for row in map(json.loads, file) if row["language"] == language]


def test_warnings_of_the_last_steps_reach_the_results_and_the_page():
    class Late(DirectMetric):
        outputs = (Output("late", "Late"),)

        def statistics(self, predictions):
            return mean_rows([1.0] * len(predictions.image_ids))

        def marks(self, predictions):
            warn("A mark was lost.")
            return []

    write("pictures/0.jpg", "no picture")
    predictions = {n: f"there is {word}" for n, word in enumerate(FINDINGS)}
    results = blindcap.report(
        REPORTS, predictions, "out", metrics=Late, model="none", images="pictures", resamples=0
    )
    assert results["warnings"] == load("out/results.json")["warnings"]
    for warning in ("A mark was lost.", "the page has no picture of 12 of the 12 images"):
        assert warning in " ".join(results["warnings"])
        assert warning in Path("out/index.html").read_text()


def test_threads_give_a_warning_once(caplog):
    with holding_warnings() as held:
        in_threads(warn, ["the same"] * 20)
    assert sentences(held.given) == ["the same"] and caplog.text.count("the same") == 1


def test_reward_calls_give_each_kind_of_warning_once(caplog):
    scorer = blindcap.Scorer({1: ["a dog runs"], 2: ["a cat"]}, "accord")
    for unknown in range(1, 5):
        scorer.rewards([1], ["a dog runs " + "zorbler " * unknown])
    assert caplog.text.count("unknown to accord") == 1


@pytest.mark.parametrize(
    ("setting", "flag"),
    [
        ({"accord_weights": "mine"}, "--accord-weights has no effect without accord"),
        ({"meteor_data": "mine"}, "--meteor-data has no effect without meteor"),
        ({"brevity_penalty": False}, "--no-brevity-penalty has no effect without bleu"),
    ],
)
def test_a_flag_without_its_metric_is_named(setting, flag):
    assert flag in warnings_of({0: "there is fluid"}, metrics="rouge_l", **setting)


@pytest.mark.parametrize("other", ["val/1.jpg", "train/1.png", "COCO_val2014_000000000001.jpg"])
def test_two_pictures_for_one_image_are_refused(other):
    for name, colour in (("train/1.jpg", "red"), (other, "blue")):
        write(f"pictures/{name}", "")
        Image.new("RGB", (8, 8), colour).save(f"pictures/{name}")
    with pytest.raises(blindcap.BlindcapError) as refusal:
        blindcap.report({1: ["a dog"]}, {1: "a dog"}, "out", images="pictures")
    assert str(Path("train/1.jpg")) in str(refusal.value) and str(Path(other)) in str(refusal.value)
    assert blindcap.score({2: ["a dog"]}, {2: "a dog"}, images="pictures")["systems"]
