"""Train a blind translator, which writes a caption from its nouns alone.

    accelerate launch train_seq2seq.py --train_file F --validation_file F --output_dir D
    accelerate launch train_seq2seq.py --dataset_name coco2014 --preset rnn --output_dir D

The options of `Seq2SeqTrainingArguments` apply, except those that split a model, such as --fsdp.
Run a killed command again and it resumes.
With no arguments it trains on a small bundled sample.
"""

from __future__ import annotations

import logging
import sys
from collections.abc import Sequence

import torch
from transformers import set_seed

from blindcap.support.console import run_command
from blindcap.support.errors import BlindcapError
from blindcap.support.machine import keep_freed_memory
from blindcap.translator.training.arguments import TrainingArguments, parse_arguments
from blindcap.translator.training.card import validation_summary
from blindcap.translator.training.data import load_training_data
from blindcap.translator.training.models import create_model, set_generation_config
from blindcap.translator.training.options import DataArguments, ModelArguments
from blindcap.translator.training.provenance import describe_hardware, describe_run
from blindcap.translator.training.run_folder import RunFolder, only_run_in, resumed_record
from blindcap.translator.training.termination import Termination
from blindcap.translator.training.token_pairs import PairDataset
from blindcap.translator.training.trainer import BlindTrainer
from blindcap.translator.training.uploads import Uploads

logger = logging.getLogger("blindcap.train")


def train(argv: Sequence[str] | None) -> None:
    model_args, data_args, args = parse_arguments(argv, __doc__)
    with only_run_in(args):
        _train(model_args, data_args, args)


def _train(model_args: ModelArguments, data_args: DataArguments, args: TrainingArguments) -> None:
    # Whatever can fail without training fails first.
    uploads, termination = Uploads(args), Termination(args)
    folder = RunFolder(
        args, [*data_args.train_file, *data_args.validation_file, *data_args.test_file]
    )

    # The first process builds the pairs, and the others find them in the cache.
    with args.main_process_first(desc="building the pairs"):
        data = load_training_data(data_args, args.seed, resumed_record(args))
    to_predict = (data.test or data.validation) if args.do_predict else None
    if (args.do_eval and not data.validation) or (args.do_predict and not to_predict):
        raise BlindcapError("There are no captions to evaluate on. Add --validation_file.")

    set_seed(args.seed)
    model, tokenizer = create_model(model_args, data.train.captions)
    train_pairs = PairDataset(data.train, tokenizer, model_args, args.seed)
    eval_pairs = data.validation and PairDataset(data.validation, tokenizer, model_args, args.seed)
    set_generation_config(model, model_args, args, int(train_pairs.target_lengths.max()))

    uploads.claim()
    record = describe_run(model_args, args, data)
    trainer = BlindTrainer(
        record,
        termination.worker_setup(),
        model=model,
        args=args,
        train_dataset=train_pairs,
        eval_dataset=eval_pairs,
        processing_class=tokenizer,
        callbacks=[folder, termination, uploads],
    )
    record.results["hardware"] = describe_hardware(args)
    logger.info(
        "Training %s parameters on %s, mixed precision: %s.",
        *(f"{model.num_parameters():,}", record.results["hardware"], args.mixed_precision),
    )
    with termination.listening(), folder.explaining_write_errors():
        record.results |= trainer.train(resume_from_checkpoint=folder.start(record)).metrics
        # The model is saved first, so that nothing that fails from here on can lose it.
        trainer.check_not_diverged()
        trainer.check_that_it_writes()
        folder.save_model(trainer)

    try:
        if data.validation:
            record.results |= trainer.evaluate() | {"eval_images": len(set(data.validation.images))}
        predictions = trainer.blind_captions(to_predict) if to_predict else None
    except (torch.OutOfMemoryError, MemoryError):
        raise BlindcapError(
            f"Validation ran out of memory. The model in {folder.path} is whole. For its scores, "
            "run again with a lower --per_device_eval_batch_size."
        ) from None
    folder.finish(trainer, predictions)
    if data.validation:
        logger.info("%s", validation_summary(record))
    uploads.push(folder.path, record.files)
    trainer.accelerator.end_training()


def main(argv: Sequence[str] | None = None) -> int:
    keep_freed_memory()
    return run_command(lambda: train(argv))


if __name__ == "__main__":
    sys.exit(main())
