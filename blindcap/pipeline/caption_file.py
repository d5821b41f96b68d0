"""`blindcap caption`: one model's captions as a file of predictions."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from blindcap.models.sharding import go_on_alone
from blindcap.options import Options, PathLike
from blindcap.pipeline.captioning import captioned
from blindcap.pipeline.read import images_to_caption, read_files
from blindcap.reading.broken import broken_in_words, count_broken
from blindcap.reading.sources import Source
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn
from blindcap.support.results_files import check_results_file, write_records


def run_caption(
    references: Source, output: PathLike | None, options: Options
) -> list[dict[str, Any]]:
    """COCO's result format, in which each record also says how it ended and how it was made."""
    if output is not None and Path(output).suffix.lower() not in (".json", ".jsonl"):
        raise BlindcapError(f"--output is {output}. Give a name that ends in .json or .jsonl.")
    given = read_files(references, None, options)
    if len(given.captioners) > 1:
        raise BlindcapError("A file holds one captioner's captions. Name one at a time.")
    if output is not None:
        check_results_file(output, given.input_files)
    assert given.pictures is not None
    ((name, model),) = given.captioners.items()
    images = images_to_caption(given, options)
    file = captioned(name, model, given.pictures, images, given.truth, options)
    go_on_alone()
    if broken := broken_in_words(count_broken(file.texts(), file.language, file.reached_limit)):
        warn("some captions are broken: {kinds}.", about=name, kinds=broken)
    records = [
        {
            "image_id": file.spelling(image),
            "caption": text,
            "finish_reason": "length" if text in file.reached_limit else "stop",
            "captioner": file.captioner,
        }
        for image, (text,) in file.by_image.items()
    ]
    if output is not None:
        write_records(output, records)
    return records
