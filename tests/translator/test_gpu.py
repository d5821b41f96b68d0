"""`pytest -m gpu`: on whatever GPU is there, with no outside data."""

import random

import pytest
import torch
from helpers import load
from safetensors.torch import load_file
from test_blind import NOUNS

import blindcap
from blindcap.translator.training.devices import native_precision

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.accelerator.is_available(), reason="there is no GPU"),
]


def test_it_trains_in_the_devices_precision_and_saves_in_full(cli, sample):
    cli("train", "--output_dir", "m", "--num_train_epochs", 10)
    record = load("m/blindcap.json")
    assert record["settings"]["mixed_precision"] == native_precision(use_cpu=False)
    assert "CPU" not in record["results"]["hardware"] and record["results"]["eval_bleu_1"] > 0.5
    assert {tensor.dtype for tensor in load_file("m/model.safetensors").values()} == {torch.float32}


def test_a_resumed_run_ends_where_a_whole_one_does(cli, tiny_flags):
    flags = [*tiny_flags, "--max_steps", 20, "--save_steps", 10, "--save_total_limit", 2]
    cli("train", *flags, "--output_dir", "whole")
    cli(
        "train",
        *flags,
        "--output_dir",
        "resumed",
        "--resume_from_checkpoint",
        "whole/checkpoint-10",
    )
    whole, resumed = (load_file(f"{name}/model.safetensors") for name in ("whole", "resumed"))
    torch.testing.assert_close(resumed, whole, atol=2e-3, rtol=0)


def test_captions_equal_the_cpus():
    generator = random.Random(0)
    nouns = [generator.choices(NOUNS, k=generator.randint(1, 5)) for _ in range(300)]
    translator = blindcap.Translator.load()
    assert translator.model.device.type != "cpu"
    expected = blindcap.Translator.load(device="cpu").translate(nouns)
    # Rounding may tip a near tie between two beams.
    assert sum(a != b for a, b in zip(translator.translate(nouns), expected, strict=True)) <= 2
