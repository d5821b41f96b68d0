"""The record of a run: what it saw, and every setting that its weights depend on."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import torch

from blindcap.reading.captions import DEFAULT_LANGUAGE
from blindcap.reading.ids import sort_key
from blindcap.support.checksums import digest_of_text
from blindcap.support.errors import counted
from blindcap.support.files import display_name
from blindcap.support.hub import NotInCache
from blindcap.translator.decoding.record import ModelRecord, load_record
from blindcap.translator.training.data import TrainingData
from blindcap.translator.training.options import ModelArguments

_DECISIVE = """
    per_device_train_batch_size gradient_accumulation_steps world_size global_batch_size
    num_train_epochs max_steps learning_rate lr_scheduler_type lr_scheduler_kwargs warmup_steps
    optim optim_args weight_decay adam_beta1 adam_beta2 adam_epsilon max_grad_norm
    label_smoothing_factor neftune_noise_alpha mixed_precision train_sampling_strategy
    dataloader_drop_last seed data_seed
""".split()


def describe_run(options: ModelArguments, args: Any, data: TrainingData) -> ModelRecord:
    images = set(data.train.images)
    facts = data.facts | {"pairs": len(data.train), "images": len(images)}
    content = json.dumps([data.train.images, data.train.nouns, data.train.captions])
    facts["fingerprint"] = digest_of_text(content)[:16]
    settings = asdict(options)
    if base := options.model_name_or_path:
        # A translator trained further has still seen what it saw before. Most base models, such
        # as T5, have no record, and must serve offline too.
        with suppress(NotInCache):
            images.update((load_record(base) or ModelRecord()).training_images)
        settings = {
            name: settings[name] for name in settings if "length" in name or name == "preset"
        }
        settings["model_name_or_path"] = display_name(base)
    global_batch = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
    values = args.to_dict() | {
        "world_size": args.world_size,
        "global_batch_size": global_batch,
        "mixed_precision": args.mixed_precision,
    }
    return ModelRecord(
        keep=data.facts["keep"],
        tagger=data.facts["tagger"],
        max_source_length=options.max_source_length,
        noun_orders=options.noun_orders,
        language=data.facts.get("language", DEFAULT_LANGUAGE),
        segmenter=data.facts.get("segmenter", "spaces"),
        data=facts,
        settings=settings | {name: values[name] for name in _DECISIVE},
        training_images=sorted(images, key=sort_key),
    )


def describe_hardware(args: Any) -> str:
    if args.device.type == "cuda":
        return f"{args.world_size} x {torch.cuda.get_device_name(args.device)}"
    if args.device.type == "cpu":
        return counted(args.world_size * torch.get_num_threads(), "CPU thread")
    return str(args.device.type)
