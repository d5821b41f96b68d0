"""blindcap's trainer beside a stock `Seq2SeqTrainer`: same model, pairs and settings."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

import blindcap
from analysis.benchmark.timing import Setup, plain, python
from blindcap.rendering.cells import Number
from blindcap.rendering.table import Table
from blindcap.support.machine import keep_freed_memory
from blindcap.translator.sample import write_sample

_RANDOM = ["--train_sampling_strategy", "random"]
_MIXED = "stock with mixed precision"
_SIDES = {
    "stock": [*_RANDOM, "--bf16", "false"],
    _MIXED: _RANDOM,
    "blindcap": [],
}


def _matmul_peak(device: Any, dtype: Any) -> float:
    """The best FLOP/s of a large product, in the type that training computes in."""
    import torch

    size = 8192 if device.type == "cuda" else 2048
    left, right, out = torch.randn(3, size, size, device=device).to(dtype)
    best = float("inf")
    for _ in range(60):
        start = time.perf_counter()
        torch.mm(left, right.T, out=out)[0, 0].item()
        best = min(best, time.perf_counter() - start)
    return float(2 * size**3 / best)


def _useful_flops(model: Any, pairs: Any) -> float:
    """An epoch's linear layers, forward and backward, without padding."""
    from torch import nn

    by_source = by_target = 0
    for name, module in model.named_modules():
        if isinstance(module, nn.Linear):
            reads_source = ".encoder." in name or name.endswith(
                ("encoder_attn.k_proj", "encoder_attn.v_proj")
            )
            if reads_source:
                by_source += module.weight.numel()
            else:
                by_target += module.weight.numel()
    return 6.0 * float(
        by_source * pairs.source_lengths.sum() + by_target * pairs.target_lengths.sum()
    )


def _train(side: str, *flags: str) -> dict[str, Any]:
    import torch
    from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer, set_seed

    from blindcap.translator.decoding.record import ModelRecord
    from blindcap.translator.training.arguments import parse_arguments
    from blindcap.translator.training.data import load_training_data
    from blindcap.translator.training.models import create_model, set_generation_config
    from blindcap.translator.training.provenance import describe_hardware
    from blindcap.translator.training.token_pairs import PairDataset
    from blindcap.translator.training.trainer import BlindTrainer

    options, data_options, args = parse_arguments([*flags, *_SIDES[side]])
    data = load_training_data(data_options, args.seed)
    set_seed(args.seed)
    model, tokenizer = create_model(options, data.train.captions)
    pairs = PairDataset(data.train, tokenizer, options, args.seed)
    set_generation_config(model, options, args, int(pairs.target_lengths.max()))
    shared = {"model": model, "args": args, "processing_class": tokenizer}
    own_batches = {"train_dataset": pairs, **shared}
    if side == "blindcap":
        keep_freed_memory()  # As train_seq2seq.py does.
        trainer = BlindTrainer(ModelRecord(), **own_batches)
    else:
        sources, targets = pairs.__getitems__(range(len(pairs)))
        both = zip(sources.lists(), targets.lists(), strict=True)
        rows = [{"input_ids": source, "labels": target} for source, target in both]
        collator = DataCollatorForSeq2Seq(tokenizer, model)
        trainer = Seq2SeqTrainer(train_dataset=rows, data_collator=collator, **shared)
    seconds = trainer.train().metrics["train_runtime"]
    dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(args.mixed_precision, torch.float32)
    peak = _matmul_peak(args.device, dtype)
    assert data.validation
    judge = BlindTrainer(ModelRecord(), **own_batches)
    validated = judge.evaluate(PairDataset(data.validation, tokenizer, options, args.seed))
    return {
        "hardware": describe_hardware(args),
        "precision": str(dtype).removeprefix("torch."),
        "speed": len(pairs) / seconds,
        "peak": peak,
        "flops": _useful_flops(model, pairs) / seconds,
        "loss": validated["eval_loss"],
        "bleu": validated["eval_bleu"],
    }


def race(setup: Setup, dataset: object) -> Table:
    """Each side in a process of its own, so that neither gains from the other's tuning."""
    from blindcap.translator.training.devices import native_precision

    flags = ["--dataset_name", dataset, "--output_dir", setup.scratch / "model"]
    flags += ["--max_train_samples", setup.pairs, "--num_train_epochs", 1, "--save_strategy", "no"]
    flags += ["--max_eval_samples", 1000]
    runs = {}
    for side in _SIDES:
        if side != _MIXED or native_precision(use_cpu=False) != "no":
            runs[side] = json.loads(python("-m", __name__, side, *flags).output)
    header = [
        "Trainer",
        "Precision",
        "Pairs/s",
        "Times stock",
        "Validation loss",
        "Validation BLEU-4",
        "Peak GFLOP/s",
        "% of peak",
    ]
    title = f"Training the compact model once over {setup.pairs:,} pairs"
    table = Table(f"{title}, on {runs['stock']['hardware']}", header)
    for side, run in runs.items():
        speeds = plain(run["speed"], 0), plain(run["speed"] / runs["stock"]["speed"])
        peak = max(
            other["peak"] for other in runs.values() if other["precision"] == run["precision"]
        )
        use = plain(peak / 1e9, 0), Number(run["flops"] / peak)
        table.rows.append(
            [side, run["precision"], *speeds, plain(run["loss"]), Number(run["bleu"]), *use]
        )
    return table


def run(setup: Setup) -> Iterator[Table]:
    """Without real captions, the bundled sample's are repeated. Only the speeds mean much then."""
    if setup.data:
        files = setup.file("coco/train.tsv.gz"), setup.file("coco/validation.tsv.gz")
    else:
        sample = write_sample(setup.scratch / "sample")
        files = sample.train, sample.validation
    pairs = None if setup.data else setup.pairs
    blindcap.build_dataset(*files, num_pairs=pairs, output_dir=setup.scratch / "pairs")
    yield race(setup, setup.scratch / "pairs")


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        measured = _train(*sys.argv[1:])
    print(json.dumps(measured))
