"""Pictures from every kind of source, as a person would see them."""

import hashlib
import io
import json

import datasets
import pytest
from helpers import write
from PIL import Image

import blindcap
from blindcap.reading.captions import ReadOptions
from blindcap.reading.pictures import Pictures, decoded, pictures_beside
from blindcap.reading.systems import load_captions

COLOURS = {"7": (255, 0, 0), "3": (0, 0, 255)}
CAPTIONS = ["a red square", "a blue square"]


def saved(picture, kind="PNG", **settings):
    file = io.BytesIO()
    picture.save(file, kind, **settings)
    return file.getvalue()


FILES = {image: saved(Image.new("RGB", (4, 4), colour)) for image, colour in COLOURS.items()}


def dataset(**columns):
    cells = [{"bytes": content, "path": f"{image}.png"} for image, content in FILES.items()]
    rows = datasets.Dataset.from_dict({"image": cells, "caption": CAPTIONS, **columns})
    return rows.cast_column("image", datasets.Image())


def colours(pictures, images):
    return [pictures.open(image).getpixel((0, 0)) for image in images]


def test_every_source_gives_the_same_pictures_and_keys():
    with_ids = dataset(image_id=[7, 3])
    with_ids.save_to_disk("saved")
    with_ids.to_parquet("rows.parquet")
    paths = {image: write(f"folder/part/{image}.png", FILES[image]) for image in FILES}
    sources = ["folder", "saved", "rows.parquet", with_ids, with_ids["image"], dataset(), paths]
    for pictures in map(Pictures, sources):
        assert colours(pictures, COLOURS) == list(COLOURS.values())
        assert pictures.key("3") == hashlib.sha256(FILES["3"]).hexdigest()
        assert pictures.paths(["3"])[0].read_bytes() == FILES["3"]
        assert "4" not in pictures and len(pictures.images) == 2


def test_rows_without_ids_are_paired_by_position():
    options = ReadOptions(splits=("test",), role="reference")
    splits = datasets.DatasetDict(train=dataset().select([1]), test=dataset())
    references = load_captions(splits, options, "references")
    assert list(references.texts()) == CAPTIONS
    listed = [Image.new("RGB", (2, 2), colour) for colour in COLOURS.values()]
    for pictures in (pictures_beside(splits, None, options), Pictures(listed)):
        assert colours(pictures, references.by_image) == list(COLOURS.values())


def test_an_imagefolder_has_references_and_pictures():
    for split, image in (("train", "7"), ("test", "3")):
        write(f"set/{split}/1.png", FILES[image])
        write(f"set/{split}/metadata.jsonl", json.dumps({"file_name": "1.png", "text": split}))
    assert blindcap.read_captions("set", split="test") == {"1.png": ["test"]}
    pictures = pictures_beside("set", None, ReadOptions(splits=("test",)))
    assert colours(pictures, ["1.png"]) == [COLOURS["3"]]


def test_references_without_pictures_bring_none():
    text_only = dataset().remove_columns("image")
    text_only.to_parquet("text.parquet")
    for references in (text_only, "text.parquet", write("r.json", {1: "a dog"}), {1: "a dog"}):
        assert pictures_beside(references, None, ReadOptions()) is None


def test_of_two_columns_of_pictures_one_must_be_named():
    rows = dataset(mask=[FILES["3"], FILES["7"]])
    with pytest.raises(blindcap.BlindcapError, match=r"--image-column.*image and mask"):
        Pictures(rows)
    assert colours(Pictures(rows, "mask"), ["line-1"]) == [COLOURS["3"]]


@pytest.mark.parametrize(
    ("content", "colour"),
    [
        (saved(Image.new("L", (2, 2), 90)), (90, 90, 90)),
        (saved(Image.new("I;16", (2, 2), 257 * 90)), (90, 90, 90)),
        (saved(Image.new("CMYK", (2, 2), (255, 0, 0, 0)), "TIFF"), (0, 255, 255)),
        (saved(Image.new("RGBA", (2, 2), (0, 0, 0, 0))), (255, 255, 255)),
        (saved(Image.new("P", (2, 2), 0), transparency=0), (255, 255, 255)),
    ],
    ids=["grey", "16 bits", "CMYK", "alpha", "palette"],
)
def test_any_mode_becomes_rgb(content, colour):
    assert decoded(content).getpixel((0, 0)) == colour


def test_a_picture_is_turned_as_its_exif_says():
    exif = Image.Exif()
    exif[0x0112] = 6  # The camera was held upright.
    content = saved(Image.new("RGB", (8, 2)), "JPEG", exif=exif)
    assert decoded(content).size == (2, 8)
    assert Pictures({1: Image.open(io.BytesIO(content))}).open("1").size == (2, 8)


def test_unreadable_pictures_are_listed():
    noise = saved(Image.effect_noise((64, 64), 50))
    pictures = Pictures({1: FILES["7"], 2: noise[:-900], 3: b"text", 4: "gone.png"})
    assert pictures.unreadable("12345") == ["2", "3", "4", "5"]
