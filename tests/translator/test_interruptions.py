"""Nothing that was on disk is lost to an interruption, or to a later run."""

import json
import os
import signal
import statistics
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import load, python, write

from blindcap.cli.main import main

KILLED_IN_THE_MOVE = """
import os, signal, sys
from blindcap.cli.main import main
real, moved = os.replace, []
def replace(source, target):
    real(source, target)
    moved.append(target)
    if len(moved) == 1:
        os.kill(os.getpid(), signal.SIGKILL)
os.replace = replace
main(sys.argv[1:])
"""
TERMINATED_AS_A_GROUP = """
import os, subprocess, sys
from blindcap.cli.main import main
from blindcap.translator.training.trainer import BlindTrainer
os.setsid()
real = BlindTrainer.training_step
def training_step(self, *arguments, **keywords):
    if self.state.global_step == 2:
        scheduler = f"import os, signal; os.killpg({os.getpid()}, signal.SIGTERM)"
        subprocess.run([sys.executable, "-c", scheduler], start_new_session=True)
    return real(self, *arguments, **keywords)
BlindTrainer.training_step = training_step
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture
def files():
    references = write("r.json", {1: ["a dog runs"], 2: ["two cats sleep"]})
    return ["--references", references, "--predictions", write("p.json", {1: "a dog", 2: "cats"})]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("failing_move", [0, 1, 2])
@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (PermissionError, 2)])
def test_a_failed_move_leaves_the_earlier_output(
    files, cli, monkeypatch, failing_move, error, status
):
    command = ["blind", *files, "--output-dir", "out", "--allow-training-images"]
    cli(*command)
    before, real, calls = contents("out"), os.replace, []

    def replace(source, target):
        calls.append(target)
        if len(calls) == failing_move + 1:
            raise error(13, "in use")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    assert main([*command, "--seed", "1"]) == status
    assert contents("out") == before
    cli(*command, "--seed", 1)
    assert load("out/results.json")["signature"].endswith("seed:1")


def test_the_run_after_a_kill_clears_up(files, cli):
    command = ["blind", *files, "--output-dir", "out", "--allow-training-images"]
    cli(*command)
    names = set(contents("out"))
    python("-c", KILLED_IN_THE_MOVE, *command, "--seed", 1, status=-signal.SIGKILL)
    cli(*command, "--seed", 2)
    assert set(contents("out")) == names and not list(Path("out").glob(".blindcap-partial*"))


def test_results_that_the_user_edited_or_saved_are_not_replaced(files, cli, refused):
    command = ["blind", *files, "--allow-training-images", "--output-dir"]
    saved = write("own/results.json", cli("score", *files, "--json").out)
    cli(*command, "out", "--per-image", "rows.json")
    for edited in ("out/results.json", "rows.json"):
        write(edited, json.dumps(load(edited) | {"mine": "a remark"}) + "\n")
    before = contents(".")
    assert "results.json" in refused(*command, "out")
    assert "results.json" in refused(*command, "own")
    assert "rows.json was changed" in refused("score", *files, "--per-image", "rows.json")
    assert saved in refused("score", *files, "--per-image", saved)
    assert contents(".") == before


def test_outputs_get_the_access_of_any_new_file(files, cli):
    cli("score", *files, "--per-image", "out/rows.json")
    assert os.stat("out/rows.json").st_mode == os.stat(write("out/plain", "")).st_mode


def test_sigterm_leaves_a_run_that_resumes_to_the_same_weights(
    tiny_flags, cli, monkeypatch, capsys
):
    from blindcap.translator.training.trainer import BlindTrainer

    flags = [*tiny_flags, "--max_steps", 6, "--max_eval_samples", 2, "--enable_jit_checkpoint"]
    flags = ["train", *map(str, flags), "--use_cpu", "--logging_steps", "1", "--output_dir"]
    cli(*flags, "whole")
    real = BlindTrainer.training_step

    def training_step(self, *arguments, **keywords):
        if self.state.global_step == 2:
            signal.raise_signal(signal.SIGTERM)
        return real(self, *arguments, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(BlindTrainer, "training_step", training_step)
        assert main([*flags, "stopped"]) == 143
    notices = capsys.readouterr().err
    assert "at step 3 of 6" in notices and "Saved the model" not in notices
    assert not Path("stopped/blindcap.json").exists()
    assert "checkpoint-3" in cli(*flags, "stopped").err
    assert (
        len({Path(f"{name}/model.safetensors").read_bytes() for name in ("whole", "stopped")}) == 1
    )
    history = load("whole/trainer_state.json")["log_history"]
    mean_loss = statistics.mean(entry["loss"] for entry in history if "loss" in entry)
    for name in ("whole", "stopped"):
        assert load(f"{name}/blindcap.json")["results"]["train_loss"] == pytest.approx(mean_loss)


@pytest.mark.slow
def test_sigterm_to_all_processes_of_a_run_with_workers_leaves_a_checkpoint(tiny_flags):
    flags = [*tiny_flags, "--max_steps", 30, "--enable_jit_checkpoint", "--use_cpu"]
    flags += ["--dataloader_num_workers", 1, "--dataloader_persistent_workers", "--output_dir", "m"]
    done = python("-c", TERMINATED_AS_A_GROUP, "train", *flags, status=143)
    assert "at step 3 of 30" in done.stderr and "Traceback" not in done.stderr
    assert Path("m/checkpoint-3/whole.json").exists()


def test_a_second_training_in_one_folder_is_refused(tiny_flags, cli, refused):
    from blindcap.translator.training.run_folder import only_run_in

    flags = ["train", *tiny_flags, "--max_steps", 1, "--max_eval_samples", 2, "--output_dir", "m"]
    with only_run_in(SimpleNamespace(output_dir="m", should_save=True)):
        assert "Another training is running in m" in refused(*flags)
    cli(*flags)
