"""Fine-tuning a translator with the trainer of `blindcap train`.

It runs in a child process. The trainer sets seeds, threads and `accelerate`'s state for its whole
process, which the program that called blindcap may need as they are.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from transformers import PrinterCallback, set_seed

from blindcap.models.pretrained import on_device
from blindcap.support.checksums import seal
from blindcap.support.files import temporary_folder
from blindcap.support.machine import keep_freed_memory
from blindcap.support.staging import staged
from blindcap.translator.decoding.record import RECORD_FILE, ModelRecord
from blindcap.translator.own.job import LOSS, SETTINGS, FineTuningJob, Sentence
from blindcap.translator.training.arguments import TrainingArguments
from blindcap.translator.training.data import Split
from blindcap.translator.training.models import create_model, set_generation_config
from blindcap.translator.training.options import ModelArguments
from blindcap.translator.training.packed_model import summed_loss
from blindcap.translator.training.packing import PackingCollator
from blindcap.translator.training.token_pairs import PairDataset
from blindcap.translator.training.trainer import BlindTrainer

_SENTENCES_AT_A_TIME = 64


def _split(sentences: Sequence[Sentence]) -> Split:
    return Split(
        images=[sentence.image for sentence in sentences],
        nouns=[sentence.nouns for sentence in sentences],
        captions=[sentence.text for sentence in sentences],
    )


@torch.no_grad()
def _loss_for_each_word(model: Any, tokenizer: Any, pairs: PairDataset) -> float:
    model.eval()
    collate = PackingCollator(tokenizer.pad_token_id)
    total = 0.0
    for start in range(0, len(pairs), _SENTENCES_AT_A_TIME):
        items = range(start, min(len(pairs), start + _SENTENCES_AT_A_TIME))
        batch = collate(pairs.__getitems__(items))
        moved = {name: tensor.to(model.device) for name, tensor in batch.items()}
        total += float(summed_loss(model, moved))
    return total / sum(len(caption.split()) for caption in pairs.split.captions)


def fine_tune(job: FineTuningJob, device: str | None) -> None:
    """The job's folder gets the whole model, or nothing."""
    keep_freed_memory()
    on_device(torch.zeros(1), device)  # The trainer would take the CPU in place of a missing GPU.
    options = ModelArguments(model_name_or_path=job.start)
    record = ModelRecord(max_source_length=options.max_source_length)
    with temporary_folder() as unused:
        args = TrainingArguments(
            output_dir=str(unused),
            num_train_epochs=job.epochs,
            seed=job.seed,
            use_cpu=device == "cpu",
            generation_num_beams=3,
            save_strategy="no",
            logging_strategy="no",
            disable_tqdm=True,
            **SETTINGS,
        )
        set_seed(args.seed)
        model, tokenizer = create_model(options, [])
        pairs = PairDataset(_split(job.training), tokenizer, options, args.seed)
        set_generation_config(model, options, args, int(pairs.target_lengths.max()))
        trainer = BlindTrainer(
            record,
            model=model,
            args=args,
            train_dataset=pairs,
            processing_class=tokenizer,
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train()
        trainer.check_not_diverged()
    if job.held_out:
        held_out = PairDataset(_split(job.held_out), tokenizer, options, args.seed)
        record.results[LOSS] = _loss_for_each_word(model, tokenizer, held_out)
    with staged(job.folder, last=RECORD_FILE) as staging:
        model.half().save_pretrained(staging)
        tokenizer.save_pretrained(staging)
        record.save(staging)
        seal(staging)
