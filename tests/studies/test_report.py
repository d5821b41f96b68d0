import shutil
from pathlib import Path

import pytest
from helpers import NASTY, load, write

import blindcap
from blindcap.studies.controls.run import derangement


@pytest.fixture(scope="module")
def report(sample, model, tmp_path_factory):
    """Two systems on different images, and two models."""
    folder = tmp_path_factory.mktemp("report")
    shutil.copytree(model, folder / "verbs")
    write(
        folder / "verbs/blindcap.json", load(model / "blindcap.json") | {"keep": ["noun", "verb"]}
    )
    said = {row["image_id"]: row["caption"] for row in load(sample.predictions)}
    systems = {"plain": said, NASTY: dict(list(said.items())[:30])}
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
        f"tables/{t}.{s}" for t in ("blind", "bounds", "controls") for s in ("md", "csv", "tex")
    } <= names
    assert {
        f"figures/{f}.{s}" for f in ("systems", "bounds", "ladder") for s in ("png", "pdf")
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
    entry = blindcap.report(references, said, "out", train=train, model="none")["systems"][
        "predictions"
    ]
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
    assert "blind" not in entry and "Survives blind" not in Path("out/index.html").read_text()


def test_a_person_is_never_scored_against_their_own_caption():
    references = {1: ["aa_NN", "bb_NN"], 2: ["cc_NN", "dd_NN"]}
    said = {1: "aa_NN bb_NN", 2: "cc_NN dd_NN"}
    blindcap.report(references, {"old": said}, "out", model="none")
    results = blindcap.report(references, {"new": said}, "out", model="none")
    controls = results["systems"]["new"]["controls"]
    assert controls["people"]["precisions"][0] == pytest.approx(0)
    assert controls["system_on_fewer_references"]["precisions"][0] == pytest.approx(0.5)
    assert not list(Path("out").rglob("*old*")), "an earlier report's files do not linger"


@pytest.mark.parametrize("size", [2, 3, 50])
def test_no_image_gets_its_own_nouns(size):
    order = derangement(size, seed=0)
    assert sorted(order) == list(range(size)) and all(i != j for i, j in enumerate(order))


def scenes(size):
    """Tagged, so that no tagger has a say. Every image has words of its own."""
    return {n: f"a_DT red{n}_JJ dog{n}_NN runs{n}_VBZ in_IN the_DT park{n}_NN" for n in range(size)}


def printed_report(cli, references, systems, *flags):
    named = [f"{name}={write(f'{name}.json', captions)}" for name, captions in systems.items()]
    files = ["--references", write("r.json", references), "--predictions", *named]
    return " ".join(cli("report", *files, "--output-dir", "out", *flags).out.split())


def test_room_is_named_only_where_it_exceeds_a_persons(cli):
    # People agree on all but the noun of the place. One system also has every verb wrong.
    references = {
        n: [text.replace("park", place) for place in ("lawn", "yard", "field")]
        for n, text in scenes(30).items()
    }
    wrong_verbs = {n: text.replace("runs", "sits") for n, text in scenes(30).items()}
    systems = {"human_like": scenes(30), "wrong_verbs": wrong_verbs}
    printed = printed_report(cli, references, systems, "--model", "none", "--metrics", "bleu")
    assert "No kind of word stands out for human_like" in printed
    room = load("out/results.json")["systems"]["wrong_verbs"]["room"]
    assert [room["noun"][side]["bleu"][0] for side in ("system", "people", "excess")] == (
        pytest.approx([1 / 7, 1 / 7, 0], abs=1e-6)
    )
    assert room["verb"]["excess"]["bleu"][0] == pytest.approx(1 / 7)
    assert [category for category in room if "bleu_1" in room[category]["clear"]] == ["verb"]
    page = Path("out/index.html").read_text()
    assert "wrong_verbs has the most room in verbs" in page

    assert "human_like leads wrong_verbs by" in printed
    assert "lead of human_like in BLEU-4: verbs" in page
    (pair,) = load("out/results.json")["comparisons"]
    assert pair["difference"]["bleu"][0] == pytest.approx(1 / 7)
    assert pair["masked"]["verb"]["change"]["bleu"][0] == pytest.approx(-1 / 7)
    assert pair["masked"]["noun"]["change"]["bleu"][0] == pytest.approx(0, abs=1e-6)


def test_only_systems_on_the_same_images_are_ranked(cli):
    references = {n: [text, text.replace("in_", "at_")] for n, text in scenes(12).items()}
    captions = {n: text.replace("the_", "a_") for n, text in scenes(12).items()}
    systems = {"a": captions, "b": captions, "few": dict(list(captions.items())[:5])}
    printed = printed_report(cli, references, systems, "--model", "none", "--metrics", "bleu")
    assert "1–2. a (A)" in printed and "1–2. b (A)" in printed and "not comparable" in printed
    assert "few (B)" in printed and ". few" not in printed
    assert [pair["images"] for pair in load("out/results.json")["comparisons"]] == [12, 5, 5]


def test_a_name_that_the_font_lacks_gets_a_key(cli):
    references = {n: [text, text.replace("in_", "at_")] for n, text in scenes(3).items()}
    captions = {n: text.replace("the_", "a_") for n, text in scenes(3).items()}
    printed_report(cli, references, {"模型": captions}, "--model", "none", "--metrics", "bleu")
    assert "System 1,模型" in Path("out/tables/key.csv").read_text()


def test_the_share_above_the_floor_follows_from_the_controls(report):
    entry = load(report / "results.json")["systems"]["plain"]
    floor = max(entry["controls"][name]["accord"] for name in ("other_image", "constant"))
    share = (entry["blind"]["accord"] - floor) / (entry["accord"] - floor)
    assert floor > 0 and entry["recovered_above_floor"]["accord"] == pytest.approx(share)
