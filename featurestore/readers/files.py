"""Users' files as blocks and lines of text: folders, pipes, gzip, encodings and limits."""

import codecs
import gzip
import hashlib
import io
import os
import re
import shutil
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PosixPath
from typing import BinaryIO, NamedTuple, TypeAlias, cast

import numpy as np

from featurestore.errors import FeatureStoreError, InputError, excerpt

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Iterable[PathLike]

MAX_LINE_LENGTH = 1 << 22
# Text shrinks to a third or so, and verbose XML to a thirtieth.
MAX_GZIP_RATIO = 100
GZIP_ALLOWANCE = 1 << 27
SKIPPED_KEPT = 20

_BLOCK_SIZE = 1 << 22
_NOT_DATA = re.compile(
    r"\..*|.*~|(?i:(readme|licen[cs]e|copying)([-_.].*)?|thumbs\.db|desktop\.ini)"
    r"|(AUTHORS|CHANGELOG|CHANGES|CITATION|CONTRIBUTING|NOTICE)(\..*)?"
)
_ARCHIVES = {".7z", ".bz2", ".tar", ".tgz", ".xz", ".zip", ".zst"}


@dataclass
class Reading:
    """How to read one load's files, and what was skipped in them."""

    encoding: str = "utf-8"
    skip_bad: bool = False
    # Called with each number of bytes consumed from the files as they lie on disk.
    advance: Callable[[int], None] = lambda _size: None
    skipped: int = 0
    first_skipped: list[InputError] = field(default_factory=list)

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
            self.encoding = codecs.lookup(self.encoding).name
        except (LookupError, ValueError) as error:
            raise FeatureStoreError(
                f"No text encoding is named {excerpt(self.encoding)}. "
                "Give --encoding a name such as utf-8, latin-1, cp1252 or utf-16."
            ) from error

    def reject(self, path: Path, line: int, problem: str) -> None:
        """Stop at a bad line or, if the user asked for that, note it and return."""
        error = InputError(path, line, problem)
        if not self.skip_bad:
            raise error
        self.skipped += 1
        if len(self.first_skipped) < SKIPPED_KEPT:
            self.first_skipped.append(error)


class Block(NamedTuple):
    """Whole lines of a file, each ending in a bare line feed."""

    first_line: int
    text: str


class Utf8Block(NamedTuple):
    """A Block's text as UTF-8, which NumPy and Arrow can read in place."""

    first_line: int
    data: bytes


class _Pipe(PosixPath):
    """A pipe, with its content kept in a nameless file so that it can be read again."""

    content: Path


def find_files(paths: Paths) -> list[Path]:
    """The files named, and the data files under the folders named. `-` is standard input."""
    files: list[Path] = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not os.fspath(given) or "\0" in os.fspath(given):
            raise FeatureStoreError(f"Expected the name of a file, found {excerpt(given)}.")
        path = Path("/dev/stdin" if os.fspath(given) == "-" else given)
        try:
            if isinstance(given, _Pipe):
                files.append(given)
            elif path.is_dir():
                files += _files_under(path)
            elif path.is_file():
                files.append(path)
            elif path.is_fifo():
                files.append(_drain(path))
            else:
                problem = (
                    "not a file, folder or pipe" if path.exists() else "no such file or folder"
                )
                raise InputError(path, None, problem)
        except OSError as error:
            raise _unreadable(error.filename or path, error) from error
    if not files:
        raise FeatureStoreError("No files were given.")
    return files


def _files_under(folder: Path) -> list[Path]:
    visited: set[Path] = set()

    # Path.rglob would pass over linked and unreadable folders in silence.
    def walk(path: Path) -> Iterator[Path]:
        if not path.is_dir():
            if path.is_file() or not path.exists():
                yield path
        elif path.resolve() not in visited:
            visited.add(path.resolve())
            for child in sorted(path.iterdir()):
                if not _NOT_DATA.fullmatch(child.name):
                    yield from walk(child)

    if files := list(walk(folder)):
        return files
    raise InputError(folder, None, "this folder has no data files")


def _drain(path: Path) -> Path:
    pipe = _Pipe(path)
    with path.open("rb") as stream, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        descriptor = os.dup(copy.fileno())
    weakref.finalize(pipe, os.close, descriptor)
    pipe.content = Path(f"/dev/fd/{descriptor}")
    return pipe


def _on_disk(path: Path) -> Path:
    return path.content if isinstance(path, _Pipe) else path


def _unreadable(path: PathLike, error: Exception) -> InputError:
    return InputError(path, None, f"cannot be read: {getattr(error, 'strerror', None) or error}")


def disk_size(path: Path) -> int:
    """The bytes that `Reading.advance` reports over one reading of a file."""
    return _on_disk(path).stat().st_size


class _BoundedGzip(gzip.GzipFile):
    """Refuses a gzip bomb as soon as it shows."""

    def __init__(self, path: Path, raw: BinaryIO) -> None:
        super().__init__(fileobj=raw)
        self._path, self._raw = path, raw

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(partial(self.read, _BLOCK_SIZE), b""))
        return self._checked(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._checked(super().read1(size))

    def _checked(self, data: bytes) -> bytes:
        if self.tell() > GZIP_ALLOWANCE + MAX_GZIP_RATIO * self._raw.tell():
            problem = (
                f"it unpacks to over {MAX_GZIP_RATIO} times its size, as a gzip bomb does. "
                "If it is real data, gunzip it first"
            )
            raise InputError(self._path, None, problem)
        return data


@contextmanager
def open_bytes(path: Path) -> Iterator[tuple[BinaryIO, Callable[[], int]]]:
    """A file's content, gunzipped if it is gzip, and how far the disk file is read."""
    try:
        with _on_disk(path).open("rb") as raw:
            raw.seek(0)  # On macOS, a pipe's copy opens where it was last read.
            stream = _BoundedGzip(path, raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            yield cast(BinaryIO, stream), raw.tell
    except (OSError, EOFError, zlib.error) as error:
        raise _unreadable(path, error) from error


def content_checksum(path: Path) -> str:
    """SHA-256 of a file's lines. Gzip, line ends and a byte-order mark make no difference."""
    digest, line = hashlib.sha256(), 1
    try:
        for data in _whole_lines(_chunks(path, Reading(), 1 << 20)):
            digest.update(data)
            line += _count_lines(data)
    except _BadTextError as error:
        raise _not_text(path, line + error.before.count(b"\n"), error.problem) from None
    return digest.hexdigest()


class _BadTextError(Exception):
    """A problem, and the text between the last whole line handed on and that problem."""

    def __init__(self, problem: str, before: bytes) -> None:
        self.problem, self.before = problem, before


def _chunks(path: Path, reading: Reading, size: int) -> Iterator[bytes]:
    position = 0
    with open_bytes(path) as (stream, tell):
        while chunk := stream.read(size):
            reading.advance(tell() - position)
            position = tell()
            yield chunk


def _as_utf8(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    while True:
        chunk, (_, flags) = next(chunks, b""), decoder.getstate()
        try:
            text = decoder.decode(chunk, final=not chunk)
            yield chunk if encoding == "utf-8" else text.encode()
        except UnicodeError as error:
            found, before = "", b""
            if isinstance(error, UnicodeDecodeError):
                found = f", found the byte 0x{error.object[error.start]:02x}"
                decoder.setstate((b"", flags))
                with suppress(UnicodeError):
                    before = decoder.decode(error.object[: error.start]).encode()
            problem = f"expected {encoding} text{found}. Name the file's encoding with --encoding"
            raise _BadTextError(problem, before) from error
        if not chunk:
            return


def _bare_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The chunks, cut anew at line ends. No more than one line is ever held back."""
    rest, mark = b"", codecs.BOM_UTF8
    while True:
        try:
            chunk = next(chunks, None)
        except _BadTextError as error:
            error.before = _bare_line_feeds(rest + error.before)
            raise
        if chunk is None:
            break
        data = rest + chunk
        # The line feed after a final carriage return may be in the next chunk.
        held = b"\r" if data.endswith(b"\r") else b""
        data, start = _bare_line_feeds(data.removesuffix(held)), 0
        while end := data.rfind(b"\n", start, start + MAX_LINE_LENGTH + 1) + 1:
            start = end
        if len(data) - start > MAX_LINE_LENGTH:
            problem = f"a line may have {MAX_LINE_LENGTH:,} bytes; this one has more"
            raise _BadTextError(problem, data[:start])
        rest = data[start:] + held
        if start:
            yield data[:start].removeprefix(mark)
            mark = b""
    if rest := rest.removeprefix(mark):
        yield rest.removesuffix(b"\r") + b"\n"


def _count_lines(data: bytes) -> int:
    # Several times as fast as bytes.count, and other threads run meanwhile.
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _not_text(path: Path, line: int | None, problem: str) -> InputError:
    if Path(path.name.lower().removesuffix(".gz")).suffix in _ARCHIVES:
        return InputError(path, None, "expected text or gzip, found an archive. Unpack it first")
    return InputError(path, line, problem)


def read_utf8_blocks(path: Path, reading: Reading, size: int = _BLOCK_SIZE) -> Iterator[Utf8Block]:
    """A file's text as UTF-8, about `size` bytes at a time, without a byte-order mark."""
    line = 1
    try:
        for data in _whole_lines(_as_utf8(_chunks(path, reading, size), reading.encoding)):
            if (nul := data.find(0)) >= 0:
                problem = (
                    "expected text, found a NUL byte. If this is UTF-16, say so with --encoding"
                )
                raise _BadTextError(problem, data[:nul])
            yield Utf8Block(line, data)
            line += _count_lines(data)
    except _BadTextError as error:
        raise _not_text(path, line + error.before.count(b"\n"), error.problem) from None


def read_blocks(path: Path, reading: Reading, size: int = _BLOCK_SIZE) -> Iterator[Block]:
    """A file's text, about `size` bytes at a time, without a byte-order mark."""
    for first_line, data in read_utf8_blocks(path, reading, size):
        yield Block(first_line, data.decode())


def read_lines(path: Path, reading: Reading) -> Iterator[tuple[int, str]]:
    """Each line's number, from 1, and its text without the line end."""
    for block in read_blocks(path, reading, 1 << 20):
        yield from enumerate(block.text[:-1].split("\n"), block.first_line)
