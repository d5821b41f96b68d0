"""Records with several fields of text, of ids or of token ids."""

import csv
import io

import datasets
import pandas as pd
import pytest
from helpers import write

import blindcap

GROUPS = {
    1: ["a dog runs on the grass", "a puppy is playing outside", "one dog in a field"],
    2: ["two cats sleep on a couch", "cats are napping together", "a pair of cats"],
    3: ["a red bus at a stop", "a bus waits for people", "the bus is red"],
}
EXPECTED = {str(image): group for image, group in GROUPS.items()}
PREDICTIONS = {1: "a dog runs on grass", 2: "two cats sleep", 3: "a blue bus at a stop"}
# 13 of the 14 predicted words match, and the closest references have 5 + 4 + 6.
BLEU_1 = 13 / 14 * 2.718281828459045 ** (1 - 15 / 14)


def records(*names):
    return [{"image_id": i, **dict(zip(names, g, strict=False))} for i, g in GROUPS.items()]


def in_every_form(rows):
    frame = pd.DataFrame(rows)
    frame.to_csv("rows.csv", index=False)
    frame.to_parquet("rows.parquet")
    by_id = {row["image_id"]: {k: v for k, v in row.items() if k != "image_id"} for row in rows}
    in_memory = [frame, datasets.Dataset.from_list(rows), frame.to_dict("list")]
    return [
        write("rows.json", rows),
        write("by_id.json", by_id),
        "rows.csv",
        "rows.parquet",
        *in_memory,
    ]


def scored(references, predictions, **options):
    results = blindcap.score(references, predictions, metrics="bleu", resamples=0, **options)
    (system,) = results["systems"].values()
    return system["bleu"][0], " ".join(results["warnings"])


@pytest.mark.parametrize(
    "names",
    [
        ("raw", "raw_1", "raw_2"),
        ("caption", "caption2", "caption3"),
        ("Text", "Text 2", "Text 3"),
        ("reference", "reference_1", "reference_2"),
    ],
)
def test_fields_numbered_like_the_chosen_one_are_references_too(names):
    for source in in_every_form(records(*names)):
        assert scored(source, PREDICTIONS) == (pytest.approx(BLEU_1), "")
        assert blindcap.read_captions(source) == EXPECTED


def test_where_two_columns_could_be_the_references_it_asks_and_the_advice_works():
    names = ["references", "dci_reference", "human_caption"]
    for source in in_every_form(records(*names)):
        with pytest.raises(blindcap.BlindcapError, match=r"'dci_reference'.*reference_column="):
            scored(source, PREDICTIONS)
        assert scored(source, PREDICTIONS, reference_column=names) == (pytest.approx(BLEU_1), "")


def test_other_fields_of_sentences_are_named():
    warnings = scored(records("caption", "transcript", "alt_text"), PREDICTIONS)[1]
    assert "'transcript' and 'alt_text' are not used" in warnings


def test_the_column_that_is_named_for_predictions_is_no_rival_of_the_references():
    rows = [{"id": i, "captions": g, "blip_caption": PREDICTIONS[i]} for i, g in GROUPS.items()]
    assert scored(rows, rows, prediction_column="blip_caption") == (pytest.approx(BLEU_1), "")


def test_a_numbered_field_beside_a_prediction_is_named_but_not_scored():
    rows = [{"id": i, "caption": t, "caption_2": f"then {t}"} for i, t in PREDICTIONS.items()]
    score, warnings = scored(GROUPS, rows)
    assert score == pytest.approx(BLEU_1) and "'caption_2' are not used" in warnings


def test_prompts_copies_and_file_names_are_no_other_captions():
    rows = [
        {
            "id": image,
            "caption": text,
            "cased": f"{text.title()}.",
            "question": f"What is in picture {image}?",
            "path": f"my best picture {image}.png",
            "gt_captions": GROUPS[image],
        }
        for image, text in PREDICTIONS.items()
    ]
    assert scored(GROUPS, rows) == (pytest.approx(BLEU_1), "")


@pytest.mark.parametrize("ids", [[4, 17, 9, 2], "tensor([ 4, 17,  9])", "[ 4 17  9]", "4 17 9 2"])
def test_a_column_of_token_ids_gives_way_to_the_text(ids):
    rows = [{"image_id": i, "predictions": ids, "candidates": t} for i, t in PREDICTIONS.items()]
    for source in in_every_form(rows)[:4]:
        assert scored(GROUPS, source) == (pytest.approx(BLEU_1), "")


def test_token_ids_are_never_scored_against_words():
    rows = [{"image_id": i, "prediction": [4, i, 9], "caption": g[0]} for i, g in GROUPS.items()]
    spaced = {image: f"4 {image} 9" for image in GROUPS}
    for source in [*in_every_form(rows)[:4], dict.fromkeys(GROUPS, "[4, 17, 9]"), spaced]:
        with pytest.raises(blindcap.BlindcapError, match="token ids"):
            scored(GROUPS, source)
    assert scored(dict.fromkeys(GROUPS, "4 77 9"), spaced)[0] == pytest.approx(2 / 3)


@pytest.mark.parametrize("classes", [2, 60])
def test_records_under_the_names_of_classes_are_one_collection(classes):
    document = {
        "x" * (kind + 1): [
            {"filename": f"{kind}_{n}.png", "split": "test" if kind else "train", "raw": f"a {n} b"}
            for n in range(2)
        ]
        for kind in range(classes)
    }
    captions = blindcap.read_captions(write("classes.json", document), split="test")
    assert len(captions) == 2 * (classes - 1) and captions["1_1.png"] == ["a 1 b"]


def one_column(name, cells):
    text = io.StringIO()
    csv.writer(text).writerows([cell] for cell in cells)
    return write(name, text.getvalue())


@pytest.mark.parametrize("header", [[], ["caption"], ["0"]])
def test_a_table_of_one_column_is_read_by_position(header):
    reports = ['the heart, which is "large", is stable', "the lungs\nare clear", "no fluid is seen"]
    captions = blindcap.read_captions(one_column("reports.csv", [*header, *reports]))
    assert [text for (text,) in captions.values()] == reports


def test_an_unknown_header_of_one_column_is_no_caption():
    file = one_column("reports.csv", ["Impression", *(group[0] for group in GROUPS.values())])
    with pytest.raises(blindcap.BlindcapError, match="header or a caption"):
        blindcap.read_captions(file)
    assert len(blindcap.read_captions(file, caption_column="Impression")) == 3


def test_another_column_of_ids_is_used_where_only_that_fits():
    rows = [{"id": i, "image": f"AMBER_{i}.jpg", "response": t} for i, t in PREDICTIONS.items()]
    score, warnings = scored(GROUPS, rows)
    assert score == pytest.approx(BLEU_1) and "its column 'id'" in warnings
    references = [{"id": i, "image": f"AMBER_{i}.jpg", "captions": g} for i, g in GROUPS.items()]
    assert scored(references, PREDICTIONS)[0] == pytest.approx(BLEU_1)
    chair = blindcap.Chair({1: ["dog"], 2: ["dog"], 3: []}, write("s.txt", "dog\ncat\nbus"))
    assert blindcap.score(None, rows, metrics=chair)["systems"]["predictions"]["chair_i"] == 2 / 3
    with pytest.raises(blindcap.BlindcapError, match="shares no image id"):
        scored({1: GROUPS[1], 77: GROUPS[2], 78: GROUPS[3]}, rows)


@pytest.mark.parametrize("column", ["system", "Model", "method", "run"])
def test_one_long_table_holds_several_systems_and_their_references(column):
    rows = [
        {"image_id": image, column: name, "prediction": text, "references": GROUPS[image]}
        for image, caption in PREDICTIONS.items()
        for name, text in (("mine", caption), ("other", f"nothing {image}"))
    ]
    options = {"metrics": "bleu", "system_column": "method" if column == "method" else None}
    for source in in_every_form(rows)[2:]:
        for references in (GROUPS, source):
            results = blindcap.score(references, source, **options)
            scores = {name: entry["bleu"][0] for name, entry in results["systems"].items()}
            assert scores == pytest.approx({"mine": BLEU_1, "other": 0}, abs=1e-6)
            assert not any("repeat" in warning for warning in results["warnings"])


def test_a_job_that_was_shared_out_among_models_stays_one_system():
    rows = [{"id": i, "model": f"v{i % 2}", "caption": t} for i, t in PREDICTIONS.items()]
    assert scored(GROUPS, rows) == (pytest.approx(BLEU_1), "")
    with pytest.raises(blindcap.BlindcapError, match="Correct system_column="):
        scored(GROUPS, rows, system_column="modle")
