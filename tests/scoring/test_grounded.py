"""grounded with a tiny model of random weights, and with a server whose answers are known."""

import json
import math
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tiny_captioners as tiny
import torch
from helpers import serving

import blindcap
from analysis.claims.sets import placebos_of
from blindcap.scoring.accord.metric import Accord
from blindcap.scoring.grounded.local import LocalChecker
from blindcap.scoring.grounded.question import QUESTION
from blindcap.scoring.grounded.verdicts import verdicts_on
from blindcap.text.facts.parsing import facts_of

TRUE = "A brown dog is sleeping on a red couch, and the lamp is tall. The table is small."
FALSE = "A giraffe is behind a purple piano."
THERE = {*"dog couch sofa lamp table brown red tall small sleeping wall window".split()}
GRAMMAR = {*"there is are a the on".split()}


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(tiny, "_WORDS", [*tiny._WORDS, "Yes", "No"])
    return tiny.save("checker", *tiny.build("chat"))


@pytest.fixture
def server(monkeypatch, tmp_path):
    """It says yes, at odds of 99 to 1, if it knows all the words of a statement."""
    monkeypatch.setenv("BLINDCAP_CACHE", str(tmp_path / "cache"))

    class Handler(BaseHTTPRequestHandler):
        asked, refuses_probabilities, says = [], False, None

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            statement = request["messages"][0]["content"][-1]["text"].partition("? ")[2]
            self.asked.append(statement)
            words = ["Yes", "No"][
                :: 1 if set(blindcap.tokenize(statement)) <= THERE | GRAMMAR else -1
            ]
            tokens = [
                {"token": word, "logprob": math.log(chance)}
                for word, chance in zip(words, (0.99, 0.01), strict=True)
            ]
            choice = {"message": {"content": self.says or f"{words[0]}."}}
            status, body = 200, {"model": "eyes", "choices": [choice]}
            if request.get("logprobs") and self.refuses_probabilities:
                status, body = 400, {"error": {"message": "logprobs is not supported"}}
            elif request.get("logprobs"):
                choice["logprobs"] = {"content": [{"top_logprobs": tokens}]}
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with serving(Handler) as url:
        Handler.flags = {"grounded_url": url, "grounded_model": "eyes", "images": "pictures"}
        yield Handler


def scored(server, texts, images=1, **options):
    if not Path("pictures").exists():
        tiny.write_set(images)
    systems = {name: dict.fromkeys(range(1, images + 1), text) for name, text in texts.items()}
    return blindcap.score(None, systems, metrics="grounded", **server.flags, **options)


def test_answers_on_a_picture_read_once_equal_those_of_whole_prompts(model):
    (picture,) = tiny.write_set(1)
    statements = ["a dog is here .", "a red car is on the street .", "boat"]
    checker = LocalChecker(model)
    loaded = checker._loaded
    yes, no = loaded.tokenizer.convert_tokens_to_ids(["Yes", "No"])
    expected = []
    for statement in statements:
        with torch.no_grad():
            inputs = loaded.inputs([picture], QUESTION.format(statement=statement), {})
            logits = loaded.model(**inputs).logits[0, -1]
        expected.append(float(logits[yes] - logits[no]))
    found = checker.log_odds(Path("pictures/1.png").read_bytes(), statements)
    assert found == pytest.approx(expected, abs=1e-4) and len(set(found)) == 3


def test_each_picture_is_read_once_and_again_only_if_it_changes(model, monkeypatch):
    pictures, seen = tiny.write_set(3), []
    log_odds = LocalChecker.log_odds
    monkeypatch.setattr(
        LocalChecker, "log_odds", lambda *given: seen.append(given[1]) or log_odds(*given)
    )
    systems = {name: dict.fromkeys("123", f"A red {name}.") for name in ("dog", "car")}
    options = {"metrics": "grounded", "grounded_model": model, "images": "pictures"}
    assert "grounded_model:checker+" in blindcap.score(None, systems, **options)["signature"]
    assert len(seen) == 3
    pictures[0].rotate(90).save("pictures/1.png")
    blindcap.score(None, systems, **options)
    assert len(seen) == 4


def test_precision_is_graded_and_facts_are_listed(server):
    entry = scored(server, {"a": "A dog. A giraffe."}, per_image=True)["systems"]["a"]
    beliefs = [1 / (1 + math.exp(-2) / odds) for odds in (99, 1 / 99)]
    assert entry["grounded_precision"] == pytest.approx(sum(beliefs) / 2)
    false = [{"statement": "There is a giraffe.", "kind": "object"}]
    assert entry["per_image"]["1"]["not_seen"] == false


def test_no_placebo_wins_and_false_facts_cost(server):
    texts = [TRUE, *placebos_of(TRUE).values(), f"{TRUE} {FALSE}", FALSE]
    found = scored(server, {f"s{n}": text for n, text in enumerate(texts)}, resamples=0)["systems"]
    real, *placebos, with_false, false = (found[f"s{n}"]["grounded"] for n in range(len(texts)))
    assert max(placebos) == pytest.approx(real)
    assert 0 == false < with_false < real


def test_a_synonym_earns_nothing_and_is_not_marked(server):
    texts = {"once": "A red couch.", "twice": "A red couch. The sofa is red."}
    found = scored(server, texts, per_image=True, resamples=0)["systems"]
    assert found["twice"]["grounded"] == found["once"]["grounded"] > 0
    assert found["twice"]["per_image"]["1"]["seen"] == found["once"]["per_image"]["1"]["seen"]


def test_a_word_that_is_true_of_anything_counts_only_if_it_is_doubted():
    facts = facts_of("A red couch. The couch is discernible and recognizable.")
    answers = [-6.0 if fact.predicate == "recognizable" else 3.0 for fact in facts]
    verdicts = verdicts_on(facts, answers, Accord().model.lexicon)
    assert [one.fact.predicate for one in verdicts] == ["red", "", "recognizable"]


def test_a_wider_name_and_mere_nearness_add_nothing():
    facts = facts_of("A cat and a lamp. There is a pet. There is a mammal. The cat is near a lamp.")
    verdicts = verdicts_on(facts, [3.0] * len(facts), Accord().model.lexicon)
    assert [one.fact.statement for one in verdicts] == ["There is a cat.", "There is a lamp."]


def test_a_tie_in_inventions_is_said_in_whole_words(server, cli):
    tiny.write_set(10)
    for name, text in {"a": TRUE, "b": f"{TRUE} {TRUE}"}.items():
        Path(f"{name}.json").write_text(json.dumps(dict.fromkeys(range(1, 11), text)))
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in server.flags.items()]
    printed = cli("score", "--predictions", "a.json", "b.json", "--metrics=grounded", *flags).out
    assert "invent equally many facts." in " ".join(printed.split())


def test_a_fact_is_no_truer_than_its_things():
    facts = facts_of("A red cup is on a couch.")
    answers = [-6.0 if fact.statement == "There is a cup." else 3.0 for fact in facts]
    verdicts = verdicts_on(facts, answers, Accord().model.lexicon)
    assert [one.fact.statement for one in verdicts if one.label == "seen"] == ["There is a couch."]


def test_hallucinating_less_is_told_from_saying_less(server):
    texts = {
        "true": TRUE,
        "false": f"{FALSE} {TRUE} A green bus.",
        "silent": "The picture shows a scene.",
    }
    pairs = scored(server, texts, images=10)["comparisons"]
    assert [pair["hallucinates_less"] for pair in pairs] == ["true", None, None]


def test_a_server_without_probabilities_is_named_in_the_signature(server):
    server.refuses_probabilities = True
    results = scored(server, {"a": TRUE})
    assert "grounded_answers:yes-or-no" in results["signature"]
    assert results["systems"]["a"]["grounded_precision"] > 0.99


def test_a_model_that_does_not_answer_is_refused_at_once(server):
    server.says = "<think>Let me see"
    with pytest.raises(blindcap.BlindcapError, match="without reasoning first"):
        scored(server, {"a": TRUE})
    assert len(server.asked) == 1


def test_a_report_needs_no_references(server):
    tiny.write_set(4)
    captions = {
        f"{n}.png": f"A brown dog is on a {thing}."
        for n, thing in enumerate(["couch", "table"] * 2, 1)
    }
    results = blindcap.report(None, {"a": captions}, output_dir=None, **server.flags)
    entry = results["systems"]["a"]
    assert entry["controls"]["noun_list"]["grounded"] < entry["grounded"]
    assert entry["blind"]["grounded"] >= 0 and "grounded" in entry["controls"]["other_image"]


@pytest.mark.parametrize(
    ("times", "images", "first"),
    [(4, "pictures", "grounded"), (4, None, "claims"), (1, None, "precisions")],
)
def test_a_report_chooses_its_metric_for_long_descriptions(
    model, monkeypatch, times, images, first
):
    monkeypatch.setattr("blindcap.pipeline.long_descriptions.find_spec", lambda name: name)
    monkeypatch.setattr("blindcap.scoring.grounded.metric.DEFAULT_MODEL", model)
    unsure = SimpleNamespace(checksum="0", fits=bool, logits=lambda pairs: np.ones((len(pairs), 3)))
    monkeypatch.setattr(blindcap.Claims, "model", unsure)
    tiny.write_set(2)
    captions = dict.fromkeys(
        ["1.png", "2.png"], " ".join([TRUE, FALSE][:times]) + " A dog runs." * times * times
    )
    results = blindcap.report("refs.json", captions, images=images, model="none", output_dir=None)
    assert results["outputs"][0]["key"] == first


def test_one_describer_among_short_captions_brings_no_costly_metric(monkeypatch):
    monkeypatch.setattr("blindcap.pipeline.long_descriptions.find_spec", lambda name: name)
    texts = {"a": "A dog runs.", "b": "A cat runs.", "long": "A dog runs in the park. " * 8}
    systems = {name: {1: text, 2: f"{text} It rains."} for name, text in texts.items()}
    references = {1: ["a dog runs"], 2: ["a cat in the rain"]}
    results = blindcap.report(references, systems, model="none", output_dir=None)
    assert "claims" not in results["signature"]
