import io
import json
import random
import shutil
from pathlib import Path

import pytest
import torch
from helpers import load, write
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import blindcap
from blindcap.studies.blind.experiment import noun_coverage
from blindcap.translator.decoding.beam_search import _top
from blindcap.translator.decoding.consensus import consensus
from blindcap.translator.decoding.noun_order import feeding_order

NOUNS = "dog cat table park bus food boat lake bird fence kite woman zeppelin".split()


@pytest.mark.parametrize(("beams", "penalty"), [(1, 1.0), (3, 1.0), (2, 0.0), (5, 1.5)])
def test_our_search_finds_what_generate_finds(model, beams, penalty):
    generator = random.Random(0)
    nouns = [generator.choices(NOUNS, k=generator.randint(0, 6)) for _ in range(60)]
    tokenizer, network = (
        AutoTokenizer.from_pretrained(model),
        AutoModelForSeq2SeqLM.from_pretrained(model),
    )
    inputs = tokenizer(
        [" ".join(feeding_order(words, 0)) for words in nouns], padding=True, return_tensors="pt"
    )
    output = network.generate(**inputs, num_beams=beams, length_penalty=penalty)
    expected = [text.strip() for text in tokenizer.batch_decode(output, skip_special_tokens=True)]
    assert (
        blindcap.Translator.load(model, num_beams=beams, length_penalty=penalty).translate(nouns)
        == expected
    )


def test_blockwise_top_equals_topk():
    values = torch.randn(50, 4000, generator=torch.Generator().manual_seed(0))
    values[0, 64:70] += 10
    assert all(map(torch.equal, _top(values, 6), values.topk(6)))


@pytest.mark.parametrize("orders", [1, 3])
def test_the_given_word_order_cannot_leak(model, orders):
    translator = blindcap.Translator.load(model, noun_orders=orders)
    assert (
        len(set(translator.translate([random.Random(n).sample(NOUNS[:5], 5) for n in range(20)])))
        == 1
    )
    assert len({tuple(feeding_order(NOUNS, seed)) for seed in range(5)}) == 5


def test_consensus_and_coverage():
    captions = ["a cat naps", "a dog runs fast", "a dog runs", "the dog runs"]
    assert consensus(zip(captions, [-1.0, -1.2, -1.2, -1.2], strict=True)) == "a dog runs"
    assert consensus(zip(captions, [-1.0, -9.0, -9.0, -9.0], strict=True)) == "a cat naps"
    assert noun_coverage([["dog", "ball"], ["cat"], []], ["a dog", "a cat", "a ball"]) == 2 / 3


def test_blind_translates_the_systems_nouns_and_saves_what_it_scored(cli, model, sample):
    said = {
        440: "A dog sleeps on a couch.",
        441: "it is red",
        442: "a woman at a table",
        9999: "a cat",
    }
    files = ["--references", sample.references, "--predictions", write("mine.json", said)]
    done = cli(
        "blind", *files, "--model", model, "--json", "--output-dir", "out", "--order-seeds", 2
    )
    blind = json.loads(done.out)["systems"]["mine"]["blind"]
    nouns = {row["image_id"]: sorted(row["caption"].split()) for row in load("out/nouns-mine.json")}
    assert nouns == {440: ["couch", "dog"], 441: [], 442: ["table", "woman"]}
    assert blind["without_nouns"] == 1 and "gave the translator no word" in done.err
    rescored = blindcap.score(sample.references, ["mine.json", "out/blind-mine.json"])
    assert rescored["systems"]["blind-mine"]["bleu"] == blind["bleu"]
    assert (
        blind["gap"]["intervals"]["bleu"]
        == rescored["comparisons"][0]["difference"]["intervals"]["bleu"]
    )
    assert blind["order_spread"]["bleu_4"][0] == pytest.approx(blind["bleu"][3])
    assert "P-4" in cli("blind", *files, "--model", model).out


def test_training_images_are_refused_unless_allowed(cli, refused, model, sample):
    said = write("mine.json", {"COCO_val2014_000000000003.jpg": "a dog", 4: "a cat", 440: "a bus"})
    flags = [
        "blind",
        "--references",
        sample.train,
        sample.references,
        "--predictions",
        said,
        "--model",
    ]
    for folder in (model, next(model.glob("checkpoint-*"))):
        error = refused(*flags, folder)
        assert "trained on 2 of the 3 images" in error and "--allow-training-images" in error
    assert "trained on 2 of the 3" in cli(*flags, model, "--allow-training-images").err


def test_a_long_source_is_counted(model, caplog):
    assert len(blindcap.Translator.load(model).translate([NOUNS * 30, ["dog"]])) == 2
    assert "1 source longer than the model's 128 tokens" in caplog.text


def test_a_translators_warning_names_each_system(model):
    long = [" and ".join(f"a {noun}" for noun in NOUNS * 30)]
    results = blindcap.blind([["a dog"]], {"one": long, "two": long}, model, metrics="bleu")
    cut = [text.partition(":")[0] for text in results["warnings"] if "source longer" in text]
    assert cut == ["one and two"]


def test_broken_models(refused, model):
    assert "no model folder" in refused("translate", "--model", "./gone", "dog")
    shutil.copytree(model, "m")
    Path("m/model.safetensors").write_bytes(b"cut short")
    assert "does not load" in refused("translate", "--model", "m", "dog")
    write("m/blindcap.json", load("m/blindcap.json") | {"format_version": 99})
    assert "Upgrade blindcap" in refused("translate", "--model", "m", "dog")


def test_a_version_1_record_opens():
    from blindcap.translator.decoding.record import load_record

    stored = """{"format_version": 1, "keep": ["noun", "verb"], "tagger": "given", "noun_orders": 2,
        "max_source_length": 9, "data": {}, "settings": {}, "results": {}, "files": [],
        "training_images": ["7"]}"""
    write("m/blindcap.json", stored)
    record = load_record("m")
    assert (record.keep, record.noun_orders, record.training_images) == (["noun", "verb"], 2, ["7"])


def test_translate_takes_arguments_or_lines_and_needs_no_model(cli, monkeypatch):
    (caption,) = cli("translate", "plate", "food", "table", "woman").out.splitlines()
    assert {"a", "woman", "table", "food"} <= set(caption.split())
    monkeypatch.setattr("sys.stdin", io.StringIO("woman table food plate\ndog frisbee\n"))
    first, second = cli("translate").out.splitlines()
    assert first == caption and "frisbee" in second


def test_skipped_training_images_leave_both_sides(cli, model, sample):
    captions = {3: "a dog", 4: "a cat", 440: "a bus on a street", 441: "a dog on a couch"}
    references = [sample.train, sample.references]
    flags = ["--references", *references, "--predictions", write("mine.json", captions)]
    done = cli("blind", *flags, "--model", model, "--skip-training-images", "--json")
    entry = json.loads(done.out)["systems"]["mine"]
    blind = entry["blind"]
    assert (entry["images"], blind["images"], blind["training_images_skipped"]) == (4, 2, 2)
    assert "trained on 2 of the 4" in done.err
    rest = blindcap.score(references, {440: captions[440], 441: captions[441]})["systems"]
    assert blind["system"]["cider_d"] == pytest.approx(rest["predictions"]["cider_d"])
    assert blind["gap"]["cider_d"] == pytest.approx(blind["system"]["cider_d"] - blind["cider_d"])


def test_the_report_never_fails_on_the_shipped_translators_training_images():
    trained = blindcap.Translator.load().record.training_images[:2]
    references = dict(zip(trained, (["a dog", "one dog"], ["a cat", "one cat"]), strict=True))
    results = blindcap.report(references, dict.fromkeys(trained, "a cow"), "out", metrics="bleu")
    assert "blind" not in results["systems"]["predictions"]
    assert any("trained on 2 of the 2" in warning for warning in results["warnings"])


def test_a_paragraph_is_translated_by_sentence_and_gets_no_share():
    paragraph = "A dog sleeps on a couch. There is a bus on the street. A man holds a kite."
    references = {"x": ["a dog on a couch"], "y": ["a bus on a street"]}
    results = blindcap.blind(references, dict.fromkeys("xy", paragraph), output_dir="out")
    parts = [["dog", "couch"], ["bus", "street"], ["man", "kite"]]
    expected = ". ".join(blindcap.Translator.load().translate(parts))
    assert load("out/blind-predictions.json")[0]["caption"] == expected
    assert "translation:by_sentence" in results["signature"]
    assert results["systems"]["predictions"]["blind"]["no_share"]["bleu_4"] == "length"


def test_captions_far_from_the_translators_domain_get_a_warning():
    findings = {"x": "bilateral pleural effusion with atelectasis", "y": "cardiomegaly and edema"}
    results = blindcap.blind({image: ["no pneumothorax"] for image in findings}, findings)
    assert any("far from the translator's domain" in warning for warning in results["warnings"])


def test_the_shipped_translator_recovers_most_of_blip2(data):
    references = data / "coco/karpathy_test_references.json"
    results = blindcap.blind(references, data / "systems/blip2.json", metrics="bleu", resamples=0)
    assert results["systems"]["blip2"]["blind"]["recovered"]["bleu"][3] >= 0.85
    assert results["warnings"] == ["blip2: broken predictions are scored as they are: 2 looping."]


THINGS = "dog cat man woman bird horse cow boy girl bear".split()
PLACES = "table bench street field beach".split()
SCENES = {f"{a}-{b}": f"a {a} on a {b} with a kite" for a in THINGS for b in PLACES}


def test_full_stops_that_change_no_score_earn_no_lead_over_the_blind_translation(cli):
    references = write("r.json", {image: [text] for image, text in SCENES.items()})
    chopped = {i: t.replace(" on", ". On").replace(" with", ". With") for i, t in SCENES.items()}
    flags = ["--references", references, "--predictions", write("p.json", chopped)]
    cli("report", *flags, "--model", "blindcap", "--metrics", "bleu", "--output-dir", "out")
    assert load("out/results.json")["systems"]["p"]["blind"]["weak_translator"] == ["too_long"]
    assert "reliably ahead" not in Path("out/index.html").read_text()


def test_a_score_of_zero_is_not_divided_by():
    """The captions share words with the references, but no three in a row."""
    references = {i: [" x ".join(text.split()[1::3] * 2)] for i, text in SCENES.items()}
    blind = blindcap.blind(references, SCENES, "blindcap", metrics="bleu")["systems"]
    blind = blind["predictions"]["blind"]
    no_share = blind.get("at_equal_length", blind)["no_share"]
    assert no_share["bleu_4"] == "zero"
    assert "bleu_1" not in no_share
