"""`blindcap sight` from start to end. It scores no captions, and so has a run of its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from blindcap.models.sharding import go_on_alone
from blindcap.options import Options, names
from blindcap.pipeline.captioning import captioned, chosen_images
from blindcap.pipeline.read import Given, images_to_caption, read_files
from blindcap.pipeline.seeing import seen_by, setting_of, task_on
from blindcap.reading.captions import Captions
from blindcap.reading.cleaning import cleaned
from blindcap.reading.labels import read_labels
from blindcap.reading.sources import Source
from blindcap.reporting.per_image_file import write_per_image
from blindcap.reporting.saving import RESULTS_FILE, draw
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.signature import signature
from blindcap.studies.core.results import FORMAT_VERSION, Heading, joined_fields
from blindcap.studies.sight.measure import Measurement, Setting
from blindcap.studies.sight.result import BEYOND_OBJECTS, BITS, SightFindings
from blindcap.studies.sight.run import sight
from blindcap.studies.sight.show import sight_drawing
from blindcap.studies.subsets.run import checked_labels
from blindcap.support.errors import BlindcapError
from blindcap.support.files import dump_json
from blindcap.support.notices import GRAVE, holding_warnings, sentences
from blindcap.support.outputs import Destination
from blindcap.support.results_files import check_results_file
from blindcap.text.language import is_visibly_not_english


@dataclass(frozen=True)
class SightResults:
    heading: Heading
    found: SightFindings

    def as_json(self) -> dict[str, Any]:
        return {
            **joined_fields([self.heading], ()),
            "systems": {name: joined_fields([one], ()) for name, one in self.found.systems.items()},
            "comparisons": [
                {"first": first, "second": second, **joined_fields([pair], ())}
                for (first, second), pair in self.found.pairs.items()
            ],
        }


def _given(references: Source, predictions: Source, options: Options) -> Given:
    if not names(options.captioner):
        raise BlindcapError("Sight is measured on a model. Name one with --captioner.")
    if options.captioner_url:
        raise BlindcapError(
            "Sight needs the probability of each token of a given caption, which a chat server "
            "does not give. Leave --captioner-url out, and name the model's folder or Hub name."
        )
    given = read_files(references, predictions, options)
    if sum(len(system.runs) for system in given.systems) > 1:
        raise BlindcapError("The captioners read one set of captions. Give --predictions one.")
    return given


def _checked(file: Captions, options: Options) -> Captions:
    texts, language = list(file.texts()), options.caption_language
    language.check(file.source, texts)
    if language.is_english and not options.tagger and is_visibly_not_english(texts):
        raise BlindcapError(
            f"{file.source} does not look like English, so the English tagger cannot tell its "
            "kinds of word. Name its language with --language."
        )
    return file


def _measurements(
    given: Given, setting: Setting, images: Sequence[str], options: Options
) -> dict[str, Measurement]:
    whose = "predictions" if given.systems else "references"
    file = given.systems[0].file if given.systems else given.truth
    common = task_on(setting, whose, _checked(file, options), images, given.truth) if file else None
    found = {}
    for name, model in given.captioners.items():
        if (task := common) is None:
            own = captioned(name, model, setting.pictures, images, None, options)
            own = _checked(cleaned(own, {}) if options.clean else own, options)
            task = task_on(setting, "own", own, images, None)
        found[name] = seen_by(name, model, task, file, options)
    return found


def run_sight(references: Source, predictions: Source, options: Options) -> SightResults:
    with holding_warnings() as notices:
        options.load_metrics(())  # It refuses a mistyped keyword.
        estimator = Estimator(options.resamples, options.seed)
        given = _given(references, predictions, options)
        assert given.pictures is not None
        setting, destination = setting_of(given.pictures, options), None
        if options.output_dir is not None:
            destination = Destination(options.output_dir, "sight", given.input_files)
            destination.check([RESULTS_FILE, "sight.png", "sight.pdf"])
        if options.per_image_file:
            check_results_file(options.per_image_file, given.input_files)
        if given.systems:
            images = chosen_images(given.systems[0].images, options, given.pictures)
        else:
            images = images_to_caption(given, options)
        labels = {}
        if options.by is not None:
            known = read_labels(options.by, given.truth or Captions("sight"), options.encoding)
            labels = dict(zip(images, checked_labels(known, images), strict=True))
        notices.say(down_to=GRAVE)
        measurements = _measurements(given, setting, images, options)
        go_on_alone()
        found = sight(measurements, estimator, labels, options.baseline, bool(options.per_image))
    warnings = sentences([notice.without_folders() for notice in notices.given])
    line = _signature(setting, found, options)
    heading = Heading(FORMAT_VERSION, line, [BITS, BEYOND_OBJECTS], options.resamples, warnings)
    results = SightResults(heading, found)
    if destination and (drawing := sight_drawing(found)):
        with destination.staged(RESULTS_FILE) as staging:
            draw(drawing, staging)
            dump_json(staging / RESULTS_FILE, results.as_json())
    if options.per_image_file:
        stored = results.as_json()
        stored["systems"] = {name: entry["sight"] for name, entry in stored["systems"].items()}
        write_per_image(options.per_image_file, stored, (given.truth or given.pictures).spellings)
    return results


def _signature(setting: Setting, found: SightFindings, options: Options) -> str:
    sample = {"sample": str(options.sample)} if options.sample else {}
    return signature(
        tokenizer=setting.language.tokenizer,
        tagger=setting.tagger.name,
        categories=setting.categories,
        others={**setting.language.fields, **sample, **found.signature},
        resamples=options.resamples,
        seed=options.seed,
    )
