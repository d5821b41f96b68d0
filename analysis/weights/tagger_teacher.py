"""Tags from spaCy's en_core_web_trf, kept on disk since it tags only 40 captions a second."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import spacy
import torch
from tqdm import tqdm

from blindcap.translator.training.devices import native_precision

_BATCH_WORDS = 1000


def _load(location: str) -> Any:
    nlp = spacy.load(location, exclude=["parser", "ner", "lemmatizer", "attribute_ruler"])
    if native_precision(use_cpu=True) == "bf16":
        # Twice as fast, and it changed one tag of the 3,170 that were compared.
        for node in nlp.get_pipe("transformer").model.walk():
            for shim in node.shims:
                for layer in shim._model.modules():
                    if isinstance(layer, torch.nn.Linear):
                        layer.to(torch.bfloat16)
                        layer.register_forward_pre_hook(lambda _, given: given[0].bfloat16())
                        layer.register_forward_hook(lambda _, given, output: output.float())
    return nlp


def teacher_tags(captions: Sequence[str], location: str, store: Path) -> dict[str, str]:
    """Each tokenized caption's tags, joined by spaces. Only those not in `store` are computed."""
    store.touch()
    known = dict(map(json.loads, store.read_text().splitlines()))
    missing = sorted(set(captions) - known.keys(), key=lambda caption: len(caption.split()))
    nlp = _load(location) if missing else None
    with tqdm(total=len(missing), desc="Asking the teacher", mininterval=30) as progress:
        while missing and nlp:
            size = max(1, _BATCH_WORDS // len(missing[0].split()))
            batch, missing = missing[:size], missing[size:]
            docs = [spacy.tokens.Doc(nlp.vocab, words=caption.split()) for caption in batch]
            tags = [" ".join(word.tag_ for word in doc) for doc in nlp.pipe(docs, batch_size=size)]
            known.update(zip(batch, tags, strict=True))
            with store.open("a") as file:
                file.write("".join(json.dumps([text, known[text]]) + "\n" for text in batch))
            progress.update(len(batch))
    return {caption: known[caption] for caption in captions}
