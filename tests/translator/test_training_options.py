"""Options of Transformers' trainer take effect, or say that they cannot."""

import pytest
from helpers import load


@pytest.fixture
def train(tiny_flags):
    return ["train", *tiny_flags, "--max_steps", 1, "--max_eval_samples", 2, "--output_dir"]


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--fsdp true", "--fsdp cannot work"),
        ("--deepspeed zero.json", "--deepspeed cannot work"),
        ("--dataloader_persistent_workers", "--dataloader_num_workers"),
        ("--metric_for_best_model rouge", "bleu_4"),
        ("--preset rnn --gradient_checkpointing", "--gradient_checkpointing"),
        ("--lr_scheduler_type cosine_with_min_lr", "--lr_scheduler_kwargs"),
        ("--optim lomo", "--optim"),
    ],
)
def test_what_cannot_work_is_refused(train, flags, named, refused):
    assert named in refused(*train, "m", *flags.split())


def test_the_launchers_sharding_is_refused(train, refused, monkeypatch):
    monkeypatch.setenv("ACCELERATE_USE_FSDP", "true")
    assert "--use_fsdp cannot work" in refused(*train, "m")


@pytest.mark.parametrize("preset", ["compact", "rnn"])
def test_neftune_changes_the_loss_or_says_that_it_does_not(train, preset, cli):
    cli(*train, "plain", "--preset", preset)
    notices = cli(*train, "noisy", "--preset", preset, "--neftune_noise_alpha", 50).err
    plain, noisy = (load(f"{name}/blindcap.json")["results"] for name in ("plain", "noisy"))
    assert (noisy["train_loss"] == plain["train_loss"]) == ("has no effect" in notices)
