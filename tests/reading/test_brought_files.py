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


def test_timed_sentences_follow_one_another():
    timed = {"v1": {"timestamps": [[5, 9], [0, 4]], "sentences": ["He sits down", "A man walks."]}}
    assert blindcap.read_captions(write("r.json", timed)) == {"v1": ["A man walks. He sits down."]}


@pytest.mark.parametrize("failure", [{"caption": None}, {}, {"caption": "", "error": "timeout"}])
def test_a_failed_record_is_left_out_and_counted(failure):
    records = [*RECORDS, {"image_id": "v4", **failure}]
    score, warnings = scored(REFERENCES | {"v4": ["a boat"]}, write("p.json", records))
    assert score == pytest.approx(BLEU_1) and "1 failed record of 4" in warnings


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("Describe this briefly: {}", "echoed prompt"),
        ("user\nWhat is shown?\nassistant\n{}", "echoed prompt"),
        ("<scene_text>{}</scene_text>", "wrapping tag"),
        ("[OUT]{}[/OUT]", "wrapping tag"),
    ],
)
def test_prompts_and_tags_are_found_by_their_form(form, cause):
    assert cause in scored(REFERENCES, {i: form.format(t) for i, t in PREDICTIONS.items()})[1]


def test_real_systems_have_no_markup_but_the_one_that_echoes(data):
    from blindcap.reading.suspicious import markup_findings

    for path in [*(data / "systems").iterdir(), *(data / "long").glob("*.gz")]:
        captions = [text for group in blindcap.read_captions(path).values() for text in group]
        assert not [text for text in markup_findings(captions) if "unknown-word" not in text], path


def test_excels_escapes_are_no_words():
    book = openpyxl.Workbook()
    for row in [["id", "caption"], *([i, f"{t}_x000D_\n"] for i, t in PREDICTIONS.items())]:
        book.active.append(row)
    book.save("p.xlsx")
    assert scored(REFERENCES, "p.xlsx")[0] == pytest.approx(BLEU_1)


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
