"""Translating a system's noun sets, beside plain batched `generate`."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import blindcap
from analysis.benchmark.timing import Setup, plain, python
from blindcap.rendering.cells import Number
from blindcap.rendering.table import Table
from blindcap.text.tagging.categories import STANDARD
from blindcap.text.tokenizer import tokenized
from blindcap.translator.decoding.noun_order import feeding_order
from blindcap.translator.decoding.record import model_location

_BATCH = 128


def _translate(side: str, name: str, nouns: list[list[str]]) -> tuple[float, list[str]]:
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    if side != "generate":
        translator = blindcap.Translator.load(name, noun_orders=1, engine=side)
        start = time.perf_counter()
        captions = translator.translate(nouns)
        return time.perf_counter() - start, captions
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32).to(device)
    tokenizer = AutoTokenizer.from_pretrained(name)
    sources, captions = [" ".join(feeding_order(words, 0)) for words in nouns], []
    start = time.perf_counter()
    for first in range(0, len(sources), _BATCH):
        inputs = tokenizer(sources[first : first + _BATCH], padding=True, return_tensors="pt")
        captions += tokenizer.batch_decode(
            model.generate(**inputs.to(device)), skip_special_tokens=True
        )
    return time.perf_counter() - start, [caption.strip() for caption in captions]


def race(model: str, nouns: list[list[str]], references: list[list[str]], scratch: Path) -> Table:
    """Each side in a process of its own, so that neither gains from the other's tuning."""
    (scratch / "nouns.json").write_text(json.dumps(nouns))
    runs = {
        side: json.loads(
            python("-m", __name__, side, model, scratch / "nouns.json", cache=scratch).output
        )
        for side in ("generate", "torch", "ctranslate2")
    }
    slow, expected = runs["generate"]
    distinct = len({tuple(sorted(words)) for words in nouns})
    table = Table(
        f"Translating {len(nouns):,} noun sets ({distinct:,} distinct)",
        ["Decoder", "Seconds", "Times as fast", "BLEU-4", "Same captions %"],
    )
    for side, (seconds, captions) in runs.items():
        bleu = Number(blindcap.corpus_bleu(captions, references)["bleu"][3], digits=2)
        same = sum(a == b for a, b in zip(captions, expected, strict=True)) / len(captions)
        table.rows.append(
            [side, plain(seconds), plain(slow / seconds, 1), bleu, Number(same, digits=2)]
        )
    return table


def run(setup: Setup) -> Iterator[Table]:
    truth = blindcap.read_captions(setup.references)
    system = blindcap.read_captions(setup.system("show_attend_tell"))
    tagged = blindcap.tag([caption for (caption,) in system.values()])
    nouns = [[word for word, tag in words if tag in STANDARD["noun"].tags] for words in tagged]
    references = [list(map(tokenized, truth[image])) for image in system]
    yield race(model_location(setup.model), nouns, references, setup.scratch)


if __name__ == "__main__":
    print(
        json.dumps(_translate(sys.argv[1], sys.argv[2], json.loads(Path(sys.argv[3]).read_text())))
    )
