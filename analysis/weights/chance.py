"""Makes the table of how easily each fact is guessed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

import blindcap
from analysis.weights.spice.data import read_rows
from blindcap.scoring.accord.metric import Accord
from blindcap.scoring.corpus import Floats
from blindcap.scoring.matched_facts import Meanings, matches, meanings_of
from blindcap.text.facts.chance import TABLE, describing_word, number_of
from blindcap.text.facts.fact import Fact
from blindcap.text.facts.parsing import facts_of

_READ, _MATCHED = 1000, 300  # Of each source: descriptions whose facts are listed, and tried.
_LEAST_CHANCE = 0.005
_SHORT_CAPTIONS, _FEWEST_USES = 60_000, 3


def _sources(data: Path) -> list[list[str]]:
    """Descriptions of several styles, of no image that the metrics are measured on."""
    folder = data / "descriptions"
    measured = {
        str(row["image_id"])
        for name in ("two_people", "iiw_side_by_side", "mhaldetect", "dfoil", "faithscore_facts")
        for row in read_rows(folder / f"{name}.jsonl.gz")
    }
    docci, narratives, comprecap = (
        [
            row
            for row in read_rows(folder / f"{name}.jsonl.gz")
            if str(row["image_id"]) not in measured
        ]
        for name in ("docci_test", "localized_narratives", "comprecap_systems")
    )
    return [
        [row["description"] for row in docci],
        [row["references"][0] for row in narratives],
        [row["candidate"] for row in comprecap if "llava" in row["system"].lower()],
    ]


def _mean_match(own: Meanings, descriptions: Sequence[Sequence[Fact]]) -> Floats:
    lexicon = Accord().model.lexicon
    best = [matches(own, meanings_of(facts, lexicon)).max(axis=1) for facts in descriptions]
    return np.asarray(np.mean(best, axis=0), dtype=np.float64)


def _describing_words(texts: Sequence[str]) -> list[str]:
    uses = Counter(describing_word(fact) for text in texts for fact in facts_of(text))
    return sorted(word for word, times in uses.items() if word and times >= _FEWEST_USES)


def build(data: Path, output: Path) -> None:
    docci, narratives, _ = descriptions = _sources(data)
    coco = blindcap.read_captions(data / "coco" / "train.tsv.gz")
    short = [caption for captions in coco.values() for caption in captions][:_SHORT_CAPTIONS]
    words = _describing_words([*docci, *narratives, *short])
    sources = [list(filter(None, map(facts_of, texts[:_READ]))) for texts in descriptions]
    stated = [fact for source in sources for facts in source for fact in facts]
    times = Counter(fact.key for fact in stated)
    by_key = {fact.key: fact for fact in stated if times[fact.key] > 1}
    own = meanings_of(list(by_key.values()), Accord().model.lexicon)
    # A guess is as good as it is in the style where it does best.
    chances = np.max([_mean_match(own, source[:_MATCHED]) for source in sources], axis=0)
    is_kept = chances >= _LEAST_CHANCE
    numbers = np.array(list(map(number_of, by_key)), dtype=np.int64)
    output.mkdir(parents=True, exist_ok=True)
    arrays = {"facts": numbers[is_kept], "chances": chances[is_kept].astype(np.float16)}
    save_file(arrays | {"words": np.array(list(map(number_of, words)))}, output / TABLE.name)
    print(f"{len(words):,} words in which people describe pictures.")
    print(f"{is_kept.sum():,} facts from {sum(map(len, sources)):,} descriptions. The likeliest:")
    for chance, fact in sorted(zip(chances, by_key.values(), strict=True), reverse=True)[:15]:
        print(f"{chance:.2f} {fact.statement}")
