"""A tiny model with random weights, against the same model run directly."""

import json
from pathlib import Path

import pytest
import torch
import transformers

import blindcap
from blindcap.scoring.claims.entailment import EntailmentModel

WORDS = "[PAD] [UNK] [CLS] [SEP] [MASK] . a the dog cat sleeps runs red".split()
WINDOW = 24
PAIRS = [("a dog sleeps.", "a cat runs."), ("the red dog runs. a cat sleeps.", "a dog.")]


def save_model(folder, labels=("NEUTRAL", "CONTRADICTION", "ENTAILMENT")):
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(WORDS),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        max_position_embeddings=WINDOW,
        initializer_range=1.0,
        id2label=dict(enumerate(labels)),
    )
    model = transformers.BertForSequenceClassification(config).eval()
    tokenizer = transformers.BertTokenizer(vocab={word: n for n, word in enumerate(WORDS)})
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BLINDCAP_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def asked(monkeypatch):
    """The pairs that reach any model."""
    pairs = []
    run = EntailmentModel._run

    def recording(self, batch):
        pairs.extend(batch)
        return run(self, batch)

    monkeypatch.setattr(EntailmentModel, "_run", recording)
    return pairs


def test_the_labels_order_is_read_from_the_model():
    model, tokenizer = save_model("tiny")
    for pair, logits in zip(PAIRS, EntailmentModel("tiny").logits(PAIRS), strict=True):
        outputs = model(**tokenizer(*pair, return_tensors="pt")).logits[0].tolist()
        neutral, contradiction, entailment = outputs
        assert logits == pytest.approx([entailment, neutral, contradiction], abs=1e-4)


def test_no_pair_is_run_twice_even_by_a_later_run(asked, cli):
    save_model("tiny")
    Path("references.json").write_text(json.dumps({1: ["A dog sleeps."], 2: ["A dog sleeps."]}))
    Path("mine.json").write_text(json.dumps({1: "A dog runs. A dog runs.", 2: "A dog runs."}))
    flags = "--references references.json --predictions mine.json --per-image images.json"
    for _ in range(2):
        printed = cli("score", *flags.split(), "--metrics", "claims", "--claims-model", "tiny").out
    assert sorted(statement for _, statement in asked) == ["The dog runs.", "The dog sleeps."]
    assert "claims_model:tiny+" in printed


def test_no_question_is_longer_than_the_window(asked):
    _, tokenizer = save_model("tiny")
    description = "The red dog runs. " * 12 + "The " + "cat " * 40 + "dog is red."
    blindcap.score({1: ["A dog sleeps. " * 20]}, {1: description}, metrics=blindcap.Claims("tiny"))
    assert max(len(tokenizer(*pair).input_ids) for pair in asked) <= WINDOW


def test_other_labels_give_another_signature():
    save_model("tiny")
    first = blindcap.Claims("tiny").signature
    save_model("tiny", ("entailment", "neutral", "contradiction"))
    assert blindcap.Claims("tiny").signature != first


@pytest.mark.parametrize(
    "labels", [("LABEL_0", "LABEL_1", "LABEL_2"), ("entailment", "not_entailment")]
)
def test_a_model_without_the_three_labels_is_refused(labels):
    save_model("tiny", labels)
    with pytest.raises(blindcap.BlindcapError, match=f"tiny has the labels {labels[0]}.*id2label"):
        EntailmentModel("tiny")


def test_a_folder_without_a_whole_model_is_refused():
    Path("empty").mkdir()
    model, tokenizer = save_model("whole")
    model.bert.save_pretrained("headless")
    tokenizer.save_pretrained("headless")
    model.save_pretrained("wordless")
    for folder in ("empty", "headless", "wordless"):
        with pytest.raises(blindcap.BlindcapError, match=f"{folder} .*--claims-model"):
            EntailmentModel(folder)
