"""Captioning scores at each evaluation of Transformers' `Trainer` or TRL's `SFTTrainer`."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean
from typing import Any

from transformers import Trainer, TrainerCallback

from blindcap.keywords import naming_keywords
from blindcap.models.local_captioner import LocalCaptioner
from blindcap.models.sharding import shared_out, together
from blindcap.models.teacher_forcing import Reader
from blindcap.models.vision_language import VisionLanguageModel
from blindcap.options import FOR_CALLBACK, Metrics, Options, also_takes
from blindcap.pipeline.captioning import chosen_images, settings_of, written_by
from blindcap.pipeline.seeing import setting_of, task_on
from blindcap.reading.broken import count_broken
from blindcap.reading.captions import Captions
from blindcap.reading.checks import check_references
from blindcap.reading.cleaning import cleaned
from blindcap.reading.ids import sort_key
from blindcap.reading.sources import Source
from blindcap.reading.systems import load_captions
from blindcap.scoring.inputs import References
from blindcap.scoring.length import Length
from blindcap.scoring.registry import DEFAULT
from blindcap.scoring.statistics import Prepared
from blindcap.studies.sight.measure import measured
from blindcap.support.errors import BlindcapError


class CaptionCallback(TrainerCallback):
    """Captions the validation set, and logs `eval_cider_d`, `eval_bleu_4`, `eval_rouge_l`,
    `eval_caption_length` and `eval_broken_share`. `metric_for_best_model` can name any of them.

    List it before an `EarlyStoppingCallback`, which reads its scores.
    """

    @naming_keywords
    @also_takes(FOR_CALLBACK)
    def __init__(
        self,
        dataset: Source,
        processor: Any,
        metrics: Metrics = None,
        *,
        sight: bool = False,
        **keywords: Any,
    ) -> None:
        """`dataset` has the references and the pictures, unless `images` names those. For a
        VisionEncoderDecoder, `processor` is the pair `(image_processor, tokenizer)`.

        `sight` also logs `eval_sight_bits`, and with close twins `eval_sight_beyond_objects`.
        """
        options = replace(Options.of(keywords, FOR_CALLBACK), metrics=metrics)
        is_pair = isinstance(processor, tuple | list)
        if not is_pair and not hasattr(processor, "tokenizer"):
            raise BlindcapError(
                "CaptionCallback needs the model's whole processor, or the pair "
                "(image_processor, tokenizer)."
            )
        self._processor, self._tokenizer = (
            processor if is_pair else (processor, processor.tokenizer)
        )
        pictures = options.pictures(dataset)
        if pictures is None:
            raise BlindcapError("The dataset has no column of pictures. Give them with --images.")
        truth = load_captions(dataset, options.reading("reference"), "dataset")
        described = sorted((i for i, texts in truth.by_image.items() if texts), key=sort_key)
        self._options, self._pictures = options, pictures
        self._images = chosen_images(described, options, pictures)
        self._settings = settings_of(options, truth)
        groups = {image: truth.by_image[image] for image in self._images}
        check_references(truth.source, groups)
        references = References.of(
            self._images,
            list(groups.values()),
            pictures=pictures,
            language=options.caption_language,
        )
        self._prepared = Prepared([*options.load_metrics(DEFAULT), Length()], references)
        self._task = None
        if sight:
            self._task = task_on(
                setting_of(pictures, options), "references", truth, self._images, truth
            )
        self.captions: dict[str, str] = {}  # Those of the latest evaluation, by image id.

    def on_init_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        stage = getattr(getattr(args, "deepspeed_plugin", None), "zero_stage", 0)
        if args.fsdp or stage == 3:
            raise BlindcapError(
                "CaptionCallback needs the whole model in each process, which FSDP and ZeRO-3 do "
                "not have. Score the saved checkpoints with `blindcap score` instead."
            )

    @naming_keywords
    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        model = kwargs["model"]
        loaded = VisionLanguageModel(model, self._processor, self._tokenizer)
        was_training = model.training
        model.eval()
        try:
            with together():
                scores = self._scores(loaded)
        finally:
            model.train(was_training)
        named = {f"eval_{name}": value for name, value in scores.items()}
        kwargs["metrics"].update(named)  # The trainer picks the best model from this dict.
        if trainer := _calling_trainer():
            trainer.log(named)

    def _scores(self, loaded: VisionLanguageModel) -> dict[str, float]:
        captioner = LocalCaptioner(loaded, self._settings)
        file = written_by(captioner, "the model", self._pictures, self._images)
        file = cleaned(file, {}) if self._options.clean else file
        self.captions = {image: text for image, (text,) in file.by_image.items()}
        # One process scores for all, since they must agree on the best model and on stopping.
        (scores,) = shared_out([file], lambda share: list(map(self._of_captions, share)))
        return {**scores, **self._sight(loaded)}

    def _sight(self, loaded: VisionLanguageModel) -> dict[str, float]:
        if self._task is None:
            return {}
        images = measured(
            self._task, Reader(loaded, self._settings), "the model"
        ).per_image.values()
        beyond = [one.beyond_objects for one in images if one.beyond_objects is not None]
        scores = {"sight_bits": fmean(one.bits for one in images)}
        return scores | ({"sight_beyond_objects": fmean(beyond)} if beyond else {})

    def _of_captions(self, file: Captions) -> Mapping[str, float]:
        texts = list(file.texts())
        statistics = self._prepared.measure(self._prepared.references.predicted(texts))
        totals = statistics.totals()
        main = [o.name for o in statistics.outputs if o.role == "headline" or o.is_ranked]
        broken = count_broken(texts, self._options.caption_language.code, file.reached_limit)
        return {
            **{name: totals[name] for name in main},
            "caption_length": totals["length"],
            "broken_share": sum(broken.values()) / len(texts),
        }


def _calling_trainer() -> Trainer | None:
    """Callbacks are not given their trainer, and only its `log` reaches TensorBoard and W&B."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if isinstance(owner := frame.f_locals.get("self"), Trainer):
            return owner
    return None
