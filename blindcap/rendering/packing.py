"""The examples as compressed text for the page."""

from __future__ import annotations

import base64
import gzip
import json
import math
from dataclasses import replace

from blindcap.rendering.examples import Examples, SystemExamples

# Before compression. A browser unpacks this much in about a second.
MOST_BYTES = 40_000_000


def packed(value: object) -> str:
    """JSON, gzip and base64, whose letters cannot end the script element that holds them."""
    return base64.b64encode(gzip.compress(_as_json(value), 4, mtime=0)).decode()


def _as_json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=vars).encode()


def _every(step: int, system: SystemExamples) -> SystemExamples:
    versions = [
        replace(v, captions=v.captions[::step], scores=v.scores[::step], notes=v.notes[::step])
        for v in system.versions
    ]
    return SystemExamples(
        name=system.name,
        captions=system.captions[::step],
        typed=system.typed[::step],
        letters=system.letters[::step],
        mark_notes=system.mark_notes[::step],
        scores=system.scores[::step],
        marks=system.marks[::step],
        versions=versions,
        filters=[replace(kept, mentions=kept.mentions[::step]) for kept in system.filters],
        lines=[replace(line, texts=line.texts[::step]) for line in system.lines],
        orders=[replace(order, values=order.values[::step]) for order in system.orders],
    )


def within_limit(examples: Examples) -> Examples:
    """Past the limit, every n-th image is kept, and the same ones for all systems."""
    step = math.ceil(len(_as_json(examples)) / MOST_BYTES)
    return replace(
        examples,
        images=examples.images[::step],
        references=examples.references[::step],
        typed_references=examples.typed_references[::step],
        reference_letters=examples.reference_letters[::step],
        systems=[_every(step, system) for system in examples.systems],
    )
