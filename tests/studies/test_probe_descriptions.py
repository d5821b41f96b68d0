import json
from pathlib import Path

import pytest

import blindcap
from blindcap.scoring.contract import DirectMetric, mean_rows
from blindcap.scoring.output import Output
from blindcap.studies.probe.descriptions import FILLER, DescriptionEditor, with_sentence_ends

SENTENCES = [
    ["A man rides a horse.", "The sky is blue.", "Waves roll in."],
    ["A cat sleeps on a couch.", "Its fur is black.", "A lamp glows."],
    ["A bus stops at a corner.", "Two people get off.", "Snow covers everything."],
]
DESCRIPTIONS = {image: " ".join(sentences) for image, sentences in enumerate(SENTENCES)}
REFERENCES = {image: [text] for image, text in DESCRIPTIONS.items()}


class Periods(DirectMetric):
    is_for_long_text = True
    outputs = (Output("periods", "Periods", scale=1),)

    def statistics(self, predictions):
        return mean_rows([text.count(".") for text in predictions.texts.text])


def test_each_edit_changes_one_thing_and_keeps_the_rest_as_typed():
    edits = DescriptionEditor(list(DESCRIPTIONS.values()), 0).kinds
    plain = DESCRIPTIONS[0]
    assert edits["invented_sentence"](0).removeprefix(f"{plain} ") in SENTENCES[1] + SENTENCES[2]
    assert edits["repeated_sentence"](0).removeprefix(f"{plain} ") in SENTENCES[0]
    assert edits["filler"](0) == f"{plain} {FILLER}"
    shorter = edits["omitted_sentence"](0)
    assert shorter in [" ".join(s for s in SENTENCES[0] if s != gone) for gone in SENTENCES[0]]


def test_one_sentence_is_no_description_and_a_lone_description_borrows_nothing():
    editor = DescriptionEditor(["A dog.", DESCRIPTIONS[0], ""], 0)
    assert list(editor.descriptions) == [1]
    assert editor.kinds["invented_sentence"](1) is None


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        ("a cat it runs", "a cat. it runs."),
        ("see a dog it runs", "see a dog. it runs."),
        ("a dog it runs with a", "a dog. it runs with a."),
        ("a dog it runs a dog it runs", "a dog. it runs. a dog. it runs."),
    ],
)
def test_edited_tokens_get_their_periods_back(edited, expected):
    assert with_sentence_ends("A dog. It runs!", edited.split()) == expected


def test_a_count_of_periods_has_the_costs_that_follow_from_its_definition():
    kinds = blindcap.probe(REFERENCES, DESCRIPTIONS, metrics=[Periods(), "rouge_l"])["kinds"]
    expected = {
        "object": 0,
        "repeat": -3,
        "invented_sentence": -1,
        "omitted_sentence": 1,
        "repeated_sentence": -1,
        "filler": -3,
    }
    assert {kind: kinds[kind]["cost"]["periods"] for kind in expected} == expected


def test_the_command_names_the_edits_that_earn_points(cli):
    Path("references.json").write_text(json.dumps(REFERENCES))
    Path("mine.json").write_text(json.dumps(DESCRIPTIONS))
    Path("wordy.py").write_text(
        "def words(predictions, **_):\n    return [len(text.split()) for text in predictions]\n"
    )
    files = "--references", "references.json", "--predictions", "mine.json"
    printed = " ".join(cli("probe", *files, "--metrics", "wordy:words", "rouge_l").out.split())
    rewarded = printed.partition("rewards these edits: ")[2].partition(".")[0]
    assert "filler" in rewarded and "omitted sentence" not in rewarded
    assert printed.count("rewards these edits") == 1
