"""Pretrained word vectors: the text of GloVe, word2vec and fastText, and word2vec's binary."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from featurestore.errors import InputError, excerpt
from featurestore.readers.files import Reading, open_bytes, read_lines

MAX_DIMENSIONS = 16_000
_MAX_WORD_BYTES = 1 << 16
_HEADER = re.compile(r"\s*([0-9]{1,12})\s+([0-9]{1,12})\s*")
_NUMBER = re.compile(r"[-+]?(\d++[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_SEPARATOR = re.compile(r"[ \t]+")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")

Entry = tuple[str, NDArray[np.float32]]


def read_vectors(path: Path, reading: Reading) -> Iterator[Entry]:
    """Each word as it is written, and its vector."""
    with open_bytes(path) as (stream, _):
        first, following = stream.readline(100), stream.read(4096)
    if first.startswith(_FASTTEXT_MODEL):
        raise InputError(path, None, "this is a whole fastText model. Load its .vec file instead")
    header = _HEADER.fullmatch(first.decode("latin-1"))
    if header and _is_binary(following, int(header[2])):
        return _read_binary(path, reading, int(header[1]), _checked(path, 1, int(header[2])))
    return _read_text(path, reading)


def _is_binary(start: bytes, dimensions: int) -> bool:
    """Whether the bytes after the header hold what no text file has there."""
    values = start.partition(b" ")[2]
    first_vector = values[: 4 * dimensions].partition(b"\n")[0]
    return not first_vector.isascii() or bool(_CONTROL_BYTE.search(values[: 8 * dimensions]))


def _checked(path: Path, line: int, dimensions: int) -> int:
    if not 2 <= dimensions <= MAX_DIMENSIONS:
        problem = f"expected a word and 2 to {MAX_DIMENSIONS:,} numbers, separated by spaces"
        raise InputError(path, line, f"{problem}; found {dimensions:,}")
    return dimensions


def _read_text(path: Path, reading: Reading) -> Iterator[Entry]:
    promised, dimensions, found = None, 0, 0
    for number, whole in read_lines(path, reading):
        if not (line := whole.strip(" \t")):
            continue
        cells = _SEPARATOR.split(line) if "\t" in line or "  " in line else line.split(" ")
        if not dimensions:
            header = _HEADER.fullmatch(line)
            width = int(header[2]) if header else sum(map(_is_number, cells[1:]))
            dimensions = _checked(path, number, width)
            reading.read_as[path] = f"text with {dimensions} dimensions"
            if header:
                promised = int(header[1])
                continue
        found += 1
        if whole[0] == " " and len(cells) == dimensions:
            continue  # The vector of a space.
        # A few words of GloVe hold spaces. A number at a word's end is a value too many.
        extra = len(cells) - dimensions
        if extra < 1 or (extra > 1 and _is_number(cells[extra - 1])):
            problem = f"expected a word and {dimensions} numbers, found {len(cells) - 1}"
            reading.reject(path, number, f"{problem}: {excerpt(line)}")
        elif (vector := _numbers(cells[extra:])) is None:
            bad = next(cell for cell in cells[extra:] if _numbers([cell]) is None)
            reading.reject(path, number, f"expected a number such as -0.25, found {excerpt(bad)}")
        else:
            yield " ".join(cells[:extra]), vector
    if promised is not None and found < promised:
        problem = (
            f"the header promises {promised:,} words, and the file has {found:,}. "
            "If it was cut short on purpose, delete this line"
        )
        reading.reject(path, 1, problem)


def _is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text)) or text.lower() in ("nan", "inf", "-inf")


def _numbers(cells: list[str]) -> NDArray[np.float32] | None:
    try:
        with np.errstate(over="ignore"):
            vector = np.fromiter(map(float, cells), np.float32, len(cells))
    except ValueError:
        return None
    return vector if np.isfinite(vector).all() else None


def _read_binary(path: Path, reading: Reading, count: int, dimensions: int) -> Iterator[Entry]:
    """Each entry is a word, a space and 32-bit floats. Errors count an entry as a line."""
    reading.read_as[path] = f"word2vec's binary format with {dimensions} dimensions"
    size, data, start, position = 4 * dimensions, b"", 0, 0
    with open_bytes(path) as (stream, tell):
        stream.readline()
        for line in range(2, count + 2):
            if len(data) - start < size + _MAX_WORD_BYTES and (more := stream.read(1 << 20)):
                data, start = data[start:] + more, 0
                reading.advance(tell() - position)
                position = tell()
            end = data.find(b" ", start, start + _MAX_WORD_BYTES)
            if end < 0 or end + 1 + size > len(data):
                problem = f"the header promises {count:,} words, and the file has {line - 2:,}"
                reading.reject(path, line, problem)
                return
            word = data[start:end].decode(reading.encoding, "replace").lstrip("\n")
            vector = np.frombuffer(data, "<f4", dimensions, end + 1).copy()
            start = end + 1 + size
            if "\ufffd" in word or "\0" in word:
                problem = f"expected a word in {reading.encoding}, found {excerpt(word)}"
                reading.reject(path, line, f"{problem}. Name its encoding with --encoding")
            elif not np.isfinite(vector).all():
                reading.reject(path, line, f"the vector of {excerpt(word)} is not finite")
            else:
                yield word, vector
        if (data[start:] + stream.read(16)).strip():
            raise InputError(path, 1, f"the header promises {count:,} words; the file has more")
