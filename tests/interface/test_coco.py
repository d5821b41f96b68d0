"""The stand-ins for pycocoevalcap's classes, on what people pass to the originals."""

import shutil

import numpy as np
import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge

import blindcap
from blindcap import coco

# Model-written, with capitals, punctuation and stray white space.
REFERENCES = {
    0: ["A brown dog runs across a field.", "The dog is running  through the Field, fast. "],
    1: ["Two children are playing on St. Mary's beach.", " Kids dig in the sand (near water)."],
    2: ["A woman slices 1\u00a01/2 red\ttomatoes.", "A COOK IS SLICING TOMATOES IN A KITCHEN."],
    3: ["A black-and-white bus waits at a U.S. light. ", "The bus is stopped!"],
    4: ["A cat sleeps. ", "A grey cat"],
}
RESULTS = {
    0: ["A brown Dog is running  across the field."],
    1: ["Two Children play on St. Mary's beach. "],
    2: ["A woman's hands slice 1\u00a01/2 red\ttomatoes."],
    3: ['The "black and white" bus waits at a US light.'],
    4: [""],
}


@pytest.fixture(autouse=True)
def _warn_anew():
    coco._warn_once.cache_clear()


def assert_same_scores(ours, theirs):
    for our_part, their_part in zip(ours, theirs, strict=True):
        assert np.array(our_part) == pytest.approx(np.array(their_part), abs=1e-6)


@pytest.mark.parametrize("original", [Bleu, Rouge, Cider])
def test_untokenized_text_scores_as_in_the_original(original):
    ours = getattr(coco, original.__name__)().compute_score(REFERENCES, RESULTS)
    assert_same_scores(ours, original().compute_score(REFERENCES, RESULTS))


@pytest.mark.skipif(not shutil.which("java"), reason="java is not on the PATH")
def test_meteor_normalizes_untokenized_text_as_the_jar_does():
    ours = coco.Meteor().compute_score(REFERENCES, RESULTS)
    assert_same_scores(ours, Meteor().compute_score(REFERENCES, RESULTS))


def test_spice_tokenizes_for_itself():
    references = {0: ["A brown Dog."], 1: ["Two RED cars."]}
    results = {0: ["a brown dog"], 1: ["two red cars"]}
    assert coco.Spice().compute_score(references, results)[0] == 1


def test_cider_keeps_the_document_frequencies_of_training_references():
    batch = [(0, "A brown zebra runs across a field."), (0, "The dog is"), (3, "The bus waits")]
    expected = [
        Cider().compute_score(REFERENCES, {image: [text] for image in REFERENCES})[1][row]
        for row, text in batch
    ]
    references = [REFERENCES[row] for row, _ in batch]
    results = [text for _, text in batch]
    for scorer in (coco.Cider(REFERENCES), coco.Cider(gts=list(REFERENCES.values()))):
        assert scorer.compute_score(references, results)[1] == pytest.approx(expected)
        # Words that training never saw still match each other.
        unseen = ["one okapi eats leaves"]
        assert scorer.compute_score([unseen], unseen)[0] == pytest.approx(10)


def test_lists_serve_in_place_of_dicts():
    corpus, per_image = Rouge().compute_score(REFERENCES, RESULTS)
    as_lists = coco.Rouge().compute_score(list(REFERENCES.values()), list(RESULTS.values()))
    assert_same_scores(as_lists, (corpus, per_image))
    records = [{"image_id": image, "caption": RESULTS[image]} for image in reversed(RESULTS)]
    assert_same_scores(coco.Rouge().compute_score(REFERENCES, records), (corpus, per_image[::-1]))
    assert coco.PTBTokenizer.tokenize(["A dog.", ["A cat.", "Cats!"]]) == {
        0: ["a dog"],
        1: ["a cat", "cats"],
    }
    with pytest.raises(blindcap.BlindcapError, match=r"res\[0\] holds"):
        coco.Rouge().compute_score([["a dog"]], [[5, 17]])


def test_text_that_the_originals_get_wrong_is_warned_of(caplog):
    coco.Rouge().compute_score({0: ["一只 狗 在 跑"]}, {0: ["一只 猫 在 跑"]})
    coco.PTBTokenizer().tokenize({0: ["Ein Hund läuft.", "एक कुत्ता दौड़ रहा है।"]})
    assert not caplog.text
    coco.Rouge().compute_score({0: ["一只狗在草地上跑"]}, {0: ["一只猫在草地上跑"]})
    assert 'language="zh"' in caplog.text
    coco.PTBTokenizer().tokenize({0: ["ഒരു കറുത്ത നായ ഓടുന്നു."]})
    assert "cuts words" in caplog.text
