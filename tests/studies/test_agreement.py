import csv
import json
import random

import numpy as np
import openpyxl
import pytest
from helpers import write
from scipy import stats

import blindcap
from blindcap.studies.agreement.correlation import Correlation

REFERENCES = ["a dog runs, fast", "a dog"]


def letters(predictions, references, image_ids):
    return [len(text) for text in predictions]


def rated(size=60):
    generator = random.Random(0)
    lengths = [generator.randint(1, 8) for _ in range(size)]
    return [
        {"image_id": n // 3, "candidate": "x" * length, "references": REFERENCES}
        | {"ratings": [length // 3 + generator.randint(0, 2) for _ in range(2)]}
        for n, length in enumerate(lengths)
    ]


def by_scipy(scores, ratings):
    taus = {f"kendall_{v}": stats.kendalltau(scores, ratings, variant=v)[0] for v in "bc"}
    return taus | {"pearson": stats.pearsonr(scores, ratings)[0]}


@pytest.mark.parametrize("levels", [2, 5, 1000])
def test_weighted_correlations_equal_scipys_on_the_repeated_rows(levels):
    generator = np.random.default_rng(levels)
    scores, ratings = generator.integers(9, size=200), generator.integers(levels, size=200)
    weights = generator.integers(1, 4, size=200)
    found = Correlation(1.0 * scores, 1.0 * ratings).of(1.0 * weights[:, None])
    expected = by_scipy(np.repeat(scores, weights), np.repeat(ratings, weights))
    assert {name: value[0] for name, value in found.items()} == pytest.approx(expected)


def test_ratings_as_json_lines_and_as_csv():
    rows = rated()
    write("lines.jsonl", "\n".join(map(json.dumps, rows)))
    with open("table.csv", "w", newline="") as file:
        header = ["Image ID", "Candidate", "References", "Ratings"]
        csv.writer(file, delimiter=";").writerows(
            [["My study"], header, *(r.values() for r in rows)]
        )
    sets = blindcap.agree(["lines.jsonl", "table.csv"], metrics=letters)["sets"]
    assert sets["lines"] == sets["table"] and sets["lines"]["rows"] == 60
    pairs = [(len(row["candidate"]), rating) for row in rows for rating in row["ratings"]]
    found = sets["lines"]["metrics"]["letters"]
    for name, expected in by_scipy(*zip(*pairs, strict=True)).items():
        low, high = found["intervals"][name]
        assert found[name] == pytest.approx(expected) and low < expected < high


def test_preferences_by_kind_with_a_tie_counting_half(cli):
    cases = [("a dog", "bus", "a", "x"), ("cow", "a dog", "a", "x"), ("cow", "bus", "B", "y")]
    rows = [
        {"a": a, "b": b, "preferred": preferred, "kind": kind, "references": REFERENCES}
        for a, b, preferred, kind in [*cases, ("cow", "dog", "b", "y")]
    ]
    flags = ["agree", "--judgments", write("pairs.json", rows), "--metrics", "rouge_l"]
    found = json.loads(cli(*flags, "--json").out)["sets"]["pairs"]["metrics"]["rouge_l"]
    assert (found["accuracy"], found["by_kind"]) == (2.5 / 4, {"x": 0.5, "y": 0.75})
    assert "62.5" in cli(*flags).out


def test_the_paired_test_tells_a_better_metric_from_an_equal_one():
    def same(**captions):
        return letters(**captions)

    def noise(predictions, **others):
        return np.random.default_rng(0).random(len(predictions))

    found = blindcap.agree(rated(150), metrics=[letters, same, noise])["sets"]["judgments"]
    assert [pair["p_value"] for pair in found["comparisons"]] == [1, 2 / 1001, 2 / 1001]


def test_flickr8ks_two_files_follow_their_protocols(refused):
    seen = []

    def spy(predictions, references, image_ids):
        seen.append(list(zip(predictions, references, strict=True)))
        return range(len(predictions))

    lines = [f"{i}_a.jpg#{n}\t{word} {n}" for i, word in ((1, "dog"), (2, "cat")) for n in (0, 1)]
    captions = write("Flickr8k.token.txt", "\n".join(lines))
    judged = ["1_a.jpg\t1_a.jpg#0", "1_a.jpg\t2_a.jpg#1", "2_a.jpg\t1_a.jpg#1"]
    for name, numbers in (
        ("experts", ["4\t4\t4", "1\t2\t1", "1\t1\t1"]),
        ("crowd", ["1.0\t3\t0", "0.0\t0\t3", "0.33\t1\t2"]),
    ):
        write(name, "\n".join(map("\t".join, zip(judged, numbers, strict=True))))
    blindcap.agree(["experts", "crowd"], references=captions, metrics=spy)
    cats = ("dog 1", ["cat 0", "cat 1"])
    assert seen[0] == [("cat 1", ["dog 0", "dog 1"]), cats]
    assert seen[1] == [("dog 0", ["dog 1"]), ("cat 1", ["dog 1"]), cats]
    assert "--references" in refused("agree", "--judgments", "experts")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"ratings": ["good"]}, "no ratings"), ({"references": []}, "no references")],
)
def test_a_bad_row_is_named(change, message, refused):
    first, second = rated(2)
    path = write("study.jsonl", f"{json.dumps(first)}\n{json.dumps(second | change)}")
    error = refused("agree", "--judgments", path)
    assert "study.jsonl, line 2" in error and message in error


def test_cider_gives_its_published_agreement(data):
    names = ["ExpertAnnotations.txt", "CrowdFlowerAnnotations.txt", "pascal50s.jsonl.gz"]
    sets = blindcap.agree(
        [data / "judgments/test" / name for name in names],
        references=data / "flickr8k/Flickr8k.token.txt",
        metrics="cider_d",
        resamples=0,
    )["sets"].values()
    found = [(s["rows"], round(100 * s["metrics"]["cider_d"][s["statistic"]], 1)) for s in sets]
    assert found == [(5664, 43.9), (47830, 24.6), (4000, 80.0)]


def test_an_empty_caption_is_not_scored_in_silence():
    rows = [
        {"a": first, "b": "a cat", "preferred": "a", "references": ["a dog"]}
        for first in ("a dog", " ")
    ]
    (warning,) = blindcap.agree(write("pairs.json", rows), metrics="bleu")["warnings"]
    assert "1 row with an empty caption, from entry 2" in warning


def test_repeated_columns_all_count_in_a_table_and_a_workbook():
    header = ["image_id", "candidate", "reference", "reference", "rating", "rating"]
    rows = [[1, "a dog", "a dog", "a pet", 4, 3], [2, "a bus", "a cat", "a kitten", 1, 2]]
    rows.append([3, "a red car", "a red van", "a van", 2, 3])
    records = [
        {"image_id": r[0], "candidate": r[1], "references": r[2:4], "ratings": r[4:]} for r in rows
    ]
    book = openpyxl.Workbook()
    for row in [header, *rows]:
        book.active.append(row)
    book.save("book.xlsx")
    table = write("table.csv", "\n".join(",".join(map(str, row)) for row in [header, *rows]))
    found = blindcap.agree([write("clean.json", records), table, "book.xlsx"], metrics="rouge_l")
    assert found["sets"]["table"] == found["sets"]["book"] == found["sets"]["clean"]


def test_rounding_noise_is_a_tie_a_kind_may_be_0_and_markup_is_named():
    def noisy(predictions, **_):
        return [0.5 + 5e-8 * ("dog" in text) for text in predictions]

    pair = {"a": "<b>a dog</b>", "b": "a cat", "preferred": "a", "references": ["a pup"], "kind": 0}
    results = blindcap.agree(write("pairs.json", [pair]), metrics=noisy)
    assert results["sets"]["pairs"]["metrics"]["noisy"] == {"accuracy": 0.5, "by_kind": {"0": 0.5}}
    assert "or markup, scored as typed" in " ".join(results["warnings"])


def test_each_side_of_a_pair_may_have_references_of_its_own():
    pair = {"a": "a dog barks", "b": "rain falls", "preferred": "a", "references": ["rain falls"]}
    own = {"references_a": ["a dog barks twice"], "references_b": ["a dog"]}
    sets = blindcap.agree({"shared": [pair], "own": [pair | own]}, metrics="rouge_l")["sets"]
    assert [one["metrics"]["rouge_l"]["accuracy"] for one in sets.values()] == [0, 1]
