"""Caption files in the shapes of other projects."""

import io
import json
import unicodedata

import openpyxl
import pytest
from helpers import load, write

import blindcap

REFERENCES = {
    391895: ["a dog runs in a park", "a brown dog runs"],
    522418: ["two cats sleep on a bed", "cats on a bed"],
    184613: ["a red bus by a café", "a bus in a city"],
}
PREDICTIONS = {391895: "yes, a dog runs", 522418: "no, a cat on a bed", 184613: "yes, a café bus"}
ROWS = [(image, group, PREDICTIONS[image]) for image, group in REFERENCES.items()]


def workbook(rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


def lines(template):
    return "\n".join(template.format(i=image, p=caption) for image, _, caption in ROWS)


NAMED_IMAGES = {
    "images": [{"id": image, "file_name": f"pic{n}.png"} for n, image in enumerate(REFERENCES)],
    "annotations": [{"image_id": i, "caption": c} for i, group, _ in ROWS for c in group],
}
# References, predictions (None if they are in the same file), and flags.
SHAPES = {
    "one file": ([{"image_id": i, "references": g, "prediction": p} for i, g, p in ROWS], None, ""),
    "candidate": ([{"image_id": i, "references": g, "candidate": p} for i, g, p in ROWS], None, ""),
    "nested": (
        [{"doc": {"key": i, "answers": g}, "out": [p]} for i, g, p in ROWS],
        None,
        "--id-column doc.key --reference-column doc.answers --prediction-column out",
    ),
    "no ids": (
        [{"gold": g, "guess": p} for _, g, p in ROWS],
        None,
        "--reference-column gold --prediction-column guess",
    ),
    "workbook": (
        workbook([["index", "answer", "prediction"], *([i, str(g), p] for i, g, p in ROWS)]),
        None,
        "--id-column index --reference-column answer",
    ),
    "list as text": ({i: str(g) for i, g, _ in ROWS}, PREDICTIONS, ""),
    "file names": (NAMED_IMAGES, {f"pic{n}.png": p for n, (_, _, p) in enumerate(ROWS)}, ""),
    "line break": (REFERENCES, "caption,image_id\n" + lines('"\n{p}",{i}'), ""),
    "id and space": (REFERENCES, lines("{i} {p}"), ""),
    "thousands": (REFERENCES, "image_id\tcaption\n" + lines("{i:,}\t{p}"), ""),
    "decomposed": (REFERENCES, unicodedata.normalize("NFD", lines("{i}\t{p}")), ""),
    "yes and no": ([{"r": g} for _, g, _ in ROWS], lines("{p}"), "--reference-column r"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_scores_like_the_clean_files(shape, cli):
    references, predictions, flags = SHAPES[shape]
    files = ["--references", write("r", references), "--predictions"]
    files.append("r" if predictions is None else write("p", predictions))
    (entry,) = json.loads(cli("score", *files, *flags.split(), "--json").out)["systems"].values()
    # Of the 4, 6 and 4 predicted words, 3, 3 (one "a" is clipped) and 3 match.
    assert entry["images"] == 3 and entry["precisions"][0] == pytest.approx(9 / 14)


def test_a_refusal_lists_the_paths_and_the_flags(refused):
    path = write("r", SHAPES["nested"][0])
    error = refused("score", "--references", path, "--predictions", path)
    assert "doc.answers" in error and "--reference-column" in error


def test_a_tagged_token_may_hold_a_no_break_space():
    tagged = "1\u00a01/2_CD pies_NNS"
    entry = blindcap.bounds([[tagged]], [tagged])["systems"]["predictions"]
    assert entry["bounds"]["noun"]["lower"]["precisions"][0] == pytest.approx(2 / 3)


def changed(captions, change):
    return {image: change(value) for image, value in captions.items()}


def test_first_sentence():
    paragraphs = changed(PREDICTIONS, "{}. It is St. Mark's square.".format)
    results = blindcap.score(REFERENCES, paragraphs, first_sentence=True)
    assert results["systems"]["predictions"]["length"] == pytest.approx(14 / 3)
    assert "first_sentence" in results["signature"]


def test_real_systems_get_no_warning_but_of_length(data):
    references, systems = data / "coco/karpathy_test_references.json", data.glob("systems/*")
    results = blindcap.score(references, sorted(systems), metrics="bleu", resamples=0)
    expected = ("--first-sentence", "Left out", "empty prediction", "broken predictions")
    assert [text for text in results["warnings"] if not any(e in text for e in expected)] == []


def test_the_shared_cases(data, cli, monkeypatch):
    for name, case in load(data / "files/cases.json").items():
        monkeypatch.chdir(data / "files" / name)
        results = json.loads(cli("score", *case["arguments"], "--json").out)
        entry, *_ = results["systems"].values()
        if "systems" in case:
            scores = {system: found["bleu"][3] for system, found in results["systems"].items()}
            assert scores == pytest.approx(case["systems"], abs=1e-6), name
        elif "bleu4" in case:
            assert entry["bleu"][3] == pytest.approx(case["bleu4"], abs=1e-6), name
        else:
            assert results["warnings"], name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("fenced.json", '```json\n[{"image_id": 7, "caption": "a dog"}]\n```\n'),
        ("fenced.csv", "```\r\nimage_id,caption\r\n7,a dog\r\n```"),
    ],
)
def test_a_fence_around_a_file_is_no_part_of_it(name, text):
    assert dict(blindcap.read_captions(write(name, text))) == {"7": ["a dog"]}
