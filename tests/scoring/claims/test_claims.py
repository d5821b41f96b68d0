"""The rules around the model, with a stand-in whose answers are written down here."""

import pickle

import numpy as np
import pytest

import blindcap
from analysis.claims.sets import placebos_of
from blindcap.scoring.inputs import References

DOG = "A brown dog is sleeping on a red couch."
LAMP = "A lamp is on a small table."
GREEN = "The couch is green."
GIRAFFE = "There is a giraffe."
REFERENCE = f"{DOG} {LAMP}"


class StandIn:
    checksum = "0" * 32

    def fits(self, text):
        return True

    def logits(self, pairs):
        answers = [[-4.0, 0, 6] if statement == GREEN else [-4.0, 4, -4] for _, statement in pairs]
        return np.array(answers).reshape(-1, 3)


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


def statements(metric, description):
    listed = metric.words(predicted([description], [[REFERENCE]]))
    return {label: {entry["statement"] for entry in listed[label][0]} for label in listed}


def test_each_fact_gets_its_own_label(claims):
    description = f"A dog is sleeping on a green couch. {GIRAFFE}"
    found = statements(claims, description)
    true = {"There is a dog.", "There is a couch.", "The dog is sleeping on a couch."}
    assert found["supported"] == found["covered"] == true
    assert found["contradicted"] == {GREEN} and found["unverifiable"] == {GIRAFFE}
    assert {"The dog is brown.", "There is a lamp."} < found["left_out"]
    assert scores(claims, description)["claims_contradicted"] == pytest.approx(1 / 5)


def test_marks_give_the_tokens_of_the_right_caption(claims):
    predictions = predicted(
        ["A lamp.", "A giraffe and a dog."], [["A lamp."], ["A bus.", "A dog."]]
    )
    spans = {marks.kind.name: list(marks.spans()) for marks in claims.marks(predictions)}
    assert spans["supported"] == [(0, 1, 2), (1, 4, 5)]
    assert spans["covered"] == [(0, 1, 2), (2, 1, 2)]
    assert spans["left_out"] == [(1, 1, 2)]


def test_a_copy_of_the_reference_scores_one(claims):
    copied = scores(claims, REFERENCE)
    assert copied.pop("claims_contradicted") == 0
    assert list(copied.values()) == pytest.approx([1] * 6)


def test_the_kinds_weigh_alike(claims):
    nouns = scores(claims, "There is a dog. There is a couch. There is a lamp. There is a table.")
    assert nouns["claims_objects"] == pytest.approx(1)
    assert nouns["claims"] == pytest.approx(1 / 3, abs=0.001)


def test_a_fact_that_is_easily_guessed_earns_less(claims):
    both = "There is a man. There is a giraffe."
    assert (
        scores(claims, "There is a man.", both)["claims"] < scores(claims, GIRAFFE, both)["claims"]
    )


def test_no_placebo_wins(claims):
    description = "A dog is sleeping on a red sofa, and the lamp is tall. The table is small."
    real = scores(claims, description)["claims"]
    for name, placebo in placebos_of(description).items():
        is_rewording = name.startswith(("Said", "Three", "All", "Split", "“Per", "Syn", "Empty"))
        score = scores(claims, placebo)["claims"]
        assert score == pytest.approx(real) if is_rewording else score < real, name


@pytest.mark.parametrize("worse", [DOG, f"{REFERENCE} {GIRAFFE}", f"{REFERENCE} {GREEN}"])
def test_omissions_and_inventions_cost(claims, worse):
    assert scores(claims, worse)["claims"] < 0.99


@pytest.mark.parametrize("nothing", ["", "...", "The picture shows a scene."])
def test_saying_nothing_scores_nothing(claims, nothing):
    assert scores(claims, nothing)["claims"] == scores(claims, DOG, nothing)["claims"] == 0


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
    found = statements(blindcap.Claims(), "A dog sleeps on a sofa. The sofa is green. A book.")
    assert "The dog sleeps on a sofa." in found["supported"]
    assert found["contradicted"] == {"The sofa is green."}
    assert found["unverifiable"] == {"There is a book."}


@pytest.mark.slow
def test_the_default_model_pays_nothing_for_words_that_are_true_of_anything():
    claims, plain = blindcap.Claims(), "A dog lies on a sofa."
    padded = f"{plain} The dog is recognizable, identifiable and discernible."
    assert scores(claims, padded) == pytest.approx(scores(claims, plain), abs=1e-3)
