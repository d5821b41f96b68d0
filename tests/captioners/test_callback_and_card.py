"""Scores during training, and in a model's card."""

import json
from pathlib import Path

import datasets
import pytest
import tiny_captioners as tiny
import transformers
from helpers import write
from huggingface_hub import ModelCard

import blindcap
from blindcap.trainer import CaptionCallback

ARGUMENTS = {
    "output_dir": "run",
    "max_steps": 16,
    "eval_strategy": "steps",
    "eval_steps": 8,
    "save_steps": 8,
    "learning_rate": 0.02,
    "metric_for_best_model": "cider_d",
    "disable_tqdm": True,
    "use_cpu": True,
    "bf16": False,
    "remove_unused_columns": False,
}


def _sft_trainer(model, processor, rows, callbacks):
    import trl

    def turns(row):
        asked = {"role": "user", "content": "a"}
        return {"messages": [asked, {"role": "assistant", "content": row["caption"]}]}

    chats, config = rows.map(turns), trl.SFTConfig(**ARGUMENTS, max_length=None)
    return trl.SFTTrainer(
        model,
        config,
        train_dataset=chats,
        eval_dataset=chats,
        processing_class=processor,
        callbacks=callbacks,
    )


def _plain_trainer(model, processor, rows, callbacks):
    def collate(batch):
        columns = {"images": [r["image"] for r in batch], "text": [r["caption"] for r in batch]}
        inputs = processor(**columns, padding=True, return_tensors="pt")
        return {**inputs, "labels": inputs["input_ids"]}

    arguments = transformers.TrainingArguments(**ARGUMENTS)
    return transformers.Trainer(model, arguments, collate, rows, rows, callbacks=callbacks)


@pytest.mark.parametrize(("kind", "trainer_of"), [("blip", _plain_trainer), ("chat", _sft_trainer)])
def test_the_callback_logs_what_score_gives_and_picks_the_best_model(kind, trainer_of):
    model, (processor,) = tiny.build(kind, spread=0.2)
    captions = [f"a {c} {t} is here" for c, t in zip(tiny.COLOURS, tiny.THINGS, strict=True)]
    rows = datasets.Dataset.from_dict({"image": tiny.noise(4), "caption": captions})
    prompt = "a" if kind == "chat" else None
    callback = CaptionCallback(rows, processor, prompt=prompt, max_new_tokens=6)
    trainer = trainer_of(model, processor, rows, [callback])
    trainer.train()
    logged = [entry for entry in trainer.state.log_history if "eval_cider_d" in entry]
    assert [entry["step"] for entry in logged] == [8, 16]
    best = max(logged, key=lambda entry: entry["eval_cider_d"])
    assert trainer.state.best_metric == best["eval_cider_d"] > 0
    saved = trainer.state.best_model_checkpoint
    processor.save_pretrained(saved)
    results = blindcap.score(rows, captioner=saved, prompt=prompt, max_new_tokens=6)
    entry = results["systems"][f"checkpoint-{best['step']}"]
    assert best["eval_cider_d"] == pytest.approx(entry["cider_d"])
    assert best["eval_caption_length"] == entry["length"]


TOP = "---\n# Keep this.\nlicense: 'mit'\n"
THEIRS = """model-index:
- name: mine
  results:
  - task: {type: vqa}
    dataset: {type: vqa, name: VQA}
    metrics: [{type: accuracy, value: 61}]
"""
REST = "tags: [a,   b]\n---\n\n# Mine\n\nSome *text*.\n"


def test_a_card_gets_a_table_and_metadata_and_keeps_the_rest(cli):
    references = {1: ["a dog runs"], 2: ["two cats sleep"]}
    card = Path(write("mine/README.md", TOP + THEIRS + REST))
    for second in ("two cats sleep", "birds"):
        systems = {"mine": {1: "a dog runs", 2: second}, "other": {1: "a", 2: "b"}}
        results = blindcap.score(references, systems)
        cli("card", write("scores.json", json.dumps(results)), "mine", "--dataset", "lab/pets")
    text = card.read_text()
    assert text.startswith(TOP) and REST in text and results["signature"] in text
    assert text.count("| ROUGE-L |") == 1 and "| ROUGE-L | 50.0 [0.0, 100.0] |" in text
    stated = {(r.dataset_type, r.metric_type): r for r in ModelCard.load(card).data.eval_results}
    assert stated["vqa", "accuracy"].metric_value == 61
    assert stated["lab/pets", "rouge_l"].metric_value == 50 and text.count("type: rouge_l") == 1

    Path("new").mkdir()
    with pytest.raises(blindcap.BlindcapError, match="Name one with system="):
        blindcap.card(results, "new")
    assert ModelCard.load(blindcap.card(results, "new", system="other")).data.eval_results


def test_errors_in_python_name_keywords_and_keep_the_users_text(refused):
    references, predictions = {1: ["a dog", "a pup"]}, {1: "a dog"}
    with pytest.raises(blindcap.BlindcapError, match=r"^baseline= my --seed run is none of"):
        blindcap.score(references, predictions, baseline="my --seed run")
    twice = write("twice.json", [{"image_id": 1, "caption": c} for c in ("use --seed now", "b")])
    with pytest.raises(blindcap.BlindcapError, match=r"'use --seed now'.* with system_column=\."):
        blindcap.score(references, twice)
    assert "--system-column" in refused("score", "--predictions", twice)
