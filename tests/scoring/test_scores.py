"""Scores against pycocoevalcap, on the same tokens and from raw text."""

import numpy as np
import pytest
from helpers import load, statistics_of
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

import blindcap
from blindcap.scoring.corpus import Vocabulary
from blindcap.scoring.ngrams import _sort_together

WORDS = st.sampled_from(["a", "dog", "the", "é", "on", "1\u00a01/2", "elephant", "elephants"])


def captions(shortest, longest):
    return st.lists(WORDS, min_size=shortest, max_size=longest).map(" ".join)


def images(shortest, longest):
    references = st.lists(captions(max(shortest, 1), longest), min_size=1, max_size=4)
    return st.lists(st.tuples(captions(shortest, longest), references), min_size=1, max_size=5)


@given(images(0, 9) | images(55, 140))
def test_equal_to_pycocoevalcap_for_corpus_and_image(rows):
    predictions, references = zip(*rows, strict=True)
    theirs = dict(enumerate(references)), {i: [text] for i, text in enumerate(predictions)}
    ours = statistics_of(references, predictions, ["bleu", "rouge_l", "cider_d"])
    totals, by_image = ours.totals(), ours.per_image()
    corpus, per_image = Bleu(4).compute_score(*theirs, verbose=0)
    close, names = {"atol": 1e-9, "rtol": 0}, [f"bleu_{order}" for order in (1, 2, 3, 4)]
    np.testing.assert_allclose([totals[name] for name in names], corpus, **close)
    np.testing.assert_allclose(
        blindcap.corpus_bleu(predictions, references)["bleu"], corpus, **close
    )
    np.testing.assert_allclose([by_image[name] for name in names], per_image, **close)
    np.testing.assert_allclose(by_image["rouge_l"], Rouge().compute_score(*theirs)[1], **close)
    cider = np.nan_to_num(by_image["cider_d"])
    np.testing.assert_allclose(cider, Cider().compute_score(*theirs)[1], **close)


@given(
    st.lists(
        st.text() | st.text("ab\0 ", max_size=40) | st.from_regex(r"a{6,8}b?a{0,9}", fullmatch=True)
    )
)
def test_word_ids_are_those_of_str_split(texts):
    vocabulary = Vocabulary()
    corpus, words = vocabulary.encode(texts), vocabulary.words()
    assert [words[index] for index in corpus.words] == " ".join(texts).split()
    assert corpus.lengths.tolist() == [len(text.split()) for text in texts]
    assert len(set(words)) == len(words)


def test_words_that_collide_in_the_hash_table_stay_apart():
    texts = [f"w{number} longerword{number % 9000}" for number in range(30_000)]
    vocabulary = Vocabulary()
    ids = vocabulary.encode(texts).words
    assert np.array(vocabulary.words())[ids].tolist() == " ".join(texts).split()


def test_keys_too_large_to_pack_are_still_sorted():
    keys, positions = _sort_together(np.array([2**62, 5, 2**62]), np.arange(3), 3)
    assert (keys.tolist(), positions.tolist()) == ([5, 2**62, 2**62], [1, 0, 2])


def test_brevity_penalty_takes_the_shorter_of_two_closest_references():
    # 3 words against 2 and 4: the shorter wins, so no penalty. Against 4 and 6: exp(1 - 4/3).
    assert blindcap.corpus_bleu(["a b c"], [["a b c d", "a b"]])["brevity_penalty"] == 1
    long = [["a b c d", "a b c d e f"]]
    assert blindcap.corpus_bleu(["a b c"], long)["bleu"][0] == pytest.approx(np.exp(-1 / 3))
    off = blindcap.score(long, ["a b c"], brevity_penalty=False)
    assert off["systems"]["predictions"]["bleu"][0] == pytest.approx(1)
    assert "brevity_penalty:off" in off["signature"]


def test_an_empty_prediction_scores_as_empty_and_is_counted(caplog):
    references = {1: ["a dog runs"], 2: ["two cats sleep"]}
    results = blindcap.score(references, {1: "a dog runs", 2: " . "}, per_image=True)
    entry = results["systems"]["predictions"]
    assert entry["empty_predictions"] == 1 and "1 without words" in caplog.text
    assert entry["rouge_l"] == pytest.approx(0.5)
    assert entry["bleu"][0] == pytest.approx(np.exp(1 - 6 / 3))
    assert entry["per_image"]["2"]["cider_d"] == 0


def test_cider_of_one_image_says_so(caplog):
    entry = blindcap.score([["a dog runs"]], ["a dog runs"])["systems"]["predictions"]
    assert entry["cider_d"] is None and "intervals" not in entry
    assert "no document frequencies" in caplog.text


@pytest.mark.parametrize("function", [blindcap.corpus_bleu, lambda p, r: blindcap.score(r, p)])
@pytest.mark.parametrize(
    ("predictions", "references"),
    [
        (["a dog"], [["a dog"], ["a cat"]]),
        (["a dog", "a cat"], ["a dog", "a cat"]),
        (["a dog", "a cat"], [["a dog"], "a cat"]),
        ([["a", "dog"]], [["a dog"]]),
        (["a dog"], [[["a", "dog"]]]),
        (["a dog"], [[]]),
        ([None], [["a dog"]]),
        ("a", [["a"]]),
        ([], []),
    ],
)
def test_wrong_shapes_are_errors(function, predictions, references):
    with pytest.raises(blindcap.BlindcapError):
        function(predictions, references)


def test_real_systems_from_raw_text(data):
    expected = load(data / "expected_scores.json")
    files = [data / f"systems/{name}.json" for name in expected]
    found = blindcap.score(data / "coco/karpathy_test_references.json", files, resamples=0)[
        "systems"
    ]
    for name, scores in expected.items():
        for key in ("images", "bleu", "cider_d", "rouge_l"):
            assert found[name][key] == pytest.approx(scores[key], abs=1e-4), (name, key)


def test_neuraltalk2_gives_its_published_scores(data):
    references = [data / f"coco/{split}.tsv.gz" for split in ("train", "validation", "test")]
    entry = blindcap.score(references, data / "systems/neuraltalk2.json")["systems"]["neuraltalk2"]
    found = [*entry["bleu"], entry["cider_d"], entry["rouge_l"]]
    assert entry["images"] == 1027
    assert found == pytest.approx([0.632, 0.446, 0.304, 0.206, 0.650, 0.462], abs=5e-4)
