"""Push, then load by name elsewhere: the real client against a stand-in on loopback."""

import re
import shutil
from pathlib import Path

import pytest
from helpers import load, python
from stand_in_hub import TOKEN, running_hub

import blindcap

pytestmark = pytest.mark.slow

WITHOUT_BLINDCAP = "import sys; sys.modules['blindcap'] = None\n"


@pytest.fixture
def hub():
    with running_hub() as running:
        yield running


def test_dataset_and_model_go_up_and_come_back_by_name(hub, sample, tmp_path):
    here, elsewhere = (
        hub.environment(tmp_path / "here"),
        hub.environment(tmp_path / "elsewhere", ""),
    )
    flags = ["--train", sample.train, "--validation", sample.validation, "--keep", "noun,verb"]
    flags += ["--credit", "Model-written.", "--output-dir", "pairs", "--push-to-hub", "lab/pairs"]
    python("-m", "blindcap", "dataset", *flags, **here)
    assert hub.private == {"lab/pairs"}
    assert b"Model-written." in hub.repos["dataset", "lab/pairs"]["README.md"]
    script = """
from datasets import load_dataset
for name in ("lab/pairs", "pairs"):
    streamed = list(load_dataset(name, streaming=True)["validation"])
    print(len(load_dataset(name)["train"]), len(streamed))
"""
    assert python("-c", WITHOUT_BLINDCAP + script, **elsewhere).stdout == "1600 160\n" * 2

    flags = [
        "--dataset_name",
        "lab/pairs",
        "--preset",
        "rnn",
        "--hidden_size",
        64,
        "--max_steps",
        30,
    ]
    flags += [
        "--learning_rate",
        0.02,
        "--push_to_hub",
        "--hub_model_id",
        "lab/blind",
        "--output_dir",
        "m",
    ]
    python("-m", "blindcap", "train", *flags, **here)
    files = hub.repos["model", "lab/blind"]
    assert {"model.safetensors", "tokenizer.json", "generation_config.json"} <= files.keys()
    assert not any("checkpoint" in name or name.endswith(".bin") for name in files)
    card = files["README.md"].decode()
    assert (
        f"{100 * load('m/blindcap.json')['results']['eval_bleu']:.1f} |" in card
        and "noun, verb" in card
    )
    snippet = re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]
    assert python("-c", WITHOUT_BLINDCAP + snippet, **elsewhere).stdout.startswith("a ")

    by_name = """
import blindcap
translator = blindcap.Translator.load("lab/blind")
captions = blindcap.read_captions("lab/pairs", split="validation")
print(translator.translate([["dog"]]), translator.record.keep, len(captions))
"""
    expected = f"{blindcap.Translator.load('m').translate([['dog']])} ['noun', 'verb'] 40\n"
    assert python("-c", by_name, **elsewhere).stdout == expected


def test_a_missing_token_stops_training_before_it_starts(hub, tiny_flags, tmp_path):
    flags = [*tiny_flags, "--push_to_hub", "--output_dir", "m"]
    error = python(
        "-m", "blindcap", "train", *flags, status=2, **hub.environment(tmp_path, "")
    ).stderr
    assert "hf auth login" in error and not Path("m").exists()


def test_a_failed_upload_leaves_the_model_and_says_how_to_retry(hub, tiny_flags, tmp_path):
    hub.refuse_commits, environment = True, hub.environment(tmp_path / "home")
    flags = [*tiny_flags, "--max_steps", 1, "--push_to_hub", "--output_dir", "m"]
    error = python("-m", "blindcap", "train", *flags, status=2, **environment).stderr
    hub.refuse_commits = False
    python("-m", *error.split("To retry: ")[1].split(), **environment)
    assert (
        hub.repos["model", "lab/m"]["model.safetensors"] == Path("m/model.safetensors").read_bytes()
    )


def test_the_default_models_snippet_needs_no_remote_code(model, monkeypatch, capsys):
    monkeypatch.chdir(model.parent)
    snippet = re.search(r"```python\n(.*?)```", (model / "README.md").read_text(), re.DOTALL)[1]
    exec(snippet, {})
    assert "trust_remote_code" not in snippet and "table" in capsys.readouterr().out


def test_the_token_reaches_no_file_and_no_upload(hub, tiny_flags, tmp_path):
    flags = [*tiny_flags, "--max_steps", 2, "--save_steps", 1, "--save_total_limit", 2]
    flags += ["--push_to_hub", "--hub_token", TOKEN, "--hub_strategy", "checkpoint"]
    folder = tmp_path / "secret-project/m"
    environment = hub.environment(tmp_path / "home", "")
    done = python("-m", "blindcap", "train", *flags, "--output_dir", folder, **environment)
    uploaded = hub.repos["model", "lab/m"]
    assert "last-checkpoint/training_args.bin" in uploaded and "model.safetensors" in uploaded
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    everything = [*written, *uploaded.values(), (done.stdout + done.stderr).encode()]
    assert not any(TOKEN.encode() in content for content in everything)
    for card in (uploaded["README.md"].decode(), (folder / "README.md").read_text()):
        assert "secret-project" not in card and str(tmp_path.parent) not in card
    assert 'from_pretrained("lab/m")' in uploaded["README.md"].decode()


def test_private_and_revision(hub, model, tmp_path):
    push, environment = ["-m", "blindcap", "push", model], hub.environment(tmp_path)
    hub.repos["model", "lab/open"] = {}
    error = python(*push, "lab/open", "--private", status=2, **environment).stderr
    assert "is public" in error and hub.repos["model", "lab/open"] == {}
    python(*push, "lab/new", "--private", "--revision", "second", **environment)
    assert hub.private == {"lab/new"} and hub.repos["model", "lab/new"] == {}
    assert "model.safetensors" in hub.branches["lab/new", "second"]


@pytest.mark.parametrize("exists", [True, False])
def test_a_token_that_cannot_write_stops_training_before_it_starts(
    exists, hub, tiny_flags, tmp_path
):
    hub.refuse_writing = True
    if exists:
        hub.repos["model", "other/m"] = {}
    flags = [*tiny_flags, "--push_to_hub", "--hub_model_id", "other/m", "--output_dir", "m"]
    error = python("-m", "blindcap", "train", *flags, status=2, **hub.environment(tmp_path)).stderr
    assert "cannot write to other/m" in error and not Path("m").exists()


def test_training_makes_a_private_repository_unless_told(hub, tiny_flags, tmp_path):
    flags = ["-m", "blindcap", "train", *tiny_flags, "--max_steps", 1, "--push_to_hub"]
    environment = hub.environment(tmp_path)
    said = python(*flags, "--output_dir", "closed", **environment).stderr
    said += python(*flags, "--output_dir", "open", "--hub_private_repo=false", **environment).stderr
    assert hub.private == {"lab/closed"}
    assert "lab/closed, which is private" in said and "lab/open, which is public" in said


def test_offline_a_translator_without_its_record_is_refused(hub, model, tmp_path):
    hub.repos["model", "lab/m"] = {p.name: p.read_bytes() for p in model.iterdir() if p.is_file()}
    environment = hub.environment(tmp_path / "home")
    fetch = "import huggingface_hub as h; h.snapshot_download('lab/m', ignore_patterns='blindcap*')"
    python("-c", fetch, **environment)
    command = ["-m", "blindcap", "translate", "--model", "lab/m", "dog"]
    error = python(*command, status=2, HF_HUB_OFFLINE="1", **environment).stderr
    assert "in the cache without its blindcap.json" in error


def test_a_base_model_in_the_cache_serves_offline(hub, model, sample, tmp_path):
    names = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    hub.repos["model", "lab/base"] = {name: (model / name).read_bytes() for name in names}
    environment = hub.environment(tmp_path / "home")
    python("-c", "import huggingface_hub as h; h.snapshot_download('lab/base')", **environment)
    hub.repos.clear()
    flags = ["--model_name_or_path", "lab/base", "--train_file", sample.train, "--max_steps", 1]
    python(
        "-m", "blindcap", "train", *flags, "--output_dir", "m", HF_HUB_OFFLINE="1", **environment
    )
    assert load("m/blindcap.json")["settings"]["model_name_or_path"] == "lab/base"
    shutil.rmtree("m")
    command = ["-m", "blindcap", "translate", "--model", "m", "dog"]
    assert "no such folder exists" in python(*command, status=2, **environment).stderr
