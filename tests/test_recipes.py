"""Each recipe of docs/recipes.md, as it is printed, in the folder of the demo's sample."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import OFFLINE, ROOT, load, python

SECTIONS = (ROOT / "docs/recipes.md").read_text().split("\n## ")[1:]
RECIPES = {section.partition("\n")[0]: section for section in SECTIONS}
# For each recipe, something that it must print.
PRINTED = {
    "A paper's table": "",
    "Replacing pycocoevalcap": "METEOR: 0.",
    "Rewards and validation in a training loop": "] 0.",
    "Hallucination in long captions": "CHAIRs",
    "Your own metric": "repeated_words",
    "Training on your own domain": "my-model",
    "A sound captioner": "new words",
}

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes") / "blindcap-demo"
    command = "import sys; from blindcap.cli.main import main; sys.exit(main())"
    done = python("-c", OFFLINE + command, "demo", "--output-dir", folder)
    (folder.parent / "printed.txt").write_text(done.stdout)
    return folder


def test_the_demo_learns_offline_and_says_that_its_scores_are_no_results(demo):
    printed = (demo.parent / "printed.txt").read_text()
    assert "scores on them are not results" in printed and "dog frisbee park -> a " in printed
    assert load(demo / "report/results.json")["systems"]["sample"]["blind"]["noun_coverage"] > 0.8


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(title, demo, monkeypatch):
    monkeypatch.chdir(demo / "sample")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    ((language, code),) = re.findall(r"```(\w+)\n(.*?)```", RECIPES[title], re.DOTALL)
    runner = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
    done = subprocess.run([*runner, code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert PRINTED[title] in done.stdout
    if "table.tex" in code:
        assert re.search(r"BLEU-4 & METEOR & ROUGE-L & CIDEr-D", Path("table.tex").read_text())
    if "images.json" in code:
        rows = load("images.json")["systems"]["long"]
        assert [row["hallucinated"] for row in rows.values()] == [["cat"], []]
