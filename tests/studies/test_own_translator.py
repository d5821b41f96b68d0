"""A translator in the system's own style, on systems whose right answers are planted."""

import json
import random
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import load, write

import blindcap
from blindcap.studies.blind import own_style
from blindcap.studies.blind.fairness import weaknesses
from blindcap.studies.blind.result import OwnStyle
from blindcap.support.errors import BlindcapError
from blindcap.translator.decoding.record import SHIPPED_MODEL, model_location
from blindcap.translator.own import cross_fitting, running
from blindcap.translator.own.job import Sentence

SUBJECTS = "dog cat horse cow bird car truck bus bike kite umbrella vase chair boat".split()
PLACES = "fence tree wall window door table bench building river road bridge house".split()
COLOURS = ("red", "blue", "green", "black")
HABIT = "here we see"


def scenes():
    """No two images have the same nouns, so only an image's own caption tells its colour."""
    generator = random.Random(0)
    pairs = [(subject, place) for subject in SUBJECTS for place in PLACES]
    return {f"scene{n}": (generator.choice(COLOURS), *pair) for n, pair in enumerate(pairs)}


SCENES = scenes()
REFERENCES = {
    image: [f"a {colour} {subject} near a {place}", f"a {subject} next to a {place}"]
    for image, (colour, subject, place) in SCENES.items()
}
SEEING = {
    image: f"{HABIT} a {colour} {subject} right next to a {place}"
    for image, (colour, subject, place) in SCENES.items()
}


def answer_about_nouns(results):
    return re.search(r"alone earn\?</b>(.*?)</p>", results._repr_html_())[1]


def first(captions, size):
    return dict(list(captions.items())[:size])


def kept_models(cache):
    return {path: path.stat().st_mtime_ns for path in cache.glob("own-*/*/blindcap.json")}


@pytest.fixture(scope="module")
def planted(cache, tmp_path_factory):
    """The run is interrupted once, as soon as its first model is done."""
    blind = blindcap.Translator.load().translate([scene[1:] for scene in SCENES.values()])
    systems = {"seeing": SEEING, "sightless": dict(zip(SCENES, blind, strict=True))}
    folder = tmp_path_factory.mktemp("own")
    earlier = kept_models(cache)

    def interrupt(_):
        if kept_models(cache) != earlier:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(running, "progress", SimpleNamespace(advance=interrupt))
        blindcap.blind(REFERENCES, systems, "own")
    interrupted = dict(kept_models(cache).items() - earlier.items())
    results = blindcap.blind(REFERENCES, systems, "own", output_dir=folder)
    written = {row["image_id"]: row["caption"] for row in load(folder / "blind-seeing.json")}
    return SimpleNamespace(
        systems=systems, results=results, written=written, interrupted=interrupted
    )


@pytest.fixture
def no_training(monkeypatch):
    def fail(*_):
        raise BlindcapError("Fine-tuning failed.")

    monkeypatch.setattr(running, "process_pool", fail)


@pytest.fixture
def few_suffice(monkeypatch):
    monkeypatch.setattr(own_style, "FEWEST_SENTENCES", 50)


@pytest.mark.slow
def test_a_habit_is_learned_and_a_colour_is_recovered_at_chance(planted):
    written = planted.written
    assert sum(text.startswith(HABIT) for text in written.values()) >= 0.95 * len(SCENES)
    with_colour = [image for image, text in written.items() if set(COLOURS) & set(text.split())]
    assert len(with_colour) >= 0.9 * len(SCENES)
    right = sum(SCENES[image][0] in written[image].split() for image in with_colour)
    # Three standard errors of a chance of one in four.
    assert right / len(with_colour) == pytest.approx(0.25, abs=0.1)
    blind = planted.results["systems"]["seeing"]["blind"]
    assert blind["no_share"] == {} and blind["gap"]["intervals"]["cider_d"][0] > 0


@pytest.mark.slow
def test_a_system_that_is_a_blind_translator_keeps_about_all_of_its_score(planted):
    blind = planted.results["systems"]["sightless"]["blind"]
    assert blind["recovered"]["rouge_l"] == pytest.approx(1, abs=0.1)
    assert blind["recovered"]["cider_d"] == pytest.approx(1, abs=0.1)


@pytest.mark.slow
def test_an_interruption_keeps_the_finished_model(planted, cache):
    assert len(planted.interrupted) == 1
    assert planted.interrupted.items() <= kept_models(cache).items()


@pytest.mark.slow
def test_only_a_system_without_a_fair_share_gets_its_own_translator(
    planted, few_suffice, no_training, cli
):
    # These references are as long as the sightless system's captions, and the other's are longer.
    references = {image: [text] for image, text in planted.systems["sightless"].items()}
    files = [write(f"{name}.json", captions) for name, captions in planted.systems.items()]
    flags = ["--references", write("r.json", references), "--predictions", *files]
    printed = cli("blind", *flags, "--output-dir", "out").out
    results = load("out/results.json")
    assert "own_style" in results["systems"]["seeing"]["blind"]
    assert "own_style" not in results["systems"]["sightless"]["blind"]
    assert {row["image_id"]: row["caption"] for row in load("out/blind-seeing.json")} == (
        planted.written
    )
    fields = dict(field.split(":", 1) for field in results["signature"].split("|"))
    shipped, own = fields["translator"].split(",")
    assert shipped.startswith("blindcap-translator") and own == "own-style-1(seeing)"
    assert fields["engine"] == "ctranslate2"
    assert "own style" in printed and "shipped" in printed
    named = json.loads(cli("blind", *flags, "--model", "blindcap", "--json").out)
    assert "own-style" not in named["signature"]


def test_the_time_is_said_first_and_a_failure_leaves_the_shipped_translator(
    few_suffice, no_training, caplog
):
    results = blindcap.blind(REFERENCES, first(SEEING, 120), metrics="bleu")
    assert caplog.text.index("takes about 1 minute") < caplog.text.index("Fine-tuning failed")
    assert results["systems"]["predictions"]["blind"]["no_share"]["bleu_4"] == "length"


def test_the_light_install_says_what_to_install(few_suffice, no_training, monkeypatch):
    monkeypatch.setattr(own_style, "find_spec", lambda name: name != "torch")
    results = blindcap.blind(REFERENCES, first(SEEING, 120), metrics="bleu")
    assert any(warning.endswith("pip install torch") for warning in results["warnings"])


def test_too_few_sentences_name_the_way_out_and_the_rest_still_comes(no_training):
    few = first(SEEING, 10)
    unasked = blindcap.blind(REFERENCES, few, metrics="bleu")
    assert "blind" in unasked["systems"]["predictions"]
    asked = blindcap.report(REFERENCES, few, "out", model="own", metrics="bleu", categories="noun")
    assert "bounds" in asked["systems"]["predictions"] and Path("out/index.html").exists()
    for results in (unasked, asked):
        assert any("too few" in text and "--style-from" in text for text in results["warnings"])
    with pytest.raises(BlindcapError, match=r"too few sentences.* one half has 5.*style_from="):
        blindcap.blind(REFERENCES, few, "own")


def test_style_from_is_learned_but_never_for_a_scored_image(monkeypatch, refused):
    lessons = []

    def note(given, _):
        lessons.extend(given)
        raise BlindcapError("Stop here.")

    monkeypatch.setattr(own_style, "run_jobs", note)
    scored = first(SEEING, 10)
    flags = ["blind", "--references", write("r.json", REFERENCES), "--model", "own"]
    flags += ["--style-from", write("all.json", SEEING), "--predictions", write("a.json", scored)]
    assert "Stop here" in refused(*flags)
    for lesson in lessons[:2]:
        translated = {sentence.image for sentence in lesson.held_out}
        assert len(translated) == 5 and translated < scored.keys()
        learned = sorted(sentence.image for sentence in lesson.training)
        assert learned == sorted(SEEING.keys() - translated)
    second = write("b.json", scored)
    assert "--style-from a=all.json" in refused(*flags, second)
    flags[flags.index("--style-from") + 1] = "b=all.json"
    assert "Stop here" in refused(*flags, second)


def test_each_sentence_goes_to_a_translator_that_read_nothing_of_its_image():
    sentences = [Sentence(str(n // 3), [f"noun{n}"], f"a noun{n}") for n in range(60)]
    fitting = cross_fitting.CrossFitting("start", sentences, [], seed=3)

    def naming_its_images(lesson):
        images = " ".join(sentence.image for sentence in lesson.training)
        return SimpleNamespace(
            work_ahead=lambda *_: (),
            translate_tokens=lambda nouns, _: [f"{noun} {images}" for (noun,) in nouns],
        )

    written = fitting.translate(list(map(naming_its_images, fitting.fold_jobs())), 0)
    for sentence, text in zip(sentences, written, strict=True):
        noun, *read = text.split()
        assert [noun] == sentence.nouns and len(read) == 30 and sentence.image not in read


def test_a_shorter_translation_is_compared_at_equal_length():
    # The translator gets no noun from the padding, so what it writes is the system less that.
    scenes = first(SCENES, 30)
    short = blindcap.Translator.load().translate([scene[1:] for scene in scenes.values()])
    padded = {image: f"{text}. It is so." for image, text in zip(scenes, short, strict=True)}
    references = {image: [f"{text} it is so"] for image, text in zip(scenes, short, strict=True)}
    results = blindcap.blind(references, padded, "blindcap", metrics="bleu")
    blind = results["systems"]["predictions"]["blind"]
    assert blind["recovered"]["bleu"][3] < 0.8 and blind["no_share"]["bleu_4"] == "length"
    assert blind["at_equal_length"]["recovered"]["bleu"][3] == pytest.approx(1)
    said = answer_about_nouns(results)
    assert "cut to equal length" in said and "100.0%" in said and "ahead" not in said


def test_no_system_is_called_ahead_of_a_weak_translator():
    findings = ["bilateral pleural effusion with atelectasis", "cardiomegaly and pulmonary edema"]
    captions = {f"x{n}": findings[n % 2] for n in range(20)}
    references = {image: [text, "no pneumothorax is seen"] for image, text in captions.items()}
    results = blindcap.blind(references, captions, "blindcap", metrics="bleu")
    blind = results["systems"]["predictions"]["blind"]
    assert "unfamiliar_words" in blind["weak_translator"]
    assert blind["gap"]["intervals"]["bleu"][0][0] > 0
    said = answer_about_nouns(results)
    assert "At least" in said and "ahead" not in said


@pytest.mark.parametrize(("with_a_quarter", "signs"), [(1.1, []), (3.0, ["still_learning"])])
def test_a_loss_that_still_falls_steeply_is_a_weakness(with_a_quarter, signs):
    own = OwnStyle(2, 1000, 3, loss=1.0, loss_with_a_quarter=with_a_quarter)
    assert weaknesses(coverage=0.9, familiar_share=0.5, own=own) == signs


def test_a_folder_named_own_wins(no_training):
    Path("own").symlink_to(model_location(SHIPPED_MODEL))
    results = blindcap.blind(REFERENCES, first(SEEING, 5), "own", engine="ctranslate2")
    assert "translator:blindcap-translator" in results["signature"]
