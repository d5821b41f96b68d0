"""CLIPScore on a tiny CLIP with random weights, against the model's own forward pass."""

import shutil
import string
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
import tokenizers
import torch
import transformers
from helpers import load, write
from PIL import Image

import blindcap
from blindcap.scoring.clip.encoder import Encoder
from blindcap.scoring.clip.metric import ClipScore

REFERENCES = {n: [f"a dog number {'x' * n}", "two cats"] for n in range(1, 7)}
PREDICTIONS = {n: f"a {'big ' * (n % 3)}bus" for n in REFERENCES}
SIZES = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip") / "tiny-clip"
    letters = [*string.ascii_lowercase, *(f"{letter}</w>" for letter in string.ascii_lowercase)]
    vocabulary = {t: n for n, t in enumerate([*letters, "<|startoftext|>", "<|endoftext|>"])}
    text = {"vocab_size": 54, "max_position_embeddings": 40, "bos_token_id": 52, "eos_token_id": 53}
    config = transformers.CLIPConfig(
        text_config=SIZES | text,
        vision_config=SIZES | {"image_size": 16, "patch_size": 8},
        projection_dim=3,
    )
    torch.manual_seed(1)
    transformers.CLIPModel(config).save_pretrained(folder)
    transformers.CLIPTokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)
    settings = {"image_processor_type": "CLIPImageProcessor", "size": 16, "crop_size": 16}
    write(folder / "preprocessor_config.json", settings)
    return folder


@pytest.fixture(autouse=True)
def _pictures(tmp_path):
    (tmp_path / "pictures").mkdir()
    for image in REFERENCES:
        colour = np.random.default_rng(image).integers(256, size=3).tolist()
        Image.new("RGB", (30, 20), tuple(colour)).save(tmp_path / f"pictures/{image}.jpg")


def score(clip, references=REFERENCES, predictions=PREDICTIONS):
    options = {"metrics": "clip_score", "clip_model": clip, "images": "pictures", "per_image": True}
    results = blindcap.score(references, predictions, **options)
    return results, results["systems"]["predictions"]


def test_the_formula_of_hessel_et_al(clip):
    model, processor = (
        c.from_pretrained(clip) for c in (transformers.CLIPModel, transformers.AutoProcessor)
    )
    expected = []
    for image, caption in PREDICTIONS.items():
        texts = [f"A photo depicts {text}" for text in (caption, *REFERENCES[image])]
        inputs = processor(
            text=texts,
            images=Image.open(f"pictures/{image}.jpg"),
            padding=True,
            return_tensors="pt",
        )
        output = model(**inputs)
        alone = 2.5 * (output.logits_per_image[0, 0] / model.logit_scale.exp()).clamp(min=0)
        best = (output.text_embeds[1:] @ output.text_embeds[0]).max().clamp(min=0)
        expected.append([alone.item(), (2 / (1 / alone + 1 / best)).item()])
    results, entry = score(clip)
    found = [[row["clip_score"], row["ref_clip_score"]] for row in entry["per_image"].values()]
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert entry["clip_score"] == pytest.approx(np.mean(expected, axis=0)[0], abs=1e-4)
    assert entry["clip_score"] > 0
    assert "clip_model:tiny-clip+" in results["signature"]
    assert results["outputs"][0]["label"] == "CLIPScore (tiny-clip)"


def test_pictures_are_embedded_once_and_references_are_optional(clip, monkeypatch):
    _, first = score(clip)
    methods, real = [], Encoder._vectors
    monkeypatch.setattr(Encoder, "_vectors", lambda s, m, i: methods.append(m) or real(s, m, i))
    _, again = score(clip, references=None)
    assert set(methods) == {"get_text_features"}
    assert (
        again["clip_score"] == pytest.approx(first["clip_score"])
        and again["ref_clip_score"] is None
    )


def test_what_is_left_out_or_cut_is_counted(clip):
    write("pictures/1.jpg", "no picture")
    results, entry = score(clip, REFERENCES | {7: ["a"]}, PREDICTIONS | {7: "a", 2: "a bus " * 20})
    warnings = " ".join(results["warnings"])
    for finding in (
        "no picture of 1 of",
        "1 picture cannot be read",
        "leaves out 2",
        "cuts 1 of 5 predictions",
    ):
        assert finding in warnings
    assert entry["per_image"]["7"]["clip_score"] is None


def test_a_score_is_withheld_where_most_of_its_texts_are_cut(clip):
    long = "a bus " * 20
    results, entry = score(clip, predictions=PREDICTIONS | dict.fromkeys([1, 2, 3, 4], long))
    assert (entry["clip_score"], entry["ref_clip_score"]) == (None, None)
    assert "CLIPScore is withheld" in " ".join(results["warnings"])
    _, entry = score(clip, references={image: [long] for image in REFERENCES})
    assert entry["clip_score"] > 0 and entry["ref_clip_score"] is None


def test_the_checksum_ignores_which_transformers_wrote_or_reads_the_model(clip, monkeypatch):
    config = shutil.copytree(clip, Path("copy")) / "config.json"
    write(config, load(config) | {"transformers_version": "4.0.0"})
    before = Encoder(str(clip)).checksum
    to_dict = transformers.CLIPConfig.to_dict
    monkeypatch.setattr(transformers.CLIPConfig, "to_dict", lambda c: to_dict(c) | {"new": 1})
    assert Encoder("copy").checksum == before


def test_the_device_is_the_one_that_was_asked_for(clip):
    assert ClipScore(clip, device="meta").encoder._model.device.type == "meta"
    with pytest.raises(blindcap.BlindcapError, match="Cannot use 'cuda:99'"):
        _ = ClipScore(clip, device="cuda:99").encoder


def test_siglip_loads_with_its_own_tokenizer_and_is_padded_to_its_full_length():
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["a photo depicts a big bus", "two cats", "a dog number x"]),
        model_prefix="pieces",
        model_type="char",
    )
    tokenizer = transformers.SiglipTokenizer("pieces.model")
    config = transformers.SiglipConfig(
        text_config=SIZES | {"vocab_size": len(tokenizer), "max_position_embeddings": 48},
        vision_config=SIZES | {"image_size": 16, "patch_size": 8},
    )
    torch.manual_seed(1)
    model = transformers.SiglipModel(config).eval()
    model.save_pretrained("siglip")
    tokenizer.save_pretrained("siglip")
    settings = {"image_processor_type": "SiglipImageProcessor", "size": {"height": 16, "width": 16}}
    write("siglip/preprocessor_config.json", settings)
    inputs = transformers.AutoProcessor.from_pretrained("siglip")(
        text=[f"A photo depicts {caption}" for caption in PREDICTIONS.values()],
        images=[Image.open(f"pictures/{image}.jpg") for image in PREDICTIONS],
        padding="max_length",
        max_length=48,
        return_tensors="pt",
    )
    output = model(**inputs)
    expected = 2.5 * (output.text_embeds * output.image_embeds).sum(dim=1).clamp(min=0)
    found = [row["clip_score"] for row in score("siglip")[1]["per_image"].values()]
    assert expected.max() > 0 and found == pytest.approx(expected.tolist(), abs=1e-4)


def test_siglip_2_gets_lower_case_and_its_config_keys_the_cache():
    pieces = ["<pad>", *string.ascii_letters, " "]
    cased = tokenizers.Tokenizer(tokenizers.models.BPE({p: n for n, p in enumerate(pieces)}, []))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=cased, pad_token="<pad>")
    config = transformers.SiglipConfig(
        text_config=SIZES | {"vocab_size": len(pieces), "max_position_embeddings": 48},
        vision_config=SIZES | {"image_size": 16, "patch_size": 8},
    )
    torch.manual_seed(1)
    model = transformers.SiglipModel(config).eval()
    model.save_pretrained("siglip2")
    tokenizer.save_pretrained("siglip2")
    settings = {"image_processor_type": "SiglipImageProcessor", "size": {"height": 16, "width": 16}}
    write("siglip2/preprocessor_config.json", settings)
    ids = tokenizer(["a bus"], padding="max_length", max_length=48, return_tensors="pt")
    expected = torch.nn.functional.normalize(model.text_model(**ids).pooler_output)[0]
    encoder = Encoder("siglip2")
    assert encoder.texts(["A Bus"])["A Bus"] == pytest.approx(expected.tolist(), abs=1e-5)

    picture = Path("pictures/1.jpg")
    before = encoder.pictures([picture])[picture]
    config.vision_config.layer_norm_eps = 1.0
    config.save_pretrained("siglip2")
    assert Encoder("siglip2").pictures([picture])[picture] != pytest.approx(before, abs=1e-4)
