"""What a project file declares."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from featurestore.errors import FeatureStoreError, InputError
from featurestore.features.groups.registry import PythonGroup
from featurestore.readers.files import content_checksum, unreadable

type Section = Literal["sources", "groups", "sets", "models"]
SECTIONS: tuple[Section, ...] = ("sources", "groups", "sets", "models")


def mistake(file: Path, key: str, problem: str) -> InputError:
    return InputError(file, None, f"{key}: {problem}")


@contextmanager
def blaming(file: Path, key: str) -> Iterator[None]:
    """Put the project file and a key in front of any error."""
    try:
        yield
    except FeatureStoreError as error:
        if isinstance(error, InputError) and error.path == file:
            raise
        raise mistake(file, key, str(error)) from error


@dataclass
class Entry:
    """One source, group, set or model of a project file."""

    file: Path
    section: Section
    name: str
    # Where it stands in the file, as in sources.news.
    key: str
    # The store's method that makes it, and that method's keywords.
    method: str
    arguments: dict[str, Any] = field(default_factory=dict)
    # The options that decide its content, as the file gives them.
    options: dict[str, Any] = field(default_factory=dict)
    # The files that it reads, by the option that names them.
    files: dict[str, list[Path]] = field(default_factory=dict)
    python_group: PythonGroup | None = None

    @property
    def derived(self) -> bool:
        return self.section == "sources" and not self.method.startswith("load_")

    @cached_property
    def checksums(self) -> dict[str, dict[str, str]]:
        """By option, the SHA-256 of each file, under its path from the project's folder."""
        return {
            option: {self._relative(file): _sha256(file) for file in files}
            for option, files in self.files.items()
        }

    @cached_property
    def contents(self) -> dict[str, Path]:
        """A source's files, by the checksums that the store knows them by."""
        if self.method == "load_wordnet":  # Its loader unpacks and converts the files first.
            return {}
        return {content_checksum(file): file for file in self.files.get("paths", ())}

    def _relative(self, file: Path) -> str:
        folder = self.file.parent
        path = file.relative_to(folder) if file.is_relative_to(folder) else file
        return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


@dataclass(frozen=True)
class Project:
    """`entries` are in the order in which they are applied."""

    file: Path
    name: str
    entries: list[Entry]

    @property
    def uri(self) -> str:
        """How the store records which file applied an entry."""
        return self.file.resolve().as_uri()


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise unreadable(path, error) from error
