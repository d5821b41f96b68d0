"""Decisions about GPUs, on a CPU, with the device facts passed in."""

import os

import pytest
import torch
from helpers import write
from transformers import Seq2SeqTrainingArguments

from blindcap import BlindcapError
from blindcap.models.pretrained import on_device
from blindcap.support.processes import process_pool
from blindcap.translator.decoding.devices import gpu_rows, halving_when_full
from blindcap.translator.own.running import only_gpu
from blindcap.translator.rnn import BahdanauConfig, BahdanauEncoder
from blindcap.translator.training import arguments, devices


def test_one_process_takes_one_of_several_gpus_and_says_how_to_use_all(monkeypatch):
    monkeypatch.setattr(Seq2SeqTrainingArguments, "n_gpu", property(lambda self: 4))
    args = arguments.parse_arguments(["--per_device_train_batch_size", "10"])[2]
    assert (args.n_gpu, args.train_batch_size) == (1, 10)
    notice = devices.idle_gpus_notice(4, 1, ["--hub_token", "hf_secret", "--output_dir", "m"])
    assert "--multi_gpu --num_processes 4" in notice and "hf_secret" not in notice
    assert devices.idle_gpus_notice(4, 4, []) is devices.idle_gpus_notice(1, 1, []) is None


def test_processes_share_the_presets_batch_but_not_the_users(monkeypatch):
    monkeypatch.setattr(arguments.TrainingArguments, "world_size", property(lambda self: 8))
    flags = ["--train_file", "t", "--output_dir", "m"]
    assert arguments.parse_arguments(flags)[2].per_device_train_batch_size == 16
    flags += ["--per_device_train_batch_size", "128"]
    assert arguments.parse_arguments(flags)[2].per_device_train_batch_size == 128


@pytest.mark.parametrize(("has_bf16", "expected"), [(True, "bf16"), (False, "fp16")])
def test_a_gpus_precision(has_bf16, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: has_bf16)
    assert devices.native_precision(use_cpu=False) == expected


def test_the_rnns_encoder_is_kept_from_cudnns_float16():
    encoder = BahdanauEncoder(BahdanauConfig(vocab_size=5, embedding_size=4, hidden_size=4))
    is_cast = []
    encoder.rnn.register_forward_pre_hook(
        lambda *_: is_cast.append(torch.is_autocast_enabled("cuda"))
    )
    torch.set_autocast_enabled("cuda", True)
    try:
        encoder(torch.tensor([[3, 4]]))
        assert is_cast == [False] and torch.is_autocast_enabled("cuda")
    finally:
        torch.set_autocast_enabled("cuda", False)


def test_t5_gets_no_float16(monkeypatch):
    write("base/config.json", {"model_type": "t5"})
    monkeypatch.setattr(arguments, "native_precision", lambda use_cpu: "fp16")
    assert arguments.parse_arguments(["--model_name_or_path", "base"])[2].mixed_precision == "no"


@pytest.mark.parametrize(("accelerator", "expected"), [("meta", "meta"), (None, "cpu")])
def test_a_model_goes_to_the_accelerator_if_there_is_one(accelerator, expected, monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: accelerator)
    assert on_device(torch.nn.Linear(1, 1), None).weight.device.type == expected


def test_a_decoding_batch_fits_the_model_and_the_memory():
    assert gpu_rows(80 * 2**30, vocabulary=4000, layers=2, width=256, tokens=60) == 8192
    rows = gpu_rows(8 * 2**30, vocabulary=250_000, layers=12, width=1024, tokens=60)
    keys_and_values = 2 * 12 * 1024 * 60
    assert 10 < rows < 8 * 2**30 / (4 * (250_000 + keys_and_values)) / 2


def test_a_batch_is_halved_until_it_fits():
    def decode(sources, room=3):
        if len(sources) > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return [source.upper() for source in sources]

    assert sum(halving_when_full(decode, [list("abcdefghij"), list("klmno")]), []) == list(
        "ABCDEFGHIJKLMNO"
    )
    with pytest.raises(BlindcapError, match="--device cpu"):
        list(halving_when_full(lambda sources: decode(sources, 0), [list("ab")]))


@pytest.mark.parametrize(
    ("visible", "device", "seen"),
    [(None, "cuda:1", "1"), ("4,6", "cuda:1", "6"), ("4", "cuda:1", ""), ("4,6", "cuda", "4,6")],
)
def test_fine_tuning_sees_only_the_chosen_gpu(visible, device, seen, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    with process_pool("A test", 1, only_gpu(device)) as pool:
        assert pool.submit(os.getenv, "CUDA_VISIBLE_DEVICES").result() == seen
