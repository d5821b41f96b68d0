"""The examples of docs/architecture.md, made in a copy of the package as a developer would."""

import pkgutil
import re
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, load, python, write

import blindcap

BLOCK = re.compile(r"```(python|diff) (\S+)\n(.*?)```", re.DOTALL)


def apply(language, path, code):
    """A diff's added lines follow its first line, which the file has once."""
    if language == "diff":
        anchor, *added = (line[1:] + "\n" for line in code.splitlines())
        text = Path(path).read_text()
        assert text.count(anchor) == 1, anchor
        code = text.replace(anchor, "".join([anchor, *added]))
    write(path, code)


def test_a_new_metric_and_a_new_study(tmp_path):
    ignored = shutil.ignore_patterns("weights", "__pycache__")
    shutil.copytree(ROOT / "blindcap", "blindcap", ignore=ignored)
    Path("blindcap/weights").symlink_to(ROOT / "blindcap/weights")
    for block in BLOCK.findall((ROOT / "docs/architecture.md").read_text()):
        apply(*block)
    for path in map(Path, ["blindcap/pipeline/analyse.py", "blindcap/reporting/page.py"]):
        path.write_text(path.read_text() + "from blindcap.studies.openings import *\n")
    predictions = {1: "A dog runs fast.", 2: "a dog sits", 3: "two cats"}
    flags = ["--references", write("r", dict.fromkeys(predictions, ["a dog"]))]
    flags += ["--predictions", write("p", predictions), "--per-image", "rows.json"]
    flags += ["--metrics", "long_words", "--model", "none", "--output-dir", "out"]
    python("-m", "blindcap", "report", *flags, PYTHONPATH=str(tmp_path))

    system, page = load("out/results.json")["systems"]["p"], Path("out/index.html").read_text()
    assert system["long_words"] == pytest.approx(4 / 3) and "a long word</mark>" in page
    assert load("rows.json")["systems"]["p"]["1"]["long"] == ["runs", "fast"]
    assert system["opening"] == "a dog" and "How captions open" in page
    assert "p,a dog" in Path("out/tables/openings.csv").read_text()


def test_no_module_hides_a_public_name():
    """Importing it would put the module in the function's place on the package."""
    modules = {module.name for module in pkgutil.iter_modules(blindcap.__path__)}
    assert not modules & set(blindcap.__all__)
