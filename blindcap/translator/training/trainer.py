"""`Seq2SeqTrainer` for noun-permutation pairs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import gather_object, reduce
from torch.nn import functional
from torch.utils.data import DataLoader
from transformers import Seq2SeqTrainer, logging

from blindcap.reading.ids import as_number
from blindcap.scoring.lists import corpus_bleu
from blindcap.support.errors import BlindcapError, counted
from blindcap.support.notices import GRAVE, warn
from blindcap.translator.decoding.record import ModelRecord, load_record
from blindcap.translator.decoding.torch_decoder import tune_for_device
from blindcap.translator.decoding.translator import Translator
from blindcap.translator.pairs.sentences import joined
from blindcap.translator.training import checkpoints
from blindcap.translator.training.batches import EpochBatches, PairCollator, split_by_length
from blindcap.translator.training.data import Split
from blindcap.translator.training.packed_model import accept_packed_batches, can_pack
from blindcap.translator.training.packing import PackingCollator
from blindcap.translator.training.token_pairs import PairDataset
from blindcap.translator.training.unsupported import blaming, check_model_supports

_TRIED_PAIRS = 16
_SUMMED_LOSS = "summed_train_loss"  # Among the results in a checkpoint's record.


class BlindTrainer(Seq2SeqTrainer):
    """Adds batches without padding, and validation BLEU that counts each image exactly once."""

    def __init__(
        self, record: ModelRecord, worker_setup: Callable[[int], None] | None = None, **kwargs: Any
    ) -> None:
        with blaming("the options that it names, such as --report_to or --generation_config"):
            super().__init__(data_collator=PairCollator(kwargs["processing_class"]), **kwargs)
        check_model_supports(self.model, self.args)
        self.record = record
        self._worker_setup = worker_setup
        # Of this process's steps, those before a resumption included. NaN stands for unknown.
        self._summed_loss = torch.zeros((), device=self.args.device)
        self._validation_losses: list[torch.Tensor] = []
        self.args.remove_unused_columns = False  # A batch is arrays, and has no columns.
        self._packs = can_pack(self.model) and not self.args.gradient_checkpointing
        if self._packs:
            accept_packed_batches(self.model)
        logging.disable_progress_bar()  # One for every checkpoint written is only noise.
        self.model_accepts_loss_kwargs = False  # `compute_loss` does its own scaling.
        self._mean_length = float(self.train_dataset.target_lengths.mean())
        tune_for_device(self.model)

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        with blaming("--optim and --optim_args"):
            return super().create_optimizer(*args, **kwargs)

    def create_scheduler(self, *args: Any, **kwargs: Any) -> Any:
        with blaming("--lr_scheduler_type and --lr_scheduler_kwargs"):
            return super().create_scheduler(*args, **kwargs)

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
                worker_init_fn=self._worker_setup,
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

    def train(self, resume_from_checkpoint: str | None = None, **kwargs: Any) -> Any:
        self._summed_loss.zero_()
        if resume_from_checkpoint:
            earlier = load_record(resume_from_checkpoint) or ModelRecord()
            self._summed_loss += earlier.results.get(_SUMMED_LOSS, math.nan)
        return super().train(resume_from_checkpoint=resume_from_checkpoint, **kwargs)

    def training_step(self, *args: Any, **kwargs: Any) -> Any:
        loss = super().training_step(*args, **kwargs)
        # A step that overflows in float16 is skipped, and adds nothing.
        self._summed_loss += loss.detach().nan_to_num(0.0, 0.0, 0.0)
        return loss

    def _loss_of_all_processes(self) -> float:
        return float(reduce(self._summed_loss.clone(), "mean"))

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        super()._save_checkpoint(*args, **kwargs)
        summed_loss = self._loss_of_all_processes()
        if math.isfinite(summed_loss):
            self.record.results[_SUMMED_LOSS] = summed_loss

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        """The Trainer's own `train_loss` covers only the steps since the run was resumed."""
        if "train_loss" in logs:
            self.record.results.pop(_SUMMED_LOSS, None)
            logs["train_loss"] = self._loss_of_all_processes() / max(1, self.state.global_step)
            if math.isnan(logs["train_loss"]):  # An earlier release's checkpoint has no sum.
                del logs["train_loss"]
        super().log(logs, *args, **kwargs)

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

    def check_that_it_writes(self) -> None:
        """A model that has learned too little finds the empty caption the likeliest."""
        nouns = [words for words in self.train_dataset.split.nouns if words]
        with self._translator() as translator:
            captions = translator.translate_quietly(nouns[:: len(nouns) // _TRIED_PAIRS + 1], 0)
        if 2 * captions.count("") <= len(captions):
            return
        if self.args.max_steps > 0:  # Such a run is cut short on purpose, to try things out.
            warn(
                "After --max_steps {steps} the model writes mostly empty captions, so it is of no "
                "use as a translator. Train it for longer.",
                GRAVE,
                steps=self.args.max_steps,
            )
            return
        raise BlindcapError(
            f"After {counted(self.state.global_step, 'step')} on "
            f"{counted(len(self.train_dataset), 'pair')} the model writes mostly empty captions, "
            "so it is not saved. Give it more captions or a higher --num_train_epochs, or start "
            "from a trained one with --model_name_or_path, and add --overwrite_output_dir."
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

    def get_eval_dataloader(self, eval_dataset: PairDataset | None = None) -> Any:
        """All pairs, by length. It starts no workers, which SIGTERM could kill."""
        dataset = self.eval_dataset if eval_dataset is None else eval_dataset
        loader = DataLoader(
            dataset,
            batch_size=self.args.eval_batch_size,
            sampler=dataset.target_lengths.argsort(kind="stable").tolist(),
            collate_fn=self.data_collator,
        )
        return self.accelerator.prepare(loader)

    @torch.no_grad()
    def prediction_step(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        """Note each pair's own loss. A batch's mean would count the repeated pairs with which
        `accelerate` fills the last batch of several processes."""
        inputs = self._prepare_inputs(inputs)
        with self.compute_loss_context_manager():
            _, outputs = self.compute_loss(model, inputs, return_outputs=True)
        labels = inputs["labels"]
        of_tokens = functional.cross_entropy(
            outputs.logits.flatten(0, 1).float(), labels.flatten(), reduction="none"
        )
        of_pairs = of_tokens.view_as(labels).sum(dim=1) / self._mean_length
        self._validation_losses.append(self.accelerator.gather_for_metrics(of_pairs).cpu())
        return None, None, None

    def evaluation_loop(self, dataloader: Any, description: str, **kwargs: Any) -> Any:
        self.check_not_diverged()
        self._validation_losses.clear()
        kwargs["prediction_loss_only"] = True
        output = super().evaluation_loop(dataloader, description, **kwargs)
        dataset: PairDataset = dataloader.dataset
        prefix = kwargs.get("metric_key_prefix", "eval")
        output.metrics[f"{prefix}_loss"] = float(torch.cat(self._validation_losses).mean())
        scores = self.bleu(dataset.split)
        output.metrics.update({f"{prefix}_bleu_{n}": s for n, s in enumerate(scores, 1)})
        output.metrics[f"{prefix}_bleu"] = scores[-1]
        return output

    def bleu(self, split: Split) -> list[float]:
        """Translate the nouns of each image's first caption; score against its other captions.

        An image's sentences say different things, so each of those is scored against itself.
        """
        groups = list(split.rows_by_image().values())
        if self.record.data.get("by_sentence"):
            groups = [[row] for row in range(len(split))]
        predictions = self.translate([split.nouns[rows[0]] for rows in groups])
        references = [[split.captions[row] for row in rows[1:] or rows] for rows in groups]
        return list(corpus_bleu(predictions, references)["bleu"])

    @contextmanager
    def _translator(self) -> Iterator[Translator]:
        """The model as it is now, in full precision."""
        model, mixed = self.model, self.model.__dict__.get("forward")
        if original := model.__dict__.get("_original_forward"):  # Left by accelerate's autocast.
            model.forward = original
        try:
            yield Translator(model, self.processing_class, self.record)
        finally:
            if original:
                model.forward = mixed

    def translate(self, nouns: Sequence[Sequence[str]]) -> list[str]:
        """The work is shared among all processes."""
        process = self.args.process_index, self.args.world_size
        with self._translator() as translator:
            return translator.translate_tokens(nouns, 0, process, gather_object)

    def blind_captions(self, split: Split) -> list[dict[str, Any]]:
        """One caption for each image, as COCO results. It is made from the nouns of the image's
        first caption, or, where the pairs are sentences, from those of each of its sentences."""
        taken = None if self.record.data.get("by_sentence") else 1
        groups = {image: rows[:taken] for image, rows in split.rows_by_image().items()}
        used = [row for rows in groups.values() for row in rows]
        written = dict(zip(used, self.translate([split.nouns[row] for row in used]), strict=True))
        return [
            {
                "image_id": as_number(image),
                "nouns": [noun for row in rows for noun in split.nouns[row]],
                "caption": joined([written[row] for row in rows], self.record.caption_language),
            }
            for image, rows in groups.items()
        ]
