"""What would be wrong under default settings is repaired, refused or withheld."""

import copy
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import load, statistics_of, write

import blindcap
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.paired import over_runs, paired_tests
from blindcap.scoring.statistics import Statistics

THINGS = "dog cat bird cow horse sheep bear zebra boat truck kite vase".split()
REFERENCES = {n: [f"a {word} on a mat", f"one {word} on the mat"] for n, word in enumerate(THINGS)}
GOOD = {n: group[0] for n, group in REFERENCES.items()}


def files(**systems):
    paths = [write(f"{name}.json", captions) for name, captions in systems.items()]
    return ["--references", write("references.json", REFERENCES), "--predictions", *paths]


def descriptions(size):
    draw = random.Random(size)
    filler = "light falls over green hills while wind moves through tall grass near water".split()
    return {n: " ".join([GOOD[n], *draw.choices(filler, k=size)]) + "." for n in GOOD}


def test_long_descriptions_are_ranked_only_by_a_score_that_was_asked_for(cli):
    flags = [*files(first=descriptions(50), second=descriptions(90)), "--baseline", "second"]
    systems = json.loads(cli("score", *flags, "--json").out)["systems"].values()
    assert not any("rank" in one or "rank" in one["at_common_length"] for one in systems)
    table = cli("score", *flags, "--format", "markdown").out
    assert "**" not in table and "†" not in table and "--metrics claims" in table
    printed = cli("score", *flags).out
    assert "leads" not in printed and "1. " not in printed and "--metrics claims" in printed
    asked = cli("score", *flags, "--metrics", "bleu", "--format", "markdown").out
    assert "**" in asked and "†" in asked


def test_one_describer_leaves_the_short_systems_ranked():
    systems = {"good": GOOD, "poor": dict.fromkeys(GOOD, "a thing"), "long": descriptions(50)}
    ranks = {n: s.get("rank") for n, s in blindcap.score(REFERENCES, systems)["systems"].items()}
    assert ranks == {"good": [1, 1], "poor": [2, 2], "long": None}


def test_a_baseline_does_not_change_the_ranks():
    """Six wrong images give p = 1/32, which is clear alone and not among several pairs."""
    systems = {"base": GOOD, "near": GOOD | dict.fromkeys(range(7), "a thing on a mat")}
    systems |= {"twin": systems["near"] | {0: "a toy on a mat"}, "other": GOOD | {0: "a mat"}}
    results = [blindcap.score(REFERENCES, systems, baseline=name) for name in (None, "base")]
    without, against = ([entry["rank"] for entry in r["systems"].values()] for r in results)
    assert without == against and len(results[1]["comparisons"]) == 3


def test_the_interval_of_a_difference_holds_its_95_percent_on_60_images():
    """Half the images tie, and the others differ by heavy-tailed amounts around a true 0."""
    (metric,) = statistics_of([["a"], ["b"]], ["a", "b"], "cider_d").rows
    generator, misses = np.random.default_rng(0), 0
    for seed in range(400):
        first, second = generator.lognormal(sigma=1.2, size=(2, 60))
        second[:30] = first[:30]
        systems = {
            name: [Statistics({metric: np.column_stack([scores, np.ones(60)])})]
            for name, scores in (("a", first), ("b", second))
        }
        estimator = Estimator(400, seed)
        (test,) = paired_tests(estimator, estimator, systems, [("a", "b")]).values()
        low, high = test.difference.intervals["cider_d"]
        misses += not low <= 0 <= high
    assert misses <= 30  # 20 are expected, give or take 4.4.


def test_two_very_different_runs_keep_their_interval_inside_the_scores_range():
    references = [[f"a {word}"] for word in THINGS]
    good, poor = ([f"{start} {word}" for word in THINGS] for start in ("a", "no no no"))
    first = statistics_of(references, good, "rouge_l")
    (rows,) = statistics_of(references, poor, "rouge_l").rows.values()
    runs = [first, Statistics(dict.fromkeys(first.rows, rows))]
    assert over_runs(Estimator(), runs).scores.intervals["rouge_l"] == [0, 1]


GERMAN = [
    "Ein Hund läuft über die Wiese und spielt mit einem Ball.",
    "Zwei Männer stehen vor dem Haus auf der Straße.",
    "Eine Frau sitzt mit ihrem Kind auf einer Bank.",
    "Der Junge fährt mit dem Fahrrad durch die Stadt.",
] * 5


def test_what_is_for_english_alone_is_withheld_from_german():
    references = {n: [text, f"Hier: {text}"] for n, text in enumerate(GERMAN)}
    predictions = dict(enumerate(GERMAN))
    results = blindcap.report(references, predictions, "out")
    (system,) = results["systems"].values()
    assert system["accord"] is None and system["bleu"][3] == pytest.approx(1)
    assert not {"bounds", "blind", "controls"} & system.keys()
    assert "accord" not in Path("out/tables/paper.csv").read_text()
    for function, keywords in ((blindcap.score, {"metrics": "accord"}), (blindcap.bounds, {})):
        with pytest.raises(blindcap.BlindcapError, match="does not look like English"):
            function(references, predictions, **keywords)


@pytest.fixture
def chair():
    synonyms = write("synonyms.txt", "\n".join(THINGS))
    return ["--metrics", "chair", "--synonyms", synonyms, "--objects", "objects.json"]


@pytest.mark.parametrize("form", ["markdown", "latex", "csv"])
def test_an_exported_table_has_its_images_and_its_verdict(form, chair, cli):
    write("objects.json", {n: [THINGS[n]] for n in range(7)})
    inventing = {n: f"{text} and a {THINGS[n - 1]}" for n, text in GOOD.items()}
    flags = [*files(long=inventing, short=GOOD), *chair, "--format", form]
    table = cli("score", *flags).out
    assert "not shown" in table and "Hallucinates" in table
    assert ("short,7," if form == "csv" else "On 7 images.") in table


def test_labels_that_chair_does_not_know_are_refused(chair, refused):
    write("objects.json", {0: ["dog", "motorbike"]})
    assert "'motorbike'" in refused("score", *files(system=GOOD), *chair)


def test_cleaning_and_broken_captions_stand_in_the_signature_and_beside_the_table(cli):
    thinking = {n: f"<think>What is it?</think> {text}" for n, text in GOOD.items()}
    table = cli("score", *files(system=thinking | {0: ""}), "--format", "markdown").out
    assert "|clean:" in table and "cleaned away for system" in table and "(1 empty)" in table
    for flags in (files(plain=GOOD), [*files(system=thinking), "--no-clean"]):
        assert "clean" not in cli("score", *flags, "--format", "markdown").out


def test_only_a_flag_or_a_files_suffix_makes_images_clips(cli):
    sounds = {"1": ["A duck followed by her ducklings."], "2": ["Birds are chirping loudly."]}
    flags = ["--references", write("r", sounds), "--predictions", write("p", {"1": "A duck."})]
    assert "clip" not in cli("score", *flags).out.lower()
    assert "Studies" in cli("score", *flags, "--item", "study").out


def test_the_page_and_the_results_name_no_folder(tmp_path):
    folder = tmp_path / "secret-project"
    references = write(folder / "references.json", REFERENCES | {0: ["a dog", ""]})
    runs = [write(folder / f"seed{n}/p.json", GOOD | {n: ""}) for n in (1, 2)]
    blindcap.report(references, {"mine": runs}, "out", model="none", metrics="bleu")
    results = load("out/results.json")
    assert results["systems"]["mine"]["run_sources"] == ["seed1/p.json", "seed2/p.json"]
    assert any(warning.startswith("references.json: ") for warning in results["warnings"])
    for name in ("index.html", "results.json"):
        assert "secret-project" not in Path("out", name).read_text()


def test_results_are_plain_data():
    results = blindcap.bounds(REFERENCES, {"a": GOOD, "b": GOOD | {0: "a mat"}}, per_image=True)
    assert b"blindcap." not in pickle.dumps(results) and type(copy.deepcopy(results)) is dict
    assert pickle.loads(pickle.dumps(results)) == results == json.loads(json.dumps(results))
    assert "<table>" in results._repr_html_()


def test_quiet_prints_tables_and_verdicts_alone(cli):
    flags = files(good=GOOD, poor=dict.fromkeys(GOOD, "a thing on a mat"))
    quiet, usual = (cli("score", *flags, *more).out for more in (["--quiet"], []))
    assert "good leads poor" in quiet and usual.startswith(quiet.rstrip())
    assert "counts runs of" in usual and "counts runs of" not in quiet
    assert usual.count("\n") <= 50


def test_failing_on_the_hard_images_wins_nothing(cli):
    references = {n: REFERENCES[n % 12] for n in range(120)}
    rival = {n: GOOD[n % 12] if n % 4 == 0 else "a thing on a mat" for n in references}
    picky = {n: f"a {THINGS[n % 12]} on a rug" if n % 4 else None for n in references}
    flags = ["--references", write("r", references), "--predictions", write("rival", rival)]
    failing = [*flags, write("picky", picky), "--baseline", "rival", "--common-images"]
    table = cli("score", *failing, "--format", "markdown").out
    assert "**" not in table and "0†" not in table and "not ranked" in table
    assert "leads" not in cli("score", *failing).out
    silent = write("silent", {n: text for n, text in picky.items() if text})
    assert "images are not typical" in " ".join(cli("score", *flags, silent).out.split())


def test_without_references_each_image_says_whether_it_is_broken_or_repeated():
    captions = {1: "A dog runs.", 2: "A dog runs.", 3: "I can't help with that.", 4: "A cat."}
    results = blindcap.score(None, captions, per_image=True)
    images = results["systems"]["predictions"]["per_image"].values()
    assert [image["broken"] for image in images] == [None, None, "refusal", None]
    assert [image["images_with_this_caption"] for image in images] == [2, 2, 1, 1]
