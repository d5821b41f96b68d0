"""Each guide's commands as they are printed, on the demo's sample, and the output that it shows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import OFFLINE, ROOT, load, python
from stand_in_hub import running_hub

BLOCK = re.compile(r"```(sh|python|text)( varies)?\n(.*?)```", re.DOTALL)
# The others need a model from the Hub and pictures, which the sample lacks.
GUIDES = sorted(path for path in ROOT.glob("docs/guides/*.md") if "go to `" in path.read_text())

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guides") / "blindcap-demo"
    command = "import sys; from blindcap.cli.main import main; sys.exit(main())"
    done = python("-c", OFFLINE + command, "demo", "--output-dir", folder)
    (folder.parent / "printed.txt").write_text(done.stdout)
    return folder


def test_the_demo_learns_offline_and_says_that_its_scores_are_no_results(demo):
    printed = (demo.parent / "printed.txt").read_text()
    assert "scores on them are not results" in printed and "dog frisbee park -> a " in printed
    assert "repaired hallucinates less than baseline" in " ".join(printed.split())
    assert load(demo / "report/results.json")["systems"]["sample"]["blind"]["noun_coverage"] > 0.8


def plain(text, varies):
    """Training gives other numbers on other machines, and with them other words and widths."""
    if varies:
        text = re.sub(r"n/a \(\w+\)|\(?(weak|at equal length)\b[,)]?|[-+\d.,\[\]%–]+", " ", text)
    return " ".join(text.split())


@pytest.mark.parametrize("guide", GUIDES, ids=lambda path: path.stem)
def test_guide(guide, demo, monkeypatch, tmp_path):
    text = guide.read_text()
    shutil.copytree(demo, "blindcap-demo")
    monkeypatch.chdir(re.search(r"go to `(\S+)`", text)[1])
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    printed = ""
    with running_hub() as hub:
        for language, varies, code in BLOCK.findall(text):
            if language == "text":
                assert plain(code, varies) in plain(printed, varies)
                continue
            runner = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
            with_hub = hub.environment(tmp_path / "hub") if "blindcap push" in code else {}
            done = subprocess.run(
                [*runner, code], capture_output=True, text=True, env=os.environ | with_hub
            )
            assert done.returncode == 0, done.stderr[-3000:]
            printed = done.stdout
        assert (("model", "lab/blind") in hub.repos) == ("blindcap push" in text)
