"""A user's costly function."""

import re
from pathlib import Path

import pytest

import blindcap

THINGS = "dog cat bus kite boat horse".split()
REFERENCES = {n: [f"a {thing} is here", f"one {thing}"] for n, thing in enumerate(THINGS)}
SHORT = {n: f"a {thing}" for n, thing in enumerate(THINGS)}
LONG = {n: f"a {thing} stands near a tall tree" for n, thing in enumerate(THINGS)}


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("BLINDCAP_CACHE", str(tmp_path / "cache"))


def counting(asked, failing=(), silent=()):
    failing, silent = list(failing), list(silent)

    def words(predictions, references):
        asked.extend(predictions)
        if set(predictions) & set(failing):
            raise TimeoutError("no reply")
        return [None if text in silent else len(text.split()) for text in predictions]

    words.is_costly = True
    words.version = "1"
    return words


def test_each_distinct_caption_is_asked_once_and_controls_only_on_request(cli, caplog):
    caplog.set_level("INFO")
    asked = []
    systems = {"short": SHORT, "twin": SHORT | {0: "the dog"}, "long": LONG}
    options = {"metrics": [counting(asked), "bleu"], "model": "none"}
    results = blindcap.report(REFERENCES, systems, None, **options)
    assert sorted(asked) == sorted({*SHORT.values(), *LONG.values(), "the dog"})
    assert "words: 13 calls for the systems' 18 captions" in caplog.text
    entry = results["systems"]["long"]
    assert (entry["words"], entry["at_common_length"]["words"]) == (7, 2)
    assert "words" not in entry["controls"]["bare_nouns"]

    asked.clear()
    assert blindcap.report(REFERENCES, systems, None, **options) == results and not asked
    more = blindcap.report(REFERENCES, systems, None, costly_controls=True, **options)
    assert more["systems"]["short"]["controls"]["bare_nouns"]["words"] == 1


def test_a_failure_loses_nothing():
    asked = []
    with pytest.raises(blindcap.BlindcapError, match="answers so far are kept"):
        blindcap.score(REFERENCES, SHORT, metrics=counting(asked, failing=["a kite"]))
    asked.clear()
    blindcap.score(REFERENCES, SHORT, metrics=counting(asked))
    assert asked == ["a kite", "a boat", "a horse"]


def test_answers_are_kept_by_a_functions_version():
    def same(predictions):
        return {"first": [value], "second": [2 * value]}

    same.is_costly = True
    with pytest.raises(blindcap.BlindcapError, match='same.version = "1"'):
        blindcap.score(None, SHORT, metrics=same)
    for value, same.version, expected in ((1, "a", 1), (3, "b", 3), (5, "a", 1)):  # noqa: B007
        entry = blindcap.score(None, SHORT, metrics=same)["systems"]["predictions"]
        assert (entry["first"], entry["second"]) == (expected, 2 * expected)


def test_an_image_without_a_score_is_left_out_for_all_systems():
    systems = {
        "a": SHORT | {0: "a very long one here", 1: "?"},
        "b": SHORT | {1: "just one big cat"},
    }
    results = blindcap.score(
        REFERENCES, systems, metrics=counting([], silent=["?"]), per_image=True
    )
    assert [entry["words"] for entry in results["systems"].values()] == [13 / 5, 2]
    assert results["systems"]["b"]["per_image"]["1"]["words"] is None
    assert any("no score for 1 caption" in warning for warning in results["warnings"])


@pytest.mark.parametrize("answer", [1, {"first": 1, "second": 2}])
def test_skipping_an_image_scores_0(answer):
    def some(predictions):
        return [answer if text else None for text in predictions]

    some.is_costly, some.version = True, 1
    systems = {"skipper": SHORT | {0: "", 1: "", 2: ""}, "honest": SHORT}
    found = blindcap.score(REFERENCES, systems, metrics=some)["systems"]
    key = "some" if answer == 1 else "first"
    assert (found["skipper"][key], found["honest"][key]) == (0.5, 1)


def test_shortened_captions_keep_their_lines_and_are_compared_on_the_same_images(cli):
    asked = []
    systems = {
        "short": {n: f"some {'big ' * n}{thing}" for n, thing in enumerate(THINGS)},
        "long": {n: f"one\n{thing} {'and more ' * 5}" for n, thing in enumerate(THINGS)},
    }
    results = blindcap.score(REFERENCES, systems, metrics=counting(asked, silent=["one\ndog"]))
    assert "one\ncat and" in asked
    # Without the first image, both have 3, 4, 5, 6 and 7 words.
    assert [entry["at_common_length"]["words"] for entry in results["systems"].values()] == [5, 5]
    assert any("for some shortened" in warning for warning in results["warnings"])


def test_a_report_gives_the_number_of_images_that_got_a_score():
    systems = {"a": SHORT, "b": LONG}
    metric = counting([], silent=["a dog", "a cat"])
    results = blindcap.report(REFERENCES, systems, "out", metrics=metric, model="none")
    assert results["systems"]["b"]["scored_images"] == {"words": 4}
    page = Path("out/index.html").read_text()
    assert "on the 4 images that both have a score for" in page
    assert "Only 4 of the 6 images have a score" in Path("out/tables/scores.md").read_text()


def test_probe_says_beforehand_how_many_calls_it_may_make(caplog):
    caplog.set_level("INFO")
    asked = []
    blindcap.probe(REFERENCES, LONG, metrics=counting(asked))
    (announced,) = re.findall(r"at most (\d+) calls in all", caplog.text)
    assert len(THINGS) < len(asked) <= int(announced) and "to make" not in caplog.text
