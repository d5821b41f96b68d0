"""CTranslate2 beside torch, and the cache of translations."""

import os
import pickle
import random
import shutil

import pytest
from helpers import ROOT, python
from transformers import AutoModelForSeq2SeqLM

import blindcap
from blindcap.translator.decoding.compact_decoder import CompactDecoder

NOUNS = "dog cat table park bus food boat lake bird fence kite woman zeppelin".split()


@pytest.mark.parametrize("settings", [{"num_beams": 1}, {}])
def test_both_engines_write_the_same(model, settings):
    generator = random.Random(0)
    nouns = [generator.choices(NOUNS, k=generator.randint(0, 6)) for _ in range(100)]
    fast, stock = (
        blindcap.Translator.load(model, engine=engine, device="cpu", **settings).translate(nouns)
        for engine in ("ctranslate2", "torch")
    )
    assert sum(a == b for a, b in zip(fast, stock, strict=True)) >= 95 and len(set(stock)) > 10


def test_both_engines_give_a_caption_the_same_probability(model):
    """Their searches stop by different rules, so wide beams need not find all the same captions."""
    settings = {"device": "cpu", "num_beams": 5, "length_penalty": 1.5}
    decoders = [
        blindcap.Translator.load(model, engine=engine, **settings).decoder
        for engine in ("ctranslate2", "torch")
    ]
    fast, stock = (
        {(one.source, text): p for one in next(d.decode([NOUNS], 5)) for text, p in one.candidates}
        for d in decoders
    )
    both = sorted(fast.keys() & stock.keys())
    assert len(both) > len(stock) / 2
    assert [fast[key] for key in both] == pytest.approx([stock[key] for key in both], abs=1e-2)


def test_the_blind_bleu_of_both_engines_is_within_a_tenth(data):
    truth = blindcap.read_captions(data / "coco/karpathy_test_references.json")
    system = blindcap.read_captions(data / "systems/blip2.json")
    some = {image: system[image][0] for image in list(truth)[:500]}
    fast, stock = (
        blindcap.blind(truth, some, engine=engine, metrics="bleu", resamples=0)
        for engine in ("ctranslate2", "torch")
    )
    assert "engine:ctranslate2" in fast["signature"] and "engine:torch" in stock["signature"]
    scores = [results["systems"]["predictions"]["blind"]["bleu"][3] for results in (fast, stock)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


def test_the_shipped_translator_runs_without_importing_torch(sample):
    script = "import sys, blindcap; blindcap.blind(*sys.argv[1:], allow_training_images=True);"
    script += "print(*sys.modules)"
    imported = python("-c", script, sample.references, sample.predictions, CUDA_VISIBLE_DEVICES="")
    assert not {"torch", "transformers"} & set(imported.stdout.split())


def test_the_transformers_objects_are_there_and_changes_to_them_count():
    translator = pickle.loads(pickle.dumps(blindcap.Translator.load(device="cpu")))
    assert translator.decoder.name == "ctranslate2"
    assert len(translator.translate([["dog", "frisbee"]])[0].split()) > 3
    assert translator.model.config.model_type == "mbart"
    translator.generation.max_new_tokens = 2
    assert len(translator.translate([["dog", "frisbee"]])[0].split()) == 2


def test_only_new_nouns_weights_or_settings_are_translated_again(model, monkeypatch):
    decoded, real = [], CompactDecoder._tokens
    monkeypatch.setattr(CompactDecoder, "_tokens", lambda s, t: decoded.append(t) or real(s, t))
    shutil.copytree(model, "m")
    references = {"x": ["a dog in a park"], "y": ["a cat"]}
    systems = {"one": {"x": "a dog in a park", "y": "a cat"}}

    def translated(**options):
        decoded.clear()
        results = blindcap.blind(references, systems, "m", engine="ctranslate2", **options)
        return len(decoded), results["systems"]["one"]["blind"]["bleu"]

    count, scores = translated()
    assert count == 2 and translated() == (0, scores)
    systems["two"] = {"x": "a park with a dog", "y": "a bus"}
    assert translated() == (1, scores)
    assert translated(num_beams=2)[0] == 3
    network = AutoModelForSeq2SeqLM.from_pretrained(model)
    network.model.shared.weight.data *= 1.01
    network.save_pretrained("m")
    assert translated()[0] == 3


FORKING = """
import gc, os, signal, sys, torch, blindcap
torch.set_num_threads(2)
translator = blindcap.Translator.load(device="cpu", engine=sys.argv[1])
nouns = [["dog", "frisbee"], ["cat", "table"]]
captions = translator.translate(nouns)
if os.fork() == 0:
    signal.alarm(120)
    is_same = translator.translate(nouns) == captions
    del translator
    gc.collect()
    sys.exit(0 if is_same else 1)
assert os.wait()[1] == 0 and translator.translate(nouns) == captions
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="There is no fork here.")
@pytest.mark.parametrize("engine", ["ctranslate2", "torch"])
def test_a_translator_that_has_translated_works_in_a_forked_child(engine):
    python("-c", FORKING, engine)


def test_the_signature_tells_beams_and_weights_apart(model):
    def fields(folder, **options):
        captions = {"x": ["a dog"]}, {"x": "a dog"}
        results = blindcap.blind(*captions, folder, engine="ctranslate2", **options)
        return dict(field.split(":", 1) for field in results["signature"].split("|"))

    shutil.copytree(model, "m")
    original = fields(model)
    copied = fields("m", num_beams=2, length_penalty=0.25)
    assert (original["beams"], copied["beams"], copied["length_penalty"]) == ("3", "2", "0.25")
    assert copied["translator_checksum"] == original["translator_checksum"]
    network = AutoModelForSeq2SeqLM.from_pretrained(model)
    network.model.shared.weight.data *= 1.01
    network.save_pretrained("m")
    assert fields("m")["translator_checksum"] != original["translator_checksum"]


def test_a_temporary_folder_without_room_is_not_blamed_on_the_model():
    limited = "import resource, sys; from blindcap.cli.main import main; "
    limited += "resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)); sys.exit(main())"
    error = python("-c", limited, "translate", "--device", "cpu", "dog", status=2).stderr
    assert "temporary folder" in error and "TMPDIR" in error and "train it again" not in error


def test_what_an_engine_cannot_do(refused):
    assert "--engine torch" in refused(
        "translate", "dog", "--model", ROOT / "tests/released/0.1.0/rnn", "--engine", "ctranslate2"
    )
    assert "no engine" in refused("translate", "dog", "--engine", "onnx")
    with pytest.raises(blindcap.BlindcapError, match="list of words"):
        blindcap.Translator.load().translate([[1]])
