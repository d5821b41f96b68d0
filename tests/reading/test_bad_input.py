"""Bad input exits 2 with one message that names the file, the place and the cause."""

import errno
import gzip
import json
import os
from pathlib import Path

import pytest
from helpers import write, zipped
from hypothesis import given, settings
from hypothesis import strategies as st
from test_formats import FILES

import blindcap
from blindcap.reading import limits
from blindcap.reading.captions import ReadOptions
from blindcap.reading.reader import read_data
from blindcap.support.staging import staged

REFERENCES = {1: ["a dog runs", "a dog"], 2: ["a cat sleeps", "the cat"]}
PREDICTIONS = {1: "a dog", 2: "a cat"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("[]", "holds no captions"),
        ("image_id,caption\n391,895,a dog\n", "line 2: 3 cells"),
        ("image_id,caption\n", "holds no captions"),
        ('[{"image_id": 1,\n"caption": "a do', "line 2, column 12: not valid JSON"),
        ('{"image_id": 1, "caption": "a"}\n{"image_id": 2,', "line 2, column 16"),
        ([{"image_id": 1, "caption": "a"}, {"image_id": 2}], "entry 2"),
        ([{"image_id": 1}, {"image_id": 2, "caption": "a"}], "entry 1"),
        ([{"image_id": 1, "caption": None}], "entry 1: expected a caption"),
        ([{"image_id": 1.5, "caption": "a"}], "1.5 is no image id"),
        ({1: ["a", "dog", "runs"]}, "split into words"),
        ("image_id,caption\n1.23457E+11,a dog\n", "line 2: the image id '1.23457E+11' was rounded"),
        ("image_id\tcaption\n1\ta dog\n2\n", "line 3: 1 cell"),
        ('image_id,caption\n1,"a dog\n2,a cat"\n', "line 2: a quote opens"),
        ("photo,words\n1,a dog\n2,a cat\n", "--caption-column"),
        ("image_id,caption,text\n1,a dog,a cat\n", "--caption-column"),
        ("image_id,caption\n1,café\n".encode() + b"2,caf\xe9\n", "line 3"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary data"),
        (gzip.compress(b"image_id,caption\n1,a dog\n")[:-9], "damaged archive"),
        (b"PAR1 and no more", "damaged Parquet"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "damaged archive"),
        ({8: "a dog", 9: "a cat"}, "shares no image id"),
        ("1\ta dog\n1\ta puppy\n2\ta cat\n", "two predictions for image 1"),
        ('{"1": "a dog", "1": "a puppy"}', "'1' appears twice"),
        ("a dog\na cat\n", "has no image ids"),
        ("1.jpg\n2.jpg\n", "lists only image ids"),
        ("1\ta_DT dog_NN\n2\ta_DT cat\n", "image 2"),
        (
            {"COCO_val2014_000000000001.jpg": "a", "COCO_test2015_000000000001.jpg": "b"},
            "different files",
        ),
        ("[" * 100_000 + "]" * 100_000, "nests deeper"),
        ({1: "word " * 10_001}, "over the limit of 50,000"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_predictions(content, message, refused):
    error = refused(
        "score", "--references", write("r", REFERENCES), "--predictions", write("mine", content)
    )
    assert "mine" in error and message in error


def test_bad_combinations(refused):
    references, predictions = write("r.json", REFERENCES), write("p.json", PREDICTIONS)

    def error(truth, *systems):
        return refused("score", "--references", *truth, "--predictions", *systems)

    assert "Cannot read gone.json" in error(["gone.json"], predictions)
    assert "look swapped" in error([predictions], references)
    assert "given twice" in error([references, references], predictions)
    assert "image 2 has only empty references" in error(
        [write("e", {1: ["a"], 2: ["", "."]})], predictions
    )
    assert "has no splits" in error([references], predictions, "--split", "test")
    two, three = write("two.txt", "a dog\na cat\n"), write("three.txt", "a dog\na cat\na cow\n")
    assert "three.txt has 3 lines, but two.txt has 2" in error([two, three], two)
    assert "three.txt has 3 lines, but two.txt has 2" in error([two], three)


def test_what_is_left_out_is_counted(cli):
    references, predictions = write("r", REFERENCES), write("p", {1: "a dog", 5: "a", 6: "b"})
    notices = cli("score", "--references", references, "--predictions", predictions).err
    assert "2 predictions without references, 1 reference image without a prediction" in notices


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a": data.decode()}), bytes])
def test_size_counts_after_decompression(pack, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(blindcap.BlindcapError, match="over the limit"):
        blindcap.read_captions(write("big", pack(b"1\ta dog\n" * 2000)))


def test_brackets_in_captions_are_not_nesting():
    caption = '\\"' + "[" * 200
    assert blindcap.read_captions(write("file", {1: caption})) == {"1": [caption]}


SEEDS = [
    c if isinstance(c, bytes) else (c if isinstance(c, str) else json.dumps(c)).encode()
    for c in FILES.values()
]
PIECES = st.sampled_from([bytes([b]) for b in b'",;\t\n\r[]{}:|#_\0\\ 1'] + [b"", b"null", b"\xff"])
KEYS = st.sampled_from(
    ["image_id", "caption", "annotations", "images", "split", "sentences", "1", ""]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@st.composite
def damaged(draw):
    data = draw(st.sampled_from(SEEDS))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        data = data[:start] + draw(PIECES) + data[start + draw(st.integers(0, 9)) :]
    return data


@settings(max_examples=1500)
@given(
    st.binary()
    | damaged()
    | st.lists(PIECES).map(b"".join)
    | JSON.map(lambda v: json.dumps(v).encode())
)
def test_any_bytes_give_captions_or_our_error(data):
    try:
        captions = read_data("fuzzed", data, ReadOptions())
    except blindcap.BlindcapError as error:
        assert "fuzzed" in str(error)
    else:
        assert captions.by_image and all(isinstance(text, str) for text in captions.texts())


@pytest.mark.parametrize(
    "fault", [OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), KeyboardInterrupt()]
)
def test_an_interrupted_write_leaves_the_old_output(fault):
    write("out/results.json", "old")
    expected = blindcap.BlindcapError if isinstance(fault, OSError) else KeyboardInterrupt
    with pytest.raises(expected), staged("out", last="results.json") as staging:
        (staging / "results.json").write_text("new")
        raise fault
    assert [(path.name, path.read_text()) for path in Path("out").iterdir()] == [
        ("results.json", "old")
    ]
