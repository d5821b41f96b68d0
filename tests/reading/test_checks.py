"""Data that read well, yet would give a wrong number: repaired, refused, or right and named."""

import gzip
import json

import pytest
from helpers import load

import blindcap
from blindcap.reading.captions import ReadOptions
from blindcap.reading.systems import load_systems
from blindcap.support.notices import holding_warnings


@pytest.fixture
def sides(sample):
    predictions = {str(row["image_id"]): row["caption"] for row in load(sample.predictions)}
    return blindcap.read_captions(sample.references), predictions


def changed(captions, change):
    return {image: change(value) for image, value in captions.items()}


def rotated(captions):
    values = list(captions.values())
    return dict(zip(captions, values[7:] + values[:7], strict=True))


def scored(references, predictions, **options):
    results = blindcap.score(references, predictions, resamples=0, **options)
    (system,) = results["systems"].values()
    return (*system["bleu"], system["cider_d"]), " ".join(results["warnings"])


@pytest.mark.parametrize(
    "change",
    [
        *(joint.join for joint in ("&&", " ||| ", " | ", "\t", "\n", "; ", "<sep>")),
        lambda group: group * 3,
        lambda group: str([[text] for text in group]),
        lambda group: [f"<start> {text} <end>" for text in group],
    ],
)
def test_references_with_one_right_reading_are_repaired(change, sides):
    references, predictions = sides
    right, warnings = scored(references, predictions)
    assert not warnings
    assert scored(changed(references, change), predictions)[0] == pytest.approx(right)


def test_references_joined_into_a_paragraph_are_refused(sides):
    references, predictions = sides
    joined = changed(references, lambda group: " ".join(f"{t.rstrip('. ')}." for t in group))
    with pytest.raises(blindcap.BlindcapError, match="seem to be joined"):
        scored(joined, predictions)


@pytest.mark.parametrize(
    ("cause", "control"),
    [
        ("equal one of their references", lambda r, p: changed(r, lambda group: group[0])),
        ("better than other images", lambda r, p: rotated(p)),
        ("only 1 distinct prediction", lambda r, p: dict.fromkeys(p, "a man on a street")),
        ("unknown-word", lambda r, p: changed(p, "{} UNK".format)),
    ],
)
def test_a_control_is_scored_and_named(cause, control, sides):
    assert cause in scored(sides[0], control(*sides))[1]


def test_file_names_overrule_ids_that_count_rows(sides):
    references, predictions = sides
    right = scored(references, predictions)[0]
    coco = {
        "images": [{"id": n, "file_name": f"p{i}.png"} for n, i in enumerate(references)],
        "annotations": [
            {"image_id": n, "caption": text}
            for n, group in enumerate(references.values())
            for text in group
        ],
    }
    rows = [
        {"image_id": n, "file_name": f"val/p{image}.png", "caption": predictions[image]}
        for n, image in enumerate(reversed(references))
    ]
    assert scored(coco, rows)[0] == pytest.approx(right)
    by_number = [row | {"file_name": row["file_name"][5:-4] + ".jpg"} for row in rows]
    assert scored(references, by_number)[0] == pytest.approx(right)


def test_ids_and_file_names_that_both_fit_and_disagree_are_refused():
    rows = [{"image_id": n, "file_name": f"{3 - n}.jpg", "caption": "a dog"} for n in (1, 2)]
    with pytest.raises(blindcap.BlindcapError, match=r"id 1 is for 2\.jpg"):
        scored({1: ["a dog"], 2: ["a cat"]}, rows)
    assert scored({1: ["a dog"], 2: ["a cat"]}, rows, prediction_id_column="file_name")[0][0]


def test_row_counters_that_meet_some_ids_by_chance_are_refused(sides):
    references, predictions = sides
    every_third = {3 * n + 5: group for n, group in enumerate(references.values())}
    with pytest.raises(blindcap.BlindcapError, match="count its rows"):
        scored(every_third, dict(enumerate(predictions[image] for image in references)))


@pytest.mark.parametrize(
    ("runs", "systems"),
    [
        (["1", "2"], {"predictions": 2}),
        (["seed_1", "seed_2"], {"predictions": 2}),
        (["llava-7b", "llava-13b"], {"llava-7b": 1, "llava-13b": 1}),
        (["ours_seed1", "ours_seed2", "base_seed1"], {"ours": 2, "base": 1}),
    ],
)
def test_a_column_of_runs_may_name_systems(runs, systems):
    rows = [{"id": n, "run": run, "caption": f"a {run} {n}"} for run in runs for n in range(2)]
    options = ReadOptions(role="reference"), ReadOptions(role="prediction")
    _, found = load_systems({0: ["a dog"], 1: ["a cat"]}, rows, *options)
    assert {system.name: len(system.runs) for system in found} == systems


@pytest.mark.parametrize("images", [10, 25])
def test_real_descriptions_fit_their_own_few_images(images, data):
    with gzip.open(data / "descriptions/dci_8_systems.jsonl.gz", "rt") as lines:
        rows = list(map(json.loads, lines))
    first = list(dict.fromkeys(row["image_id"] for row in rows))[:images]
    rows = [row for row in rows if row["image_id"] in first]
    references = ReadOptions(role="reference", role_caption_columns=("dci_reference",))
    with holding_warnings() as held:
        load_systems(rows, rows, references, ReadOptions(role="prediction", cleans=True))
    assert not [notice for notice in held.given if "broken" not in notice.wording]
