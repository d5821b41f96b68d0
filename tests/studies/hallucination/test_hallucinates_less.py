"""No placebo hallucinates less than the system that it was made from, and a real repair does."""

import random
import re
from functools import cache

import pytest
from placebos import PLACEBOS, as_sentences, edited, shuffled_sentences, thinned, unchanged

import blindcap
from blindcap.scoring.estimate import Estimator
from blindcap.studies.hallucination.verdict import Named, invented_objects

MODELS = ["llava-1.5", "instructblip"]


@cache
def chair(data):
    return blindcap.Chair(data / "chair/coco2014_objects.json.gz", data / "chair/synonyms.txt")


@cache
def greedy(data, model):
    captions = blindcap.read_captions(data / f"long/{model}_greedy.jsonl.gz")
    return as_sentences({image: text for image, (text,) in captions.items()})


def compared(data, original, other, metrics=()):
    systems = {"original": original, "other": other}
    results = blindcap.score(None, systems, metrics=[*metrics, chair(data)], resamples=400)
    return results["comparisons"][0]


@pytest.mark.parametrize("model", MODELS)
def test_no_placebo_gets_the_verdict_in_either_direction(data, model):
    captions = greedy(data, model)
    systems = {"original": edited(captions, unchanged)}
    systems |= {n: edited(captions, p.edit) for n, p in PLACEBOS.items() if not p.adds_objects}
    results = blindcap.score(None, systems, metrics=chair(data), baseline="original")
    for pair in results["comparisons"]:
        assert pair["hallucinates_less"] is None, pair["second"]
        # Nor would it alone, where no adjustment for the other pairs helps.
        both = [pair["invented_objects"][test] for test in ("in_all", "at_equal_recall")]
        agree = both[0]["difference"] * both[1]["difference"] > 0
        assert not agree or max(test["p_value"] for test in both) >= 0.05, pair["second"]


def test_nor_where_the_errors_are_spread_evenly_or_come_first(data):
    """Stopping early alone would be fooled by both."""
    captions = greedy(data, MODELS[0])
    draw = random.Random(1)
    mixed = {image: shuffled_sentences(caption, draw) for image, caption in captions.items()}
    for edit in (thinned, PLACEBOS["sentences dropped"].edit):
        pair = compared(data, edited(mixed, unchanged), edited(mixed, edit))
        assert pair["hallucinates_less"] is None
    backwards = edited(captions, PLACEBOS["sentences reversed"].edit)
    start = edited(captions, lambda caption, _: caption[:2])
    assert compared(data, backwards, start)["hallucinates_less"] is None


@pytest.mark.parametrize("model", MODELS)
def test_removing_a_fifth_of_the_invented_objects_is_found_whatever_metric_leads(data, model):
    def words(predictions, **_):
        return [len(text.split()) for text in predictions]

    words.needs_references = False
    original = edited(greedy(data, model), unchanged)
    results = blindcap.score(None, original, metrics=chair(data), per_image=True, resamples=0)
    draw = random.Random(0)
    repaired = {}
    for image, row in results["systems"]["predictions"]["per_image"].items():
        repaired[image] = original[image]
        for word in (word for word in sorted(set(row["hallucinated"])) if draw.random() < 0.2):
            repaired[image] = repaired[image].replace(f" {word}", " thing")
    for metrics in ([], [words]):
        assert compared(data, original, repaired, metrics)["hallucinates_less"] == "other"
    assert compared(data, repaired, original)["hallucinates_less"] == "original"


def no_text(captions):
    return [""] * captions, [""] * captions


def test_both_tests_worked_by_hand():
    def caption(letters):
        """Capitals are invented objects. All are in one sentence."""
        return [Named(letter, letter.isupper(), 0) for letter in letters]

    # In all they invent 3 against 1, and 1 against 0. Before the second real object it is 2
    # against 1, and 1 against 0.
    first = [caption("XaYXbZ"), caption("aXb")]
    tests = invented_objects(Estimator(100), first, [caption("aYb"), caption("ab")], no_text(2))
    assert (tests.in_all.difference, tests.at_equal_recall.difference) == (1.5, 1)


def test_dropping_mentions_at_random_passes_the_tests_only_by_chance():
    draw = random.Random(0)
    verdicts = 0
    for _ in range(60):
        whole = [
            [Named(str(n), draw.random() < 0.3, n) for n in range(draw.randint(2, 6))]
            for _ in range(300)
        ]
        part = [[mention for mention in caption if draw.random() < 0.6] for caption in whole]
        verdicts += invented_objects(Estimator(200), whole, part, no_text(300)).p_value < 0.05
    assert verdicts <= 4  # 2.5% of 60 is 1.5.


SWAPS = {
    "synonyms": "chair armchair, handbag bag, cup mug, bottle flask, backpack rucksack, bowl dish",
    "wider words": "car vehicle, truck vehicle, bench furniture, chair furniture, book volume",
}


@pytest.mark.parametrize("swaps", SWAPS.values(), ids=SWAPS)
@pytest.mark.parametrize("only_where_invented", [False, True])
def test_words_that_chair_does_not_know_earn_no_verdict(data, swaps, only_where_invented):
    other_word = dict(map(str.split, swaps.split(", ")))
    original = edited(greedy(data, MODELS[1]), unchanged)
    rows = blindcap.score(None, original, metrics=chair(data), per_image=True, resamples=0)
    reworded = {}
    for image, row in rows["systems"]["predictions"]["per_image"].items():
        reworded[image] = original[image]
        for word in other_word.keys() & (
            row["hallucinated"] if only_where_invented else other_word
        ):
            reworded[image] = re.sub(rf"\b{word}(?=s?\b)", other_word[word], reworded[image])
    pair = compared(data, original, reworded)
    assert pair["invented_objects"]["in_all"]["p_value"] < 0.01 and not pair["hallucinates_less"]


def test_nor_does_a_system_with_other_sentences_that_never_names_some_objects():
    draw = random.Random(0)

    def captions(names):
        invents = {"cup": 0.8, "chair": 0.7, "dog": 0.05, "cat": 0.05}
        return [[Named(n, draw.random() < invents[n], 0) for n in names] for _ in range(300)]

    whole, avoiding = captions(["cup", "dog", "chair", "cat"]), captions(["dog", "cat"])
    tests = invented_objects(Estimator(200), whole, avoiding, no_text(300))
    assert tests.in_all.p_value < 0.01 and tests.p_value > 0.05


def test_leaving_out_the_colour_orange_is_not_hallucinating_less(data):
    chair = blindcap.Chair(dict.fromkeys(range(60), ["cat"]), data / "chair/synonyms.txt")
    systems = {
        colour: dict.fromkeys(range(60), f"A big {colour} cat.") for colour in ("orange", "")
    }
    results = blindcap.score(None, {"a": systems["orange"], "b": systems[""]}, metrics=chair)
    (pair,) = results["comparisons"]
    assert pair["difference"]["chair_s"] == 1 and pair["hallucinates_less"] is None
