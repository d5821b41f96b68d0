"""The experiment with a translator in each system's own style, and when that is called for."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from blindcap.scoring.output import Output
from blindcap.studies.blind.experiment import BlindExperiment, BlindRun, Translation
from blindcap.studies.blind.fairness import FEWEST_SENTENCES, is_unlike_references_in_length
from blindcap.studies.blind.result import OwnStyle
from blindcap.studies.blind.words import sentences_of
from blindcap.support import progress
from blindcap.support.errors import BlindcapError, counted, listed
from blindcap.support.notices import Notice, warn, warnings_about
from blindcap.text.tagging.tagger import Tagger
from blindcap.translator.decoding.record import model_location
from blindcap.translator.own.cross_fitting import FOLDS, CrossFitting
from blindcap.translator.own.job import VERSION, Sentence, count_words
from blindcap.translator.own.running import PACKAGES, run_jobs, seconds_on_a_cpu

logger = logging.getLogger(__name__)

OWN_NAME = f"own-style-{VERSION}"  # In the results and the signature.
# Sentences that each fold's translator must have to learn from. With few, it is called weak.
_FEWEST_IF_ASKED = 50
_TRAINING_STEPS = 20  # Of the progress bar, for each system.
_UNFAIR = "its style is too far from the shipped translator's for a fair blind score"
_TOO_FEW = (
    "it has too few sentences for a translator to learn its style. That takes {needed} in each "
    "half of the images, and one half has {sentences}. Add more of its outputs, on other images, "
    "with --style-from."
)


class OwnStyleExperiment:
    """The `experiment`'s model is the one that is fine-tuned."""

    def __init__(self, experiment: BlindExperiment) -> None:
        self._experiment = experiment
        self._plan = experiment.plan
        self._fittings: dict[str, CrossFitting] = {}

    def run_as_asked(self) -> dict[str, BlindRun]:
        """For --model own. A system with too few sentences gets no run."""
        names = [name for name in self._experiment.words if self._has(name, _FEWEST_IF_ASKED)]
        for name in (name for name in self._experiment.words if name not in names):
            values = self._lack(name, _FEWEST_IF_ASKED)
            if not names and not self._plan.is_optional:
                raise BlindcapError(str(Notice(_TOO_FEW, name, values)))
            warn(_TOO_FEW + " Until then it has no blind score.", about=name, **values)
        if duration := self._duration(names):
            logger.info("Teaching a translator the style of %s. %s", listed(names), duration)
        return self._runs(names)

    def certainly_needed(self) -> list[str]:
        """The systems that will get their own translator, whatever the shipped one would write."""
        return [
            name
            for name, words in self._experiment.words.items()
            if is_unlike_references_in_length(words.sighted.statistics.totals())
            and self._has(name, FEWEST_SENTENCES)
            and not _missing_packages()
        ]

    def run_where_needed(self) -> dict[str, BlindRun]:
        """Without --model: the shipped translator's runs, and own ones in place of the unfair."""
        experiment = self._experiment
        certain = self.certainly_needed()
        runs = {name: experiment.run(name) for name in experiment.words if name not in certain}
        lead = next((o for o in experiment.rows.outputs if o.role == "headline"), None)
        unfair = [name for name, run in runs.items() if not _is_fair(run, lead)]
        names = [*certain, *filter(self._can_replace, unfair)]
        self._announce_replacing(names)
        try:
            runs |= self._runs(names)
        except BlindcapError as error:
            warn(
                "{error} The shipped translator is used instead.", about=listed(names), error=error
            )
            runs |= {name: experiment.run(name) for name in certain}
        return {name: runs[name] for name in experiment.words}

    def _can_replace(self, name: str) -> bool:
        """If not, it says why."""
        if not self._has(name, FEWEST_SENTENCES):
            wording = f"{_UNFAIR}, and {_TOO_FEW}"
            warn(wording, about=name, **self._lack(name, FEWEST_SENTENCES))
            return False
        if missing := _missing_packages():
            wording = _UNFAIR + ". For one that learns its style, run: pip install {packages}"
            warn(wording, about=name, packages=" ".join(missing))
            return False
        return True

    def _announce_replacing(self, names: Sequence[str]) -> None:
        # A warning, since a library's other messages are not shown. The results do not keep it.
        if duration := self._duration(names):
            logger.warning(
                "The shipped translator does not write like %s, which a fair score needs. So it "
                "learns the style of %s. %s To go without, add --model blindcap.",
                *(listed(names), "each" if len(names) > 1 else "that system", duration),
            )
        elif names:
            logger.info("The cache has a translator in the style of %s.", listed(names))

    def _duration(self, names: Sequence[str]) -> str:
        """Sentences on the time that is needed; nothing if all models are in the cache."""
        words = 0
        for fitting in map(self._fitting, names):
            waiting = [job for job in fitting.jobs() if not job.is_done]
            words += sum(job.words_read for job in waiting)
            words += count_words(fitting.sentences) if waiting else 0
        if not words:
            return ""
        minutes = counted(max(1, round(seconds_on_a_cpu(words) / 60)), "minute")
        return f"That takes about {minutes} without a GPU. Finished models are kept for next time."

    def _has(self, name: str, fewest: int) -> bool:
        return self._fitting(name).fewest_training_sentences >= fewest

    def _lack(self, name: str, fewest: int) -> dict[str, Any]:
        return {"sentences": self._fitting(name).fewest_training_sentences, "needed": fewest}

    def _fitting(self, name: str) -> CrossFitting:
        if name not in self._fittings:
            self._fittings[name] = CrossFitting(
                model_location(self._experiment.model.source),
                self._experiment.words[name].sentences,
                self._further_sentences(name),
                self._experiment.seeds[0],
            )
        return self._fittings[name]

    def _further_sentences(self, name: str) -> list[Sentence]:
        language = self._experiment.language
        files = self._plan.style_files.get(name, [])
        images = [i for file in files for i, texts in file.by_image.items() for _ in texts]
        captions = [caption for file in files for caption in file.texts()]
        if not captions:
            return []
        if self._plan.first_sentence:
            captions = [language.sentences(caption)[0] for caption in captions]
        named_texts = [(file.source, file.texts()) for file in files]
        recorded = self._experiment.model.record.tagger
        tagger = Tagger(self._plan.tagger, named_texts, recorded, language)
        by_caption = sentences_of(images, captions, tagger, self._experiment.model.keep, language)
        return [sentence for sentences in by_caption for sentence in sentences]

    def _runs(self, names: Sequence[str]) -> dict[str, BlindRun]:
        if names:
            progress.add_step(
                f"Learning the style of {listed(names)}", _TRAINING_STEPS * len(names)
            )
        jobs = [job for name in names for job in self._fitting(name).jobs()]
        run_jobs(jobs, self._plan.decoding.device)
        return {name: self._experiment.scored(name, self._translation(name)) for name in names}

    def _translation(self, name: str) -> Translation:
        progress.add_step(f"Translating {name}", _TRAINING_STEPS / 4)
        fitting = self._fitting(name)
        translators = fitting.translators(self._plan.decoding)
        with warnings_about(name):
            by_seed = [fitting.translate(translators, seed) for seed in self._experiment.seeds]
        first_job = fitting.fold_jobs()[0]
        own_style = OwnStyle(
            folds=FOLDS,
            training_sentences=len(first_job.training),
            epochs=first_job.epochs,
            loss=first_job.held_out_loss,
            loss_with_a_quarter=fitting.quarter_job().held_out_loss,
        )
        return Translation(by_seed, OWN_NAME, translators, own_style)


def _missing_packages() -> list[str]:
    return [package for package in PACKAGES if not find_spec(package)]


def _is_fair(run: BlindRun, lead: Output | None) -> bool:
    """Whether the score that ranks the systems got a plain share, from a sound translator."""
    has_share = lead is None or lead.name not in run.result.no_share
    return has_share and not run.result.weak_translator and not run.result.at_equal_length
