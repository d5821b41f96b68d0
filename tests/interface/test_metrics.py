"""The `evaluate` modules."""

import re
import socket

import evaluate
import pytest
from helpers import ROOT
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

import blindcap
from blindcap.evaluate_modules import MODULES

PREDICTIONS = ["A dog sleeps on a couch.", "two cars"]
REFERENCES = [["A cat sleeps on a couch."], ["Two red cars.", "Some cars", "two cars on a road"]]
TOKENS = (
    {0: ["a cat sleeps on a couch"], 1: ["two red cars", "some cars", "two cars on a road"]},
    {0: ["a dog sleeps on a couch"], 1: ["two cars"]},
)


@pytest.fixture(autouse=True)
def _no_network(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *a, **k: pytest.fail("a host was looked up"))


@pytest.mark.parametrize(
    ("name", "key", "oracle"),
    [
        ("coco_bleu", "bleu", Bleu(4)),
        ("cider_d", "cider_d", Cider()),
        ("rouge_l", "rouge_l", Rouge()),
    ],
)
def test_equal_to_pycocoevalcap_at_once_and_row_by_row(name, key, oracle, monkeypatch):
    monkeypatch.chdir(ROOT)
    module, other = evaluate.load(f"analysis/{name}"), blindcap.load_metric(name)
    for prediction, references in zip(PREDICTIONS, REFERENCES, strict=True):
        other.add(prediction=prediction, reference=references)
    result = module.compute(predictions=PREDICTIONS, references=REFERENCES)
    assert result[key] == pytest.approx(oracle.compute_score(*TOKENS)[0], abs=1e-9)
    assert other.compute() == result and result["signature"].startswith("blindcap:")


def test_bleu_has_flat_keys_for_choosing_a_best_model():
    result = blindcap.load_metric("coco_bleu").compute(
        predictions=PREDICTIONS, references=REFERENCES
    )
    expected = Bleu(4).compute_score(*TOKENS)[0]
    assert [result[f"bleu_{n}"] for n in (1, 2, 3, 4)] == pytest.approx(expected)


def test_pos_bounds():
    # All 8 words but "dog" match. The nouns are dog, couch and cars.
    result = blindcap.load_metric("pos_bounds").compute(
        predictions=PREDICTIONS, references=REFERENCES
    )
    noun = result["bounds"]["noun"]
    assert [noun[side]["precisions"][0] for side in ("lower", "upper")] == pytest.approx([5 / 8, 1])


def test_cider_on_one_image_is_an_error():
    with pytest.raises(ValueError, match="Too few images"):
        blindcap.load_metric("cider_d").compute(predictions=["a dog"], references=[["a dog"]])


@pytest.mark.parametrize(
    "references", [["a dog", "a cat"], [["a dog"]], [["a dog"], "a cat"], [["a"], [1]]]
)
def test_wrong_shapes(references):
    with pytest.raises(blindcap.BlindcapError):
        blindcap.load_metric("coco_bleu").compute(
            predictions=["a dog", "a cat"], references=references
        )


@pytest.mark.parametrize("name", MODULES)
def test_the_cards_example_runs(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    card, scope = (ROOT / "analysis" / name / "README.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", card, re.DOTALL)[1], scope)
    assert scope["result"]["images"] == 2
