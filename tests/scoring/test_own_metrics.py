"""Choosing metrics, and users' own."""

import json
import math
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import load, python, write
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider

import blindcap
from blindcap.scoring.contract import DirectMetric, mean_rows
from blindcap.scoring.output import Output

REFERENCES = {10: ["A dog runs.", "a dog"], 2: ["Two cats sleep.", "cats"], 3: ["A red bus."]}
PREDICTIONS = {10: "A dog runs fast.", 2: "Cats.", 3: "a blue bus"}


def system(metrics, **options):
    results = blindcap.score(REFERENCES, PREDICTIONS, metrics=metrics, **options)
    return results["systems"]["predictions"]


def test_a_metric_that_is_not_asked_for_is_not_imported(sample):
    script = "import sys, blindcap; blindcap.score(*sys.argv[1:], metrics='rouge_l');"
    script += "print(*sys.modules)"
    imported = python("-c", script, sample.references, sample.predictions).stdout
    assert "scoring.rouge" in imported
    assert not re.search(r"scoring\.(bleu|cider|meteor|chair|accord)", imported)
    assert not {"bleu", "cider_d"} & system("rouge_l").keys()


def test_a_function_gets_captions_as_typed():
    calls = []

    def letters(predictions, references, image_ids):
        calls.append(dict(zip(image_ids, zip(predictions, references, strict=True), strict=True)))
        return [len(text) for text in predictions]

    entry = system(letters, per_image=True)
    assert calls[0]["10"] == ("A dog runs fast.", ["A dog runs.", "a dog"])
    assert entry["letters"] == pytest.approx(31 / 3) and entry["per_image"]["2"]["letters"] == 5
    assert entry["intervals"]["letters"] == [5, 16]


def test_pycocoevalcaps_classes_give_our_scores():
    own = system(["cider_d", "bleu"], per_image=True)
    entry = system([Cider], per_image=True)
    assert entry["cider"] == pytest.approx(own["cider_d"])
    assert entry["intervals"]["cider"] == pytest.approx(own["intervals"]["cider_d"])
    assert entry["per_image"]["10"]["cider"] == pytest.approx(own["per_image"]["10"]["cider_d"])

    results = blindcap.score(REFERENCES, PREDICTIONS, metrics=Bleu(4))
    entry = results["systems"]["predictions"]
    assert entry["bleu"] == pytest.approx(own["bleu"])
    assert not any(entry.get("intervals", {}).get("bleu") or [])
    assert any("not the mean" in warning for warning in results["warnings"])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return [1]", "1 numbers for 3 images"),
        ("return [1, float('nan'), 2]", "NaN for image 3"),
        ("return 0.5", "a number for each image"),
        ("raise KeyError('gone')", "KeyError"),
    ],
)
def test_faults_name_the_metric(body, message, refused, monkeypatch):
    monkeypatch.delitem(sys.modules, "faulty", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    write("faulty.py", f"def judge(**captions):\n    {body}")
    files = ["--references", write("r", REFERENCES), "--predictions", write("p", PREDICTIONS)]
    error = refused("score", *files, "--metrics", "faulty:judge")
    assert "metric judge" in error and message in error


def test_names_that_cannot_work():
    def images(**captions):
        return [0, 0, 0]

    for metrics, message in ((images, "key 'images'"), ("spice", "no metric"), ([], "No metric")):
        with pytest.raises(blindcap.BlindcapError, match=message):
            system(metrics)


def test_a_lower_is_better_metric_runs_through_the_whole_report(cli, sample, model, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    code = "def wordy(predictions, references, image_ids):\n    print('noise')\n"
    code += "    return [len(p.split()) / 100 for p in predictions]\nwordy.higher_is_better = False"
    write("mine.py", code)
    captions = {row["image_id"]: row["caption"] for row in load(sample.predictions)}
    longer = write("longer.json", {image: f"{text} today" for image, text in captions.items()})
    flags = ["--references", sample.references, "--predictions", longer, sample.predictions]
    flags += ["--metrics", "mine:wordy", "bleu", "--model", model, "--output-dir", "out"]
    results = json.loads(cli("report", *flags, "--json").out)
    assert results["comparisons"][0]["difference"]["wordy"] == pytest.approx(0.01)
    assert math.isfinite(results["systems"]["longer"]["controls"]["people"]["wordy"])
    for table in ("scores", "blind", "controls"):
        assert "wordy ↓" in Path(f"out/tables/{table}.md").read_text()
    assert "| predictions | longer | +1.0" in Path("out/tables/comparisons.md").read_text()
    assert "| 1. predictions |" in Path("out/tables/scores.md").read_text()


def test_functions_with_built_in_scores_names_are_not_taken_for_those():
    def named(name):
        def function(predictions, **_):
            return list(map(len, predictions))

        function.__name__ = name
        return function

    names = ["chair_s", "chair_i", "accord", "bleu", "cider_d", "rank", "runs", "groups"]
    systems = {"one": PREDICTIONS, "two": dict.fromkeys(PREDICTIONS, "a thing")}
    results = blindcap.report(
        REFERENCES, systems, "out", metrics=list(map(named, names)), model="none"
    )
    assert [results["systems"]["two"][name] for name in names] == [len("a thing")] * len(names)
    assert not re.search(
        "is the share|counts runs|learned score", Path("out/index.html").read_text()
    )


@pytest.mark.parametrize("by_image", [False, True])
def test_a_function_may_give_several_scores_and_need_no_references(by_image):
    def sizes(predictions):
        rows = [{"letters": len(text), "spaces": text.count(" ")} for text in predictions]
        return rows if by_image else {name: [row[name] for row in rows] for name in rows[0]}

    entry = blindcap.score(None, {1: "a dog", 2: "a big cat"}, metrics=sizes)["systems"][
        "predictions"
    ]
    assert (entry["letters"], entry["spaces"]) == (7, 1.5) and "spaces" in entry["intervals"]


def test_files_of_one_name_and_their_helpers_stay_apart(cli, refused):
    for folder, function, value in (("v1", "f", 1), ("v2", "g", 2)):
        write(f"{folder}/helper.py", f"VALUE = {value}")
        body = f"import helper\ndef {function}(predictions, **_): return [helper.VALUE] * 3"
        write(f"{folder}/mine.py", body)
    write("evaluate.py", "def h(**_): return [3] * 3")
    entry = system(["v1/mine.py:f", "v2/mine.py:g", "evaluate.py:h"])
    assert [entry[key] for key in "fgh"] == [1, 2, 3]
    with pytest.raises(blindcap.BlindcapError, match="no file v3/mine.py"):
        system("v3/mine.py:f")


def test_a_plug_ins_subprocess_does_not_print_into_the_json():
    write("loud.py", "import os\ndef f(**_):\n    os.system('echo noise')\n    return [1] * 3")
    files = ["--references", write("r", REFERENCES), "--predictions", write("p", PREDICTIONS)]
    done = python("-m", "blindcap", "score", *files, "--metrics", "loud:f", "--json")
    assert json.loads(done.stdout)["systems"]["p"]["f"] == 1 and "noise" in done.stderr


def test_no_metric_overwrites_anothers_scores_or_words():
    def bleu_4(**captions):
        return [0, 0, 0]

    class Second(blindcap.Accord):
        outputs = [
            replace(output, key=f"second_{output.key}") for output in blindcap.Accord.outputs
        ]

    with pytest.raises(blindcap.BlindcapError, match="key 'bleu_4'"):
        system(["bleu", bleu_4])
    row = system(["accord", Second], per_image=True)["per_image"]["3"]
    assert row["accord_unsupported"] == row["second_accord_unsupported"] == ["blue"]


def test_a_class_in_a_scorer_sees_all_references_and_gives_its_main_score():
    images, captions = [10] * 3 + [2], ["a dog runs", "a dog", "a bus", "two cats"]
    for theirs, ours in ((Cider, "cider_d"), (Bleu(4), "bleu")):
        expected = blindcap.Scorer(REFERENCES, ours).rewards(images, captions)
        scorer = blindcap.Scorer(REFERENCES, [theirs])
        for _ in range(2):
            assert scorer.rewards(images, captions) == pytest.approx(expected) and expected[0] > 0


def test_a_configured_metric_equals_its_shorthand():
    assert system(blindcap.Bleu(brevity_penalty=False)) == system("bleu", brevity_penalty=False)
    assert system(blindcap.Bleu(brevity_penalty=False))["brevity_penalty"] == 1
    with pytest.raises(blindcap.BlindcapError, match="configured already"):
        system(blindcap.Bleu(), brevity_penalty=False)
    with pytest.raises(TypeError, match="acord_weights"):
        system("accord", acord_weights="folder")


def test_a_metric_is_given_the_pictures():
    class Size(DirectMetric):
        outputs = (Output("size", "Size"),)

        def statistics(self, predictions):
            return mean_rows([path.stat().st_size for path in predictions.references.picture_paths])

    for image in REFERENCES:
        write(f"pictures/val/COCO_val2014_{image:012}.jpg", "x" * image)
    assert system(Size, images="pictures")["size"] == 5
    with pytest.raises(blindcap.BlindcapError, match="images="):
        system(Size)
