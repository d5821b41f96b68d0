"""Tagging with a spaCy pipeline, in batches on all cores.

With universal tags, the captions come as typed and the answers are `word/TAG` for its own words.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from tqdm import tqdm

from blindcap.support.errors import BlindcapError
from blindcap.support.machine import usable_cores
from blindcap.support.processes import process_pool
from blindcap.text.tagging.pipeline import Pipeline

_CHUNK_CHARACTERS = 40_000
_CHUNKS_A_WORKER = 3  # With less to do, a worker does not earn its start-up.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# These run after the tagger and never set a tag.
_UNUSED = ["parser", "ner", "lemmatizer", "senter", "entity_ruler", "textcat"]
_BATCH_WORDS = 1500  # Keeps the network's activations in the processor's cache.
_PENN_OF_UNIVERSAL = dict(
    pair.split(":")
    for pair in """NOUN:NN PROPN:NNP VERB:VB AUX:VB ADJ:JJ ADV:RB ADP:IN SCONJ:IN DET:DT PRON:PRP
    CCONJ:CC NUM:CD PART:RP INTJ:UH""".split()
)


def tag_in_parallel(pipeline: Pipeline, captions: Sequence[str]) -> Iterator[dict[str, str]]:
    """Each finished chunk, as {caption: tags}."""
    size = math.ceil(_CHUNK_CHARACTERS * len(captions) / sum(map(len, captions)))
    chunks = [captions[start : start + size] for start in range(0, len(captions), size)]
    workers = min(usable_cores(), math.ceil(len(chunks) / _CHUNKS_A_WORKER))
    with (
        process_pool("The tagger", workers, _ONE_THREAD) as pool,
        tqdm(total=len(captions), desc="Tagging", unit=" captions", delay=1) as progress,
    ):
        for call in [pool.submit(_tag_in_child, pipeline, chunk) for chunk in chunks]:
            yield call.result()
            progress.update(len(call.result()))


def _tag_in_child(pipeline: Pipeline, captions: Sequence[str]) -> dict[str, str]:
    try:
        tags = _tag(_load(pipeline), captions, pipeline.is_universal)
    except Exception as error:  # A pipeline can fail in any way.
        raise BlindcapError(
            f"The tagger at {pipeline.location} failed: {str(error).strip()}. "
            "Reinstall it, or name a pipeline with a tagger component in --tagger."
        ) from None
    return dict(zip(captions, tags, strict=True))


@cache
def _load(pipeline: Pipeline) -> Any:
    folder, is_universal = pipeline.folder, pipeline.is_universal
    config = (folder / "config.cfg").read_text(encoding="utf-8").lower()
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
    nlp = spacy.load(pipeline.location, exclude=_UNUSED)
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


def _tag(nlp: Any, captions: Sequence[str], is_universal: bool) -> list[str]:
    docs = [_document(nlp, caption, is_universal) for caption in captions]
    batch_size = max(1, _BATCH_WORDS * len(docs) // sum(map(len, docs)))
    docs = list(nlp.pipe(docs, batch_size=batch_size))
    tags = [[token.pos_ if is_universal else token.tag_ for token in doc] for doc in docs]
    if not any(map(any, tags)):
        raise ValueError("it assigns no part-of-speech tags")
    if is_universal:
        return list(map(_with_penn_tags, docs))
    return [" ".join("_".join(tag.split()) or "XX" for tag in row) for row in tags]
