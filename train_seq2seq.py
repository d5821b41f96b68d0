"""Train a blind translator, which writes a caption from its nouns alone.

    accelerate launch train_seq2seq.py --train_file F --validation_file F --output_dir D
    accelerate launch train_seq2seq.py --dataset_name coco2014 --preset rnn --output_dir D

Every `Seq2SeqTrainingArguments` option applies. Run a killed command again and it resumes.
With no arguments it trains on a small bundled sample.
"""

from __future__ import annotations

import logging
import sys
from collections.abc import Sequence

from transformers import set_seed

from blindcap.support import hub
from blindcap.support.console import run_command
from blindcap.support.errors import BlindcapError
from blindcap.training.arguments import parse_arguments
from blindcap.training.batches import PairCollator, PairDataset
from blindcap.training.data import load_training_data
from blindcap.training.models import create_model, set_generation_config
from blindcap.training.provenance import describe_hardware, describe_run
from blindcap.training.run_folder import RunFolder
from blindcap.training.trainer import BlindTrainer

logger = logging.getLogger("blindcap.train")


def train(argv: Sequence[str] | None) -> None:
    model_args, data_args, args = parse_arguments(argv, __doc__)

    # Whatever can fail without training fails first.
    folder = RunFolder(args)
    hub_name = (args.hub_model_id or folder.path.resolve().name) if args.push_to_hub else None
    if hub_name and args.process_index == 0:
        hub.check_can_push(hub_name, args.hub_token)
    # The Trainer only pushes checkpoints, if asked to; the finished model goes up below.
    args.push_to_hub = args.push_to_hub and args.hub_strategy != "end"

    # The first process builds the pairs, and the others find them in the cache.
    with args.main_process_first(desc="building the pairs"):
        data = load_training_data(data_args, args.seed)
    to_predict = (data.test or data.validation) if args.do_predict else None
    if (args.do_eval and not data.validation) or (args.do_predict and not to_predict):
        raise BlindcapError("There are no captions to evaluate on. Add --validation_file.")

    set_seed(args.seed)
    model, tokenizer = create_model(model_args, data.train.captions)
    train_pairs = PairDataset(data.train, tokenizer, model_args, args.seed)
    eval_pairs = data.validation and PairDataset(data.validation, tokenizer, model_args, args.seed)
    set_generation_config(model, model_args, args, int(train_pairs.target_lengths.max()))

    record = describe_run(model_args, args, data)
    trainer = BlindTrainer(
        record,
        model=model,
        args=args,
        train_dataset=train_pairs,
        eval_dataset=eval_pairs,
        processing_class=tokenizer,
        data_collator=PairCollator(tokenizer),
        callbacks=[folder],
    )
    record.results["hardware"] = describe_hardware(args)
    logger.info(
        "Training %s parameters on %s, mixed precision: %s.",
        *(f"{model.num_parameters():,}", record.results["hardware"], args.mixed_precision),
    )
    with folder.explaining_write_errors():
        record.results |= trainer.train(resume_from_checkpoint=folder.start(record)).metrics

    if data.validation:
        record.results |= trainer.evaluate() | {"eval_images": len(set(data.validation.images))}
    folder.finish(trainer, trainer.blind_captions(to_predict) if to_predict else None)

    if hub_name and args.process_index == 0:
        hub.push_folder(
            folder.path,
            hub_name,
            "model",
            record.files,
            token=args.hub_token,
            private=args.hub_private_repo,
            revision=args.hub_revision,
        )
    trainer.accelerator.end_training()


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(lambda: train(argv))


if __name__ == "__main__":
    sys.exit(main())
