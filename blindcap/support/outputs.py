"""The one rule for users' folders: replace or delete only what blindcap wrote, and never an input.

A folder's hidden manifest lists the files that blindcap put there, with their checksums. A file
that was changed since is the user's.
"""

from __future__ import annotations

import filecmp
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from blindcap.support.checksums import file_checksum
from blindcap.support.errors import BlindcapError
from blindcap.support.files import check_writable, dump_json, read_versioned
from blindcap.support.staging import files_in, recover, staged

FORMAT_VERSION = 1
MANIFEST = ".blindcap-files"


def _is_same_file(first: Path, second: Path) -> bool:
    return first.exists() and first.samefile(second)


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
        return {}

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

    def _is_there(self, name: str, new: Path) -> bool:
        """Writing the same bytes again loses nothing."""
        return (self.folder / name).is_file() and filecmp.cmp(self.folder / name, new, False)
