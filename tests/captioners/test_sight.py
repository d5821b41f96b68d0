"""Sight's controls: models whose bits are known beforehand."""

import math
from pathlib import Path

import pytest
import tiny_captioners as tiny
import torch
import transformers
from helpers import load, write
from PIL import Image

import blindcap
from blindcap.api import AUDITS
from blindcap.models.captioners import Settings
from blindcap.models.teacher_forcing import Reader
from blindcap.models.vision_language import VisionLanguageModel
from blindcap.trainer import CaptionCallback

CATEGORIES = ["noun", "determiner", f"colour={','.join(tiny.COLOURS)}"]
OPENING = "user : <image> a [SEP] bot :"


def bits_by_own_loss(kind, model, parts, picture, caption):
    """The log-probability of the caption's tokens, from Transformers' mean loss over them."""
    processor = parts[0]
    tokens = getattr(processor, "tokenizer", parts[-1])(caption, add_special_tokens=False).input_ids
    if kind == "chat":
        inputs = processor(images=picture, text=f"{OPENING} {caption}", return_tensors="pt")
        labels = inputs["input_ids"].clone()
        labels[:, : -len(tokens)] = -100
    else:
        inputs = dict(processor(images=picture, return_tensors="pt"))
        labels = torch.tensor([tokens if kind == "encoder_decoder" else [1, *tokens]])
        inputs |= {} if kind == "encoder_decoder" else {"input_ids": labels}
    return -model(**inputs, labels=labels).loss.item() * len(tokens) / math.log(2)


@pytest.mark.parametrize("kind", tiny.KINDS)
def test_log_probabilities_equal_the_models_own_loss_and_a_picture_is_encoded_once(kind):
    model, parts = tiny.build(kind)
    (picture,), captions = tiny.noise(1), ["a yellow dog is here .", "the car", "boat"]
    expected = [bits_by_own_loss(kind, model, parts, picture, text) for text in captions]
    passes = []
    first_layer = next(part for part in model.modules() if isinstance(part, torch.nn.Conv2d))
    first_layer.register_forward_hook(lambda _, given, __: passes.append(len(given[0])))
    loaded = VisionLanguageModel(model, parts[0], getattr(parts[0], "tokenizer", parts[-1]))
    reader = Reader(loaded, Settings(None, "a", 8, batch_size=2))
    found = [sum(p for _, p in one) / math.log(2) for one in reader.read(picture, captions)]
    assert found == pytest.approx(expected, abs=1e-3) and passes == [1]
    assert reader._can_continue == (kind == "chat")


@pytest.fixture(scope="module")
def painted():
    """Pictures of one colour each, whose captions also name a thing that cannot be seen."""
    pictures, references = {}, {}
    for number in range(32):
        colour, thing = tiny.COLOURS[number % 4], tiny.THINGS[number // 4 % 4]
        pictures[number] = Image.new("RGB", (16, 16), colour)
        pictures[number].putpixel((0, 0), (number, 0, 0))
        references[number] = [f"a {colour} {thing} is on the street"]
    return pictures, references


@pytest.fixture(scope="module")
def trained(painted, tmp_path_factory):
    """A model that has learned them, and the same with its image features zeroed."""
    pictures, references = painted
    model, (processor,) = tiny.build("chat", spread=0.05)
    texts = [f"{OPENING} {caption} [SEP]" for (caption,) in references.values()]
    inputs = processor(images=[*pictures.values()], text=texts, padding=True, return_tensors="pt")
    labels = inputs["input_ids"].masked_fill(inputs["attention_mask"] == 0, -100)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(60):
        optimizer.zero_grad()
        model(**inputs, labels=labels).loss.backward()
        optimizer.step()
    folder = tmp_path_factory.mktemp("sight")
    seeing = tiny.save(folder / "seeing", model, [processor])
    for weights in model.model.multi_modal_projector.parameters():
        weights.data.zero_()
    return seeing, tiny.save(folder / "blinded", model, [processor])


def test_bits_lie_at_colours_and_a_blinded_model_gets_none(trained, painted):
    halves = {number: "low" if number < 16 else "high" for number in range(32)}
    results = blindcap.sight(trained, *painted, prompt="a", categories=CATEGORIES, by=halves)
    seeing, blinded = (entry["sight"] for entry in results["systems"].values())
    assert seeing["intervals"]["bits"][0] > 2 and seeing["by_category"]["colour"]["share"] > 0.9
    assert abs(seeing["by_category"]["determiner"]["share"]) < 0.05
    early, *later = (stretch["bits_per_word"] for stretch in seeing["by_position"])
    assert 3 * early == pytest.approx(seeing["bits"], rel=0.1) and len(later) == 2
    assert seeing["twins"] == {"closeness": 1, "close": 32, "closeness_of_close": 1}
    assert sum(g["bits"] for g in seeing["groups"].values()) / 2 == pytest.approx(seeing["bits"])
    assert blinded["bits"] == pytest.approx(0, abs=1e-4)
    assert blinded["beyond_objects"] == pytest.approx(0, abs=1e-4)
    (pair,) = results["comparisons"]
    assert pair["sight"]["difference"]["bits"] == pytest.approx(seeing["bits"], abs=1e-3)
    assert pair["sight"]["groups"]["low"]["adjusted_p_values"]["bits"] < 0.05


def test_captions_with_the_wrong_pictures_get_about_nothing(trained, painted):
    pictures, references = painted
    # Each colour is named equally often for the pictures of each colour.
    wrong = {n: f"a {tiny.COLOURS[n // 4 % 4]} dog is on the street" for n in pictures}
    results = blindcap.sight(trained[0], pictures, references, wrong, prompt="a")
    low, high = results["systems"]["seeing"]["sight"]["intervals"]["bits"]
    assert low < 0 < high
    assert results["systems"]["seeing"]["sight"]["by_category"]["noun"]["share"] is None


def test_sub_words_add_up_and_far_twins_give_no_figure():
    model, parts = tiny.build("blip")
    first, second = tiny.noise(2)
    references = {1: ["yellow"], 2: ["a boat"]}
    results = blindcap.sight(
        tiny.save("blip", model, parts), {1: first, 2: second}, references, per_image=True
    )
    found = results["systems"]["blip"]["sight"]
    own, other = (bits_by_own_loss("blip", model, parts, one, "yellow") for one in (first, second))
    assert found["per_image"]["1"]["captions"][0]["bits"] == pytest.approx([own - other], abs=1e-3)
    assert found["beyond_objects"] is None and abs(own - other) > 0.01


def test_the_commands(trained, cli, refused):
    tiny.write_set()
    flags = ["--captioner", trained[0], "--images", "pictures", "--prompt", "a"]
    assert "chat server" in refused("sight", *flags, "--captioner-url", "http://127.0.0.1:1")
    printed = cli("sight", *flags, "--per-image", "bits.parquet").out
    assert "read its own captions" in " ".join(printed.split()) and Path("bits.parquet").exists()
    write("results.json", cli("sight", *flags, "--references", "refs.json", "--json").out)
    keywords = {"captioner": trained[0], "images": "pictures", "prompt": "a", "model": "none"}
    report = blindcap.report("refs.json", metrics="bleu", **keywords)["systems"]["seeing"]
    assert report["sight"] == load("results.json")["systems"]["seeing"]["sight"]
    without = blindcap.report("refs.json", metrics="bleu", sight=False, **keywords)
    assert "sight" not in without["systems"]["seeing"]


def test_the_page_shades_the_word_that_the_picture_told(trained, painted):
    pictures, references = painted
    keywords = {"captioner": trained[0], "images": pictures, "prompt": "a", "model": "none"}
    examples = AUDITS["report"].run(references, None, keywords | {"metrics": "bleu"}).examples
    (system,) = examples.systems
    shaded = {
        caption.split()[marks[at + 2]]
        for caption, marks in zip(system.captions, system.marks, strict=True)
        for at in range(0, len(marks), 4)
        if examples.mark_kinds[marks[at]].tone in ("bits-3", "bits-6")
    }
    assert shaded == set(tiny.COLOURS)


def test_the_callback_logs_the_same_bits(trained, painted):
    pictures, references = painted
    model = transformers.AutoModelForImageTextToText.from_pretrained(trained[0])
    processor, logged = transformers.AutoProcessor.from_pretrained(trained[0]), {}
    keywords = {"images": pictures, "prompt": "a", "sample": 8}
    callback = CaptionCallback(references, processor, sight=True, **keywords)
    callback.on_evaluate(None, None, None, model=model, metrics=logged)
    found = blindcap.sight(trained[0], references=references, **keywords)["systems"]["seeing"]
    assert logged["eval_sight_bits"] == pytest.approx(found["sight"]["bits"], abs=1e-4)
