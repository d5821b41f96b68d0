"""blindcap never replaces or deletes what it did not write."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, load, write

from blindcap.support.staging import staged, write_json


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def files(sample):
    shutil.copy(sample.predictions, "mine.json")
    return ["--references", sample.references, "--predictions", "mine.json", "--resamples", 40]


@pytest.mark.parametrize(
    ("command", "flags", "name"),
    [
        ("score", ["--per-image", "notes.json"], "notes.json"),
        ("score", ["--per-image", "./mine.json"], "mine.json"),
        ("bounds", ["--output-dir", "."], "results.json"),
        ("bounds", ["--output-dir", "."], "bounds-mine.png"),
        ("blind", ["--output-dir", ".", "--skip-training-images"], "blind-mine.json"),
        ("report", ["--output-dir", "."], "index.html"),
        ("report", ["--output-dir", "."], "figures/systems.png"),
        ("report", ["--output-dir", "."], "tables"),
    ],
)
def test_a_users_file_in_the_way_is_refused(command, flags, name, files, refused):
    write(name, load("mine.json"))
    before = everything()
    assert name in refused(command, *files, *flags) and everything() == before


def test_demo_dataset_and_train_keep_to_the_rule(refused, sample, tiny_flags):
    for name in ("sample/train.json", "README.md", "run/checkpoint-500/model.bin"):
        write(name, "mine")
    before = everything()
    assert "train.json" in refused("demo", "--output-dir", ".")
    assert "README.md" in refused("dataset", "--train", sample.train, "--output-dir", ".")
    for folder, name in (("run", "checkpoint-500"), (".", "README.md")):
        assert name in refused(
            "train", *tiny_flags, "--output_dir", folder, "--overwrite_output_dir"
        )
    assert everything() == before


def test_own_outputs_are_replaced_until_the_user_changes_them(cli, refused, files):
    report = ["report", *files, "--model", "none", "--metrics", "bleu", "--output-dir", "."]
    write("figures/my-plot.png", "mine")
    for _ in range(2):
        cli(*report, "--per-image", "rows.json")
    assert Path("figures/my-plot.png").read_text() == "mine"
    write("tables/scores.tex", "edited for the paper")
    assert "was changed since" in refused(*report)


def test_only_an_earlier_releases_output_with_a_manifest_is_replaced(files, cli, refused):
    for release in ("0.1.0", "0.2.0"):
        shutil.copytree(ROOT / "tests/released" / release / "bounds", release)
    assert "Move it" in refused("bounds", *files, "--output-dir", "0.1.0")
    cli("bounds", *files, "--output-dir", "0.2.0")
    assert list(load("0.2.0/results.json")["systems"]) == ["mine"]


def test_a_run_that_is_writing_is_left_alone_also_without_flock(monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    with staged("out") as staging:
        write(staging / "first", "text")
        write_json("out/second", 1)
    assert sorted(os.listdir("out")) == ["first", "second"]
