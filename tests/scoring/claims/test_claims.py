"""The rules around the model, with a stand-in whose answers are written down here."""

import math
import pickle

import numpy as np
import pytest

import blindcap
from blindcap.scoring.inputs import References

DOG = "A brown dog is asleep on a red couch."
LAMP = "A lamp stands on a small table."
GREEN = "The couch is green."
GIRAFFE = "A giraffe eats leaves."
REFERENCE = f"{DOG} {LAMP}"


class StandIn:
    """Like real models, it also calls a sentence about something else a contradiction."""

    checksum = "0" * 32

    def fits(self, text):
        return True

    def logits(self, pairs):
        return np.array([self._answer(*pair) for pair in pairs])

    def _answer(self, premise, statement):
        if set(blindcap.tokenize(statement)) <= set(blindcap.tokenize(premise)):
            return [4.0, 0, -4]
        return [-4.0, 0, 4] if statement in (GREEN, GIRAFFE) else [0.0, 4, 0]


@pytest.fixture
def claims():
    metric = blindcap.Claims()
    metric.model = StandIn()
    return metric


def predicted(descriptions, references):
    return References.of(list(map(str, range(len(references)))), references).predicted(descriptions)


def scores(claims, description, reference=REFERENCE):
    rows = claims.statistics(predicted([description], [[reference]]))
    return {key: float(value) for key, value in claims.scores(rows[0]).items()}


def test_each_statement_is_labelled_beside_its_evidence(claims):
    listed = claims.words(predicted([f"{DOG} {GREEN} {GIRAFFE}"], [[REFERENCE]]))
    assert listed["supported"] == [[{"statement": DOG, "evidence": DOG}]]
    ((contradicted,),) = listed["contradicted"]
    assert contradicted["statement"] == GREEN and DOG in contradicted["evidence"]
    assert [entry["statement"] for entry in listed["unverifiable"][0]] == [GIRAFFE]
    assert listed["covered"] == [[{"statement": DOG, "evidence": DOG}]]
    assert [entry["statement"] for entry in listed["left_out"][0]] == [LAMP]
    assert scores(claims, f"{DOG} {GREEN} {GIRAFFE}")["claims_contradicted"] == pytest.approx(1 / 3)


def test_marks_give_the_tokens_of_the_right_caption(claims):
    predictions = predicted([LAMP, f"{GIRAFFE} {DOG}"], [[LAMP], [LAMP, REFERENCE]])
    marks = {marks.kind.name: marks for marks in claims.marks(predictions)}
    assert list(marks["supported"].spans()) == [(0, 0, 7), (1, 4, 13)]
    assert marks["supported"].notes == [LAMP, DOG]
    assert list(marks["covered"].spans()) == [(0, 0, 7), (2, 0, 9)]
    assert list(marks["left_out"].spans()) == [(1, 0, 7), (2, 9, 16)]
    tones = [marks[name].kind.tone for name in ("supported", "contradicted", "unverifiable")]
    assert tones == ["good", "bad", "neutral"]


def test_a_copy_of_the_reference_scores_the_models_tempered_answer(claims):
    expected = 1 / (1 + math.exp(-8 / 4))
    copied = scores(claims, REFERENCE)
    for key in ("claims", "claims_precision", "claims_recall"):
        assert copied[key] == pytest.approx(expected, abs=0.03), key


@pytest.mark.parametrize(
    "addition",
    [
        DOG,
        DOG.upper(),
        "The picture shows a scene. Overall, it is a nice image.",
        "Something is on the left side. Some parts are brown or red.",
    ],
)
def test_repeating_and_filler_change_nothing(claims, addition):
    plain = f"{DOG} {GREEN}"
    assert scores(claims, f"{plain} {addition}") == pytest.approx(scores(claims, plain))


def test_a_statement_about_a_thing_named_before_is_not_empty(claims):
    assert scores(claims, f"{DOG} It is green.")["claims"] < scores(claims, DOG)["claims"]


@pytest.mark.parametrize(
    "worse",
    [
        DOG,
        f"{REFERENCE} {GIRAFFE}",
        f"{REFERENCE} {GREEN}",
        "Couch a on dog is red asleep brown a. Table a on lamp small stands a.",
    ],
)
def test_omissions_inventions_and_shuffled_words_cost(claims, worse):
    assert scores(claims, worse)["claims"] < scores(claims, REFERENCE)["claims"] - 0.05


@pytest.mark.parametrize("nothing", ["", "...", "The picture shows a scene."])
def test_saying_nothing_scores_nothing(claims, nothing):
    assert set(scores(claims, nothing).values()) == {0}
    assert set(scores(claims, DOG, reference=nothing).values()) == {0}


def test_a_row_does_not_depend_on_the_other_images(claims):
    descriptions = [f"{DOG} {GREEN}", "", GIRAFFE, LAMP] * 3
    references = [[REFERENCE], [DOG], [LAMP, GIRAFFE], [DOG]] * 3
    together = claims.statistics(predicted(descriptions, references))
    for row, description, own in zip(together, descriptions, references, strict=True):
        assert row == pytest.approx(claims.statistics(predicted([description], [own]))[0])


def test_a_pickle_leaves_the_model_behind(claims):
    assert b"StandIn" not in pickle.dumps(claims)


@pytest.mark.slow
def test_the_default_model_tells_the_three_labels_apart():
    description = "A dog sleeps on a sofa. The sofa is green. A book lies on the floor."
    listed = blindcap.Claims().words(predicted([description], [[REFERENCE]]))
    assert {label: [entry["statement"] for entry in listed[label][0]] for label in listed} == {
        "supported": ["A dog sleeps on a sofa."],
        "contradicted": ["The sofa is green."],
        "unverifiable": ["A book lies on the floor."],
        "covered": [DOG],
        "left_out": [LAMP],
    }
