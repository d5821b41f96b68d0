"""Shapes that people bring: parts of a file, fields with a meaning, ids, failures and markup."""

import json
import re

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import write

import blindcap

REFERENCES = {"v1": ["a dog runs on the grass"], "v2": ["two cats sleep"], "v3": ["a red bus"]}
PREDICTIONS = {"v1": "a dog runs on grass", "v2": "two cats", "v3": "a blue bus"}
RECORDS = [{"image_id": image, "caption": text} for image, text in PREDICTIONS.items()]
# Of the 10 predicted words, all but "blue" match, and the references have 12.
BLEU_1 = 0.9 * 2.718281828459045 ** (1 - 12 / 10)


def scored(references, predictions, **options):
    results = blindcap.score(references, predictions, metrics="bleu", resamples=0, **options)
    (system,) = results["systems"].values()
    return system["bleu"][0], " ".join(results["warnings"])


@pytest.mark.parametrize(
    "content",
    [
        {"overall": {"CHAIRs": 0.1}, "imgToEval": {r["image_id"]: r for r in RECORDS}},
        {"version": "1.0", "results": {i: [{"sentence": t}] for i, t in PREDICTIONS.items()}},
        {"run": {"config": {"beams": 3}, "outputs": RECORDS}},
        [{"video": [f"frames/{image}.mp4"], "prediction": t} for image, t in PREDICTIONS.items()],
        [{"id": image, "response": text} for image, text in PREDICTIONS.items()],
        [{"image_id": f"clips/test/{image}", "caption": t} for image, t in PREDICTIONS.items()],
        *(
            "\n".join(f"{image}{separator}{text}" for image, text in PREDICTIONS.items())
            for separator in (" ||| ", "---", " => ", "::")
        ),
    ],
)
def test_the_shape_does_not_change_the_score(content):
    assert scored(REFERENCES, write("p", content))[0] == pytest.approx(BLEU_1)


def test_the_advice_for_several_collections_works(cli, refused):
    references = write("r.json", {"test": REFERENCES, "train": {"v9": ["a boat on a lake"]}})
    runs = {"beam": RECORDS, "greedy": [row | {"caption": "a thing"} for row in RECORDS]}
    flags = ["score", "--json", "--references", references, "--predictions"]
    assert "--split" in refused(*flags, write("p.json", runs))
    named = re.search(r"as in (p\.json:\w+)", refused(*flags, "p.json", "--split", "test"))[1]
    printed = cli(*flags, named, "--split", "test").out
    (system,) = json.loads(printed)["systems"].values()
    assert system["bleu"][0] == pytest.approx(BLEU_1)


def test_references_in_other_languages_are_left_out():
    rows = [f"{image},English,{group[0]}" for image, group in REFERENCES.items()]
    table = "\n".join(["VideoID,Language,Description", "v3,German,a blue bus fährt", *rows])
    score, warnings = scored(write("r.csv", table), PREDICTIONS)
    assert score == pytest.approx(BLEU_1) and "German 1" in warnings


TIMED = {"v1": {"timestamps": [[5, 9], [0, 4]], "sentences": ["He sits down", "A man walks."]}}


def test_a_systems_timed_sentences_follow_one_another():
    results = blindcap.score({"v1": ["a man walks he sits down"]}, write("p.json", TIMED))
    assert results["systems"]["p"]["bleu"][3] == pytest.approx(1)


def test_times_never_join_references():
    rows = [{"id": "v1", "start": n, "end": n + 4, "caption": f"a dog {n}"} for n in range(3)]
    assert blindcap.read_captions(write("r.json", rows)) == {"v1": [r["caption"] for r in rows]}
    assert scored(write("timed.json", TIMED), {"v1": "a man walks"})[0] == pytest.approx(1)


@pytest.mark.parametrize("failure", [{"caption": None}, {}, {"caption": "", "error": "timeout"}])
def test_a_failed_record_is_left_out_and_counted(failure):
    records = [*RECORDS, {"image_id": "v4", **failure}]
    score, warnings = scored(REFERENCES | {"v4": ["a boat"]}, write("p.json", records))
    assert score == pytest.approx(BLEU_1) and "1 failed record of 4" in warnings


def test_excels_escapes_are_no_words():
    book = openpyxl.Workbook()
    for row in [["id", "caption"], *([i, f"{t}_x000D_\n"] for i, t in PREDICTIONS.items())]:
        book.active.append(row)
    book.save("p.xlsx")
    assert scored(REFERENCES, "p.xlsx")[0] == pytest.approx(BLEU_1)


def test_a_far_off_cell_of_a_workbook_is_named():
    book = openpyxl.Workbook()
    for row in [["id", "caption"], *PREDICTIONS.items()]:
        book.active.append(row)
    book.active["XFD2000"] = "x"
    book.save("p.xlsx")
    with pytest.raises(blindcap.BlindcapError, match="cell XFD2000"):
        scored(REFERENCES, "p.xlsx")


def test_folders_with_a_text_file_for_each_image():
    for image, caption in PREDICTIONS.items():
        write(f"mine/{image}.txt", f"{caption}\n")
        write(f"mine/{image}.json", {"width": 4})
        write(f"truth/part/{image}.txt", REFERENCES[image][0])
    assert scored("truth", "mine") == (pytest.approx(BLEU_1), "")


def test_parquets_large_lists():
    groups = pa.array(REFERENCES.values(), pa.large_list(pa.large_string()))
    pq.write_table(pa.table({"image_id": list(REFERENCES), "captions": groups}), "r.parquet")
    assert blindcap.read_captions("r.parquet") == REFERENCES


def test_a_string_in_memory_is_text():
    scorer = blindcap.Scorer({1: ["dog grass"], 2: ["cat"]}, "bleu")
    assert scorer.score({1: '["dog", "grass"]', 2: "cat"})["length"] == (4 + 1) / 2


def test_records_of_no_split_are_in_none_of_the_named_ones():
    rows = [
        row | {"split": split} for row, split in zip(RECORDS, ("test", None, "train"), strict=True)
    ]
    assert list(blindcap.read_captions(write("r.json", rows), split="test")) == ["v1"]
