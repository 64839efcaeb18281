"""Users' files as blocks and lines of text: pipes, compression, encodings and limits."""

import codecs
import hashlib
import io
import os
import re
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np
from xopen import xopen

from featurestore.errors import FeatureStoreError, InputError, excerpt

type PathLike = str | os.PathLike[str]
type Paths = PathLike | Iterable[PathLike]

MAX_LINE_LENGTH = 1 << 22
# Text shrinks to a third or so, and verbose XML to a thirtieth.
MAX_COMPRESSION_RATIO = 100
UNPACKED_ALLOWANCE = 1 << 27
SKIPPED_KEPT = 20

_BLOCK_SIZE = 1 << 22
_COMPRESSED = re.compile(r"(?<=.)\.(gz|bz2|xz|zst|zip)$", re.IGNORECASE)
_ARCHIVE = re.compile(r"\.(7z|rar|tar|tgz)$", re.IGNORECASE)
_ZIP_START = b"PK\3\4"
_NOT_A_MEMBER = re.compile(r"/$|^__MACOSX/|\.DS_Store$")
# A byte that cannot be decoded becomes a lone surrogate, so that its line can be named.
_MARK_BAD_BYTE, _SURROGATES = "featurestore.mark", 0xDC00


def _mark_bad_byte(error: UnicodeError) -> tuple[str, int]:
    bad = cast(UnicodeDecodeError, error)
    return chr(_SURROGATES + bad.object[bad.start]), bad.end


codecs.register_error(_MARK_BAD_BYTE, _mark_bad_byte)


@dataclass
class Reading:
    """How to read one load's files, how each was read, and what was skipped in them."""

    encoding: str = "utf-8"
    skip_bad: bool = False
    # Called with each number of bytes consumed from the files as they lie on disk.
    advance: Callable[[int], None] = lambda _size: None
    skipped: int = 0
    first_skipped: list[InputError] = field(default_factory=list)
    # Each reader says here how it understood a file. The words follow "Read FILE as".
    read_as: dict[Path, str] = field(default_factory=dict)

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


class Pipe(type(Path())):  # type: ignore[misc]
    """A pipe, with its content kept in a nameless file so that it can be read again."""

    content: Path


def drain(path: Path) -> Path:
    """Read a pipe to its end."""
    pipe = Pipe(path)
    with path.open("rb") as stream, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        descriptor = os.dup(copy.fileno())
    weakref.finalize(pipe, os.close, descriptor)
    pipe.content = Path(f"/dev/fd/{descriptor}")
    return pipe


def _on_disk(path: Path) -> Path:
    return path.content if isinstance(path, Pipe) else path


def unreadable(path: PathLike, error: Exception) -> InputError:
    return InputError(path, None, f"cannot be read: {getattr(error, 'strerror', None) or error}")


def disk_size(path: Path) -> int:
    """The bytes that `Reading.advance` reports over one reading of a file."""
    return _on_disk(path).stat().st_size


def unpacked_name(name: str) -> str:
    """A file's name without the suffix of its compression: a.tsv for a.tsv.gz."""
    return _COMPRESSED.sub("", name)


@contextmanager
def _unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # Each compression library has error classes of its own.
        raise unreadable(path, error) from error


class _Unpacked(io.RawIOBase):
    """A compressed file's content. A decompression bomb is refused as soon as it shows."""

    def __init__(self, path: Path, stream: BinaryIO, raw: BinaryIO) -> None:
        self._path, self._stream, self._raw = path, stream, raw

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._stream.tell()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_END:
            while self.read(_BLOCK_SIZE):  # Reading, unlike seeking, is checked for a bomb.
                pass
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with _unpacking(self._path):
            data = self._stream.read(min(len(buffer), _BLOCK_SIZE))
        if self.tell() > UNPACKED_ALLOWANCE + MAX_COMPRESSION_RATIO * self._raw.tell():
            problem = (
                f"it unpacks to over {MAX_COMPRESSION_RATIO} times its size, as a gzip bomb does. "
                "If it is real data, unpack it first"
            )
            raise InputError(self._path, None, problem)
        buffer[: len(data)] = data
        return len(data)


def _only_member(raw: io.BufferedReader) -> BinaryIO | None:
    """The file in a zip archive of one. Any other zip, such as a workbook, is left as it is."""
    if not raw.peek(4).startswith(_ZIP_START):
        return None
    with suppress(zipfile.BadZipFile):
        archive = zipfile.ZipFile(raw)
        members = [name for name in archive.namelist() if not _NOT_A_MEMBER.search(name)]
        if len(members) == 1:
            return cast(BinaryIO, archive.open(members[0]))
    raw.seek(0)
    return None


@contextmanager
def open_bytes(path: Path) -> Iterator[tuple[BinaryIO, Callable[[], int]]]:
    """A file's content, unpacked if it is compressed, and how far the disk file is read."""
    try:
        with ExitStack() as stack:
            # A stream without a name makes xopen go by the content, since a suffix can be wrong.
            descriptor = stack.enter_context(_on_disk(path).open("rb", buffering=0)).fileno()
            raw = stack.enter_context(open(descriptor, "rb", closefd=False))
            raw.seek(0)  # On macOS, a pipe's copy opens where it was last read.
            with _unpacking(path):
                stream = stack.enter_context(_only_member(raw) or xopen(raw, "rb", threads=0))
            yield (
                raw if stream is raw else io.BufferedReader(_Unpacked(path, stream, raw)),
                raw.tell,
            )
    except OSError as error:
        raise unreadable(path, error) from error


def content_checksum(path: Path) -> str:
    """SHA-256 of a file's lines. Compression, line ends and a byte-order mark do not count."""
    digest = hashlib.sha256()
    # Latin-1 maps each byte to itself, so the checksum does not depend on the file's encoding.
    for block in _blocks(path, Reading("latin-1"), 1 << 18, "latin-1"):
        digest.update(block.data)
    return digest.hexdigest()


def count_lines(data: bytes) -> int:
    # Several times as fast as bytes.count, and other threads run meanwhile.
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _text_chunks(path: Path, reading: Reading, size: int) -> Iterator[str]:
    position = 0
    with (
        open_bytes(path) as (stream, tell),
        io.TextIOWrapper(stream, reading.encoding, _MARK_BAD_BYTE) as text,
    ):
        while chunk := text.read(size):
            if step := tell() - position:
                reading.advance(step)
                position += step
            yield chunk


def _blocks(path: Path, reading: Reading, size: int, output: str) -> Iterator[Utf8Block]:
    """A file's text in the encoding `output`, cut at line ends."""
    line, rest, mark = 1, b"", codecs.BOM_UTF8
    try:
        for chunk in _text_chunks(path, reading, size):
            data, start = rest + chunk.encode(output), 0
            while end := data.rfind(b"\n", start, start + MAX_LINE_LENGTH + 1) + 1:
                start = end
            if len(data) - start > MAX_LINE_LENGTH:
                problem = f"a line may have {MAX_LINE_LENGTH:,} bytes; this one has more"
                raise _not_text(path, reading, line + data.count(b"\n", 0, start), problem)
            rest = data[start:]
            if start:
                yield Utf8Block(line, data[:start].removeprefix(mark))
                line, mark = line + count_lines(data), b""
    except UnicodeError as error:
        found = ""
        if isinstance(error, UnicodeEncodeError):
            line += error.object.count("\n", 0, error.start)
            found = f", found the byte 0x{ord(error.object[error.start]) % 256:02x}"
        problem = (
            f"expected {reading.encoding} text{found}. Name the file's encoding with --encoding"
        )
        raise _not_text(path, reading, line, problem) from None
    if rest := rest.removeprefix(mark):
        yield Utf8Block(line, rest + b"\n")


def _not_text(path: Path, reading: Reading, line: int, problem: str) -> InputError:
    """The error for a file that is not text, with the cause if its name or start shows one."""
    with open_bytes(path) as (stream, _):
        start = stream.read(4)
    if start == _ZIP_START or _ARCHIVE.search(unpacked_name(path.name)):
        problem = "expected text, found an archive. Unpack it first; save a workbook as CSV"
        return InputError(path, None, problem)
    wide = "utf-32" if start == codecs.BOM_UTF32_LE else "utf-16"
    if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) and reading.encoding != wide:
        problem = f"this is {wide.upper()} text, not {reading.encoding}. Give --encoding {wide}"
        return InputError(path, None, problem)
    return InputError(path, line, problem)


def read_utf8_blocks(path: Path, reading: Reading, size: int = _BLOCK_SIZE) -> Iterator[Utf8Block]:
    """A file's text as UTF-8, about `size` bytes at a time, without a byte-order mark."""
    for block in _blocks(path, reading, size, "utf-8"):
        if (nul := block.data.find(0)) >= 0:
            problem = "expected text, found a NUL byte. If this is UTF-16, say so with --encoding"
            line = block.first_line + block.data.count(b"\n", 0, nul)
            raise _not_text(path, reading, line, problem)
        yield block


def read_blocks(path: Path, reading: Reading, size: int = _BLOCK_SIZE) -> Iterator[Block]:
    """A file's text, about `size` bytes at a time, without a byte-order mark."""
    for first_line, data in read_utf8_blocks(path, reading, size):
        yield Block(first_line, data.decode())


def read_lines(path: Path, reading: Reading) -> Iterator[tuple[int, str]]:
    """Each line's number, from 1, and its text without the line end."""
    for block in read_blocks(path, reading, 1 << 20):
        yield from enumerate(block.text[:-1].split("\n"), block.first_line)
