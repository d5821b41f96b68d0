"""The one rule for users' folders: replace or delete only what blindcap wrote, and never an input.

A folder's hidden manifest lists the files that blindcap put there, with their checksums. A file
that was changed since is the user's.
"""

from __future__ import annotations

import filecmp
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from blindcap.support.checksums import file_checksum
from blindcap.support.errors import BlindcapError
from blindcap.support.files import check_writable, dump_json, file_stems, read_versioned
from blindcap.support.staging import files_in, recover, staged

FORMAT_VERSION = 1
MANIFEST = ".blindcap-files"
# Release 0.1.0 kept plain lists of names, for these two kinds of output.
_RELEASED_LISTS = {"report": ".blindcap-report", "model": ".blindcap-model"}
_RELEASED_EXPORT = [".blindcap_dataset.json", "README.md"] + [
    f"data/{split}.parquet" for split in ("train", "validation", "test")
]


def _is_same_file(first: Path, second: Path) -> bool:
    return first.exists() and first.samefile(second)


def _listed_by_first_release(folder: Path) -> dict[str, str]:
    """The files that 0.1.0 wrote into a folder, each with its kind of output."""
    kinds: dict[str, str] = {}
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        results = json.loads((folder / "results.json").read_bytes())
        is_first_release = results["signature"].startswith("blindcap:0.1.0|")
        systems = results["systems"] if is_first_release else {}
        for name, stem in file_stems(systems).items():
            if "bounds" in systems[name]:
                kinds |= {f"bounds-{stem}.{suffix}": "bounds" for suffix in ("png", "pdf")}
            if "blind" in systems[name]:
                for number in ["", *range(2, len(systems[name].get("ladder", [])) + 1)]:
                    kinds |= {f"{k}{number}-{stem}.json": "blind" for k in ("nouns", "blind")}
    # Without the files that went with them, the results are the user's own copy of --json.
    if present := [name for name in kinds if (folder / name).exists()]:
        kinds["results.json"] = kinds[present[0]]
    if (folder / _RELEASED_EXPORT[0]).exists():
        kinds |= dict.fromkeys(_RELEASED_EXPORT, "dataset")
    for kind, list_name in _RELEASED_LISTS.items():
        if (folder / list_name).exists():
            kinds |= dict.fromkeys((folder / list_name).read_text("utf-8").split("\n"), kind)
    return kinds


class Destination:
    """A folder that one kind of output goes to, such as "report" or "model"."""

    def __init__(
        self, folder: os.PathLike[str] | str, kind: str, inputs: Iterable[str] = ()
    ) -> None:
        self.folder, self._kind = Path(folder), kind
        self._inputs = [path for path in inputs if os.path.isfile(path)]
        check_writable(self.folder)
        recover(self.folder)

    def _manifest(self) -> dict[str, list[str]]:
        """For each file of ours, its kind of output and its checksum."""
        if (self.folder / MANIFEST).exists():
            return dict(read_versioned(self.folder / MANIFEST, FORMAT_VERSION)["files"])
        return {
            name: [kind, file_checksum(self.folder / name)]
            for name, kind in _listed_by_first_release(self.folder).items()
            if (self.folder / name).is_file()
        }

    def _objection(self, name: str, manifest: dict[str, list[str]]) -> str | None:
        """Why the file that is at `name` must stay, if it must."""
        path = self.folder / name
        for parent in list(Path(name).parents)[:-1]:
            if (self.folder / parent).is_file():
                return f"{self.folder / parent} is a file, where blindcap needs a folder"
        if not os.path.lexists(path):
            return None
        if not path.is_file() or not path.parent.resolve().is_relative_to(self.folder.resolve()):
            return f"{path} exists and is no file of blindcap's"
        if any(os.path.samefile(path, source) for source in self._inputs):
            return f"{path} is an input of this command and would be replaced"
        # Where the file system ignores case, the file may be listed in another spelling.
        alike = (other for other in manifest if other.casefold() == name.casefold())
        listed = [other for other in alike if _is_same_file(self.folder / other, path)]
        if any(manifest[other][1] == file_checksum(path) for other in listed):
            return None
        if listed:
            return f"{path} was changed since blindcap wrote it, and would be replaced"
        return f"{path} was not written by blindcap, and would be replaced"

    def check(self, patterns: Iterable[str]) -> None:
        """Refuse now, before the work, if a file in the way of these glob patterns must stay."""
        names = []
        for pattern in patterns:
            names += [
                path.relative_to(self.folder).as_posix() for path in self.folder.glob(pattern)
            ]
            names.append(pattern)
        self._check_names(names)

    def _check_names(self, names: Iterable[str]) -> None:
        manifest = self._manifest()
        for name in names:
            if objection := self._objection(name, manifest):
                raise BlindcapError(f"{objection}. Move it, or choose another place to write to.")

    @contextmanager
    def staged(self, last: str | None = None, removes_outdated: bool = False) -> Iterator[Path]:
        """As `staging.staged`, under the rule. The files that an earlier output of this kind had,
        and this one has not, can be removed with it."""
        outdated: list[str] = []
        with staged(self.folder, last, outdated) as staging:
            yield staging
            new = files_in(staging)
            self._check_names(name for name in new if not self._is_there(name, new[name]))
            manifest = self._manifest()
            for name, (kind, _) in list(manifest.items()):
                is_outdated = removes_outdated and kind == self._kind and name not in new
                if is_outdated and not self._objection(name, manifest):
                    outdated.append(name)
                    del manifest[name]
            manifest |= {name: [self._kind, file_checksum(path)] for name, path in new.items()}
            dump_json(staging / MANIFEST, {"format_version": FORMAT_VERSION, "files": manifest})
        for list_name in _RELEASED_LISTS.values():
            (self.folder / list_name).unlink(missing_ok=True)

    def _is_there(self, name: str, new: Path) -> bool:
        """Writing the same bytes again loses nothing."""
        return (self.folder / name).is_file() and filecmp.cmp(self.folder / name, new, False)
