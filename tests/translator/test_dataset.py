from collections import Counter
from pathlib import Path

import datasets
import pytest
from helpers import load, serving_folder, write, zipped

import blindcap
from blindcap.support.bundled import load_script
from blindcap.translator.pairs.builder import build_pairs
from blindcap.translator.pairs.sources import PairSettings

TRAIN = {
    1: ["A_DT woman_NN eats_VBZ food_NN at_IN a_DT table_NN", "a_DT dog_NN and_CC a_DT dog_NN"],
    2: ["it_PRP sleeps_VBZ"],
    3: ["a_DT cat_NN"],
}


def test_pairs():
    builder = load_script("datasets_scripts/noun_permutations.py").NounPermutations
    assert issubclass(builder, datasets.GeneratorBasedBuilder)
    rows = blindcap.build_dataset(write("train", TRAIN))["train"].to_list()
    assert [(row["image_id"], row["nouns"], row["caption"]) for row in rows] == [
        ("1", ["woman", "food", "table"], "a woman eats food at a table"),
        ("1", ["dog", "dog"], "a dog and a dog"),
        ("2", [], "it sleeps"),
        ("3", ["cat"], "a cat"),
    ]
    assert all(sorted(row["source"].split()) == sorted(row["nouns"]) for row in rows)


def test_the_number_of_pairs_is_spread_evenly_over_captions_and_orders():
    pairs = blindcap.build_dataset(write("train", TRAIN), num_pairs=2402)["train"]
    assert sorted(Counter(pairs["caption"]).values()) == [600, 600, 601, 601]
    orders = Counter(source for source in pairs["source"] if "woman" in source)
    assert len(orders) == 6 and min(orders.values()) > 70


def test_changed_input_or_settings_never_meet_a_stale_cache():
    def sources(**settings):
        return blindcap.build_dataset("train", **{"num_pairs": 40} | settings)["train"]["source"][:]

    write("train", TRAIN)
    first = sources()
    assert sources() == first and sources(seed=1) != first and len(sources(num_pairs=5)) == 5
    assert "sleeps" in sources(keep="noun,verb") and "sleeps" not in first
    write("train", TRAIN | {3: ["a_DT cow_NN"]})
    assert "cow" in sources()
    write("train", TRAIN | {3: ["a_DT cow_VB"]})
    assert "cow" not in sources()


def test_validation_and_test_images_are_kept_out_and_counted(cli):
    files = (
        write("train", TRAIN),
        write("validation", {1: "a_DT man_NN"}),
        write("test", "3.jpg\n9.jpg\n"),
    )
    for _ in range(2):  # The second run comes from the cache, and says the same.
        done = cli(
            "dataset",
            "--train",
            files[0],
            "--validation",
            files[1],
            "--test",
            files[2],
            "--output_dir",
            "out",
        )
        assert "Dropped 2 images (3 captions)" in done.err
    for streaming in (False, True):
        loaded = datasets.load_dataset("out", streaming=streaming)
        images = {name: [row["image_id"] for row in split] for name, split in loaded.items()}
        assert images == {"train": ["2"], "validation": ["1"], "test": ["3"]}


def test_refusals(refused):
    train = write("train", TRAIN)
    assert "no caption left" in refused(
        "dataset", "--train", train, "--test", train, "--output-dir", "o"
    )
    write("mine/notes.csv", "kept")
    assert "holds other files" in refused("dataset", "--train", train, "--output-dir", "mine")


def test_coco_2014_through_the_download_manager(tmp_path, monkeypatch, cli):
    def annotations(image, caption):
        return {
            "images": [{"id": image}],
            "annotations": [{"image_id": image, "id": 0, "caption": caption}],
        }

    members = {
        "annotations/captions_train2014.json": annotations(9, "A dog sleeps on a couch."),
        "annotations/captions_val2014.json": annotations(42, "Two red cars."),
        "annotations/instances_train2014.json": {},
    }
    write("site/annotations_trainval2014.zip", zipped(members))
    with serving_folder(tmp_path / "site") as url:
        monkeypatch.setenv("BLINDCAP_COCO_URL", f"{url}/gone.zip")
        with pytest.raises(blindcap.BlindcapError, match="Cannot download"):
            blindcap.build_dataset(coco2014=True)
        monkeypatch.setenv("BLINDCAP_COCO_URL", f"{url}/annotations_trainval2014.zip")
        cli("dataset", "--dataset_name", "coco2014", "--output_dir", "out")
    loaded = datasets.load_dataset("out")
    assert (loaded["train"]["nouns"][:], loaded["validation"]["image_id"][:]) == (
        [["dog", "couch"]],
        ["42"],
    )
    assert "annotators of MS COCO" in Path("out/README.md").read_text()
    cli(
        "train",
        "--dataset_name",
        "coco2014",
        "--max_steps",
        1,
        "--hidden_size",
        64,
        "--output_dir",
        "m",
    )
    assert blindcap.Translator.load("m").record.training_images == ["9"]


def test_real_leak(data):
    from blindcap.translator.pairs.sources import PairSettings, read_splits

    names = ("train2017_sample.csv", "karpathy_val_images.txt", "karpathy_test_images.txt")
    settings = PairSettings(*([str(data / "coco" / name)] for name in names))
    assert read_splits(settings).dropped_images == 170 + 167


def test_folders_of_one_name_each_load_their_own_pairs(cli, sample):
    for folder, size in (("a/pairs", 160), ("b/pairs", 16), ("a/pairs", 48)):
        cli("dataset", "--train", sample.train, "--num-pairs", size, "--output-dir", folder)
        assert len(datasets.load_dataset(folder)["train"]) == size


def test_a_users_own_dataset_folders_of_one_name_stay_apart():
    for folder, caption in (("a/mine", "a dog"), ("b/mine", "a cat"), ("a/mine", "a bus")):
        write(
            f"{folder}/README.md",
            "---\nconfigs:\n- config_name: default\n  data_files: t.json\n---",
        )
        write(f"{folder}/t.json", [{"image_id": 1, "caption": caption}])
        assert blindcap.read_captions(folder) == {"1": [caption]}


PARAGRAPHS = {
    1: ["A dog sleeps on a couch. It is asleep.\n\nThere is a lamp."],
    2: ["A man holds a kite. The sky is blue."],
}


def test_by_sentence_makes_a_pair_of_each_sentence_and_records_it(cli):
    done = cli("dataset", "--train", write("t", PARAGRAPHS), "--by-sentence", "--output-dir", "p")
    rows = datasets.load_dataset("p")["train"].to_list()
    assert [(row["image_id"], row["nouns"], row["caption"]) for row in rows] == [
        ("1", ["dog", "couch"], "a dog sleeps on a couch"),
        ("1", [], "it is asleep"),
        ("1", ["lamp"], "there is a lamp"),
        ("2", ["man", "kite"], "a man holds a kite"),
        ("2", ["sky"], "the sky is blue"),
    ]
    assert "One sentence of a caption" in Path("p/README.md").read_text()
    assert "Each sentence of a caption is a pair" in done.err
    assert len(build_pairs(PairSettings(["t"])).splits["train"]) == 5
    assert len(build_pairs(PairSettings(["t"], by_sentence=False)).splits["train"]) == 2


def test_training_by_sentence_is_recorded_validated_and_predicted_by_sentence(cli):
    flags = ["--train_file", write("t", PARAGRAPHS), "--output_dir", "m", "--hidden_size", 64]
    flags += ["--max_steps", 3]
    held_out = write("v", {3: ["A cat sits on a bed. There is a window."]})
    done = cli("train", *flags, "--validation_file", held_out, "--do_predict")
    record = load("m/blindcap.json")
    assert (record["data"]["by_sentence"], record["data"]["pairs"]) == (True, 5)
    bleu_4 = 100 * record["results"]["eval_bleu"]
    assert f"{bleu_4:.1f}, on 1 image, translating the kept words of each sentence" in done.err
    (predicted,) = load("m/predictions.json")
    assert predicted["nouns"] == ["cat", "bed", "window"]
