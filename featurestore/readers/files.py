"""Users' files as blocks and lines of text: folders, gzip, encodings, limits and bad lines."""

import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias, cast

from featurestore.errors import FeatureStoreError, InputError

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Iterable[PathLike]

MAX_LINE_LENGTH = 1 << 22
_SKIPPED_KEPT = 20


@dataclass
class Reading:
    """How to read one load's files, and what was skipped in them."""

    encoding: str = "utf-8"
    skip_bad: bool = False
    # Called with each number of bytes consumed from the files as they lie on disk.
    advance: Callable[[int], None] = lambda _size: None
    skipped: int = 0
    first_skipped: list[InputError] = field(default_factory=list)

    def reject(self, path: Path, line: int, problem: str) -> None:
        """Stop at a bad line or, if the user asked for that, note it and return."""
        error = InputError(path, line, problem)
        if not self.skip_bad:
            raise error
        self.skipped += 1
        if len(self.first_skipped) < _SKIPPED_KEPT:
            self.first_skipped.append(error)


class Block(NamedTuple):
    """Whole lines of a file, each ending in a bare line feed."""

    first_line: int
    text: str


def find_files(paths: Paths) -> list[Path]:
    """The files named, and those under the folders named, less hidden ones."""
    files: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if path.is_dir():
            found = [
                file
                for file in sorted(path.rglob("*"))
                if file.is_file()
                and not any(part.startswith(".") for part in file.relative_to(path).parts)
            ]
            if not found:
                raise InputError(path, None, "this folder has no files")
            files += found
        elif path.exists():
            files.append(path)
        else:
            raise InputError(path, None, "no such file or folder")
    if not files:
        raise FeatureStoreError("No files were given.")
    return files


@contextmanager
def open_bytes(path: Path) -> Iterator[tuple[BinaryIO, Callable[[], int]]]:
    """A file's content, gunzipped if its name ends in .gz, and how far the disk file is read."""
    try:
        with path.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if path.suffix.lower() == ".gz" else raw
            yield cast(BinaryIO, stream), raw.tell
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(path, None, f"cannot be read: {error}") from error


def read_blocks(path: Path, reading: Reading, size: int = 1 << 22) -> Iterator[Block]:
    """A file's text, about `size` characters at a time, without a byte-order mark."""
    line, position = 1, 0
    with open_bytes(path) as (stream, tell):
        decoded = io.TextIOWrapper(stream, reading.encoding)
        while True:
            try:
                text = decoded.read(size) + decoded.readline(MAX_LINE_LENGTH)
            except UnicodeError as error:
                raise InputError(
                    path, line, f"not {reading.encoding} text. Name its encoding with --encoding"
                ) from error
            reading.advance(tell() - position)
            position = tell()
            if not text:
                return
            if line == 1:
                text = text.removeprefix("\ufeff")
            if not text.endswith("\n"):
                if decoded.read(1):
                    problem = f"a line may have {MAX_LINE_LENGTH:,} characters; this one has more"
                    raise InputError(path, line + text.count("\n"), problem)
                text += "\n"
            if (nul := text.find("\0")) >= 0:
                problem = "expected text, found a NUL character"
                raise InputError(path, line + text.count("\n", 0, nul), problem)
            yield Block(line, text)
            line += text.count("\n")


def read_lines(path: Path, reading: Reading) -> Iterator[tuple[int, str]]:
    """Each line's number, from 1, and its text without the line end."""
    for block in read_blocks(path, reading):
        yield from enumerate(block.text[:-1].split("\n"), block.first_line)
