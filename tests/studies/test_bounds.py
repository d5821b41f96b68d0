import math
import random
import re
from collections import Counter
from itertools import product

import pytest
from helpers import load, write
from pycocoevalcap.rouge.rouge import Rouge

import blindcap


def bounds_of(references, predictions, **options):
    return blindcap.bounds(references, predictions, resamples=0, **options)["systems"][
        "predictions"
    ]


def test_worked_example():
    # prediction   a dog sleeps on a couch        DT NN VBZ IN DT NN
    # reference    a cat sleeps on a couch
    #
    # as written   5/6 words; bigrams "sleeps on", "on a", "a couch": 3/5; then 2/4 and 1/3
    # noun lower   a _ sleeps on a _    4/6; "sleeps on", "on a": 2/5; "sleeps on a": 1/4; 0/3
    # noun upper   both read "a _ sleeps on a _", so everything matches
    # verb lower   a dog _ on a couch   4/6; "on a", "a couch": 2/5; "on a couch": 1/4; 0/3
    # verb upper   the verb matched already, so nothing changes
    entry = bounds_of([["A cat sleeps on a couch."]], ["a dog sleeps on a couch"])
    noun, verb = entry["bounds"]["noun"], entry["bounds"]["verb"]
    as_written = pytest.approx([5 / 6, 3 / 5, 2 / 4, 1 / 3])
    assert entry["precisions"] == as_written and verb["upper"]["precisions"] == as_written
    for lower in (noun["lower"], verb["lower"]):
        assert lower["precisions"] == pytest.approx([4 / 6, 2 / 5, 1 / 4, 0])
    assert noun["upper"]["bleu"] == pytest.approx([1, 1, 1, 1])
    assert noun["upper"]["distance"]["bleu"][3] == pytest.approx(1 - (1 / 12) ** 0.25)
    assert len(entry["bounds"]) == 9


def test_the_upper_bound_is_not_clamped():
    # "dog" and "cat" each match one reference. Masked, they are one word used twice.
    references = [["a_DT dog_NN sleeps_VBZ", "a_DT cat_NN sleeps_VBZ"]]
    entry = bounds_of(references, ["dog_NN and_CC cat_NN"])
    assert entry["precisions"][0] == pytest.approx(2 / 3)
    assert entry["bounds"]["noun"]["upper"]["precisions"][0] == pytest.approx(1 / 3)


@pytest.mark.parametrize("word", ["mask", "<mask>", "0", "noun"])
def test_no_typed_word_is_the_mask(word):
    noun = bounds_of([[f"{word}_JJ"]], ["dog_NN"])["bounds"]["noun"]
    assert [side["precisions"][0] for side in noun.values()] == pytest.approx([0, 0])


def test_own_categories_and_single_tags():
    write("colours.txt", "Red\nblue\n")
    categories = ["colour=@colours.txt", "NNS", "small=DT,in"]
    results = blindcap.bounds(
        [["the_DT red_JJ cars_NNS in_IN town_NN"]],
        ["the_DT blue_JJ cars_NNS in_IN town_NN"],
        categories=categories,
    )
    found = results["systems"]["predictions"]["bounds"]
    unigrams = {
        c: [round(5 * s["precisions"][0]) for s in sides.values()] for c, sides in found.items()
    }
    assert unigrams == {"colour": [4, 5], "NNS": [3, 4], "small": [2, 4]}
    assert "tagger:given|categories:colour=blue/red,NNS,small=DT/in|" in results["signature"]


@pytest.mark.parametrize(
    ("category", "message"),
    [
        ("nown", "Unknown category"),
        ("NOUN", "does not give"),
        ("c=", "incomplete"),
    ],
)
def test_categories_that_could_never_match_are_refused(category, message):
    with pytest.raises(blindcap.BlindcapError, match=message):
        bounds_of([["a dog"]], ["a dog"], categories=[category])


def conllu(*sentences):
    blocks = []
    for comment, text in sentences:
        words = [word.split("/") for word in text.split()]
        rows = [f"{n}\t{w}\t_\t{u}\t{x}\t_\t0\t_\t_\t_" for n, (w, u, x) in enumerate(words, 1)]
        blocks.append("\n".join([comment, *rows]))
    return "\n\n".join(blocks) + "\n"


def test_conllu_and_word_tag_use_the_given_tags():
    # spaCy would never call "the" a noun.
    references = write("r.conllu", conllu(("# image_id = 7", "The/DET/NN dog/NOUN/VB ./PUNCT/.")))
    predictions = write("predictions.tsv", "7\tthe_NN cat_VB ._.\n")
    found = bounds_of(references, predictions)["bounds"]
    assert found["noun"]["lower"]["precisions"][0] == pytest.approx(0)
    assert found["verb"]["upper"]["precisions"][0] == pytest.approx(1)


def test_universal_tags_need_their_own_categories():
    path = write("predictions.conllu", conllu(("# sent_id = 7#0", "a/DET/_ dog/NOUN/_")))
    with pytest.raises(blindcap.BlindcapError, match="does not give"):
        bounds_of(path, path)
    found = bounds_of(path, path, categories=["noun=NOUN"])["bounds"]
    assert found["noun"]["lower"]["precisions"][0] == pytest.approx(0.5)


def test_tagged_beside_plain_text_needs_a_choice():
    with pytest.raises(blindcap.BlindcapError, match="both need one tagger"):
        bounds_of([["a dog"]], ["a_DT dog_VB"])
    found = bounds_of([["a dog"]], ["a_DT dog_VB"], tagger="blindcap")["bounds"]
    assert found["noun"]["lower"]["precisions"][0] == pytest.approx(0.5)


def test_real_systems(data, spacy_tagger):
    expected = {
        n: e["bounds"] for n, e in load(data / "expected_scores.json").items() if "bounds" in e
    }
    files = [data / f"systems/{name}.json" for name in expected]
    references = data / "coco/karpathy_test_references.json"
    found = blindcap.bounds(references, files, resamples=0, tagger="en_core_web_sm")["systems"]
    compared = 0
    for name, categories in expected.items():
        for category, sides in categories.items():
            for side, scores in sides.items():
                ours = found[name]["bounds"][category][side]["bleu"]
                assert ours == pytest.approx(scores["bleu"], abs=1e-3), (name, category, side)
                compared += 1
    assert compared == 4 * 9 * 2


def test_a_phrase_is_masked_only_where_it_stands_whole():
    references = [["a_DT teddy_NN bear_NN and_CC a_DT bear_NN"]]
    found = bounds_of(references, references[0], categories=["toy=teddy bear"])["bounds"]
    assert found["toy"]["lower"]["precisions"][0] == pytest.approx(4 / 6)


def masked(caption, mask):
    return [mask if word.endswith("_NN") else word.split("_")[0] for word in caption.split()]


def slow_masked_cider(references, predictions, reference_mask):
    """CIDEr-D word by word. Each n-gram adds the idf that it had before it was masked."""

    def ngrams(words, n):
        return [tuple(words[i : i + n]) for i in range(len(words) - n + 1)]

    def plain(caption):
        return [word.split("_")[0] for word in caption.split()]

    frequency = Counter(
        gram
        for group in references
        for gram in {g for text in group for n in range(1, 5) for g in ngrams(plain(text), n)}
    )

    def vector(caption, words, n):
        weights = Counter()
        for before, after in zip(ngrams(plain(caption), n), ngrams(words, n), strict=True):
            weights[after] += math.log(len(references) / max(1, frequency[before]))
        return weights

    total = 0
    for prediction, group in zip(predictions, references, strict=True):
        for reference, n in product(group, range(1, 5)):
            words = masked(reference, reference_mask) if reference_mask else plain(reference)
            first = vector(prediction, masked(prediction, "MASK"), n)
            second = vector(reference, words, n)
            dot = sum(min(first[gram], weight) * weight for gram, weight in second.items())
            norms = math.hypot(*first.values()) * math.hypot(*second.values())
            gap = len(prediction.split()) - len(words)
            total += dot / (norms or 1) * math.exp(-(gap**2) / 72) / len(group)
    return 10 / 4 * total / len(references)


@pytest.mark.parametrize("seed", range(5))
def test_bounds_of_cider_and_rouge_equal_a_slow_computation(seed):
    generator = random.Random(seed)
    words = "a_DT the_DT dog_NN cat_NN bed_NN on_IN sits_VBZ red_JJ".split()

    def caption():
        return " ".join(generator.choices(words, k=generator.randint(1, 9)))

    references = [[caption() for _ in range(generator.randint(1, 4))] for _ in range(12)]
    predictions = [caption() for _ in references]
    found = bounds_of(references, predictions)["bounds"]["noun"]
    for side, mask in (("lower", None), ("upper", "MASK")):
        expected = slow_masked_cider(references, predictions, mask)
        assert found[side]["cider_d"] == pytest.approx(expected, abs=1e-9)
        texts = [
            [" ".join(masked(t, mask)) if mask else re.sub(r"_\S+", "", t) for t in group]
            for group in references
        ]
        hidden = [[" ".join(masked(text, "MASK"))] for text in predictions]
        expected = Rouge().compute_score(dict(enumerate(texts)), dict(enumerate(hidden)))[0]
        assert found[side]["rouge_l"] == pytest.approx(expected, abs=1e-9)
