"""The wheel, in an environment of its own, run from a folder with an analysis/ of its own."""

import shutil
import site
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from helpers import OFFLINE, ROOT, load, python, write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    local = shutil.ignore_patterns(
        ".*", "build", "runs", "*.egg-info", "blindcap-*", "__pycache__", "tests"
    )
    shutil.copytree(ROOT, folder / "source", ignore=local)
    python("-m", "build", folder / "source", "--outdir", folder)  # It is built from the sdist.
    shutil.rmtree(folder / "source")
    return next(folder.glob("*.whl"))


def test_the_install_for_scoring_alone_is_small_and_says_what_it_lacks(
    wheel, sample, model, tmp_path
):
    venv.create("env")
    interpreter = tmp_path / "env/bin/python"
    install = ["-m", "pip", "--python", interpreter, "install", "--quiet"]
    python(*install, "-r", ROOT / "requirements-scoring.txt", "-c", ROOT / "constraints.txt")
    python(*install, "--no-deps", wheel)
    assert sum(path.lstat().st_size for path in Path("env").rglob("*")) < 400e6

    def run(*arguments, status=0):
        return python("-m", "blindcap", *arguments, status=status, interpreter=interpreter)

    files = ["--references", sample.references, "--predictions", sample.predictions]
    assert "accord" in run("score", *files, "--metrics", "accord").stdout
    assert "noun" in run("bounds", *files).stdout
    run("report", *files, "--output-dir", "out", "--allow-training-images")
    assert load("out/results.json")["systems"]["predictions"]["blind"]["noun_coverage"] > 0.8
    assert "dog" in run("translate", "--model", model, "dog", "park").stdout
    pair = {"a": "a dog", "b": "a bus", "preferred": "a", "references": ["one dog"]}
    assert "100.0" in run("agree", "--judgments", write("pairs.json", [pair])).stdout
    for command in (
        ["translate", "dog", "--model", ROOT / "tests/released/0.1.0/rnn"],
        ["train"],
        ["demo"],
        ["dataset", "--train", sample.train, "--output-dir", "pairs"],
        ["bounds", *files, "--tagger", "en_core_web_sm"],
        ["score", *files, "--metrics", "meteor"],
        ["score", "--references", write("r.parquet", "PAR1 PAR1"), *files[2:]],
        ["score", "--references", "user/name", *files[2:]],
    ):
        assert "pip install" in run(*command, status=2).stderr, command


def test_the_wheel_works_anywhere_and_offline(wheel, tmp_path, monkeypatch):
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    for kind, limit in (("tagger", 5e6), ("translator", 9e6), ("accord", 15e6), ("spice", 5e6)):
        members = [m for m in zipfile.ZipFile(wheel).infolist() if f"weights/{kind}/" in m.filename]
        assert 1e6 < sum(member.file_size for member in members) <= limit
        assert any(member.filename.endswith("README.md") for member in members)
    assert {top for top in tops if not top.endswith(".dist-info")} == {"blindcap"}

    venv.create("env")
    interpreter = tmp_path / "env/bin/python"
    python("-m", "pip", "--python", interpreter, "install", "--no-deps", "--no-index", wheel)
    # The dependencies are borrowed. Their .pth files are not read, so the clone stays out of reach.
    packages = sysconfig.get_path("purelib", "venv", {"base": str(tmp_path / "env")})
    write(f"{packages}/dependencies.pth", "\n".join(site.getsitepackages()))

    for decoy in (
        "analysis/__init__",
        "analysis/coco_bleu/coco_bleu",
        "datasets_scripts/__init__",
        "train_seq2seq",
    ):
        write(f"project/{decoy}.py", "raise SystemExit('a file of the user was imported')")
    monkeypatch.chdir("project")
    script = """
import pathlib, blindcap
from blindcap.cli.main import main
from blindcap.translator.sample import write_sample
assert "site-packages" in blindcap.__file__
write_sample(pathlib.Path("sample"))
assert main("train --train_file sample/train.json --max_steps 1 --output_dir m".split()) == 0
files = "--references sample/references.json --predictions sample/predictions.json"
assert main(f"report {files} --output-dir out".split()) == 0
for name in ("coco_bleu", "pos_bounds", "cider_d", "rouge_l"):
    module = blindcap.load_metric(name)
    result = module.compute(predictions=["a dog", "a cat"], references=[["a dog"], ["a cow"]])
    print(name, result["images"])
"""
    printed = python("-c", OFFLINE + script, interpreter=interpreter).stdout
    assert printed.endswith("coco_bleu 2\npos_bounds 2\ncider_d 2\nrouge_l 2\n")
    assert (
        "examples:"
        in python(tmp_path / "env/bin/blindcap", "--help", interpreter=interpreter).stdout
    )
