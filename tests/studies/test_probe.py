import json
import re

import pytest
from helpers import ROOT

import blindcap
from blindcap.studies.probe.edits import Caption, Editor

FIRST_WEIGHTS = ROOT / "tests/released/0.2.0/weights/accord"
SCENES = [
    "a man riding a brown horse on a beach",
    "two dogs chasing a red ball in a park",
    "a cat sleeping on a blue couch",
    "a woman holding a green umbrella near a bus",
    "three zebras eating grass in a field",
]
REFERENCES = {n: [text, f"there is {text}"] for n, text in enumerate(SCENES)}


def test_each_edit_changes_only_what_it_says():
    captions = [
        Caption(*map(list, zip(*pairs, strict=True)), frozenset(text.split()))
        for text, pairs in zip(SCENES, blindcap.tag(SCENES), strict=True)
    ]
    edited = {kind: edit(captions[0]) for kind, edit in Editor(captions, 0).kinds.items()}
    patterns = {
        "object": "a (cat|woman) riding a brown horse on a beach",
        "colour": r"a man riding an? (?!brown)\w+ horse on a beach",
        "action": "a man (chasing|sleeping|holding|eating) a brown horse on a beach",
        "place": "a man riding a brown horse under a beach",
        "roles": "a horse riding a brown man on a beach",
        "negation": "a man not riding a brown horse on a beach",
        "invented_clause": f"{SCENES[0]} next to a (cat|woman)",
        "harmless": f".+ {SCENES[0]}",
    }
    for kind, pattern in patterns.items():
        assert re.fullmatch(pattern, " ".join(edited[kind])), kind
    assert edited["count"] is None and sorted(edited["shuffle"]) == sorted(SCENES[0].split())


def test_a_bag_of_words_has_the_costs_that_follow_from_its_definition():
    def unsupported(predictions, references, **_):
        return [
            len(set(p.split()) - set(" ".join(r).split()))
            for p, r in zip(predictions, references, strict=True)
        ]

    unsupported.higher_is_better = False
    kinds = blindcap.probe(REFERENCES, dict(enumerate(SCENES)), metrics=unsupported)["kinds"]
    shares = {kind: found["share"]["unsupported"] for kind, found in kinds.items()}
    assert kinds["object"]["cost"]["unsupported"] == 1
    assert [
        shares[kind] for kind in ("count", "action", "negation", "roles", "shuffle", "repeat")
    ] == [1, 1, 1, 1 / 5, 0, 0]  # Of five swaps, "an umbrella" brings a new article.


def test_the_command_marks_what_accord_was_trained_against(cli, sample):
    flags = ["probe", "--references", sample.references, "--metrics", "accord", "cider_d"]
    kinds = json.loads(cli(*flags, "--json").out)["kinds"]
    assert kinds["negation"]["trained_against"] == ["accord"]
    first = json.loads(cli(*flags, "--accord-weights", FIRST_WEIGHTS, "--json").out)["kinds"]
    assert first["shuffle"]["trained_against"] and not first["negation"]["trained_against"]
    low, high = kinds["shuffle"]["share"]["intervals"]["accord"]
    assert low < kinds["shuffle"]["share"]["accord"] < high
    assert "†" in cli(*flags).out and r"\begin{tabular}" in cli(*flags, "--format", "latex").out


def test_a_metric_that_is_blind_to_objects_gets_no_shares():
    def constant(predictions, **_):
        return [1] * len(predictions)

    results = blindcap.probe(REFERENCES, metrics=constant)
    assert "no shares" in results["warnings"][-1] and results["kinds"]["shuffle"]["share"] == {}
    with pytest.raises(blindcap.BlindcapError, match="predictions="):
        blindcap.probe({1: ["a dog"], 2: ["a cat"]})


@pytest.mark.parametrize("opening", ["The image features", "This radiograph shows", "My verdict:"])
def test_an_opening_that_all_captions_share_is_not_their_object(opening):
    predictions = {n: f"{opening} {text}." for n, text in enumerate(SCENES)}
    wrong_object = blindcap.probe(REFERENCES, predictions, metrics="rouge_l")["kinds"]["object"]
    assert wrong_object["edited"] == len(SCENES)
    assert " man " not in wrong_object["example"]["after"]
