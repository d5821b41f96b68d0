"""A system's scores in a model's card: as a table, and as the Hub's evaluation metadata.

Both are put into the card's text, so that all else stays as its author typed it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from blindcap.rendering.cells import Number, number
from blindcap.rendering.prose import sentences, when
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output, Scores
from blindcap.studies.core.results import FORMAT_VERSION
from blindcap.support.checksums import digest_of_text
from blindcap.support.errors import BlindcapError, counted, first_line, listed, require
from blindcap.support.files import read_versioned
from blindcap.support.staging import staged

_CARD = "README.md"
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
# The key, and the lines that are indented under it or are items of its list.
_MODEL_INDEX = re.compile(r"(?m)^[\"']?model-index[\"']? *:.*\n(?:(?:\n|#.*\n)*[ \t-].*\n)*")


def write_card(results: Any, model: str, system: str | None, dataset: str | None) -> Path:
    """An earlier entry for the same dataset is replaced."""
    require("Writing a card", "yaml")
    if not os.path.isdir(model):
        raise BlindcapError(
            f"{model} is no folder. Give the model's own, and upload its {_CARD} afterwards."
        )
    stored = _stored(results)
    entry = _entry(stored["systems"], system, Path(model).resolve().name)
    dataset = " ".join((dataset or f"images-{entry['image_set']}").split())
    scores = _scores(stored, entry)
    path = Path(model, _CARD)
    try:
        typed = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    except (OSError, UnicodeDecodeError) as error:
        raise BlindcapError(f"Cannot read {path} ({error}). Save it as UTF-8.") from None
    text = typed.replace("\r\n", "\n")
    front = _FRONT_MATTER.match(text)
    result = _evaluation(dataset, scores, stored["signature"])
    metadata = _with_result(path, front[1] if front else "", result)
    body = _with_section(text[front.end() :] if front else text, dataset, entry, scores, stored)
    card = f"---\n{metadata}---\n{body}"
    with staged(model) as staging:
        newline = "\r\n" if "\r\n" in typed else "\n"
        (staging / _CARD).write_text(card, encoding="utf-8", newline=newline)
    return path


def _stored(results: Any) -> Mapping[str, Any]:
    if not isinstance(results, Mapping):
        path = Path(results, "results.json") if os.path.isdir(results) else Path(results)
        if not path.is_file():
            raise BlindcapError(
                f"There is no {path}. Give a report's folder, or what --json prints."
            )
        results = read_versioned(path, FORMAT_VERSION)
    entries = list(results.get("systems", {}).values())
    if "outputs" not in results or not entries or "image_set" not in entries[0]:
        raise BlindcapError("These results hold no scores. Give those of score or report.")
    return dict(results)


def _entry(systems: Mapping[str, Any], system: str | None, folder: str) -> Mapping[str, Any]:
    name = system or (next(iter(systems)) if len(systems) == 1 else folder)
    if name not in systems:
        raise BlindcapError(
            f"The results have the systems {listed(list(systems))}. Name one with --system."
        )
    return dict(systems[name])


def _scores(stored: Mapping[str, Any], entry: Mapping[str, Any]) -> dict[Output, Number]:
    scores = {}
    for output in (Output(**described) for described in stored["outputs"]):
        is_shown = output.role in ("headline", "score") or output.key == "length"
        if is_shown and (value := output.pick(entry)) is not None:
            interval = output.pick(entry.get("intervals", {}))
            both = Scores({output.name: value}, {output.name: interval} if interval else {})
            scores[output] = number(both, output)
    return scores


def _evaluation(dataset: str, scores: Mapping[Output, Number], signature: str) -> dict[str, Any]:
    metrics = []
    for output, score in scores.items():
        value, *ends = (
            round(output.scale * one, score.digits)
            for one in (score.value or 0, *(score.interval or ()))
        )
        args = {"signature": signature} | ({"interval_95": ends} if ends else {})
        metrics.append({"type": output.name, "name": output.label, "value": value, "args": args})
    return {
        "task": {"type": "image-to-text", "name": "Image Captioning"},
        "dataset": {"type": dataset, "name": dataset},
        "metrics": metrics,
    }


def _is_earlier(result: Mapping[str, Any], dataset: object) -> bool:
    notes = (str(metric.get("args")) for metric in result.get("metrics") or [{}])
    return result.get("dataset") == dataset and all("blindcap:" in note for note in notes)


def _with_result(path: Path, metadata: str, result: dict[str, Any]) -> str:
    import yaml

    try:
        index = (yaml.safe_load(metadata) or {}).get("model-index")
        index = index or [{"name": path.resolve().parent.name}]
        others = [r for r in index[0].get("results") or () if not _is_earlier(r, result["dataset"])]
    except (yaml.YAMLError, AttributeError, LookupError) as error:
        raise BlindcapError(
            f"The metadata at the top of {path} cannot be read ({first_line(error)}). Mend it."
        ) from None
    index[0]["results"] = [*others, result]
    block = yaml.safe_dump({"model-index": index}, sort_keys=False, allow_unicode=True)
    replaced, times = _MODEL_INDEX.subn(lambda _: block, metadata)
    return replaced if times else metadata + block


def _with_section(
    body: str,
    dataset: str,
    entry: Mapping[str, Any],
    scores: Mapping[Output, Number],
    stored: Mapping[str, Any],
) -> str:
    prompt = (entry.get("captioner") or {}).get("prompt")
    broken = sum(entry.get("broken", {}).values())
    table = Table(
        f"Captioning scores on {dataset}",
        ["Score", "Value"],
        [
            [o.label + when(not o.higher_is_better, " (lower is better)"), s]
            for o, s in scores.items()
        ],
        note=sentences(
            f"Measured with blindcap on {counted(entry['images'], 'image')}.",
            when(prompt, f"The prompt was “{prompt}”."),
            when(any(o.scale == 100 for o in scores), "Scores are times 100; length is in words."),
            when(any(s.interval for s in scores.values()), "Brackets hold 95% intervals."),
            when(broken, f"{counted(broken, 'broken caption')} scored as written."),
        ),
    )
    start = f"<!-- blindcap {digest_of_text(dataset)[:8]} -->"
    end = "<!-- end of blindcap -->"
    signature = stored["signature"].replace("`", "'")
    section = (
        f"{start}\n## Evaluation\n\n{table.markdown().rstrip()}\n\nSignature: `{signature}`\n{end}"
    )
    earlier = re.compile(f"{re.escape(start)}.*?{re.escape(end)}", re.DOTALL)
    replaced, times = earlier.subn(lambda _: section, body)
    gap = "\n" if body.endswith("\n") or not body else "\n\n"
    return replaced if times else f"{body}{gap}{section}\n"
