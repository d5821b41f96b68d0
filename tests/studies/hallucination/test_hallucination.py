"""The audit of hallucination."""

import json
from pathlib import Path

import pytest
from helpers import ROOT, assert_same_findings, load, write, zipped

import blindcap
from blindcap.text.sentences import split_sentences

OBJECTS = {1: ["dog", "couch"], 2: ["cat"]}
CAPTIONS = {1: "A puppy sits. A cat and a kitten watch it from a sofa.", 2: "A cat. A dog."}


@pytest.fixture
def synonyms():
    return write("synonyms.txt", "dog, puppy\ncat, kitten\ncouch, sofa")


def test_by_object_sentence_and_cut_worked_by_hand(synonyms):
    results = blindcap.score(
        predictions=CAPTIONS, metrics="chair", objects=OBJECTS, synonyms=synonyms
    )
    found = results["systems"]["predictions"]["hallucination"]
    assert found["by_object"]["cat"] == {"mentions": 3, "hallucinated": 2}
    assert [sentence["chair_i"] for sentence in found["by_sentence"]] == [0, 3 / 4]
    points = [(cut["chair_i"], cut["object_recall"], cut["length"]) for cut in found["when_cut"]]
    assert points == [(0, 2 / 3, 2.5), (3 / 6, 1, 8.5)] and results["warnings"] == []
    with pytest.raises(blindcap.BlindcapError, match="bleu needs people's captions"):
        blindcap.score(predictions=CAPTIONS, metrics="bleu")


def test_cocos_zip_as_objects(synonyms):
    instances = {
        "categories": [{"id": 7, "name": "dog"}],
        "images": [{"id": 1}, {"id": 2}],
        "annotations": [{"image_id": 1, "category_id": 7, "segmentation": [[1, 2]]}],
    }
    members = {
        "annotations/instances_val2014.json": instances,
        "annotations/captions_val2014.json": {},
    }
    archive = write("annotations.zip", zipped(members))
    for objects in (archive, f"{archive}:val2014"):
        results = blindcap.score(None, CAPTIONS, metrics=blindcap.Chair(objects, synonyms))
        assert results["systems"]["predictions"]["chair_i"] == 5 / 6


def test_ambers_files_give_cover_hal_and_cog(cli):
    annotations = [
        {
            "id": 1,
            "type": "generative",
            "truth": ["road", "person", "sky"],
            "hallu": ["car", "sun"],
        },
        {"id": 2, "type": "generative", "truth": ["dog"], "hallu": ["ball"]},
        {"id": 3, "type": "discriminative-hallucination", "truth": "no"},
    ]
    relation = {"road": ["street"], "person": ["man"], "car": ["truck"], "sign": [], "watch": []}
    responses = [
        {"id": 1, "response": "A man walks down a street with a sign and a truck."},
        {"id": 2, "response": "Two dogs watch the world."},
    ]
    flags = ["--objects", write("a.json", annotations), "--synonyms", write("r.json", relation)]
    flags += [
        "--safe-words",
        write("safe.txt", "sign\n"),
        "--predictions",
        write("p.json", responses),
    ]
    entry = json.loads(cli("score", "--metrics", "chair", *flags, "--json").out)["systems"]["p"]
    found = [entry[key] for key in ("chair_i", "amber_cover", "amber_hal", "amber_cog")]
    assert found == [1 / 5, 3 / 4, 1 / 2, 1 / 3]


@pytest.fixture
def chair(data):
    objects, synonyms = data / "chair/coco2014_objects.json.gz", data / "chair/synonyms.txt"
    return ["--metrics", "chair", "--objects", objects, "--synonyms", synonyms]


def test_saying_less_is_not_called_a_gain(cli, chair, data):
    whole = blindcap.read_captions(data / "long/llava-1.5_greedy.jsonl.gz")
    cut = {image: "".join(split_sentences(text)[:-1]) for image, (text,) in whole.items()}
    files = ["--predictions", write("whole.json", whole), write("cut.json", cut)]
    printed = " ".join(cli("report", *files, *chair, "--output-dir", "out").out.split())
    assert "cut is not shown to hallucinate less than whole" in printed and "leads" not in printed
    assert "Rohrbach et al." in Path("out/index.html").read_text()
    results = load("out/results.json")
    assert results["comparisons"][0]["at_equal_length"]["difference"]["chair_s"] == 0
    found = results["systems"]["whole"]["hallucination"]
    along = [100 * sentence["chair_i"] for sentence in found["by_sentence"][:5]]
    assert along == pytest.approx([2.6, 5.7, 10.4, 19.0, 28.0], abs=1)
    assert [found["by_object"][name]["hallucinated"] for name in ("person", "dining table")] == [
        47,
        40,
    ]
    assert Path("out/figures/curves.pdf").exists() and "blind" not in results["systems"]["whole"]
    assert not any(word in str(results["warnings"]) for word in ("n-gram", "CIDEr", "bounds"))


def test_most_of_operas_gain_is_length(cli, chair, data):
    files = [data / f"long/instructblip_{name}.jsonl.gz" for name in ("greedy", "opera")]
    (pair,) = json.loads(cli("score", "--predictions", *files, *chair, "--json").out)["comparisons"]
    assert 100 * pair["difference"]["chair_s"] == pytest.approx(12.0, abs=0.5)
    assert 100 * pair["at_equal_length"]["difference"]["chair_s"] == pytest.approx(2.6, abs=1)


def test_release_0_3_0s_audit_is_still_there(cli):
    folder = ROOT / "tests/released/0.3.0"
    flags = ["--predictions", folder / "first.json", folder / "second.json", "--resamples", 100]
    flags += ["--objects", folder / "objects.json", "--synonyms", folder / "synonyms.txt"]
    cli("report", *flags, "--metrics", "chair", "--output-dir", "out")
    assert_same_findings(load(folder / "hallucination/results.json"), load("out/results.json"))


def test_orange_as_a_colour_counts_as_published_but_is_no_invented_fruit_on_the_page():
    captions = {1: "An orange cat sits.", 2: "Its fur is orange.", 3: "A cat eats an orange."}
    chair = blindcap.Chair(dict.fromkeys(captions, ["cat"]), write("s.txt", "cat\norange"))
    entry = blindcap.report(None, captions, "out", metrics=chair)["systems"]["predictions"]
    assert entry["chair_s"] == 1
    assert "orange,1,1,100" in Path("out/tables/hallucination.csv").read_text()
