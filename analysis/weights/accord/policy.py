"""Train the translator against accord by policy gradient, to see which tricks it finds.

    python -m analysis.weights.accord.policy --data FOLDER [--accord-weights NAME] [--steps N]

It gets the nouns of a validation image's first caption, and is rewarded against the others.
"""

from __future__ import annotations

import argparse
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

import blindcap
from blindcap.rendering.cells import Cell, Number
from blindcap.rendering.table import Table
from blindcap.text.tagging.categories import STANDARD

_IMAGES, _SAMPLES, _LONGEST = 12, 5, 40
_HELD_OUT = 500
_SHOWN = 12
_LEARNING_RATE = 2e-4


class Policy:
    def __init__(self, first_captions: dict[str, str]) -> None:
        translator = blindcap.Translator.load(device="cpu")
        self.model, self._tokenizer = translator.model, translator.tokenizer
        tagged = blindcap.tag(list(first_captions.values()))
        self._nouns = {
            image: " ".join(sorted(word for word, tag in words if tag in STANDARD["noun"].tags))
            for image, words in zip(first_captions, tagged, strict=True)
        }

    def write(self, images: Sequence[str], sample: bool) -> tuple[Any, Any, list[str]]:
        """The inputs, the tokens that it wrote, and their text."""
        nouns = [self._nouns[image] for image in images]
        inputs = self._tokenizer(nouns, padding=True, return_tensors="pt")
        tokens = self.model.generate(
            **inputs, do_sample=sample, num_beams=1, max_new_tokens=_LONGEST
        )[:, 1:]
        return inputs, tokens, self._tokenizer.batch_decode(tokens, skip_special_tokens=True)

    def loss(self, images: Sequence[str], scorer: blindcap.Scorer) -> Any:
        """Each sample's baseline is the mean reward of its image's samples."""
        repeated = [image for image in images for _ in range(_SAMPLES)]
        inputs, tokens, texts = self.write(repeated, sample=True)
        rewards = torch.tensor(scorer.rewards(repeated, texts)).view(-1, _SAMPLES).float()
        advantages = (rewards - rewards.mean(dim=1, keepdim=True)).flatten()
        logits = self.model(**inputs, labels=tokens.contiguous()).logits
        chosen = logits.log_softmax(dim=-1).gather(-1, tokens[..., None])[..., 0]
        written = tokens != self._tokenizer.pad_token_id
        return -(advantages * (chosen * written).sum(dim=1)).mean()


def trial(data: Path, accord: blindcap.Accord, steps: int) -> list[Table]:
    torch.manual_seed(0)
    captions = blindcap.read_captions(data / "coco/validation.tsv.gz")
    scorer = blindcap.Scorer({i: group[1:] for i, group in captions.items()}, [accord, "cider_d"])
    policy, generator = Policy({i: group[0] for i, group in captions.items()}), random.Random(0)
    held_out, images = list(captions)[:_HELD_OUT], list(captions)[_HELD_OUT:]
    before = policy.write(held_out, sample=False)[2]
    optimizer = torch.optim.Adam(policy.model.parameters(), _LEARNING_RATE)
    for _ in range(steps):
        optimizer.zero_grad()
        policy.loss(generator.sample(images, _IMAGES), scorer).backward()
        optimizer.step()
    after = policy.write(held_out, sample=False)[2]
    scores = Table("On held-out images", ["Policy", "accord", "CIDEr-D", "Length"])
    for name, texts in (("Before", before), ("After", after)):
        found = scorer.score(dict(zip(held_out, texts, strict=True)))
        length = Number(found["length"], scale=1)
        scores.rows.append([name, Number(found["accord"]), Number(found["cider_d"]), length])
    rows: list[list[Cell]] = [list(pair) for pair in zip(before[:_SHOWN], after, strict=False)]
    return [scores, Table("What it writes", ["Before", "After"], rows)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--accord-weights")
    parser.add_argument("--steps", type=int, default=200)
    options = parser.parse_args()
    for table in trial(options.data, blindcap.Accord(options.accord_weights), options.steps):
        print(table.markdown())
