"""The table for a paper, and users' text in every form of table."""

import csv
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import NASTY, write

import blindcap
from blindcap.rendering.cells import Number, difference
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output, Scores
from blindcap.scoring.resampling import holm
from blindcap.support.files import file_stems

AWKWARD = ["[v2] *best*", "BLIP_2 & co #1 ~50%", "模型 α–é", "a^c{"]


@pytest.fixture
def files():
    """Three systems with 3, 2 and 1 of an image's four rare words."""

    def captions(right):
        words = [[f"w{k}x{n}" if k < right else "it" for k in range(4)] for n in range(40)]
        return {n: f"there is a {' '.join(row)}" for n, row in enumerate(words)}

    systems = {"good": 3, "base": 2, "bad": 1}
    named = [write(f"{name}.json", captions(right)) for name, right in systems.items()]
    return ["score", "--references", write("r.json", captions(4)), "--predictions", *named]


def test_order_bold_and_marks(cli, files):
    metrics = ["--metrics", "cider_d", "rouge_l", "bleu"]
    printed = cli(*files, *metrics, "--format", "markdown", "--baseline", "base").out
    header, _, good, base, bad = (line for line in printed.splitlines() if line.startswith("|"))
    assert header == "| System | BLEU-1 | BLEU-2 | BLEU-3 | BLEU-4 | ROUGE-L | CIDEr-D | Length |"
    assert good.startswith("| good | **85.7**† |") and bad.startswith("| bad | 57.1‡ |")
    assert not set("*†‡") & set(base) and "Holm" in printed


def test_csv_holds_plain_numbers_and_adjusted_p_values(cli, files):
    printed = cli(*files, "--format", "csv", "--baseline", "base").out
    good = next(csv.DictReader(printed.splitlines()))
    assert float(good["BLEU-1"]) == pytest.approx(600 / 7, abs=1e-3)
    assert float(good["Holm p (BLEU-4)"]) == pytest.approx(2 / 1001, abs=1e-4)


def test_a_p_at_its_floor_and_a_tiny_difference_are_not_shown_as_exact(cli, files):
    assert "<0.003" in cli(*files).out, "the floor of 1 in 1,001, adjusted for three pairs"
    assert str(difference(Scores({"x": -0.00003}), Output("x", "x"))) == "-0.003"


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.5]) == pytest.approx([0.04, 0.09, 0.09, 0.5])


def test_names_stay_text_in_tables_and_paths():
    table = Table("t", ["System", "Gap"], [[NASTY, Number(-0.0123, [-0.02, 0.01], signed=True)]])
    assert list(csv.reader(table.csv().splitlines()))[1] == ["'" + NASTY, "-1.23", "-2.0", "1.0"]
    unbroken = table.latex().replace(r"\allowbreak{}", "")
    assert r"\$\textbackslash{}frac\{\$ 5\% a\_b\textbar{}c & $-1.2$" in unbroken
    assert r"\<b\>\$\\frac{\$ 5% a\_b\|c | -1.2 [-2.0, +1.0] |" in table.markdown()
    assert list(file_stems(["../a", "A", "a", "?"]).values()) == ["a", "A_2", "a_3", "system"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_and_fits_the_page_with_awkward_names(cli, sample):
    captions = {i: group[0] for i, group in blindcap.read_captions(sample.predictions).items()}
    shuffled = {i: " ".join(random.Random(0).sample(c.split(), 3)) for i, c in captions.items()}
    blindcap.report(sample.references, {NASTY: captions, AWKWARD[0]: shuffled}, "out")
    named = [f"{name}={write(f'{n}.json', shuffled)}" for n, name in enumerate(AWKWARD)]
    flags = ["--predictions", sample.predictions, *named, "--baseline", "predictions"]
    pasted = cli("score", "--references", sample.references, *flags, "--format", "latex").out
    assert re.search(r"\\mathbf.*\\ddagger", pasted, re.DOTALL)
    body = "\n\n".join([pasted, *(path.read_text() for path in Path("out").glob("tables/*.tex"))])
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    write("all.tex", f"{start}\n{body}\n\\end{{document}}")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "all.tex"], capture_output=True)
    assert done.returncode == 0, done.stdout[-1500:]
    assert b"Overfull \\hbox" not in done.stdout, re.findall(rb"Overfull .hbox.*", done.stdout)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_a_long_table_loses_no_row_off_the_page():
    rows = [[f"a system with a name that wraps {n}", Number(0.5, [0.4, 0.6])] for n in range(45)]
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    write("long.tex", f"{start}\n{Table('t', ['System', 'Score'], rows).latex()}\\end{{document}}")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "long.tex"], capture_output=True)
    assert done.returncode == 0 and b"Overfull" not in done.stdout
