"""What the signature says of the translators."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from blindcap.studies.blind.experiment import BlindRun


def translator_fields(runs_by_model: Sequence[Mapping[str, BlindRun]]) -> dict[str, str]:
    """Each field has a value for each translator. One that learned a system's style is a
    translator of its own, and is followed by that system's name: `own-style-1(llava)`."""
    translators: list[dict[str, str]] = []
    for runs in runs_by_model:
        shared = [run.settings for run in runs.values() if not run.result.own_style]
        translators += shared[:1]
        for system, run in runs.items():
            if run.result.own_style:
                name = f"{run.result.model}({re.sub(r'[|:,()]', '_', system)})"
                translators.append(run.settings | {"translator": name})
    if not translators:
        return {}
    fields = {name: ",".join(each[name] for each in translators) for name in translators[0]}
    fields["engine"] = ",".join(dict.fromkeys(each["engine"] for each in translators))
    if any(run.by_sentence for runs in runs_by_model for run in runs.values()):
        fields["translation"] = "by_sentence"
    return fields
