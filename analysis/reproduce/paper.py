"""The paper as written: its attention RNN on 500,000 pairs of train2014, scored on val2014."""

from __future__ import annotations

from pathlib import Path

import blindcap
from analysis.reproduce.claims import PAPER_SYSTEMS, claims_table
from analysis.reproduce.layout import Layout
from blindcap.reporting.cells import count, difference, number
from blindcap.reporting.table import Table
from blindcap.reporting.tables import share_cell
from blindcap.results import Output

TRAINING_FLAGS = ("--preset=rnn", "--hidden_size=256", "--num_pairs=500000", "--num_train_epochs=1")
BLEU_4 = Output("bleu", "BLEU-4", position=3)
_SYSTEMS = (*PAPER_SYSTEMS, "wu_attributes")


def paper_tables(layout: Layout, model: Path) -> list[Table]:
    systems = [path for path in layout.systems if path.stem in _SYSTEMS]
    blind = blindcap.blind(layout.val2014, systems, model, metrics="bleu").typed.systems
    header = ["System", "Images", "BLEU-4", "Blind", "Gap", "Recovered %"]
    table = Table("The paper's translator on val2014", header)
    for name, entry in blind.items():
        scores = [number(side, BLEU_4, bare=True) for side in (entry.scores, entry.blind.scores)]
        gap, share = difference(entry.blind.gap, BLEU_4), share_cell(entry.blind, BLEU_4)
        table.rows.append([name, count(entry.images), *scores, gap, share])
    systems = [path for path in systems if path.stem in PAPER_SYSTEMS]
    entries = blindcap.bounds(layout.val2014, systems, metrics="bleu", resamples=0)["systems"]
    entries["neuraltalk"]["blind"] = blind["neuraltalk"].blind.scores.values
    return [table, claims_table(entries)]
