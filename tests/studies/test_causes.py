"""Damage a real system in one known way: the report must name that cause and no other."""

import random
from dataclasses import astuple

import pytest

import blindcap
from blindcap.api import AUDITS
from blindcap.reporting.answers import about_pair, answers
from blindcap.text.tagging.categories import STANDARD


def audited(references, systems, metrics="bleu", **options):
    """A report's results without its files, and under "said" all that it says of the first pair."""
    keywords = {"model": "none", "metrics": metrics, "resamples": 200, **options}
    results = AUDITS["report"].run(references, systems, keywords)
    said = about_pair(results, results.overview.leads[0])
    return results.as_json() | {"said": said, "answers": dict(map(astuple, answers(results)))}


@pytest.fixture(scope="module")
def real(data):
    truth = blindcap.read_captions(data / "coco/karpathy_test_references.json")
    system = blindcap.read_captions(data / "systems/blip2.json")
    images = list(truth)[:1000]
    tagged = blindcap.tag([system[image][0] for image in images])
    return {image: truth[image] for image in images}, dict(zip(images, tagged, strict=True))


def damaged(tagged, cause, how):
    generator, tags = random.Random(0), STANDARD[cause].tags if cause in STANDARD else ()
    others = [word for caption in tagged.values() for word, tag in caption if tag in tags]
    others = sorted(set(others))
    edits = {
        "shuffle": lambda words: generator.sample(words, len(words)),
        "cut": lambda words: words[:7],
        "replace": lambda words: [
            (generator.choice(others) if t in tags else w, t) for w, t in words
        ],
        "delete": lambda words: [(w, t) for w, t in words if t not in tags],
    }
    return {image: " ".join(w for w, _ in edits[how](words)) for image, words in tagged.items()}


@pytest.mark.parametrize(
    ("cause", "how"),
    [
        ("word_order", "shuffle"),
        ("length", "cut"),
        *((c, "replace") for c in ("noun", "verb", "adjective", "preposition", "determiner")),
        *((c, "delete") for c in ("noun", "verb", "determiner")),
    ],
)
def test_a_planted_cause_is_named_and_no_other(real, cause, how):
    references, tagged = real
    whole = {image: " ".join(word for word, _ in words) for image, words in tagged.items()}
    results = audited(references, {"damaged": damaged(tagged, cause, how), "whole": whole})
    (found,) = results["comparisons"][0]["causes"]
    assert found["cause"] == cause and found["share"] > 0.75
    assert found["interval"][0] <= found["share"] <= found["interval"][1]
    text = results["said"]
    assert f"lead of whole in BLEU-4: {cause.replace('_', ' ')}" in text and "p < 0.005" in text


REFERENCES = {
    n: [f"a {w} sits on a mat", f"one {w} on the mat"]
    for n, w in enumerate("dog cat bird cow".split() * 8)
}
GOOD = {n: group[0] for n, group in REFERENCES.items()}


def test_no_heading_says_leads_without_a_clear_lead():
    results = audited(REFERENCES, {"one": GOOD | {0: "a dog on a mat"}, "two": GOOD})
    assert results["comparisons"][0]["causes"] == [] and "lead" not in results["said"]
    assert results["said"].startswith("BLEU-4 cannot tell two from one")
    assert "(p = 1.000)" in results["said"]


def test_a_metric_that_disagrees_is_named_and_a_baseline_is_not_the_subject():
    def brevity(predictions, **_):
        return [-len(text) for text in predictions]

    systems = {"base": GOOD, "new": {n: text[:-9] for n, text in GOOD.items()}}
    results = audited(REFERENCES, systems, metrics=["bleu", brevity], baseline="base")
    verdict = results["answers"]["Does new beat the baseline?"]
    assert "The scores disagree: by brevity, new is clearly better." in verdict
    assert "No clear lead is left at equal length" in verdict
    assert " new" in results["answers"]["Where is the room to improve?"]


def test_a_lead_that_stays_at_equal_length_is_not_put_down_to_length(real, data):
    references, _ = real
    systems = [data / f"systems/{name}.json" for name in ("blip2", "llava_brief")]
    (pair,) = audited(references, systems)["comparisons"]
    assert pair["at_equal_length"]["difference"]["bleu"][3] > 0.8 * pair["difference"]["bleu"][3]
    assert "length" not in [cause["cause"] for cause in pair["shares"]]


def test_a_lead_near_zero_gets_no_shares():
    worse = GOOD | dict.fromkeys(range(8), "a thing sits on a mat")
    better = GOOD | {31: "a thing sits on a mat"}
    results = audited(REFERENCES, {"better": better, "worse": worse})
    (pair,) = results["comparisons"]
    assert pair["p_values"]["bleu"][3] < 0.05 and "shares" not in pair
    assert "too near zero" in results["said"]


def test_what_is_clear_alone_but_not_among_all_pairs_is_not_called_clear():
    def misses(predictions, **_):
        return [-text.count("thing") for text in predictions]

    systems = {"top": GOOD, "next": GOOD | dict.fromkeys(range(7), "a thing sits on a mat")}
    systems |= {f"twin{n}": systems["next"] for n in range(3)}
    results = audited(REFERENCES, systems, metrics=["bleu", misses])
    pair = results["comparisons"][0]
    assert pair["p_values"]["misses"] < 0.05 < pair["adjusted_p_values"]["misses"]
    assert "clearly better" not in results["said"]
    assert "cannot tell top from next" in results["said"]


def test_a_lead_over_an_empty_opening_is_put_down_to_those_words(real):
    references, tagged = real
    plain = {image: " ".join(word for word, _ in words) for image, words in tagged.items()}
    opened = {image: f"the image shows {text}" for image, text in plain.items()}
    results = audited(references, {"plain": plain, "opened": opened})
    assert results["comparisons"][0]["causes"] == []
    assert "lead of plain in BLEU-4: extra words 100%" in results["said"]
