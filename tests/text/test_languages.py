"""Captions in other languages than English."""

import json
import shutil

import pytest
from helpers import load, write

import blindcap
from analysis.weights.spice.data import read_rows
from blindcap.support.files import cache_dir
from blindcap.text.tagging.pipeline import find_pipeline

CHINESE = {1: ["一只狗在草地上跑。"], 2: ["两只猫在沙发上睡觉。"]}
GERMAN = {
    n: [f"Ein {who} {does} auf der {place}.", f"Der {who} ist auf einer {place}."]
    for n, (who, does, place) in enumerate(
        (who, does, place)
        for who in ("Hund", "Mann", "Junge")
        for does in ("läuft", "sitzt")
        for place in ("Wiese", "Straße", "Bank")
    )
}


def test_unsegmented_text_is_refused_with_the_flag_that_works(cli, refused):
    flags = ["score", "--references", write("r", CHINESE), "--predictions"]
    flags.append(write("p", {1: "一只猫在跑。", 2: "两只猫。"}))
    assert "--language zh" in refused(*flags)
    assert "--segmenter jieba" in refused(*flags, "--language", "zh", "--segmenter", "spaces")
    results = json.loads(
        cli(*flags, "--language", "zh-CN", "--segmenter", "characters", "--json").out
    )
    # Of the 8 characters, only the first caption's cat is in no reference.
    assert results["systems"]["p"]["precisions"][0] == pytest.approx(7 / 8)
    assert "language:zh|segmenter:characters" in results["signature"] and not results["warnings"]
    with pytest.raises(blindcap.BlindcapError, match="language= zh"):
        blindcap.Scorer(CHINESE)


def test_every_way_in_takes_the_language():
    scorer = blindcap.Scorer(CHINESE, "rouge_l", language="zh")
    assert scorer.rewards([1], ["一只狗在草地上跑"]).tolist() == [1]
    module = blindcap.load_metric("rouge_l")
    assert (
        module.compute(predictions=["狗跑"], references=[["狗跑。"]], language="zh")["rouge_l"] == 1
    )
    pair = {"a": "一只狗在跑", "b": "两辆汽车", "preferred": "a", "references": CHINESE[1]}
    found = blindcap.agree(write("pairs.json", [pair]), language="zh")["sets"]["pairs"]["metrics"]
    assert found["rouge_l"]["accuracy"] == 1 and "accord" not in found
    with pytest.raises(blindcap.BlindcapError, match="accord is for English"):
        blindcap.Scorer(CHINESE, "accord", language="zh")


def test_coco_cns_published_scores(data):
    references = {
        r["image_id"]: r["references"]
        for r in read_rows(data / "languages/zh_coco_cn_test.jsonl.gz")
    }
    rows = read_rows(data / "languages/zh_coco_cn_systems.jsonl.gz")
    published = {
        "coco-cn": (0.317, 0.846),
        "coco-mt": (0.302, 0.862),
        "flickr8k-cn": (0.101, 0.229),
        "aic-icc": (0.074, 0.246),
    }
    for name, expected in published.items():
        own = {row["image_id"]: row for row in rows if row["system"] == name}
        captions = {image: row["candidate"] for image, row in own.items()}
        results = blindcap.score(
            references, captions, language="zh", segmenter="spaces", per_image=True
        )
        entry = results["systems"]["predictions"]
        assert (entry["bleu"][3], entry["cider_d"]) == pytest.approx(expected, abs=1e-3)
        theirs = sorted(row["scores"]["CIDEr"] for row in own.values())
        assert sorted(row["cider_d"] for row in entry["per_image"].values()) == pytest.approx(
            theirs, abs=1e-3
        )


@pytest.mark.parametrize(
    ("language", "segmenter", "published"),
    [
        ("zh", "characters", (0.2275, 0.6524)),
        ("zh", "jieba", (0.1085, 0.3837)),
        ("ja", "spacy", (0.2367, 0.4801)),
        ("fr", "spaces", (0.1698, 0.491)),
    ],
)
def test_published_scores_of_translated_captions(language, segmenter, published, data):
    """Their BLEU takes the shortest reference's length, so no brevity penalty applies."""
    path = data / "languages/translated_7_languages.jsonl.gz"
    results = blindcap.score(
        path,
        path,
        language=language,
        segmenter=segmenter,
        prediction_column="candidate",
        brevity_penalty=False,
        resamples=0,
    )
    (entry,) = results["systems"].values()
    assert (entry["bleu"][3], entry["cider_d"]) == pytest.approx(published, abs=0.001)


@pytest.fixture(scope="module")
def german_tagger(users_cache):
    """It is fetched once for a machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BLINDCAP_CACHE", users_cache)
        folder = find_pipeline("de_core_news_sm").folder
    for path in (folder, folder.with_name(f"{folder.name}.json")):
        if path.exists() and path.parent.name == "taggers":
            (cache_dir() / "taggers").mkdir(exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copy)(
                path, cache_dir() / "taggers" / path.name
            )


def test_german_from_pairs_to_the_report(cli, refused, german_tagger):
    assert blindcap.tag(["Das Essen steht auf dem Tisch."], language="de") == [
        list(zip("das essen steht auf dem tisch".split(), "DT NN VB IN DT NN".split(), strict=True))
    ]
    files = ["--references", write("r", {f"x{n}": group[1:] for n, group in GERMAN.items()})]
    files += ["--predictions", write("p", {f"x{n}": group[0] for n, group in GERMAN.items()})]
    printed = cli("report", *files, "--language", "de", "--output-dir", "out", "--resamples", 0)
    assert "blindcap train --language de" in printed.err
    bounds = load("out/results.json")["systems"]["p"]["bounds"]
    # Of six words, "auf" and "der" match, and the two nouns.
    assert bounds["noun"]["lower"]["precisions"][0] == pytest.approx((1 + 1) / 6)

    cli("dataset", "--train", write("train", GERMAN), "--language", "de", "--output-dir", "pairs")
    cli(
        "train",
        "--dataset_name",
        "pairs",
        "--max_steps",
        1,
        "--hidden_size",
        16,
        "--output_dir",
        "m",
    )
    assert load("m/blindcap.json")["language"] == "de"
    cli("blind", *files, "--language", "de", "--model", "m", "--output-dir", "blind")
    assert sorted(load("blind/nouns-p.json")[0]["caption"].split()) == ["hund", "wiese"]
    assert "--language" in refused("blind", *files, "--model", "m")
    assert "blindcap train" in refused("blind", *files, "--language", "de")
