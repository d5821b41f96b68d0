"""A process that runs spaCy: a JSON list of tokenized captions in, a list of their tags out.

With universal tags, the captions come as typed and the answers are `word/TAG` for its own words.

It is a program of its own, not a `multiprocessing` child. So it needs no `__main__` guard in the
caller's script, inherits no CUDA state, and ends when its parent does.
"""

from __future__ import annotations

import json
import os
import sys
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

# These run after the tagger and never set a tag.
_UNUSED = ["parser", "ner", "lemmatizer", "senter", "entity_ruler", "textcat"]
_BATCH_WORDS = 1500  # Keeps the network's activations in the processor's cache.
_PENN_OF_UNIVERSAL = dict(
    pair.split(":")
    for pair in """NOUN:NN PROPN:NNP VERB:VB AUX:VB ADJ:JJ ADV:RB ADP:IN SCONJ:IN DET:DT PRON:PRP
    CCONJ:CC NUM:CD PART:RP INTJ:UH""".split()
)


def _load(location: str, folder: str, is_universal: bool) -> Any:
    config = Path(folder, "config.cfg").read_text(encoding="utf-8").lower()
    # spaCy imports every installed plug-in, and those for transformers need torch.
    plug_ins = (entry.module for entry in entry_points(group="spacy_factories"))
    if not any("transformer" in text or "torch" in text for text in [config, *plug_ins]):
        # Thinc imports torch if it can, which takes longer than loading the pipeline.
        sys.modules["torch"] = None  # type: ignore[assignment]
    import spacy

    if is_universal and 'lang = "zh"' in config:
        # Chinese comes segmented, so the pipeline's segmenter need not be installed.
        plain = {"nlp": {"tokenizer": {"@tokenizers": "spacy.Tokenizer.v1"}}}
        return spacy.load(folder, exclude=[*_UNUSED, "tokenizer"], config=plain)
    if is_universal:
        return spacy.load(folder, exclude=_UNUSED)
    nlp = spacy.load(location, exclude=_UNUSED)
    if "attribute_ruler" in nlp.pipe_names:
        ruler: Any = nlp.get_pipe("attribute_ruler")
        patterns = [
            pattern for pattern in ruler.patterns if "TAG" in map(str.upper, pattern["attrs"])
        ]
        ruler.clear()
        ruler.add_patterns(patterns)
        if not patterns:
            nlp.remove_pipe("attribute_ruler")
    return nlp


def _document(nlp: Any, caption: str, is_universal: bool) -> Any:
    from spacy.tokens import Doc

    words = caption.split()
    if not is_universal:
        return Doc(nlp.vocab, words=words)
    if nlp.lang == "zh":
        return Doc(nlp.vocab, words=words, spaces=[False] * len(words))
    return nlp.make_doc(caption)


def _with_penn_tags(doc: Any) -> str:
    """A pipeline's token may hold a space, as French "parce que" can."""
    return " ".join(
        f"{word}/{_PENN_OF_UNIVERSAL.get(token.pos_, 'SYM')}"
        for token in doc
        for word in token.text.split()
    )


def _tag(nlp: Any, captions: list[str], is_universal: bool) -> list[str]:
    docs = [_document(nlp, caption, is_universal) for caption in captions]
    batch_size = max(1, _BATCH_WORDS * len(docs) // sum(map(len, docs)))
    docs = list(nlp.pipe(docs, batch_size=batch_size))
    tags = [[token.pos_ if is_universal else token.tag_ for token in doc] for doc in docs]
    if not any(map(any, tags)):
        raise ValueError("it assigns no part-of-speech tags")
    if is_universal:
        return list(map(_with_penn_tags, docs))
    return [" ".join("_".join(tag.split()) or "XX" for tag in row) for row in tags]


def main(location: str, folder: str, tag_set: str) -> None:
    # A pipeline may print; only replies may reach the parent.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        nlp = _load(location, folder, tag_set == "universal")
        for line in sys.stdin:
            print(
                json.dumps(_tag(nlp, json.loads(line), tag_set == "universal")),
                file=replies,
                flush=True,
            )
    except (KeyboardInterrupt, BrokenPipeError):
        pass
    except Exception as error:
        print(json.dumps({"error": str(error)}), file=replies, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
