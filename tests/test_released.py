"""What each release stored still opens, and what it offered can still be called."""

import inspect
import json
import shutil
from operator import attrgetter
from pathlib import Path

import datasets
import pytest
from helpers import ROOT, assert_same_findings, assert_still_there, load
from released.store import RESULTS, TRAINING

import blindcap

RELEASE = ROOT / "tests/released/0.1.0"
LATER = ROOT / "tests/released/0.2.0"
THIRD = ROOT / "tests/released/0.3.0"
STORED = sorted(path for path in ROOT.glob("tests/released/0.*") if path > THIRD)  # By store.py.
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


@pytest.fixture(autouse=True)
def _released_files(tmp_path):
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("release", [RELEASE, LATER, THIRD, *STORED])
def test_every_name_and_keyword_is_still_there(release):
    interface = load(release / "interface.json")
    assert set(interface["names"]) <= set(blindcap.__all__)
    for name, old in interface["functions"].items():
        signature = inspect.signature(attrgetter(name)(blindcap))
        names = [name for name in signature.parameters if name != "self"]
        assert names[: len(old["positional"])] == old["positional"]
        assert set(old["keywords"]) <= set(signature.parameters)
        signature.bind_partial(*old["positional"], **dict.fromkeys(old["keywords"]))


def test_every_public_name_can_be_called(spacy_tagger):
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
    assert issubclass(blindcap.BlindcapError, ValueError) and blindcap.__version__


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
def test_stored_models_give_the_stored_results(folder, flags, cli, spacy_tagger):
    old = load(f"{folder}/results.json")
    cli(folder, *FILES.split(), *flags.split(), "--output-dir", "new")
    new = load("new/results.json")
    assert_same_findings(old, new)
    settings = old["signature"].split("|")[2:]  # After the versions of package and tokenizer.
    assert set(settings) <= set(new["signature"].split("|"))


def test_per_image_scores_are_the_stored_ones(cli):
    old = load("per-image.json")
    cli("score", *FILES.split(), "--per-image", "new.json")
    assert_still_there(old, load("new.json"))


def test_exported_pairs_train_and_can_be_exported_again(cli):
    cli("train", "--dataset_name", "pairs", "--max_steps", 1, "--output_dir", "m")
    assert load("m/blindcap.json")["tagger"] == "en_core_web_sm-3.8.0"
    cli("dataset", "--train", "train.json", "--output-dir", "new")
    assert list(datasets.load_dataset("new")) == ["train"]


def test_an_unfinished_run_resumes(cli, spacy_tagger):
    flags = f"{TRAINING} --max_steps 8 --save_steps 4 --output_dir unfinished".split()
    assert "Resuming from unfinished/checkpoint-4" in cli("train", *flags).err
    assert load("unfinished/trainer_state.json")["global_step"] == 8


def test_a_record_opens_without_the_fields_that_came_later():
    from blindcap.translator.decoding.record import load_record

    stored = json.loads(Path("compact/blindcap.json").read_text())
    record = load_record("compact")
    assert all(getattr(record, key) == stored[key] for key in stored.keys() - {"format_version"})


@pytest.fixture
def later_release(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(LATER, tmp_path / "later"))


ITS_WEIGHTS = "--accord-weights weights/accord"
SINGLE_PRECISION = 1e-5  # accord's sums differ so much between processors.


@pytest.mark.parametrize(
    ("release", "command"),
    [
        (release, command)
        for release in (LATER, THIRD, *STORED)
        for command in load(release / "interface.json")["flags"]
    ],
)
def test_the_later_releases_flags_are_still_there(release, command, capsys):
    from blindcap.cli.main import main

    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = set(load(release / "interface.json")["flags"][command]) - {"-h"}
    assert flags <= set(capsys.readouterr().out.replace(",", " ").split())


@pytest.mark.parametrize(
    ("folder", "flags"),
    [
        ("bounds", "--categories noun"),
        ("blind", "--model compact"),
        (
            "report",
            "--train train.json --categories noun verb --allow-training-images "
            f"--model weights/translator {ITS_WEIGHTS}",
        ),
    ],
)
def test_0_2_0s_weights_give_its_results_and_write_over_them(folder, flags, cli, later_release):
    old = load(f"{folder}/results.json")
    cli(
        folder, *FILES.split(), *flags.split(), "--tagger", "weights/tagger", "--output-dir", folder
    )
    new = load(f"{folder}/results.json")
    assert_same_findings(old, new, tolerance=SINGLE_PRECISION)
    assert set(old["signature"].split("|")[1:]) <= set(new["signature"].split("|"))


def test_0_2_0s_scores_and_agreement(cli, later_release):
    rows = load("per-image.json")
    flags = f"{FILES} --metrics coco accord chair --objects objects.json --synonyms synonyms.txt"
    printed = cli("score", *f"{flags} {ITS_WEIGHTS} --json --per-image new.json".split()).out
    assert_same_findings(load("score.json"), json.loads(printed), tolerance=SINGLE_PRECISION)
    assert_still_there(rows, load("new.json"), tolerance=SINGLE_PRECISION)
    printed = cli(
        "agree", *f"--judgments judgments.jsonl --resamples 100 {ITS_WEIGHTS} --json".split()
    )
    # That release broke ties on rounding noise, which moved the rank correlations a little.
    old, new = (sets["sets"]["judgments"] for sets in (load("agree.json"), json.loads(printed.out)))
    for name, found in old["metrics"].items():
        assert new["metrics"][name]["pearson"] == pytest.approx(found["pearson"], abs=1e-5)
        assert new["metrics"][name]["kendall_c"] == pytest.approx(found["kendall_c"], abs=0.02)


def test_0_2_0s_run_resumes_and_both_releases_pairs_train(cli, later_release):
    flags = f"{TRAINING} --max_steps 8 --save_steps 4 --output_dir unfinished".split()
    assert "Resuming from unfinished/checkpoint-4" in cli("train", *flags).err
    for pairs, tagger in (("../pairs", "en_core_web_sm"), ("pairs", "blindcap")):
        cli("train", "--dataset_name", pairs, "--max_steps", 1, "--output_dir", tagger)
        assert load(f"{tagger}/blindcap.json")["tagger"].startswith(tagger)


@pytest.fixture
def third_release(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(THIRD, tmp_path / "third"))


CHAIR = "chair --objects objects.json --synonyms synonyms.txt"


@pytest.mark.parametrize(
    ("stored", "line"),
    [
        (
            "score.json",
            f"score {FILES} --metrics coco spice_estimate accord {CHAIR} {ITS_WEIGHTS} "
            "--spice-weights weights/spice",
        ),
        ("adapted-score.json", f"score {FILES} --metrics accord --accord-weights adapted"),
        ("agree.json", f"agree --judgments judgments.jsonl --resamples 100 {ITS_WEIGHTS}"),
        ("probe.json", f"probe --references references.json --resamples 100 {ITS_WEIGHTS}"),
        ("bounds/results.json", f"bounds {FILES} --categories noun --output-dir bounds"),
        ("blind/results.json", f"blind {FILES} --model compact --output-dir blind"),
        (
            "report/results.json",
            f"report {FILES} --train train.json --categories noun verb --allow-training-images "
            "--engine ctranslate2 "
            f"--model weights/translator --tagger weights/tagger {ITS_WEIGHTS} --output-dir report",
        ),
    ],
    ids=lambda value: value.split()[0],
)
def test_0_3_0s_weights_give_its_results(stored, line, cli, third_release):
    old = load(stored)
    new = json.loads(cli(*line.split(), "--json").out)
    for entry in old.get("systems", {}).values():
        entry.pop("per_image", None)
        entry.pop("hallucination", None)  # That study's own tests check these two.
    for pair in old.get("comparisons", []):
        pair.pop("at_equal_recall", None)
    assert_same_findings(old, new, tolerance=SINGLE_PRECISION)
    assert set(old["signature"].split("|")[1:]) <= set(new["signature"].split("|"))


def test_0_3_0s_run_resumes_and_its_pairs_train(cli, third_release):
    flags = f"{TRAINING} --max_steps 8 --save_steps 4 --output_dir unfinished".split()
    assert "Resuming from unfinished/checkpoint-4" in cli("train", *flags).err
    cli("train", "--dataset_name", "pairs", "--max_steps", 1, "--output_dir", "from-pairs")
    assert load("from-pairs/blindcap.json")["tagger"].startswith("blindcap")


@pytest.mark.parametrize("stored", RESULTS)
@pytest.mark.parametrize("release", STORED, ids=lambda path: path.name)
def test_a_release_s_results_come_again_and_are_written_over(release, stored, cli, monkeypatch):
    monkeypatch.chdir(shutil.copytree(release, "stored"))
    old = load(stored)
    new = json.loads(cli(*RESULTS[stored].split(), "--json").out)
    for pair in old["comparisons"]:
        pair.pop("at_equal_recall", None)  # That study's own tests check it.
    if release.name == "0.4.0":  # It did not call a translator weak for having 60 sentences.
        for blind in filter(None, (entry.get("blind") for entry in old["systems"].values())):
            blind["weak_translator"] = ["few_sentences", *blind.get("weak_translator", [])]
    assert_same_findings(old, new, tolerance=SINGLE_PRECISION)


@pytest.mark.parametrize("release", STORED, ids=lambda path: path.name)
def test_a_release_s_pairs_train(release, cli):
    cli("train", "--dataset_name", release / "pairs", "--max_steps", 1, "--output_dir", "new")
    assert load("new/blindcap.json")["data"]["pairs"] == 240
