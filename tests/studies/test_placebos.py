"""The table of placebos, run over the leads, their causes, the room and the blind share."""

import pytest
from placebos import PLACEBOS, as_sentences, edited, unchanged

import blindcap
from blindcap.translator.decoding.record import SHIPPED_MODEL

each_placebo = pytest.mark.parametrize("name", PLACEBOS)


@pytest.fixture(scope="module")
def results(data):
    truth = blindcap.read_captions(data / "coco/karpathy_test_references.json")
    system = blindcap.read_captions(data / "systems/blip2.json")
    images = list(truth)[:600]
    captions = as_sentences({image: system[image][0] for image in images})
    systems = {name: edited(captions, placebo.edit) for name, placebo in PLACEBOS.items()}
    return blindcap.report(
        {image: truth[image] for image in images},
        {"original": edited(captions, unchanged), **systems},
        None,
        metrics="bleu",
        baseline="original",
        model=SHIPPED_MODEL,
        engine="ctranslate2",
        noun_orders=1,
    )


def pair_of(results, name):
    return next(pair for pair in results["comparisons"] if pair["second"] == name)


@each_placebo
def test_the_lead(results, name):
    pair = pair_of(results, name)
    assert (pair["adjusted_p_values"]["bleu"][3] < 0.05) == PLACEBOS[name].loses
    assert pair["difference"]["bleu"][3] >= 0


@each_placebo
def test_the_causes(results, name):
    placebo = PLACEBOS[name]
    pair = pair_of(results, name)
    named = {cause["cause"] for cause in pair["causes"]}
    assert set(placebo.must_name.split()) <= named
    assert named <= {*placebo.must_name.split(), *placebo.may_name.split()}
    if "length" in named and "empty" not in named:
        assert (
            pair["at_equal_length"]["difference"]["bleu"][3] < 0.8 * pair["difference"]["bleu"][3]
        )


@each_placebo
def test_the_room(results, name):
    def with_room(system):
        room = results["systems"][system]["room"]
        return {category for category in room if "bleu_4" in room[category]["clear"]}

    assert with_room(name) <= {*with_room("original"), *PLACEBOS[name].may_have_room.split()}


@each_placebo
def test_the_blind_share(results, name):
    placebo = PLACEBOS[name]
    blind = results["systems"][name]["blind"]
    if "bleu_4" not in blind["no_share"]:
        assert blind["recovered"]["intervals"]["bleu"][3][0] <= 1
        assert placebo.may_have_share
    if placebo.keeps_nouns:
        assert blind["bleu"] == results["systems"]["original"]["blind"]["bleu"]
