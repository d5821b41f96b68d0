"""What a study is. It answers one question: a `Study` does the work, and its `View` shows it.

Every method has a default that adds nothing, so a study writes only those that it needs.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import ClassVar, NamedTuple, TypeVar

from blindcap.rendering.blocks import Block, Section
from blindcap.rendering.cells import Cell
from blindcap.rendering.examples import SystemExamples
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output
from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.ranking import Lead
from blindcap.studies.core.results import Comparison, Results, SystemResult
from blindcap.support.files import file_stems
from blindcap.text.tagging.categories import Category

Kind = TypeVar("Kind", bound="Study")


class Column(NamedTuple):
    header: str
    cell: Callable[[str], Cell]  # From a system's name.


class View:
    """A study's tables, figures and sentences. It reads the results, and computes nothing anew."""

    # The stems of a report's files, so that a user's file in their way is found before the work.
    # "{system}" stands for each system's stem, and glob patterns may be used.
    table_stems: ClassVar[Sequence[str]] = ()
    figure_stems: ClassVar[Sequence[str]] = ()
    place: ClassVar[int] = 100  # Views with a lower one are shown first.

    def __init__(self, results: Results) -> None:
        self.results = results

    def stem(self, kind: str, system: str) -> str:
        """For the files of a table or figure about one system."""
        return f"{kind}-{file_stems(self.results.systems)[system]}"

    def about(self) -> str:
        """The report's first sentence, if this study has a better one than those before it."""
        return ""

    def ranking_columns(self) -> list[Column]:
        """They stand right after the score that ranks the systems."""
        return []

    def terms(self) -> str:
        """A paragraph that explains those columns."""
        return ""

    def more_rankings(self) -> list[Table]:
        """For the first screen, under the main ones."""
        return []

    def answers(self, subject: str) -> list[Section]:
        """For the first screen, about one system. The terminal prints their paragraphs."""
        return []

    def sections(self) -> list[Section]:
        """Its own parts of the page."""
        return []

    def of_system(self, name: str) -> list[Block]:
        return []

    def of_pair(self, lead: Lead) -> str:
        """All studies' sentences about a pair are joined into one paragraph."""
        return ""

    def beside_pair(self, lead: Lead) -> list[Block]:
        """Tables and figures under that paragraph."""
        return []

    def of_all_pairs(self) -> list[Block]:
        return []

    def printed(self, command: str) -> list[Table | str]:
        """What `score`, `bounds` or `blind` prints."""
        return []

    def remarks_on_pairs(self, command: str) -> bool:
        """Whether that command should also print the paragraphs about the first few pairs."""
        return False

    def in_notebook(self) -> list[Table]:
        return []

    def credit(self) -> str:
        """For the foot of the page: whose method this is."""
        return ""


class Study:
    """Creating one refuses whatever can be refused before the work. Nothing is scored by then."""

    view: ClassVar[type[View]] = View
    # Keys that it writes beside scores in the JSON, and that no metric may therefore have.
    reserved_keys: ClassVar[Sequence[str]] = ()
    # Otherwise it sees only a system's first run, and is not asked about that system's pairs.
    handles_runs: ClassVar[bool] = False

    def __init__(self, audit: Audit, earlier: Sequence[Study] = ()) -> None:
        self.audit = audit
        self._earlier = earlier

    @classmethod
    def is_wanted(cls, audit: Audit) -> bool:
        """By the command, its flags and the metrics."""
        return True

    def earlier(self, kind: type[Kind]) -> Kind | None:
        """Another study of this audit, which has added to all systems before this one does."""
        return next((study for study in self._earlier if isinstance(study, kind)), None)

    @property
    def steps(self) -> int:
        """Its work on one system, in steps of the progress bar. A scoring is about one step."""
        return 0

    @property
    def costly_calls(self) -> int:
        """At most how many more captions it gives a costly metric, once the systems are read."""
        return 0

    def working_ahead(self) -> AbstractContextManager[object]:
        """Entered before any study adds its findings, for work that can go on beside theirs."""
        return nullcontext()

    def add_to_systems(self, entries: Mapping[str, SystemResult]) -> None:
        for name, entry in entries.items():
            self.add_to_system(name, entry)

    def add_to_system(self, name: str, entry: SystemResult) -> None:
        """`self.audit.scored[name]` has the system's captions."""

    def add_to_pair(self, pair: Comparison, first: Scored, second: Scored) -> None:
        """`first` and `second` hold the images that both systems have."""

    def conclude(self, results: Results) -> None:
        """For findings that rest on all the pairs."""

    def add_to_examples(self, examples: SystemExamples, output: Output) -> None:
        """`output` is the score that the page shows beside each caption."""

    @property
    def categories(self) -> Sequence[Category]:
        """The word categories that it used, which the signature names with their tagger."""
        return ()

    @property
    def signature(self) -> Mapping[str, str]:
        return {}

    def caption_files(self, stems: Sequence[str]) -> list[str]:
        """The names of the files that `save_captions` may write for systems with these stems."""
        return []

    def save_captions(self, folder: Path) -> None:
        """Write any captions that the study has made."""
