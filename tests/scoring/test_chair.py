import pytest
from helpers import serving_folder, write

import blindcap

SYNONYMS = """person, man, woman
dog, puppy
couch, sofa
hot dog
chair, seat
toilet
knife
bear
teddy bear
"""
# CHAIRs and CHAIRi in the OPERA paper (Huang et al. 2024). No reimplementation reached the 14.7.
PUBLISHED = {
    "llava-1.5": {"greedy": (45.0, None), "beam": (48.8, 13.9), "opera": (44.6, 12.8)},
    "instructblip": {"greedy": (58.8, 23.7), "beam": (55.6, 15.8), "opera": (46.4, 14.2)},
}


def chair(references, predictions, objects, **options):
    options = {"metrics": "chair", "synonyms": write("synonyms.txt", SYNONYMS)} | options
    return blindcap.score(references, predictions, objects=objects, per_image=True, **options)


def test_worked_example():
    predictions = {
        1: "Two puppies and a man on a sofa/bench, and a man.",  # 4 mentions; both men are invented
        2: "Women eat a hot dog with knives.",  # 3; the references vouch for the knife
        3: "A teddy bear on the seat of a toilet.",  # 2; this seat is no chair
        4: "A bear.",  # Without labels.
    }
    references = {1: ["a pet"], 2: ["a knife"], 3: ["a bathroom"], 4: ["a forest"]}
    objects = {1: ["dog", "couch", "chair"], 2: ["person", "hot dog"], 3: ["toilet"]}
    results = chair(references, predictions, objects)
    entry = results["systems"]["predictions"]
    found = [entry[key] for key in ("chair_s", "chair_i", "object_recall")]
    assert found == pytest.approx([2 / 3, 3 / 9, 6 / 7])
    hallucinated = [row["hallucinated"] for row in entry["per_image"].values()]
    assert hallucinated == [["man", "man"], [], ["teddy bear"], None]
    assert entry["per_image"]["4"]["chair_s"] is None
    assert any("leaves out 1 image without labels" in text for text in results["warnings"])


def test_cocos_instances_files_are_pooled():
    def instances(image, annotations):
        categories = [{"id": 18, "name": "dog"}]
        return {"images": [{"id": image}], "annotations": annotations, "categories": categories}

    files = [
        write("train.json", instances(1, [{"image_id": 1, "category_id": 18}])),
        write("val.json", instances(2, [])),
    ]
    results = chair({1: ["a pet"], 2: ["a field"]}, {1: "a dog", 2: "a dog"}, files)
    assert results["systems"]["predictions"]["chair_s"] == 0.5


@pytest.mark.parametrize(
    ("objects", "message"),
    [(None, "Add objects="), ({9: ["dog"]}, "no labels for any"), ({1: "dog"}, "not a list")],
)
def test_refusals(objects, message):
    with pytest.raises(blindcap.BlindcapError, match=message):
        chair({1: ["a pet"]}, {1: "a dog"}, objects)


def test_fetched_synonyms_must_have_the_checksum(tmp_path, monkeypatch):
    monkeypatch.setenv("BLINDCAP_CACHE", "cache")
    with serving_folder(tmp_path) as url, pytest.raises(blindcap.BlindcapError, match="synonyms="):
        monkeypatch.setenv("BLINDCAP_SYNONYMS_URL", f"{url}/synonyms.txt")
        chair({1: ["a pet"]}, {1: "a dog"}, {1: ["dog"]}, synonyms=None)


def test_the_published_figures_with_fetched_synonyms(data, monkeypatch):
    files = {
        f"{model} {decoder}": next(data.glob(f"long/{model}*{decoder}*"))
        for model in PUBLISHED
        for decoder in PUBLISHED[model]
    }
    # The labels hold the references' mentions already.
    references = {i: ["none"] for path in files.values() for i in blindcap.read_captions(path)}
    objects = data / "chair/coco2014_objects.json.gz"
    monkeypatch.setenv("BLINDCAP_CACHE", "cache")
    with serving_folder(data / "chair") as url:
        monkeypatch.setenv("BLINDCAP_SYNONYMS_URL", f"{url}/synonyms.txt")
        chair(references, files, objects, synonyms=None, resamples=0)
    for name, entry in chair(references, files, objects, synonyms=None)["systems"].items():
        sentences, mentions = PUBLISHED[name.split()[0]][name.split()[1]]
        assert 100 * entry["chair_s"] == pytest.approx(sentences, abs=1), name
        assert mentions is None or 100 * entry["chair_i"] == pytest.approx(mentions, abs=1), name


def test_synonyms_of_three_words_and_with_an_apostrophe():
    synonyms = write("own.txt", "sign, no parking sign\ntoilet, men's room\ncat, kitten")
    results = blindcap.score(
        {1: ["a cat"]},
        {1: "A cat by two no parking signs and the men's room."},
        metrics=blindcap.Chair({1: ["cat"]}, synonyms),
        per_image=True,
    )
    row = results["systems"]["predictions"]["per_image"]["1"]
    assert row["hallucinated"] == ["no parking sign", "men's room"] and row["chair_i"] == 2 / 3


@pytest.mark.parametrize(
    ("present", "likely", "caption", "cover", "cog"),
    [
        # "ground" names the grass, and so never reaches the likely road.
        (["dog", "grass"], ["road", "bird"], "A dog lies on the ground.", 1, 0),
        # Both "tree" and "bush" go to the forest, which lists them first.
        (["forest", "tree"], ["bird"], "A tree stands by a bush.", 1 / 2, 0),
        (["dog"], ["grass", "road"], "A dog sniffs the ground by a street.", 1, 1),
    ],
)
def test_a_word_credits_one_object_as_in_ambers_script(present, likely, caption, cover, cog):
    relation = {"grass": ["ground"], "road": ["street", "ground"], "forest": ["tree", "bush"]}
    relation |= {"tree": ["bush"]}
    labels = [{"id": 1, "truth": present, "hallu": likely}]
    results = chair(None, {1: caption}, labels, synonyms=write("relation.json", relation))
    entry = results["systems"]["predictions"]
    assert (entry["amber_cover"], entry["amber_cog"]) == (cover, cog)


def test_labels_and_synonyms_inside_a_markdown_fence():
    objects = write("objects.json", '```json\n{"1": ["dog"]}\n```\n')
    synonyms = write("fenced.txt", "```\ndog, puppy\ncat\n```")
    results = chair(None, {1: "a puppy and a cat"}, objects, synonyms=synonyms)
    assert results["systems"]["predictions"]["chair_i"] == 1 / 2
