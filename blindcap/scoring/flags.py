"""The metrics' flags. This file and the registry are light, so that `--help` answers at once."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Flag(NamedTuple):
    """One setting of a metric, as a flag of the commands and a keyword of the functions."""

    keyword: str  # `accord_weights` is also the flag `--accord-weights`.
    parameter: str  # That of the metric's constructor which gets the value.
    metavar: str
    help: str
    takes: Literal["one", "several", "off"] = "one"  # An "off" flag is `--no-...`, and gives False.
    needs_metric: bool = False  # Giving it without asking for the metric is an error.


_WEIGHTS = "a folder or Hub name (default: shipped)"
_METEOR_DATA = Flag("meteor_data", "data", "DIR", "a folder with its jar and paraphrase table")
# By the name of the metric in the registry.
BUILT_IN_FLAGS: dict[str, tuple[Flag, ...]] = {
    "bleu": (Flag("brevity_penalty", "brevity_penalty", "", "as NeuralTalk's script", "off"),),
    "meteor": (_METEOR_DATA,),
    "spice_estimate": (Flag("spice_weights", "weights", "NAME", _WEIGHTS), _METEOR_DATA),
    "clip_score": (
        Flag("clip_model", "model", "NAME", "any CLIP or SigLIP, as a folder or Hub name"),
    ),
    "chair": (
        Flag(
            "objects",
            "objects",
            "FILE",
            "COCO's instances or zip, AMBER's annotations, or {id: [names]}",
            takes="several",
            needs_metric=True,
        ),
        Flag(
            "synonyms",
            "synonyms",
            "FILE",
            "its synonyms.txt (default: fetched once), or AMBER's relation.json",
        ),
        Flag("safe_words", "safe_words", "FILE", "AMBER's safe_words.txt", needs_metric=True),
    ),
    "judge": (
        Flag(
            "judge_url", "url", "URL", "an OpenAI-compatible server; the key in BLINDCAP_JUDGE_KEY"
        ),
        Flag("judge_model", "model", "NAME", "the model's name on that server"),
        Flag("judge_prompt", "prompt", "FILE", "your own prompt, with {caption} and {references}"),
        Flag("judge_max_tokens", "max_tokens", "N", "the cap on a reply's tokens (default: 2048)"),
    ),
    "accord": (Flag("accord_weights", "weights", "NAME", _WEIGHTS),),
    "claims": (Flag("claims_model", "model", "NAME", "an entailment model: a folder or Hub name"),),
    "grounded": (
        Flag("grounded_model", "model", "NAME", "a vision-language model: a folder or Hub name"),
        Flag("grounded_url", "url", "URL", "its server, if any; the key in BLINDCAP_GROUNDED_KEY"),
    ),
}
