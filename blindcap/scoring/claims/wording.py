"""What accord's checker finds in a description's statements, and entailment models overlook."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from blindcap.scoring.accord.blend import disorder_of
from blindcap.scoring.accord.model import Model
from blindcap.scoring.corpus import Floats
from blindcap.scoring.inputs import References


class Wording(NamedTuple):
    """Two chances for each statement."""

    conflict: Floats  # That one of its words says something else of what the references show.
    disorder: Floats  # That it is no sentence.


def check_wording(accord: Model, statements: Sequence[str], references: Sequence[str]) -> Wording:
    names = [str(number) for number in range(len(statements))]
    predictions = References.of(names, [references] * len(statements)).predicted(statements)
    findings = accord.findings(predictions)
    conflict = np.zeros(len(statements))
    np.maximum.at(conflict, predictions.words.caption, findings.conflict)
    benefit_of_doubt = accord.arrays["benefit_of_doubt"].item()
    return Wording(conflict, disorder_of(findings, predictions.words, benefit_of_doubt))
