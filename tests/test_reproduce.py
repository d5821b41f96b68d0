import re
from pathlib import Path

import pytest
from helpers import load, write, zipped

from analysis.reproduce import __main__ as script
from analysis.reproduce import models, scaling
from analysis.reproduce.claims import PAPER_SYSTEMS
from analysis.reproduce.layout import find_layout
from blindcap import BlindcapError


def annotations(path):
    return {
        "annotations": [
            {"image_id": i, "caption": c} for i, group in load(path).items() for c in group
        ]
    }


@pytest.mark.slow
def test_from_the_official_archive_to_the_claims_skipping_what_is_done(
    sample, cli, monkeypatch, capsys, spacy_tagger
):
    members = {"train": sample.train, "val": sample.references}
    archive = {
        f"annotations/captions_{name}2014.json": annotations(path) for name, path in members.items()
    }
    write("data/annotations_trainval2014.zip", zipped(archive))
    for name in PAPER_SYSTEMS:
        write(f"data/systems/{name}.json", load(sample.predictions)[:40])
    # In this process, to save four start-ups.
    monkeypatch.setattr(
        models, "_train", lambda flags, folder: cli("train", *flags, "--output_dir", folder)
    )
    flags = "--data data --work work --max_steps 2 --hidden_size 64".split()
    flags += "--num_pairs 200 --max_eval_samples 2 --generation_max_length 6".split()
    assert script.main(flags) == 0
    ladder = load("work/ladder/results.json")["systems"]["show_and_tell"]["ladder"]
    assert [rung["keep"][-1] for rung in ladder] == ["noun", "verb", "adjective", "preposition"]
    claims = Path("work/claims.md").read_text().splitlines()
    assert next(line for line in claims if "double BLEU-4" in line).endswith("| doesn't |")

    write("data/systems/neuraltalk.json", load(sample.predictions)[:30])
    capsys.readouterr()
    assert script.main(flags) == 0
    notices = capsys.readouterr().err
    assert notices.count("Skipping") == 7 and "Making report" in notices

    monkeypatch.setattr(script, "VARIANTS", {"seed-1": "--seed=1"})
    monkeypatch.setattr(scaling, "SUBSETS", {"1/2": 100})
    monkeypatch.setattr(scaling, "RELEASED", {})
    assert script.main([*flags, "--only", "scaling", "--robustness"]) == 0
    assert re.search(r"\| 1/2 \| \d.*\n\| all \| \d", Path("work/scaling/tables.md").read_text())
    tables = Path("work/robustness/tables.md").read_text()
    assert "| System | seed-42 | seed-1 |" in tables and "| COCO | COCO | 100 |" in tables
    assert re.search(r"\| a person, COCO( \| \w+(, \w+){3}){2} \|", tables)


def test_layouts(monkeypatch):
    write("data/systems/mine.json", "{}")
    assert find_layout(Path("data")).train.endswith("spice-1.0.jar:train2014")
    monkeypatch.setattr("analysis.annotations.find_spec", lambda name: None)
    with pytest.raises(BlindcapError, match="no captions to train on"):
        find_layout(Path("data"))
    for name in ("captions_train2014.json", "captions_val2014.json"):
        write(f"data/annotations/{name}", "")
    assert Path(find_layout(Path("data")).references).name == "captions_val2014.json"
    write("data/coco/karpathy_test_references.json", "")
    assert Path(find_layout(Path("data")).references).name == "karpathy_test_references.json"
