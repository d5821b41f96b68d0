"""What release 0.1.0 stored still opens, and what it offered can still be called."""

import inspect
import json
import shutil
from pathlib import Path

import datasets
import pytest
from support import ROOT, load

import blindcap

RELEASE = ROOT / "tests/released/0.1.0"
INTERFACE = load(RELEASE / "interface.json")
FILES = "--references references.json --predictions first.json second.json --resamples 100"
COLUMNS = "--id-column image_id --caption-column caption"
SCORED = (
    f"{FILES} {COLUMNS} --split first.json --common-images --no-brevity-penalty --seed 1 "
    "--per-image rows.json --json"
)
DECODING = "--num-beams 2 --length-penalty 0.5 --noun-orders 2 --device cpu"
BLIND = f"--model compact {DECODING} --order-seeds 2 --allow-training-images"
TAGGED = "--tagger en_core_web_sm --output-dir out"
TRAINING = (
    "--train_file train.json --validation_file validation.json --vocab_size 400 --hidden_size 16 "
    "--encoder_layers 1 --decoder_layers 1 --max_source_length 32 --max_target_length 32 "
    "--per_device_train_batch_size 24 --bf16 false --disable_tqdm true --learning_rate 0.02"
)


@pytest.fixture(autouse=True)
def _released_files(tmp_path):
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)


def assert_still_there(old, new, path="results"):
    """Every value of `old` is in `new`, which may have more keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{path} lost {key}"
            if key != "signature":
                assert_still_there(value, new[key], f"{path}.{key}")
    elif isinstance(old, list):
        assert len(old) == len(new), path
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_still_there(*pair, f"{path}[{index}]")
    else:
        assert new == (pytest.approx(old, abs=1e-9) if isinstance(old, float) else old), path


def test_every_name_and_keyword_is_still_there():
    assert set(INTERFACE["names"]) <= set(blindcap.__all__)
    for name, old in INTERFACE["functions"].items():
        signature = inspect.signature(getattr(blindcap, name))
        assert list(signature.parameters)[: len(old["positional"])] == old["positional"]
        signature.bind(*old["positional"], **dict.fromkeys(old["keywords"]))


def test_every_public_name_can_be_called(spacy_tagger):
    from blindcap.errors import BlindcapError
    from blindcap.rnn import BahdanauForConditionalGeneration

    files = "references.json", "first.json"
    bleu = load("report/results.json")["systems"]["first"]["bleu"]
    for results in (
        blindcap.score(*files),
        blindcap.bounds(*files),
        blindcap.blind(*files, "compact"),
        blindcap.report(*files, "out"),
    ):
        assert results["systems"]["first"]["bleu"] == pytest.approx(bleu)
    assert blindcap.tokenize("A dog.") == ["a", "dog"]
    assert blindcap.corpus_bleu(["a b"], [["a c"]])["bleu"][0] == pytest.approx(0.5)
    assert len(blindcap.read_captions("train.json")) == 60
    module = blindcap.load_metric("rouge_l")
    assert module.compute(predictions=["a"], references=[["a"]])["rouge_l"] == 1
    pairs = blindcap.build_dataset("train.json", "validation.json", tagger="en_core_web_sm")
    assert pairs["train"][:] == datasets.load_dataset("pairs")["train"][:]
    assert isinstance(blindcap.Translator.load("rnn").model, BahdanauForConditionalGeneration)
    assert BlindcapError is blindcap.BlindcapError and blindcap.__version__


@pytest.mark.parametrize(
    "line",
    [
        f"score {SCORED}",
        f"bounds {SCORED} {TAGGED} --categories noun",
        f"blind {SCORED} {TAGGED} {BLIND}",
        f"report {SCORED} {TAGGED} {BLIND} --categories noun --note hello "
        "--train train.json --train-split all",
        f"translate --model rnn --seed 1 {DECODING} dog",
    ],
    ids=lambda line: line.split()[0],
)
def test_every_flag_of_the_audits_runs(line, cli, spacy_tagger):
    command, *flags = line.split()
    assert set(INTERFACE["flags"][command]) <= set(flags)
    assert cli(command, *flags).out


@pytest.mark.parametrize("command", ["dataset", "train", "push", "demo"])
def test_the_other_commands_keep_their_flags(command, capsys):
    from blindcap.cli.main import main

    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert set(INTERFACE["flags"][command]) <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("folder", "flags"),
    [
        ("bounds", "--categories noun --tagger en_core_web_sm"),
        ("blind", "--model rnn"),
        ("report", "--model compact --train train.json --categories noun verb"),
    ],
)
def test_stored_models_give_the_stored_results_and_write_over_them(
    folder, flags, cli, spacy_tagger
):
    old = load(f"{folder}/results.json")
    cli(folder, *FILES.split(), *flags.split(), "--output-dir", folder)
    new = load(f"{folder}/results.json")
    assert_still_there(old, new)
    settings = old["signature"].split("|")[2:]  # After the versions of package and tokenizer.
    assert set(settings) <= set(new["signature"].split("|"))


def test_per_image_scores_are_the_stored_ones(cli):
    old = load("per-image.json")
    cli("score", *FILES.split(), "--per-image", "per-image.json")
    assert_still_there(old, load("per-image.json"))


def test_exported_pairs_train_and_can_be_exported_again(cli):
    cli("train", "--dataset_name", "pairs", "--max_steps", 1, "--output_dir", "m")
    assert load("m/blindcap.json")["tagger"] == "en_core_web_sm-3.8.0"
    cli("dataset", "--train", "train.json", "--output-dir", "pairs")
    assert list(datasets.load_dataset("pairs")) == ["train"]


def test_an_unfinished_run_resumes(cli, spacy_tagger):
    flags = f"{TRAINING} --max_steps 8 --save_steps 4 --output_dir unfinished".split()
    assert "Resuming from unfinished/checkpoint-4" in cli("train", *flags).err
    assert load("unfinished/trainer_state.json")["global_step"] == 8


def test_a_record_opens_without_the_fields_that_came_later():
    from blindcap.translation.record import load_record

    stored = json.loads(Path("compact/blindcap.json").read_text())
    record = load_record("compact")
    assert all(getattr(record, key) == stored[key] for key in stored.keys() - {"format_version"})
