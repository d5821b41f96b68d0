"""The scorer for training loops, the COCOEvalCap stand-in, and objects in place of files."""

import math
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import datasets
import numpy as np
import pandas as pd
import pytest
from helpers import load, write
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocotools.coco import COCO

import blindcap
from blindcap import coco

REFERENCES = {
    7: ["a dog runs in a park", "a brown dog runs"],
    8: ["two cats sleep on a bed", "cats on a bed"],
    9: ["a red bus on a street", "a bus in a city"],
}
PREDICTIONS = {7: "a dog runs on grass", 8: "a cat on a bed", 9: "a bus on a street"}
LISTED = {image: [caption] for image, caption in PREDICTIONS.items()}
RESULT_ROWS = [{"image_id": image, "caption": text} for image, text in PREDICTIONS.items()]
REFERENCE_ROWS = [{"image_id": i, "caption": c} for i, group in REFERENCES.items() for c in group]


def coco_objects():
    annotations = [row | {"id": number} for number, row in enumerate(REFERENCE_ROWS)]
    images = [{"id": image} for image in REFERENCES]
    truth = COCO(write("truth.json", {"info": {}, "images": images, "annotations": annotations}))
    return truth, truth.loadRes(write("results.json", RESULT_ROWS))


def test_a_reward_is_the_corpus_cider_whatever_its_batch():
    expected = dict(zip(REFERENCES, Cider().compute_score(REFERENCES, LISTED)[1], strict=True))
    scorer = blindcap.Scorer(REFERENCES)
    for batch in ([7], [9, 7, 7], np.array([8, 9])):
        for one in (scorer, pickle.loads(pickle.dumps(scorer))):
            rewards = one.rewards(batch, [PREDICTIONS[image] for image in batch])
            assert rewards == pytest.approx([expected[image] for image in batch])
    assert scorer.rewards([7, 7], ["", "unseen words only"]).tolist() == [0, 0]
    assert scorer.score({7: PREDICTIONS[7]})["cider_d"] == pytest.approx(expected[7])


def test_weighted_rewards_and_flat_scores():
    scorer = blindcap.Scorer(REFERENCES, ["bleu", "rouge_l", "accord"])
    bleu, rouge = (one.compute_score(REFERENCES, LISTED) for one in (Bleu(4), Rouge()))
    batch = list(PREDICTIONS), list(PREDICTIONS.values())
    rewards = scorer.rewards(*batch, {"bleu_1": 2, "rouge_l": 1})
    assert rewards == pytest.approx(2 * np.array(bleu[1][0]) + rouge[1])
    scores = pickle.loads(pickle.dumps(scorer)).score(PREDICTIONS)
    assert (scores["bleu_4"], scores["length"]) == pytest.approx((bleu[0][3], 5))
    assert scores["accord"] == pytest.approx(scorer.rewards(*batch, {"accord": 1}).mean())


@pytest.mark.parametrize(
    ("images", "captions", "message"),
    [([1], ["a"], "no references for image"), ([7], [], "1 image ids"), ([7], [None], "string")],
)
def test_wrong_batches(images, captions, message):
    with pytest.raises(blindcap.BlindcapError, match=message):
        blindcap.Scorer(REFERENCES).rewards(images, captions)


@pytest.mark.skipif(not shutil.which("java"), reason="java is not on the PATH")
def test_the_stand_in_has_pycocoevalcaps_attributes(caplog, capsys):
    coco._warn_once.cache_clear()
    evaluation = coco.COCOEvalCap(*coco_objects(), "corpus")
    evaluation.evaluate()
    evaluation.params["image_id"] = [9, 7]
    evaluation.evaluate()
    sides = [{image: side[image] for image in (9, 7)} for side in (REFERENCES, LISTED)]
    bleu, by_image = Bleu(4).compute_score(*sides)
    expected = {f"Bleu_{n + 1}": (bleu[n], by_image[n]) for n in range(4)}
    for name, scorer in (("METEOR", Meteor()), ("ROUGE_L", Rouge()), ("CIDEr", Cider())):
        expected[name] = scorer.compute_score(*sides)
    estimates = [row.pop("SPICE")["All"]["f"] for row in evaluation.evalImgs]
    assert evaluation.eval.pop("SPICE") == pytest.approx(np.mean(estimates))
    assert evaluation.eval == pytest.approx({name: pair[0] for name, pair in expected.items()})
    second = {"image_id": 7} | {name: pair[1][1] for name, pair in expected.items()}
    assert evaluation.imgToEval[7] == evaluation.evalImgs[1] == pytest.approx(second)
    assert caplog.text.count("estimate, not the original") == 1
    assert "(blindcap's estimate)" in capsys.readouterr().out


SHAPES = {
    "pycocotools": coco_objects,
    "result dicts": lambda: (REFERENCE_ROWS, RESULT_ROWS),
    "data frames": lambda: map(pd.DataFrame, (REFERENCE_ROWS, RESULT_ROWS)),
    "a series": lambda: (REFERENCES, pd.Series(PREDICTIONS)),
    "datasets": lambda: map(datasets.Dataset.from_list, (REFERENCE_ROWS, RESULT_ROWS)),
    "arrays": lambda: (np.array(list(side.values())) for side in (REFERENCES, PREDICTIONS)),
}


def test_captions_without_ids_are_not_matched_to_references_with_ids():
    with pytest.raises(blindcap.BlindcapError, match="references have image ids"):
        blindcap.score(REFERENCES, pd.Series(list(PREDICTIONS.values())))


@pytest.mark.parametrize("shape", SHAPES)
def test_objects_that_users_hold(shape):
    (entry,) = blindcap.score(*SHAPES[shape]())["systems"].values()
    assert entry["cider_d"] == pytest.approx(Cider().compute_score(REFERENCES, LISTED)[0])


def test_results_are_dicts_that_show_as_a_table_and_per_image_writes():
    results = blindcap.score(REFERENCES, {"<b>": PREDICTIONS}, per_image="rows.json")
    shown = results._repr_html_()
    assert isinstance(results, dict) and "<table" in shown and "&lt;b&gt;" in shown
    assert list(load("rows.json")["systems"]["<b>"]) == ["7", "8", "9"]


def test_two_images_may_have_the_same_prediction():
    results = blindcap.score([["a dog"], ["a cat"]], ["a dog", "a dog"], metrics="bleu")
    assert results["systems"]["predictions"]["bleu"][0] == pytest.approx(3 / 4)


def test_a_scorer_with_accord_works_in_threads_and_does_not_grow():
    scorer = blindcap.Scorer({1: ["a dog runs"], 2: ["two cats sleep"]}, ["accord", "cider_d"])
    batches = [[f"a dog w{n}x{i}" for i in range(20)] for n in range(40)]
    expected = [scorer.rewards([1] * 20, batch).tolist() for batch in batches[:1]]
    size = len(pickle.dumps(scorer))
    with ThreadPoolExecutor(8) as threads:
        found = list(threads.map(lambda batch: scorer.rewards([1] * 20, batch).tolist(), batches))
    assert found[:1] == expected and len(pickle.dumps(scorer)) == size


def test_rewards_take_a_slice_of_a_column_and_refuse_weights_without_numbers():
    scorer = blindcap.Scorer({1: ["a dog runs"], 2: ["two cats sleep"]})
    frame = pd.DataFrame({"id": [2, 1, 2], "text": ["a bus", "a dog runs", "a bus"]})[1:]
    assert scorer.rewards(frame["id"], frame["text"]).tolist() == pytest.approx([7.5, 0])
    for weights in (["cider_d"], {"cider_d": "1"}):
        with pytest.raises(blindcap.BlindcapError, match="a number for each score"):
            scorer.rewards([1], ["a dog"], weights)


def test_the_scorer_classes_have_pycocoevalcaps_shapes():
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge

    typed = {7: ["A dog runs, fast.", "A dog."], 3: ["Two cats sleep."], 5: ["A man's red bus."]}
    gts = coco.PTBTokenizer().tokenize({i: [{"caption": c} for c in g] for i, g in typed.items()})
    assert gts[5] == ["a man 's red bus"]
    res = {7: ["a dog runs"], 3: ["cats sleep on a bed"], 5: ["a Red bus"]}
    for ours, theirs in ((coco.Bleu(3), Bleu(3)), (coco.Rouge(), Rouge()), (coco.Cider(), Cider())):
        assert ours.method() == theirs.method()
        for found, expected in zip(
            *(s.compute_score(gts, res) for s in (ours, theirs)), strict=True
        ):
            assert isinstance(found, list) == isinstance(expected, list)
            np.testing.assert_allclose(found, expected, atol=1e-9)
    assert len(coco.Meteor().compute_score(gts, res)[1]) == 3
    mean, images = coco.Spice().compute_score(gts, res)
    assert mean == pytest.approx(np.mean([image["All"]["f"] for image in images]))
    assert images[2]["Object"]["f"] == 1 and math.isnan(images[2]["Color"]["f"])
    with pytest.raises(blindcap.BlindcapError, match="only one of gts and res"):
        coco.Rouge().compute_score(gts, {7: ["a dog"]})
