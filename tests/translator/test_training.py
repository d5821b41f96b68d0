"""Training in this process. test_processes.py has the launcher, several processes and kills."""

import math
import shutil
from pathlib import Path

import pytest
import torch
from helpers import load, write
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import blindcap
from blindcap.cli.main import main
from blindcap.support.errors import BlindcapError
from blindcap.translator.training import arguments
from blindcap.translator.training.batches import EpochBatches, PairCollator
from blindcap.translator.training.data import Split
from blindcap.translator.training.options import ModelArguments
from blindcap.translator.training.packed_model import _CrossEntropy, summed_loss
from blindcap.translator.training.packing import PackingCollator
from blindcap.translator.training.token_pairs import PairDataset
from blindcap.translator.training.trainer import BlindTrainer


def test_the_folder_loads_with_plain_transformers_and_has_learned(model):
    tokenizer, network = (
        AutoTokenizer.from_pretrained(model),
        AutoModelForSeq2SeqLM.from_pretrained(model),
    )
    output = network.generate(**tokenizer("frisbee dog park", return_tensors="pt"))
    assert {"a", "dog"} <= set(tokenizer.decode(output[0], skip_special_tokens=True).split())
    unseen = "zeppelin crème 猫"
    assert tokenizer.decode(tokenizer(unseen).input_ids, skip_special_tokens=True).strip() == unseen
    record = load(model / "blindcap.json")
    assert record["training_images"] == list(map(str, range(400)))
    assert record["results"]["eval_bleu_1"] > 0.5 and record["results"]["eval_images"] == 40


def test_each_epoch_has_every_pair_once_in_even_batches_with_new_shuffles(model):
    nouns = ["dog", "cat", "table", "park", "bus", "food"]
    split = Split(["1"] * 50, [nouns] * 50, ["a " * (n % 2 * 9) + "dog" for n in range(50)])
    tokenizer = AutoTokenizer.from_pretrained(model)
    pairs = PairDataset(split, tokenizer, ModelArguments(), seed=0)
    first, again, second = (
        list(EpochBatches(pairs, 8, False, "group_by_length", 0, lambda e=e: e)) for e in (0, 0, 1)
    )
    assert first == again and sorted(sum(second, [])) == list(range(50, 100))
    assert sum(len(set(pairs.target_lengths[batch])) > 1 for batch in first[:-1]) <= 1
    sources = pairs.__getitems__(range(100)).sources.lists()
    assert sum(sources[n] != sources[n + 50] for n in range(50)) > 45
    assert sorted(tokenizer.decode(sources[57], skip_special_tokens=True).split()) == sorted(nouns)


@pytest.fixture
def uneven_pairs(model):
    words = "dog zeppelin crème 猫 table man's park 1/2 food".split()
    nouns = [words[n % 4 : n % 4 + n % 6] for n in range(30)]
    captions = [" ".join(words[n % 5 :] * (1 + n % 3)) for n in range(30)]
    tokenizer = AutoTokenizer.from_pretrained(model)
    return PairDataset(
        Split(["1"] * 30, nouns, captions), tokenizer, ModelArguments(), 3
    ), tokenizer


def test_shuffled_token_arrays_are_what_the_tokenizer_gives(uneven_pairs):
    pairs, tokenizer = uneven_pairs
    sources, targets = (side.lists() for side in pairs.__getitems__(range(30, 60)))
    for nouns, source in zip(pairs.split.nouns, sources, strict=True):
        text = tokenizer.decode(source, skip_special_tokens=True).strip()
        assert sorted(text.split()) == sorted(nouns) and tokenizer(text).input_ids == source
    limit = {"truncation": True, "max_length": ModelArguments().max_target_length}
    assert targets == tokenizer(pairs.split.captions, **limit).input_ids


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_a_packed_batch_has_the_loss_and_gradients_of_stock_mbart(model, uneven_pairs, smoothing):
    pairs, tokenizer = uneven_pairs
    batch, network = pairs.__getitems__(range(30)), AutoModelForSeq2SeqLM.from_pretrained(model)
    padded = PairCollator(tokenizer)(batch)
    logits, labels = network(**padded).logits.flatten(0, 1), padded["labels"].flatten()
    stock = torch.nn.functional.cross_entropy(
        logits, labels, reduction="sum", label_smoothing=smoothing
    )
    packed = summed_loss(network, PackingCollator(tokenizer.pad_token_id)(batch), smoothing)
    assert packed.item() == pytest.approx(stock.item(), rel=1e-5)
    weights = list(network.parameters())
    gradients = (torch.autograd.grad(loss / len(labels), weights) for loss in (packed, stock))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_float16_keeps_the_loss_and_the_scaled_gradient_of_unlikely_tokens():
    logits = torch.tensor([[20.0, 0.0, 0.0]], dtype=torch.float16, requires_grad=True)
    loss = _CrossEntropy.apply(logits, torch.tensor([1]), 0.0)
    (1024 * loss).backward()
    assert loss.item() == pytest.approx(20)
    assert logits.grad[0, 2].item() == pytest.approx(1024 * math.exp(-20), rel=0.05)


def test_a_random_batch_in_parts_learns_what_it_does_whole(cli, tiny_flags, monkeypatch):
    flags = [*tiny_flags, "--train_sampling_strategy", "random", "--max_steps", 3, "--optim", "sgd"]
    flags += ["--learning_rate", 0.5, "--max_eval_samples", 1, "--use_cpu", "--output_dir"]
    monkeypatch.setattr("blindcap.translator.training.trainer.can_pack", lambda model: False)
    cli("train", *flags, "parts")
    monkeypatch.setattr(
        "blindcap.translator.training.trainer.split_by_length", lambda batch: [batch]
    )
    cli("train", *flags, "whole")
    models = (AutoModelForSeq2SeqLM.from_pretrained(name) for name in ("parts", "whole"))
    torch.testing.assert_close(*(model.state_dict() for model in models), atol=1e-4, rtol=0)


def test_the_trainer_moves_through_the_epochs(cli, tiny_flags, monkeypatch):
    seen, real = [], PairDataset.__getitems__
    # The first would read a pair of its own at each save.
    for check in ("check_not_diverged", "check_that_it_writes"):
        monkeypatch.setattr(BlindTrainer, check, lambda _: None)
    monkeypatch.setattr(
        PairDataset,
        "__getitems__",
        lambda self, items: (len(self) == 50 and seen.extend(items), real(self, items))[1],
    )
    flags = ["--max_train_samples", 50, "--num_train_epochs", 3, "--gradient_accumulation_steps", 2]
    cli("train", *tiny_flags, *flags, "--output_dir", "m")
    assert sorted(seen) == list(range(150))


@pytest.mark.parametrize("cell", ["gru", "lstm"])
def test_the_rnn_trains_round_trips_and_searches(cell, cli, tiny_flags):
    cli(
        "train",
        *tiny_flags,
        "--preset",
        "rnn",
        "--architecture",
        cell,
        "--max_steps",
        120,
        "--learning_rate",
        1e-2,
        "--output_dir",
        "m",
    )
    assert load("m/blindcap.json")["results"]["eval_bleu_1"] > 0.35
    network, tokenizer = (
        AutoModelForSeq2SeqLM.from_pretrained("m"),
        AutoTokenizer.from_pretrained("m"),
    )
    network.save_pretrained("copy")
    copy = AutoModelForSeq2SeqLM.from_pretrained("copy")
    batch = tokenizer(["dog", "plate food table woman"], padding=True, return_tensors="pt")
    labels = torch.tensor([[5, 6, 2]] * 2)
    logits = network(**batch, labels=labels).logits
    torch.testing.assert_close(copy(**batch, labels=labels).logits, logits)
    alone = network(**tokenizer("dog", return_tensors="pt"), labels=labels[:1]).logits
    torch.testing.assert_close(alone, logits[:1], atol=1e-4, rtol=0)
    assert torch.equal(network.generate(**batch), network.generate(**batch, use_cache=False))
    expected = tokenizer.decode(network.generate(**batch)[0], skip_special_tokens=True).strip()
    assert blindcap.Translator.load("m").translate([["dog"]]) == [expected]


@pytest.mark.slow
def test_fine_tuning_t5(cli, sample):
    flags = [
        "--max_steps",
        2,
        "--per_device_train_batch_size",
        4,
        "--save_strategy",
        "no",
        "--bf16",
        "false",
    ]
    cli("train", "--preset", "t5", "--train_file", sample.train, *flags, "--output_dir", "m")
    network, tokenizer = (
        AutoModelForSeq2SeqLM.from_pretrained("m"),
        AutoTokenizer.from_pretrained("m"),
    )
    assert network.config.model_type == "t5"
    expected = tokenizer.decode(
        network.generate(**tokenizer("dog", return_tensors="pt"))[0], skip_special_tokens=True
    )
    assert blindcap.Translator.load("m").translate([["dog"]]) == [expected.strip()]


def test_a_model_trained_further_remembers_its_earlier_images(cli, model):
    cli(
        "train",
        "--model_name_or_path",
        model,
        "--train_file",
        write("t", {900: "a dog"}),
        "--output_dir",
        "m",
    )
    assert load("m/blindcap.json")["training_images"] == [*map(str, range(400)), "900"]


def test_resuming_on_other_pairs_would_hide_training_images(refused, model):
    flags = ["--train_file", write("t", {900: "a dog"}), "--output_dir", "m"]
    checkpoint = next(model.glob("checkpoint-*"))
    assert "other pairs" in refused("train", *flags, "--resume_from_checkpoint", checkpoint)


def test_training_on_an_export_keeps_its_categories(cli, refused, sample):
    cli("dataset", "--train", sample.train, "--keep", "noun,verb", "--output-dir", "pairs")
    flags = ["--dataset_name", "pairs", "--max_steps", 1, "--hidden_size", 64, "--output_dir", "m"]
    assert "keeps noun,verb" in refused("train", *flags, "--keep", "noun")
    assert "sources cut to 3 tokens" in cli("train", *flags, "--max_source_length", 3).err
    assert load("m/blindcap.json")["keep"] == ["noun", "verb"]


def test_a_finished_folder_is_never_overwritten_unasked(cli, refused, model, tiny_flags):
    shutil.copytree(model, "m")
    weights, flags = Path("m/model.safetensors").read_bytes(), [*tiny_flags, "--max_steps", 1]
    assert "holds a finished model" in refused("train", *flags, "--output_dir", "m")
    assert "Cannot read" in refused(
        "train", "--train_file", "gone", "--output_dir", "m", "--overwrite_output_dir"
    )
    write("mine/README.md", "kept")
    assert "files of something else" in refused("train", *flags, "--output_dir", "mine")
    assert Path("m/model.safetensors").read_bytes() == weights
    assert "Resuming" not in cli("train", *flags, "--output_dir", "m", "--overwrite_output_dir").err
    assert Path("m/model.safetensors").read_bytes() != weights


def test_standard_arguments_apply(cli, tiny_flags):
    flags = ["--max_steps", 6, "--eval_strategy", "steps", "--eval_steps", 2, "--save_steps", 2]
    flags += [
        "--load_best_model_at_end",
        "--metric_for_best_model",
        "bleu_1",
        "--save_total_limit",
        1,
    ]
    cli(
        "train",
        *tiny_flags,
        *flags,
        "--label_smoothing_factor",
        0.1,
        "--max_eval_samples",
        5,
        "--output_dir",
        "m",
    )
    best = load("m/trainer_state.json")["best_metric"]
    assert load("m/blindcap.json")["results"]["eval_bleu_1"] == best


def test_without_arguments_it_trains_on_the_sample_and_says_so(cli):
    assert "For real data: --train_file" in cli("train", "--max_steps", 1).err
    assert "model-written" in Path("blindcap-sample-model/README.md").read_text()


@pytest.mark.parametrize(
    ("native", "flags", "expected"),
    [
        ("bf16", [], "bf16"),
        ("no", [], "no"),
        ("bf16", ["--bf16", "false"], "no"),
        ("no", ["--bf16"], "bf16"),
    ],
)
def test_precision_is_the_devices_unless_chosen(native, flags, expected, monkeypatch):
    monkeypatch.setattr(arguments, "native_precision", lambda use_cpu: native)
    assert arguments.parse_arguments(flags)[2].mixed_precision == expected


def test_float16_on_a_cpu_is_refused_and_not_recorded_as_used(monkeypatch):
    with pytest.raises(BlindcapError, match="--fp16 needs a GPU"):
        arguments.parse_arguments(["--fp16", "--use_cpu"])
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "fp16")
    with pytest.raises(BlindcapError, match="--mixed_precision fp16"):
        arguments.parse_arguments(["--use_cpu"])


def test_the_strong_preset_decodes_by_consensus(cli, tiny_flags):
    cli("train", *tiny_flags, "--preset", "strong", "--max_steps", 2, "--output_dir", "m")
    record = load("m/blindcap.json")
    assert (record["noun_orders"], record["settings"]["dropout"]) == (2, 0.1)
    assert blindcap.Translator.load("m").record.noun_orders == 2


def test_a_finished_run_is_readable_in_full_precision_and_leaves_no_checkpoint(cli, tiny_flags):
    flags = ["--max_steps", 2, "--save_steps", 1, "--bf16_full_eval", "--output_dir", "m"]
    cli("train", *tiny_flags, *flags)
    assert {tensor.dtype for tensor in load_file("m/model.safetensors").values()} == {torch.float32}
    assert Path("m/model.safetensors").stat().st_mode == Path(write("new", "")).stat().st_mode
    assert not list(Path("m").glob("checkpoint-*"))


def test_the_model_is_saved_before_validation_can_fail(capsys, tiny_flags, monkeypatch):
    def run_out(*args, **kwargs):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr("blindcap.translator.training.trainer.BlindTrainer.evaluate", run_out)
    assert main(["train", *map(str, tiny_flags), "--max_steps=1", "--output_dir=m"]) == 2
    assert "is whole" in capsys.readouterr().err
    assert len(blindcap.Translator.load("m").translate([["dog"]])) == 1


def test_a_diverged_run_says_so_and_leaves_no_model(refused, tiny_flags):
    flags = ["--learning_rate", 1e9, "--max_grad_norm", 0, "--optim", "sgd", "--max_steps", 8]
    assert "diverged" in refused("train", *tiny_flags, *flags, "--output_dir", "m")
    assert not Path("m/model.safetensors").exists()


def test_a_model_that_writes_nothing_is_no_success(cli, capsys, tiny_flags):
    flags = ["train", *tiny_flags, "--max_train_samples", 50, "--output_dir"]
    assert main([*map(str, flags), "m"]) == 2
    assert "mostly empty captions" in capsys.readouterr().err
    assert not Path("m/model.safetensors").exists()
    assert "of no use as a translator" in cli(*flags, "trial", "--max_steps", 1).err
