"""What does the tagging: blindcap's own network, or a spaCy pipeline."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Protocol

from blindcap.support.errors import BlindcapError
from blindcap.support.weights import load_weights, weights_file, weights_name
from blindcap.text.tagging.network import TagNetwork

# What `--tagger` calls the shipped network, and how the names of such networks start.
OWN_TAGGER = "blindcap"


class Backend(Protocol):
    name: str  # With its version, for the signature.
    key: str  # Changes whenever the tags could.

    @property
    def labels(self) -> frozenset[str]:
        """The tags that it gives; empty if it does not list them."""

    def tag(self, captions: Sequence[str]) -> Iterator[dict[str, str]]:
        """`{tokenized caption: tags}`, in one or several parts."""


class NetworkBackend:
    def __init__(self, source: str | None) -> None:
        self._path = weights_file("tagger", source)
        self.name = self.key = weights_name(self._path)

    @cached_property
    def _network(self) -> TagNetwork:
        return TagNetwork(load_weights(self._path))

    @property
    def labels(self) -> frozenset[str]:
        return frozenset(self._network.labels)

    def tag(self, captions: Sequence[str]) -> Iterator[dict[str, str]]:
        yield self._network.tag(captions)


class SpacyBackend:
    def __init__(self, source: str, is_universal: bool = False) -> None:
        """Universal tags are given as the Penn tags of the same categories."""
        from blindcap.text.tagging.pipeline import find_pipeline

        found = find_pipeline(source)
        self._pipeline = found.universal() if is_universal else found
        self.name, self.key = self._pipeline.name, self._pipeline.key
        self.labels = self._pipeline.labels

    def tag(self, captions: Sequence[str]) -> Iterator[dict[str, str]]:
        from blindcap.text.tagging.spacy_tags import tag_in_parallel

        return tag_in_parallel(self._pipeline, captions)


def find_backend(source: str | None) -> Backend:
    """`source` is what `--tagger` takes; None is the shipped network."""
    if not source or source == OWN_TAGGER:
        return NetworkBackend(None)
    is_hub_name = source.count("/") == 1 and not os.path.exists(os.path.dirname(source) or "/")
    if is_hub_name or os.path.isfile(os.path.join(source, "tagger.safetensors")):
        return NetworkBackend(source)
    return SpacyBackend(source)


def source_of(recorded_name: str) -> str | None:
    """What `--tagger` takes for the tagger that a model's record names, if it can be had here."""
    if recorded_name.startswith(f"{OWN_TAGGER}-tagger-"):
        return OWN_TAGGER
    source, has_version, _ = recorded_name.partition("-")
    if not has_version:  # The tags were given, or their maker is unknown.
        return None
    try:
        return source if SpacyBackend(source) else None
    except BlindcapError:
        if source == "en_core_web_sm":  # It can be fetched, and the error says how.
            raise
        return None
