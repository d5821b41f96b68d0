"""The wheel, in an environment of its own, run from a folder with an analysis/ of its own."""

import shutil
import site
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from support import ROOT, load, python, write

pytestmark = pytest.mark.slow


def test_the_wheel_works_anywhere_and_offline(tmp_path, monkeypatch):
    local = shutil.ignore_patterns(".*", "build", "runs", "*.egg-info", "blindcap-*", "__pycache__")
    shutil.copytree(ROOT, "source", ignore=local)
    python("-m", "build", "source", "--outdir", "dist")  # The wheel is built from the sdist.
    shutil.rmtree("source")
    (wheel,) = Path("dist").glob("*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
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
import socket, blindcap
from blindcap.cli.main import main
def refuse(*args, **kwargs):
    raise SystemExit("a host was looked up")
socket.getaddrinfo = refuse
assert "site-packages" in blindcap.__file__
assert main(["demo"]) == 0
sample = "blindcap-demo/sample"
assert main(f"train --train_file {sample}/train.json --max_steps 1 --output_dir m".split()) == 0
files = f"--references {sample}/references.json --predictions {sample}/predictions.json"
assert main(f"report {files} --output-dir out".split()) == 0
for name in ("coco_bleu", "pos_bounds", "cider_d", "rouge_l"):
    module = blindcap.load_metric(name)
    result = module.compute(predictions=["a dog", "a cat"], references=[["a dog"], ["a cow"]])
    print(name, result["images"])
"""
    printed = python("-c", script, interpreter=interpreter).stdout
    assert printed.endswith("coco_bleu 2\npos_bounds 2\ncider_d 2\nrouge_l 2\n")
    assert "scores on them are not results" in printed and "dog frisbee park -> a " in printed
    assert (
        load("blindcap-demo/report/results.json")["systems"]["sample"]["blind"]["noun_coverage"]
        > 0.8
    )
    assert (
        "examples:"
        in python(tmp_path / "env/bin/blindcap", "--help", interpreter=interpreter).stdout
    )
