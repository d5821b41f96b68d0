"""Every format, and every way of saving one, gives the same captions."""

import bz2
import gzip
import io
import json

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import write, zipped

import blindcap
from blindcap.reading.captions import ReadOptions
from blindcap.reading.ids import image_id
from blindcap.reading.reader import read_source

A, B, C = "A dog, running on the grass", "A café with a sign", "Two cats on a bed"
CLEAN = {"42": [A, B], "7": [C]}
ROWS = [(42, A), (42, B), (7, C)]
RECORDS = [{"image_id": image, "caption": text} for image, text in ROWS]
CSV = f'image_id,caption\n42,"{A}"\n42,{B}\n7,{C}\n'


def lines(template, header=""):
    return header + "".join(template.format(i=i, c=c, n=n) + "\n" for n, (i, c) in enumerate(ROWS))


def parquet():
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(RECORDS), buffer)
    return buffer.getvalue()


def words(captions):
    return {image: list(map(blindcap.tokenize, texts)) for image, texts in captions.items()}


FILES = {
    "COCO annotations without info or type": {"annotations": [r | {"id": 1} for r in RECORDS]},
    "COCO results": RECORDS,
    "ids to captions": {"42": [A, B], "7": C},
    "pycocoevalcap's dict": {"42": RECORDS[:2], "7": RECORDS[2:]},
    "one-key objects": [{str(image): text} for image, text in ROWS],
    "pairs": ROWS,
    "NeuralTalk2": {"opt": {"beam": 2}, "val_predictions": RECORDS},
    "by column": {"image_id": [42, 42.0, "7"], "caption": [A, B, C]},
    "JSON Lines": "\n\n".join(map(json.dumps, RECORDS)),
    "JSON Lines with CR": "\r".join(map(json.dumps, RECORDS)),
    "Parquet": parquet(),
    "CSV": CSV,
    "TSV": lines("{i}\t{c}", "image_id\tcaption\n"),
    "TSV without header": lines("{i}\t{c}"),
    "TSV with a padded title": "Second export\t\n" + lines("{i}\t{c}"),
    "Oscar": lines('{i}\t[{{"caption": "{c}", "conf": 0.7}}]'),
    "Flickr8k tokens": lines("{i}.jpg#{n}\t{c}"),
    "Kaggle captions.txt": lines("{i}.jpg,{c}", "image,caption\n"),
    "Kaggle results.csv": lines(
        "{i}.jpg| {n}| {c}", "image_name| comment_number| comment\n"
    ).replace("2| T", "2   T"),
    "COCO file names": lines("COCO_val2014_{i:012}.jpg\t{c}", "filename\ttext\n"),
    "a column for each reference": f"id\tcaption_0\tcaption_1\n42\t{A}\t{B}\n7\t{C}\t\n",
    "a data frame with lists": f',image_id,captions\n0,42.0,"{[A, B]}"\n1,7.0,{[C]}\n',
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "zip": zipped({"captions.csv": CSV}),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "JSON with a byte-order mark": json.dumps(RECORDS).encode("utf-8-sig"),
    "UTF-16": CSV.encode("utf-16"),
    "UTF-16 without a mark": CSV.encode("utf-16-be"),
    "UTF-32": CSV.encode("utf-32"),
    "nested lists as text": f'id,captions\n42,"{[[A], [B]]}"\n7,{[[C]]}\n',
    "CRLF": CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "semicolons": lines("{i};{c}", "sep=;\nimage_id;caption\n"),
    "a title": "Captions, second export\n\n" + CSV,
    "blank rows": CSV.replace("\n", "\n,\n\n"),
    "header case and spaces": CSV.replace("image_id,caption", " Image ID , CAPTION "),
    "two files joined": CSV.replace("7,", "image_id,caption\n7,"),
    "quoted newline": CSV.replace("running ", "running\n"),
    "quoted newline in a TSV": f'image_id\tcaption\n42\t"{A}"\n42\t"A café\nwith a sign"\n7\t{C}\n',
    "CR in a caption": CSV.replace("cats ", "cats\r"),
    "U+2028 in a caption": CSV.replace("cats ", "cats\u2028"),
    "bare quotes in a TSV": f'image_id\tcaption\n42\t"{A}\n42\t{B}"\n7\t"Two" cats on a bed\n',
}


@pytest.mark.parametrize("kind", FILES)
def test_detected_from_content(kind):
    assert words(blindcap.read_captions(write("file", FILES[kind]))) == words(CLEAN)


@pytest.mark.parametrize("content", ["image_id,caption\n1,null\n2,NA\n", "1\tnull\n2\tNA\n"])
def test_null_and_na_are_captions(content):
    assert blindcap.read_captions(write("file", content)) == {"1": ["null"], "2": ["NA"]}


def test_datasets_folders():
    dataset = datasets.Dataset.from_list(RECORDS)
    datasets.DatasetDict(train=dataset.select([0]), test=dataset).save_to_disk("saved")
    write("plain/train.parquet", parquet())
    assert blindcap.read_captions("saved", split="test") == CLEAN == blindcap.read_captions("plain")


def test_flags_name_the_columns():
    path = write("file.csv", lines('x,"{c}",{i}', "text,gold,photo\n"))
    assert blindcap.read_captions(path, id_column="photo", caption_column="gold") == CLEAN
    path = write("file.tsv", lines("{n}\t{i}\t{c}"))
    assert blindcap.read_captions(path, id_column="2", caption_column="3") == CLEAN


def test_karpathy_splits(caplog):
    caplog.set_level("INFO")
    entries = [
        {
            "imgid": n,
            "filename": f"{n + 100}.jpg",
            "split": split,
            "sentences": [{"raw": A, "tokens": []}],
        }
        for n, split in enumerate(["train", "restval", "val", "test", "train"])
    ]
    flickr = write("dataset_flickr8k.json", {"images": entries, "dataset": "flickr8k"})
    assert blindcap.read_captions(flickr, split="train") == {"100": [A], "104": [A]}
    assert (
        "train (2 images), restval (1 images)" in caplog.text
        and "restval is left out" in caplog.text
    )
    assert list(blindcap.read_captions(flickr, split="validation")) == ["102"]
    coco = write(
        "dataset_coco.json", {"images": [e | {"cocoid": e["imgid"] + 50} for e in entries]}
    )
    assert list(blindcap.read_captions(coco, split=["train", "restval"])) == ["50", "51", "54"]
    with pytest.raises(blindcap.BlindcapError, match="several splits"):
        blindcap.read_captions(coco)


def test_coco_archive():
    members = {
        "annotations/captions_train2014.json": {"annotations": RECORDS[:1]},
        "annotations/captions_val2014.json": {"annotations": RECORDS},
        "annotations/instances_val2014.json": {"annotations": [{"image_id": 1}]},
    }
    assert blindcap.read_captions(write("coco.zip", zipped(members)), split="val") == CLEAN


def test_id_lists_are_splits():
    captions, listed = (
        write("all.csv", CSV),
        write("test.txt", "val2014/COCO_val2014_000000000007.jpg 7\n"),
    )
    assert blindcap.read_captions(captions, split=listed) == {"7": [C]}
    assert blindcap.read_captions([captions, listed]) == {"7": [C]}


def test_line_aligned_text_keeps_its_blank_lines():
    references = [write("ref0.txt", f"{A}\n{B}\n{C}\n"), write("ref1.txt", f"{B}\n\n{A}\n")]
    entry = blindcap.score(references, write("mine.txt", f"{B}\n\n{C}\n"))["systems"]["mine"]
    assert (entry["images"], entry["empty_predictions"]) == (3, 1)
    assert entry["rouge_l"] == pytest.approx(2 / 3)


def test_spellings_of_one_image():
    same = [
        42,
        "42",
        42.0,
        "42.0",
        " 42 ",
        "COCO_val2014_000000000042.jpg",
        "val2017/000000000042.jpg",
    ]
    assert set(map(image_id, same)) == {"42"}


def test_different_images_never_merge():
    names = [
        "42",
        "042",
        "42.png",
        "a/42.jpg",
        "b/42.jpg",
        "42_1.jpg",
        "42.jpg.1",
        "42.5",
        "img42",
        "IMG42",
    ]
    names += [str(2**53), str(2**53 + 1), "VizWiz_val_00000042.jpg", "VizWiz_train_00000042.jpg"]
    assert len(set(map(image_id, names))) == len(names)


def test_text_that_is_not_unicode_needs_its_encoding_named():
    caption = "yaşlı bir adam ağacın altında"
    turkish = write("tr.csv", f"id,caption\n1,a dog\n2,{caption}\n".encode("cp1254"))
    with pytest.raises(blindcap.BlindcapError, match=r"line 3: .*encoding="):
        blindcap.read_captions(turkish)
    options = ReadOptions(encoding="cp1254")
    assert read_source(turkish, options).by_image["2"] == [caption]
    assert read_source(write("utf8.csv", CSV), options).by_image == CLEAN
    with pytest.raises(blindcap.BlindcapError, match="--encoding turkish is unknown"):
        read_source(turkish, ReadOptions(encoding="turkish"))


# Images and captions, as counted by the data's own README.
REAL = {
    "coco/train.tsv.gz": (30_504, 152_634),
    "coco/captions_val2017.json": (5000, 25_014),
    "coco/karpathy_test_references.json": (5000, 25_000),
    "coco/train2017_sample.csv": (None, 25_349),
    "flickr8k/Flickr8k.token.txt": (8092, 40_460),
    "systems/llava_brief.json": (5000, 5000),
    "systems/llava_long.json": (5000, 5000),
    "systems/neuraltalk2.json": (3200, 3200),
    "systems/vinvl.tsv": (5000, 5000),
}


@pytest.mark.parametrize("name", REAL)
def test_real_files(name, data, caplog):
    captions = blindcap.read_captions(data / name)
    images, total = REAL[name]
    assert (len(captions), sum(map(len, captions.values()))) == (images or len(captions), total)
    assert not caplog.text


def test_real_id_lists(data):
    flickr = data / "flickr8k"
    test = blindcap.read_captions(
        flickr / "Flickr8k.token.txt", split=flickr / "Flickr_8k.testImages.txt"
    )
    assert len(test) == 1000 and set(map(len, test.values())) == {5}
