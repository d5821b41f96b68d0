"""`Seq2SeqTrainer` for noun-permutation pairs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import gather_object
from torch.nn import functional
from torch.utils.data import DataLoader
from transformers import Seq2SeqTrainer, logging

from blindcap.reading.ids import as_number
from blindcap.scoring.lists import corpus_bleu
from blindcap.support.errors import BlindcapError
from blindcap.training import checkpoints
from blindcap.training.batches import EpochBatches, PairCollator, split_by_length
from blindcap.training.data import Split
from blindcap.training.packed_model import accept_packed_batches, can_pack
from blindcap.training.packing import PackingCollator
from blindcap.training.token_pairs import PairDataset
from blindcap.translation.record import ModelRecord
from blindcap.translation.torch_decoder import tune_for_device
from blindcap.translation.translator import Translator


class BlindTrainer(Seq2SeqTrainer):
    """Adds batches without padding, and validation BLEU that counts each image exactly once."""

    def __init__(self, record: ModelRecord, **kwargs: Any) -> None:
        super().__init__(data_collator=PairCollator(kwargs["processing_class"]), **kwargs)
        self.record = record
        self.args.remove_unused_columns = False  # A batch is arrays, and has no columns.
        self._packs = can_pack(self.model) and not self.args.gradient_checkpointing
        if self._packs:
            accept_packed_batches(self.model)
        logging.disable_progress_bar()  # One for every checkpoint written is only noise.
        self.model_accepts_loss_kwargs = False  # `compute_loss` does its own scaling.
        self._mean_length = float(self.train_dataset.target_lengths.mean())
        tune_for_device(self.model)

    def get_train_dataloader(self) -> Any:
        args = self.args

        def current_epoch() -> int:
            steps = max(1, math.ceil(len(loader) / args.gradient_accumulation_steps))
            return int(self.state.global_step // steps)

        batches = EpochBatches(
            self.train_dataset,
            self._train_batch_size,
            args.dataloader_drop_last,
            args.train_sampling_strategy,
            args.seed if args.data_seed is None else args.data_seed,
            current_epoch,
            args.world_size,
        )
        packing: Any = PackingCollator(self.processing_class.pad_token_id)
        loader = self.accelerator.prepare(
            DataLoader(
                self.train_dataset,
                batch_sampler=batches,
                collate_fn=packing if self._packs else self.data_collator,
                num_workers=args.dataloader_num_workers,
                pin_memory=args.dataloader_pin_memory,
                persistent_workers=args.dataloader_persistent_workers,
                prefetch_factor=args.dataloader_prefetch_factor,
                multiprocessing_context=args.dataloader_multiprocessing_context,
                # Its own generator, or starting an epoch would move the one that dropout uses.
                generator=torch.Generator().manual_seed(args.seed),
            )
        )
        return loader

    def get_batch_samples(self, *args: Any, **kwargs: Any) -> Any:
        # Resumed from the very last step, the Trainer would take one step too many.
        if self.state.global_step >= self.state.max_steps:
            return [], None
        return super().get_batch_samples(*args, **kwargs)

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, **kwargs: Any
    ) -> Any:
        """Cross-entropy for each token of an average caption.

        A batch's captions may be all short or all long. Dividing by its own tokens would give those
        of short captions more weight, and teach the model to stop early.
        """
        args = self.args
        if "target_pairs" in inputs:
            summed = model(packed=inputs, label_smoothing=args.label_smoothing_factor)
            return summed / ((inputs["target_pairs"].max() + 1) * self._mean_length)
        # A random batch is about half padding, which a CPU pays for in full.
        in_parts = (
            args.train_sampling_strategy == "random" and args.use_cpu and args.world_size == 1
        )
        parts = split_by_length(inputs) if in_parts and not return_outputs else [inputs]
        total = torch.zeros((), device=args.device)
        for part in map(dict, parts):
            labels = part["labels"]
            if shift := getattr(self.model, "prepare_decoder_input_ids_from_labels", None):
                part["decoder_input_ids"] = shift(part.pop("labels"))
            outputs = model(**part, use_cache=False)
            total = total + functional.cross_entropy(
                outputs.logits.flatten(0, 1),
                labels.flatten(),
                reduction="sum",
                label_smoothing=args.label_smoothing_factor if model.training else 0.0,
            )
        loss = total / (len(inputs["labels"]) * self._mean_length)
        return (loss, outputs) if return_outputs else loss

    def check_not_diverged(self) -> None:
        """The Trainer's log hides a loss of NaN, so the weights are tried on one pair."""
        was_training, device = self.model.training, self.model.device
        batch = {k: v.to(device) for k, v in self.data_collator(self.train_dataset[0]).items()}
        with torch.no_grad():
            loss = self.compute_loss(self.model.eval(), batch)
        self.model.train(was_training)
        if not (loss.isfinite() and all(p.isfinite().all() for p in self.model.parameters())):
            raise BlindcapError(
                f"Training diverged: by step {self.state.global_step:,} the loss was NaN. Run "
                "again with a lower --learning_rate or without --fp16, and add "
                "--overwrite_output_dir."
            )

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        self.check_not_diverged()
        if output_dir and self.args.should_save:
            checkpoints.begin(Path(output_dir))
        super().save_model(output_dir, _internal_call)

    def _issue_warnings_after_load(self, load_result: Any) -> None:
        # Tied weights are saved once, and the Trainer would report the others as missing.
        tied = self.model.all_tied_weights_keys
        missing = [key for key in load_result.missing_keys if key not in tied]
        super()._issue_warnings_after_load(load_result._replace(missing_keys=missing))

    def _get_eval_sampler(self, eval_dataset: PairDataset) -> list[int]:
        return list(eval_dataset.target_lengths.argsort(kind="stable").tolist())

    def evaluation_loop(self, dataloader: Any, description: str, **kwargs: Any) -> Any:
        self.check_not_diverged()
        # Seq2SeqTrainer's own gather keeps the rows that pad the last batch of several processes.
        self.gather_function = self.accelerator.gather_for_metrics
        kwargs["prediction_loss_only"] = True
        output = super().evaluation_loop(dataloader, description, **kwargs)
        dataset: PairDataset = dataloader.dataset
        prefix = kwargs.get("metric_key_prefix", "eval")
        scores = self.bleu(dataset.split)
        output.metrics.update({f"{prefix}_bleu_{n}": s for n, s in enumerate(scores, 1)})
        output.metrics[f"{prefix}_bleu"] = scores[-1]
        return output

    def bleu(self, split: Split) -> list[float]:
        """Translate the nouns of each image's first caption; score against its other captions."""
        groups = list(split.rows_by_image().values())
        predictions = self.translate([split.nouns[rows[0]] for rows in groups])
        references = [[split.captions[row] for row in rows[1:] or rows] for rows in groups]
        return list(corpus_bleu(predictions, references)["bleu"])

    def translate(self, nouns: Sequence[Sequence[str]]) -> list[str]:
        """Captions in full precision, the work shared among all processes."""
        model, mixed = self.model, self.model.__dict__.get("forward")
        if original := model.__dict__.get("_original_forward"):  # Left by accelerate's autocast.
            model.forward = original
        try:
            translator = Translator(model, self.processing_class, self.record)
            process = self.args.process_index, self.args.world_size
            return translator.translate_tokens(nouns, 0, process, gather_object)
        finally:
            if original:
                model.forward = mixed

    def blind_captions(self, split: Split) -> list[dict[str, Any]]:
        """One caption for each image, from the nouns of its first caption, as COCO results."""
        nouns = {image: split.nouns[rows[0]] for image, rows in split.rows_by_image().items()}
        captions = self.translate(list(nouns.values()))
        return [
            {"image_id": as_number(image), "nouns": words, "caption": caption}
            for (image, words), caption in zip(nouns.items(), captions, strict=True)
        ]
