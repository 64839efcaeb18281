"""Which files a load reads: those named, and the data files in the folders named."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from featurestore.errors import FeatureStoreError, InputError, excerpt
from featurestore.readers.files import Paths, Pipe, drain, unreadable

_MAX_LISTED = 8
_DOCUMENT = r"(\.(md|markdown|rst|txt|html?))?"
# What a folder holds besides data, by reason. A file that the user names is always read.
_NOT_DATA = {
    "hidden or made by a tool": re.compile(
        r"\..*|~\$.*|__MACOSX|__pycache__|(?i:thumbs\.db|desktop\.ini|(md5|sha\d+)sums(\.txt)?)"
    ),
    "a backup copy": re.compile(r".*(~|\.bak|\.orig|\.swp)|#.*#"),
    "a treebank's working copies": re.compile("not-to-release"),
    "documentation": re.compile(
        rf"(?i:(readme|licen[cs]e|copying)(\.[a-z]{{2}})?{_DOCUMENT})"
        rf"|(README|LICEN[CS]E|COPYING)[-_.]([^.]*|[-_.A-Z0-9]*){_DOCUMENT}(?<!\.conllu)"
        rf"|(AUTHORS|CHANGELOG|CHANGES|CITATION|CONTRIBUTING|NOTICE)({_DOCUMENT}|\.cff|\.bib)"
    ),
    "a program": re.compile(
        r"Makefile|Dockerfile|requirements\.txt"
        r"|(?i:.*\.(py|pyc|ipynb|sh|bat|ps1|perl|rb|r|js|java|jar|c|cpp|exe|toml|ya?ml))"
    ),
    "not a text file": re.compile(r"(?i).*\.(pdf|docx?|pptx?|png|jpe?g|gif|svg|mp3|mp4|wav)"),
}


@dataclass
class Found:
    """The files to read, and those that were left out, each with the reason."""

    files: list[Path] = field(default_factory=list)
    # The files that the user named one by one. The others came from folders.
    named: set[Path] = field(default_factory=set)
    folders: list[Path] = field(default_factory=list)
    left_out: dict[Path, str] = field(default_factory=dict)

    def leave_out(self, reasons: Mapping[Path, str]) -> None:
        self.left_out = {**reasons, **self.left_out}  # The less obvious ones are listed first.
        self.files = [file for file in self.files if file not in reasons]

    def notes(self) -> list[str]:
        """A sentence for each reason why files were left out."""
        by_reason = defaultdict(list)
        for path, reason in self.left_out.items():
            inside = len(self.folders) == 1 and self.folders[0] in path.parents
            by_reason[reason].append(str(path.relative_to(self.folders[0]) if inside else path))
        return [f"Left out {listed(paths)}: {reason}." for reason, paths in by_reason.items()]


def listed(names: list[str]) -> str:
    """The first few names, and how many more there are."""
    more = len(names) - _MAX_LISTED
    return ", ".join(names[:_MAX_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def find_files(paths: Paths) -> Found:
    """The files named, and the data files under the folders named. `-` is standard input."""
    found = Found()
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not os.fspath(given) or "\0" in os.fspath(given):
            raise FeatureStoreError(f"Expected the name of a file, found {excerpt(given)}.")
        path = Path("/dev/stdin" if os.fspath(given) == "-" else given)
        try:
            if path.is_dir():
                found.folders.append(path)
                found.files += _files_under(path, found)
            else:
                found.files.append(given if isinstance(given, Pipe) else _readable(path))
                found.named.add(path)
        except OSError as error:
            raise unreadable(error.filename or path, error) from error
    if not found.files:
        raise FeatureStoreError("No files were given.")
    found.left_out = {path: why for path, why in found.left_out.items() if path not in found.named}
    return found


def _readable(path: Path) -> Path:
    if path.is_file():
        return path
    if path.is_fifo():
        return drain(path)
    problem = "not a file, folder or pipe" if path.exists() else "no such file or folder"
    raise InputError(path, None, problem)


def _files_under(folder: Path, found: Found) -> list[Path]:
    visited: set[Path] = set()

    # Path.rglob would skip linked and unreadable folders without saying so.
    def walk(path: Path) -> Iterator[Path]:
        if not path.is_dir():
            if path.is_file() or not path.exists():
                yield path
        elif path.resolve() not in visited:
            visited.add(path.resolve())
            for child in sorted(path.iterdir()):
                if reason := _why_not_data(child):
                    found.left_out[child] = reason
                else:
                    yield from walk(child)

    if files := list(walk(folder)):
        return files
    raise InputError(folder, None, " ".join(["this folder has no data files.", *found.notes()]))


def _why_not_data(path: Path) -> str | None:
    for reason, pattern in _NOT_DATA.items():
        if pattern.fullmatch(path.name):
            return reason
    if path.is_file():
        with path.open("rb") as file:
            if file.read(3) == b"#!/":
                return "a program"
    return None
