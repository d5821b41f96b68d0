"""Which studies to make, and what they need. All that can be refused is, before the work."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from blindcap.options import Options, path_or_none
from blindcap.pipeline.commands import Command, Study
from blindcap.reading.captions import Captions
from blindcap.reading.labels import read_labels
from blindcap.reading.systems import load_captions
from blindcap.scoring.contract import Metric
from blindcap.studies.blind.models import BlindPlan, asks_for_none, blind_plan, why_no_translator
from blindcap.studies.controls.retrieval import Retriever
from blindcap.studies.core.inputs import Corpus
from blindcap.studies.subsets.run import checked_labels
from blindcap.support.errors import BlindcapError, listed
from blindcap.support.notices import GRAVE, warn
from blindcap.text.tagging.categories import STANDARD, Category, parse_categories
from blindcap.text.tagging.tagger import Tagger
from blindcap.translator.decoding.settings import Decoding


@dataclass(frozen=True)
class Plan:
    categories: Sequence[Category]  # For the bounds; none if there are to be none.
    blind: BlindPlan | None
    has_controls: bool
    kept: Sequence[Category]  # The words that the controls are made from.
    retriever: Retriever | None
    labels: Sequence[str] | None  # For subsets: one for each image of the corpus, or "".
    has_examples: bool
    tagger: Tagger


def _wanted(
    command: Command, options: Options, corpus: Corpus, metrics: Sequence[Metric]
) -> tuple[set[Study], set[Study]]:
    """The studies that were asked for, by the command or a flag, and those that come unasked."""
    flags: dict[Study, object] = {
        "bounds": options.categories,
        "blind": options.model and not asks_for_none(options),
        "controls": options.train is not None,
    }
    asked = {*command.studies, *(study for study in command.if_they_apply if flags[study])}
    stands_alone = len(metrics) == 1 and metrics[0].stands_alone
    if stands_alone or not (corpus.has_references or _checks_facts(metrics)):
        return asked, set()
    unasked = set(command.if_they_apply) - asked - ({"blind"} if options.model else set())
    return asked, unasked if corpus.has_references else unasked - {"bounds"}


def _checks_facts(metrics: Sequence[Metric]) -> bool:
    return any(metric.checks_facts for metric in metrics)


def _check_references(asked: set[Study], metrics: Sequence[Metric]) -> None:
    """For a run that has none."""
    if "bounds" in asked:
        raise BlindcapError("Bounds need people's captions. Add --references.")
    if asked & {"blind", "controls"} and not _checks_facts(metrics):
        study = "The blind experiment needs" if "blind" in asked else "Controls need"
        raise BlindcapError(
            f"{study} people's captions. Add --references, or --images with --metrics grounded."
        )


def _possible(
    asked: set[Study], unasked: set[Study], options: Options, corpus: Corpus
) -> set[Study]:
    if corpus.not_english and not options.tagger and _needs_own_tagger(corpus):
        if asked & {"bounds", "blind", "controls"}:
            raise BlindcapError(
                f"{corpus.not_english} does not look like English, so the English tagger cannot "
                "tell its kinds of word. Name its language with --language."
            )
        if unasked:
            warn(
                "it does not look like English, so the studies of words are left out. Name its "
                "language with --language.",
                GRAVE,
                about=corpus.not_english,
            )
        return asked
    if "blind" in unasked and (reason := why_no_translator(corpus.language)):
        warn("The blind part is left out. {reason}", reason=reason)
        return asked | (unasked - {"blind"})
    return asked | unasked


def _needs_own_tagger(corpus: Corpus) -> bool:
    files = [(system.file.source, system.file.texts()) for system in corpus.systems]
    return not Tagger(None, files, language=corpus.language).uses_given_tags


def _check_bounds(metrics: Sequence[Metric]) -> None:
    if any(metric.maskable for metric in metrics):
        return
    labels = listed([metric.label for metric in metrics])
    wording = "There are no bounds under {metrics}. Add bleu, cider_d or rouge_l."
    if not any(metric.has_categories for metric in metrics):
        raise BlindcapError(wording.format(metrics=labels))
    warn(wording, metrics=labels)


def plan(command: Command, options: Options, corpus: Corpus, metrics: Sequence[Metric]) -> Plan:
    asked, unasked = _wanted(command, options, corpus, metrics)
    if not corpus.has_references:
        _check_references(asked, metrics)
    studies = _possible(asked, unasked, options, corpus)
    categories = parse_categories(options.categories) if "bounds" in studies else []
    if categories and "controls" not in studies:
        _check_bounds(metrics)

    blind = None
    if "blind" in studies:
        blind = blind_plan(corpus, options, is_optional="blind" not in command.studies)
    elif replace(options.decoding, device=None) != Decoding() or options.order_seeds != 1:
        warn("The flags for decoding have no effect, since there is no blind part.")

    def tagger_for(files: Sequence[Captions]) -> Tagger:
        texts = [(file.source, file.texts()) for file in files]
        recorded = blind.models[0].record.tagger if blind else None
        return Tagger(path_or_none(options.tagger), texts, recorded, corpus.language)

    kept = blind.models[0].keep if blind else [STANDARD["noun"]]
    retriever = None
    if options.train is not None:
        reading = replace(options.reading_any(options.train_split), cleans=True)
        training = load_captions(options.train, reading, "training captions")
        retriever = Retriever(corpus, training, tagger_for([training]), kept)
    elif options.train_split:
        warn("--train-split has no effect without --train, which names the training captions.")

    labels = None
    if options.by is not None:
        labels = checked_labels(
            read_labels(options.by, corpus.truth, options.encoding), corpus.images
        )

    # Only the bounds look at the references' tags, so only then must those be of the same kind.
    tagged = [system.file for system in corpus.systems] if studies else []
    return Plan(
        categories=categories,
        blind=blind,
        has_controls="controls" in studies,
        kept=kept,
        retriever=retriever,
        labels=labels,
        has_examples="examples" in studies,
        tagger=tagger_for([*tagged, corpus.truth] if categories else tagged),
    )
