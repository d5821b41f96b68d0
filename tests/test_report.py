import csv
import shutil
import subprocess
from pathlib import Path

import pytest
from support import load, write

import blindcap
from blindcap.experiments.controls import derangement
from blindcap.reporting import examples, figures
from blindcap.reporting.saving import file_stems
from blindcap.reporting.summary import findings
from blindcap.reporting.table import Number, Table

NASTY = "=1+1 </script><b>$\\frac{$ 5% a_b|c"
MARKUP = "a dog <img src='x' onerror='document.title=1'> </script> on a couch"


@pytest.fixture(scope="module")
def report(sample, model, tmp_path_factory):
    """Two systems on different images, and two models."""
    folder = tmp_path_factory.mktemp("report")
    shutil.copytree(model, folder / "verbs")
    write(
        folder / "verbs/blindcap.json", load(model / "blindcap.json") | {"keep": ["noun", "verb"]}
    )
    said = {row["image_id"]: row["caption"] for row in load(sample.predictions)}
    systems = {"plain": said, NASTY: dict(list(said.items())[:30]) | {440: MARKUP}}
    blindcap.report(
        sample.references,
        systems,
        folder / "out",
        model=[model, folder / "verbs"],
        train=sample.train,
    )
    return folder / "out"


def test_files_and_results(report):
    names = {path.relative_to(report).as_posix() for path in report.rglob("*")}
    assert {
        f"tables/{t}.{s}"
        for t in ("blind", "bounds-plain", "controls-plain")
        for s in ("md", "csv", "tex")
    } <= names
    assert {
        f"figures/{f}.{s}" for f in ("systems", "bounds-plain", "ladder") for s in ("png", "pdf")
    } <= names
    entry = load(report / "results.json")["systems"]["plain"]
    assert [rung["keep"] for rung in entry["ladder"]] == [["noun"], ["noun", "verb"]]
    assert entry["controls"]["other_image"]["cider_d"] < entry["blind"]["cider_d"] / 2
    nouns, with_verbs = (
        load(report / f"captions/{kind}-plain.json") for kind in ("nouns", "nouns2")
    )
    assert not any("sitting" in row["caption"] for row in nouns)
    assert any("sitting" in row["caption"] for row in with_verbs)
    assert "not comparable" in (report / "tables/scores.md").read_text()


def test_controls_and_words_by_hand():
    references = {
        1: ["a_DT dog_NN on_IN a_DT bed_NN"] * 2,
        2: ["a_DT cat_NN sleeps_VBZ", "a_DT cat_NN sleeps_VBZ", "a_DT cat_NN sleeps_VBZ"],
    }
    said = {1: "a_DT dog_NN near_IN a_DT couch_NN", 2: "a_DT cat_NN"}
    train = {
        1: ["the_DT dog_NN couch_NN"],  # Being scored, so never retrieved.
        5: ["a_DT dog_NN on_IN a_DT couch_NN", "a_DT dog_NN couch_NN cat_NN bed_NN"],
        6: ["a_DT cat_NN sleeps_VBZ"],
    }
    entry = blindcap.report(references, said, "out", train=train)["systems"]["predictions"]
    unigrams = {name: scores["precisions"][0] for name, scores in entry["controls"].items()}
    # Bare: dog, couch, cat. Retrieved: "a dog on a couch" and "a cat sleeps". People agree fully.
    expected = {
        "bare_nouns": 2 / 3,
        "retrieval": 7 / 8,
        "system_on_fewer_references": 5 / 7,
        "people": 1,
    }
    assert unigrams == pytest.approx(expected)
    noun = entry["categories"]["noun"]
    assert (noun["wrong"], noun["missed"]) == ([["couch", 1]], [["bed", 1]])
    shares = noun["share_of_predictions"], noun["share_of_references"], noun["precision"]
    assert shares == pytest.approx((3 / 7, 7 / 19, 2 / 3))
    assert "blind" not in entry and "No translator was given" in Path("out/index.html").read_text()


def test_a_person_is_never_scored_against_their_own_caption():
    references = {1: ["aa_NN", "bb_NN"], 2: ["cc_NN", "dd_NN"]}
    said = {1: "aa_NN bb_NN", 2: "cc_NN dd_NN"}
    blindcap.report(references, {"old": said}, "out")
    controls = blindcap.report(references, {"new": said}, "out")["systems"]["new"]["controls"]
    assert controls["people"]["precisions"][0] == pytest.approx(0)
    assert controls["system_on_fewer_references"]["precisions"][0] == pytest.approx(0.5)
    assert not list(Path("out").rglob("*old*")), "an earlier report's files do not linger"


@pytest.mark.parametrize("size", [2, 3, 50])
def test_no_image_gets_its_own_nouns(size):
    order = derangement(size, seed=0)
    assert sorted(order) == list(range(size)) and all(i != j for i, j in enumerate(order))


@pytest.mark.parametrize(
    ("gap", "verdict"),
    [
        ([0.01, 0.05], "system is reliably ahead"),
        ([-0.01, 0.05], "cannot tell"),
        ([-0.05, -0.01], "translator is reliably"),
    ],
)
def test_findings_follow_the_numbers(gap, verdict):
    def scores(value, interval=None):
        return {"bleu": [value] * 4, "intervals": {"bleu": [interval] * 4}}

    rooms = {"verb": 0.03, "noun": 0.1, "adverb": -0.01}
    entry = scores(0.4) | {
        "blind": scores(0.36)
        | {"keep": ["noun"], "gap": scores(0.04, gap), "recovered": scores(0.9, [0.88, 0.92])},
        "bounds": {name: {"upper": {"distance": scores(room)}} for name, room in rooms.items()},
    }
    recovery, room = findings(entry)
    entry["blind"]["noun_coverage"] = 0.3
    assert "used only 30% of the words" in findings(entry)[1]
    assert "recovers 90.0% (95% interval 88.0 to 92.0) of its BLEU-4: 36.0 against 40.0" in recovery
    assert (
        verdict in recovery
        and room == "The most room is in nouns, +10.0 BLEU-4, then verbs (+3.0)."
    )


def test_names_stay_text_in_tables_figures_and_paths(report):
    table = Table("t", ["System", "Gap"], [[NASTY, Number(-0.0123, [-0.02, 0.01], signed=True)]])
    assert list(csv.reader(table.csv().splitlines()))[1] == ["'" + NASTY, "-1.23", "-2.0", "1.0"]
    assert r"\$\textbackslash{}frac\{\$ 5\% a\_b\textbar{}c & $-1.2$" in table.latex()
    assert r"\<b\>\$\\frac{\$ 5% a\_b\|c | -1.2 [-2.0, +1.0] |" in table.markdown()
    entry = load(report / "results.json")["systems"][NASTY]
    assert b"$\\frac{$ 5%" in figures.render(figures.bounds_figure(NASTY, entry), "svg")
    assert list(file_stems(["../a", "A", "a", "?"]).values()) == ["a", "A_2", "a_3", "system"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(report):
    body = "\n\n".join(path.read_text() for path in report.glob("tables/*.tex"))
    write(
        "all.tex",
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}"
        f"\n{body}\\end{{document}}",
    )
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "all.tex"], capture_output=True)
    assert done.returncode == 0, done.stdout[-1500:]


def test_examples_keep_to_their_budget_and_lead_with_the_extremes(sample, monkeypatch):
    monkeypatch.setattr(examples, "BUDGET_BYTES", 5000)
    entry = blindcap.report(sample.references, sample.predictions, "out", per_image=True)[
        "systems"
    ]["predictions"]
    embedded = (
        Path("out/index.html")
        .read_text()
        .split('type="application/json">')[1]
        .split("</script>")[0]
    )
    rows = load(write("data", embedded))["systems"][0]["rows"]
    scores = [round(100 * image["cider_d"], 1) for image in entry["per_image"].values()]
    assert len(embedded) < 5500 and [row["score"] for row in rows[:2]] == [max(scores), min(scores)]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")
@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_in_a_browser(report, width):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((report / "index.html").as_uri())
        assert page.locator("dt").all_inner_texts() == ["plain (A)", f"{NASTY} (B)"]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")

        page.select_option("#sort", "Sight helped least")
        gains = [
            float(t.split(", ")[1].split()[0]) for t in page.locator("article h3").all_inner_texts()
        ]
        assert len(gains) == 20 and gains == sorted(gains)
        page.click("#more")
        assert page.locator("article").count() == 60
        page.select_option("#system", index=1)
        page.fill("#search", "onerror")
        assert page.locator("article").count() == 1 and "</script>" in page.inner_text("article")
        page.click("#legend button:text-is('noun')")
        marked = page.locator("article .word").all_inner_texts()
        assert "couch" in marked and "on" not in marked
        assert page.locator("article img, b").count() == 0 and page.title() == "Caption audit"
        assert (
            not faults and [url for url in requests if not url.startswith(("data:", "file:"))] == []
        )
        browser.close()
