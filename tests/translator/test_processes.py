"""Training in real processes: the launcher, two workers, SIGKILL and a full disk."""

import signal
from pathlib import Path

import pytest
from helpers import ROOT, load, python, write
from safetensors.numpy import load_file

import blindcap

pytestmark = pytest.mark.slow

SCRIPT = ROOT / "train_seq2seq.py"
TWO_PROCESSES = ["-m", "torch.distributed.run", "--nproc_per_node=2", "--rdzv_backend=c10d"]
TWO_PROCESSES += ["--rdzv_endpoint=127.0.0.1:0", "--local_addr=127.0.0.1"]
# Dies in the given save, when the weights are written and the optimizer's file is cut short.
KILLED = """
import os, runpy, signal, sys, torch
real, step = torch.save, sys.argv.pop(1)
def save(value, path, *args, **kwargs):
    real(value, path, *args, **kwargs)
    if str(path).endswith(f"checkpoint-{step}/optimizer.pt"):
        os.truncate(path, 1000)
        os.kill(os.getpid(), signal.SIGKILL)
torch.save = save
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


def weights(folder):
    return Path(folder, "model.safetensors").read_bytes()


def test_killed_while_saving_resumes_to_the_uninterrupted_weights(tiny_flags, cli, refused):
    # 9 steps an epoch, so step 12 is inside the second and a third follows.
    flags = [*tiny_flags, "--max_train_samples", 200, "--max_steps", 22, "--dropout", 0.1]
    flags += ["--save_steps", 4, "--save_total_limit", 1, "--max_eval_samples", 2, "--threads", 1]
    launch = ["-m", "accelerate.commands.launch", "--config_file", ROOT / "accelerate_config.yaml"]
    python(*launch, SCRIPT, *flags, "--output_dir", "whole", CUDA_VISIBLE_DEVICES="")
    flags += ["--use_cpu", "--output_dir", "killed"]
    python("-c", KILLED, 16, SCRIPT, *flags, status=-signal.SIGKILL)
    assert "did not finish" in refused("translate", "--model", "killed", "dog")
    assert "differs in seed" in refused("train", *flags, "--seed", 1).replace("data, ", "")
    assert "checkpoint-12" in cli("train", *flags).err
    assert weights("killed") == weights("whole")
    # From the last step there is nothing left to do.
    cli(
        "train",
        *flags,
        "--overwrite_output_dir",
        "--resume_from_checkpoint",
        "killed/checkpoint-22",
    )
    assert weights("killed") == weights("whole")


def test_two_processes_predict_each_id_once_and_as_one_does(tiny_flags, sample):
    # Enough noun sets for several batches, and no multiple of any batch size.
    nouns = "dog cat table park bus food boat lake bird fence kite".split()
    test = {
        1000 + n: " and ".join(f"a {nouns[i]}" for i in (n % 11, n // 11 % 11, n // 121, n % 7))
        for n in range(701)
    }
    flags = [
        *tiny_flags,
        "--max_steps",
        70,
        "--learning_rate",
        6e-3,
        "--do_predict",
        "--output_dir",
        "m",
    ]
    done = python(
        *TWO_PROCESSES, SCRIPT, *flags, "--test_file", write("test", test), CUDA_VISIBLE_DEVICES=""
    )
    assert (
        done.stderr.count("Generating train split: 0 examples") == 1
        and done.stderr.count("Pairs:") == 1
    )
    record, rows = load("m/blindcap.json"), load("m/predictions.json")
    assert record["settings"]["world_size"] == 2
    assert [row["image_id"] for row in rows] == list(test)
    alone = blindcap.Translator.load("m", device="cpu").translate([row["nouns"] for row in rows])
    assert [row["caption"] for row in rows] == alone and len(set(alone)) > 5


def test_a_full_disk_gives_one_error_and_the_next_run_works(tiny_flags, cli):
    flags = [*tiny_flags, "--max_steps", 2, "--max_eval_samples", 2, "--output_dir", "m"]
    cli("train", *flags[:-1], "warm-cache")
    limited = "import resource, sys; from blindcap.cli.main import main; "
    limited += "resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)); sys.exit(main())"
    error = python("-c", limited, "train", *flags, status=2).stderr
    assert "Free some disk space" in error and "Traceback" not in error
    cli("train", *flags)
    assert weights("m") == weights("warm-cache")


def test_two_processes_share_the_batch_and_reach_ones_validation_loss(sample, cli):
    flags = ["--train_file", sample.train, "--validation_file", sample.validation, "--use_cpu"]
    flags += ["--hidden_size", 64, "--max_steps", 12, "--max_eval_samples", 20]
    flags += ["--bf16", "false", "--output_dir"]
    cli("train", *flags, "one")
    python(*TWO_PROCESSES, SCRIPT, *flags, "two")
    one, two = (load(f"{name}/blindcap.json") for name in ("one", "two"))
    assert one["settings"]["global_batch_size"] == two["settings"]["global_batch_size"] == 128
    assert two["settings"]["per_device_train_batch_size"] == 64
    assert len({load(f"{name}/trainer_state.json")["global_step"] for name in ("one", "two")}) == 1
    assert two["results"]["eval_loss"] == pytest.approx(one["results"]["eval_loss"], rel=1e-4)
    assert two["results"]["train_loss"] == pytest.approx(one["results"]["train_loss"], rel=1e-4)
    first, second = (load_file(f"{name}/model.safetensors") for name in ("one", "two"))
    assert max(abs(first[name] - second[name]).max() for name in first) < 1e-3
