import shutil

import pytest
from pycocoevalcap.meteor.meteor import Meteor

import blindcap
from blindcap.text.tokenizer import tokenized

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="java is not on the PATH")

CASES = [
    ("a dog sleeps on a couch", ["a dog sleeps on a couch"]),
    ("the dogs are sleeping on the sofa", ["a dog sleeps on a couch", "two puppies"]),
    ("couch a on sleeps dog a", ["a dog sleeps on a couch"]),
    ("a large number of people next to a bus", ["many people beside a bus", "a crowd"]),
    (
        "a man's black-and-white u.s. flag, 1,000 ft. up",
        ["The man holds a U.S. flag (black/white)."],
    ),
    ("a a a a a a", ["a cat and a dog and a bird"]),
    ("zebra", ["a kitchen with a stove"]),
    ("", ["a kitchen"]),
]


@pytest.fixture(scope="module")
def jar():
    return Meteor()


def compare(jar, references, predictions):
    """Our corpus score less the jar's, and the share of images that agree within 1e-6."""
    corpus, by_image = jar.compute_score(
        {row: list(map(tokenized, group)) for row, group in enumerate(references)},
        {row: [tokenized(text)] for row, text in enumerate(predictions)},
    )
    results = blindcap.score(references, predictions, metrics="meteor", resamples=0, per_image=True)
    entry = results["systems"]["predictions"]
    pairs = zip(entry["per_image"].values(), by_image, strict=True)
    agreeing = sum(abs(row["meteor"] - expected) < 1e-6 for row, expected in pairs)
    return abs(entry["meteor"] - corpus), agreeing / len(by_image)


@needs_java
def test_stems_synonyms_paraphrases_and_punctuation_equal_the_jar(jar):
    predictions, references = map(list, zip(*CASES, strict=True))
    assert compare(jar, references, predictions) == (pytest.approx(0, abs=1e-9), 1)


@needs_java
@pytest.mark.parametrize(("name", "images"), [("show_and_tell", 2000), ("llava_long", 500)])
def test_real_systems_equal_the_jar(name, images, jar, data):
    truth = blindcap.read_captions(data / "coco/karpathy_test_references.json")
    system = blindcap.read_captions(data / f"systems/{name}.json")
    chosen = list(truth)[:images]
    difference, share = compare(jar, [truth[i] for i in chosen], [system[i][0] for i in chosen])
    assert difference < 1e-4 and share >= 0.999


def test_the_published_figures(data):
    systems = [data / "systems/m2.json", data / "systems/blip2.json"]
    references = data / "coco/karpathy_test_references.json"
    found = blindcap.score(references, systems, metrics="meteor", resamples=0)["systems"]
    assert [round(100 * entry["meteor"], 1) for entry in found.values()] == [29.2, 31.7]


def test_without_the_data_the_error_gives_the_command(tmp_path):
    with pytest.raises(blindcap.BlindcapError, match="pip install"):
        blindcap.score([["a dog"]], ["a dog"], metrics="meteor", meteor_data=tmp_path)
