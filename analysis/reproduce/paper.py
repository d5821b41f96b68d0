"""The paper as written: its attention RNN on 500,000 pairs of train2014, scored on val2014."""

from __future__ import annotations

from pathlib import Path

import blindcap
from analysis.reproduce.blind_bleu import blind_bleu
from analysis.reproduce.claims import PAPER_SYSTEMS, claims_table
from analysis.reproduce.layout import Layout
from blindcap.rendering.table import Table

TRAINING_FLAGS = ("--preset=rnn", "--hidden_size=256", "--num_pairs=500000", "--num_train_epochs=1")
_SYSTEMS = (*PAPER_SYSTEMS, "wu_attributes")


def paper_tables(layout: Layout, model: Path) -> list[Table]:
    systems = [path for path in layout.systems if path.stem in _SYSTEMS]
    blind = blind_bleu(layout.val2014, systems, model)
    header = ["System", "Images", "BLEU-4", "Blind", "Gap", "Recovered %"]
    table = Table("The paper's translator on val2014", header)
    table.rows += [[name, b.images, b.own, b.blind, b.gap, b.share] for name, b in blind.items()]
    systems = [path for path in systems if path.stem in PAPER_SYSTEMS]
    entries = blindcap.bounds(layout.val2014, systems, metrics="bleu", resamples=0)["systems"]
    entries["neuraltalk"]["blind"] = blind["neuraltalk"].blind_scores
    return [table, claims_table(entries)]
