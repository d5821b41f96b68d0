"""The model card."""

from __future__ import annotations

from pathlib import Path
from string import Template
from typing import Any

from blindcap.support.errors import counted
from blindcap.translator.decoding.record import ModelRecord
from blindcap.translator.rnn import BahdanauConfig


def _how_validated(record: ModelRecord) -> str:
    if record.data.get("by_sentence"):
        return "translating the kept words of each sentence and scoring against that sentence"
    return (
        "translating the kept words of each image's first caption and scoring against its other "
        "captions (against that caption, if it is the only one)"
    )


def validation_summary(record: ModelRecord) -> str:
    """For the end of a training run that had validation data."""
    results = record.results
    scores = ", ".join(f"{100 * results[f'eval_bleu_{order}']:.1f}" for order in range(1, 5))
    images = counted(results["eval_images"], "image")
    return f"Validation BLEU-1 to BLEU-4: {scores}, on {images}, {_how_validated(record)}."


def _scores(record: ModelRecord) -> str:
    results = record.results
    if "eval_bleu" not in results:
        return "This model was trained without validation data, so it has no measured scores."
    cells = " | ".join(f"{100 * results[f'eval_bleu_{order}']:.1f}" for order in range(1, 5))
    return (
        f"On {results['eval_images']:,} validation images, {_how_validated(record)}:\n\n"
        f"| BLEU-1 | BLEU-2 | BLEU-3 | BLEU-4 |\n|---|---|---|---|\n| {cells} |"
    )


def model_card(record: ModelRecord, name: str, model: Any) -> str:
    template = Path(__file__).with_name("card_template.md").read_text(encoding="utf-8")
    own_code = isinstance(model.config, BahdanauConfig)
    return Template(template).substitute(
        name=name,
        language=record.language,
        keep=", ".join(record.keep),
        tagger=record.tagger,
        sources=", ".join(f"`{source}`" for source in record.data["sources"]),
        credit=record.data["credit"],
        pairs=f"{record.data['pairs']:,}",
        unit=", one for each sentence," if record.data.get("by_sentence") else "",
        images=f"{record.data['images']:,}",
        parameters=f"{model.num_parameters():,}",
        hardware=record.results["hardware"],
        trust=", trust_remote_code=True" if own_code else "",
        scores=_scores(record),
        settings="\n".join(f"| {k} | {v} |" for k, v in record.settings.items() if v is not None),
    )
