"""PPDB 1.0 and 2.0: `[LHS] ||| x ||| y ||| key=value ... ||| alignment [||| entailment]`."""

import hashlib
import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featurestore.readers.columns import BadLineError, checked_phrase
from featurestore.readers.files import Reading, Utf8Block, count_lines, read_utf8_blocks
from featurestore.readers.ppdb.keys import KEY_POSITIONS, NUMBER_COLUMNS
from featurestore.readers.ppdb.scan import MAX_FIELDS, Scan, scan
from featurestore.text import MAX_PHRASE_LENGTH

_LAYOUT = "5 or 6 fields ([LHS] ||| phrase ||| paraphrase ||| features ||| alignment ||| label)"
_BLOCK_BYTES = 1 << 23
_MAX_BLOCK_LINES = 20_000
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_LHS = re.compile(rf"\[(\S{{1,{MAX_PHRASE_LENGTH}}})\]")
_ALIGNMENT = re.compile(r"(?:[0-9]+-[0-9]+(?: |$))*+")
# A known key in another case must not pass for an unknown one, and leave its feature NULL.
_FOLDED_KEYS = {key.lower(): position for key, position in KEY_POSITIONS.items()}
_MISSING = {"NA", "NaN", "nan"}
# Lower-case ASCII words with single spaces are in normal form as they stand.
_NORMAL = r"^[!-@\[-~]+( [!-@\[-~]+)*$"


def read_ppdb(path: Path, reading: Reading) -> Iterator[pa.RecordBatch]:
    """Batches of rules, with the columns of the rules' table."""
    for block in read_utf8_blocks(path, reading, _BLOCK_BYTES):
        for part, lines in _bounded(block):
            rules, problems = _parse(part.data, lines)
            for line in sorted(problems):
                if problems[line]:
                    reading.reject(path, part.first_line + line, problems[line])
            if problems:
                rules = rules.filter(~np.isin(np.arange(lines), list(problems)))
            if rules.num_rows:
                yield rules


def _bounded(block: Utf8Block) -> Iterator[tuple[Utf8Block, int]]:
    """A block and its number of lines; in parts if they are many, since each takes memory."""
    count = count_lines(block.data)
    if count <= _MAX_BLOCK_LINES:
        yield block, count
        return
    lines = block.data[:-1].split(b"\n")
    for start in range(0, count, _MAX_BLOCK_LINES):
        part = lines[start : start + _MAX_BLOCK_LINES]
        if any(part):
            yield Utf8Block(block.first_line + start, b"\n".join(part) + b"\n"), len(part)


def _parse(data: bytes, lines: int) -> tuple[pa.RecordBatch, dict[int, str]]:
    """A row for each line, and what is wrong with the lines to leave out: "" for a blank one."""
    data = data.replace(b"\t", b" ")
    found = scan(data, lines)
    problems: dict[int, str] = {}
    for line in np.flatnonzero((found.field_counts < 5) | (found.field_counts > MAX_FIELDS)):
        whole = data[found.bounds[line, 0] : found.bounds[line, -1]].decode().strip()
        problems[int(line)] = whole and str(BadLineError(_LAYOUT, whole))

    edges = found.bounds.ravel()
    pieces = pa.LargeStringArray.from_buffers(
        len(edges) - 1, pa.py_buffer(edges), pa.py_buffer(data)
    )

    def field(index: int) -> pa.Array:
        taken = pieces.take(np.arange(2 * index, len(edges), 2 * MAX_FIELDS))
        return pc.ascii_trim(taken, " ").cast(pa.string())

    texts = {
        "lhs": _convert(field(0), _left_hand_side, problems),
        "alignment": _convert(field(4), _alignment, problems),
        "entailment": _convert(field(5), _label, problems),
        "other": _read_leftovers(data, found, problems),
    }
    columns = {
        "fingerprint": _fingerprints(found.numbers, list(texts.values())),
        "x": _phrases(field(1), problems),
        "y": _phrases(field(2), problems),
        **texts,
    }
    for name, values in zip(NUMBER_COLUMNS, found.numbers, strict=True):
        columns[name] = pa.array(values, from_pandas=True)
    return pa.record_batch(columns), problems


def _convert(
    texts: pa.Array, convert: Callable[[str], str | None], problems: dict[int, str]
) -> pa.Array:
    """Convert each distinct text once, and note the lines of those that are refused."""
    encoded = texts.dictionary_encode()
    converted: list[str | None] = []
    refused: dict[int, str] = {}
    for code, text in enumerate(encoded.dictionary.to_pylist()):
        try:
            converted.append(convert(text))
        except BadLineError as problem:
            converted.append(None)
            refused[code] = str(problem)
    if refused:
        for line, code in enumerate(encoded.indices.to_pylist()):
            if code in refused:
                problems.setdefault(line, refused[code])
    return pa.array(converted, pa.string()).take(encoded.indices)


def _phrases(texts: pa.Array, problems: dict[int, str]) -> pa.Array:
    short = pc.less_equal(pc.binary_length(texts), MAX_PHRASE_LENGTH)
    normal = pc.and_(pc.match_substring_regex(texts, _NORMAL), short)
    return pc.coalesce(_convert(pc.if_else(normal, None, texts), checked_phrase, problems), texts)


def _left_hand_side(text: str) -> str:
    if not (match := _LHS.fullmatch(text)):
        raise BadLineError("a left-hand side in brackets, such as [NN]", text)
    return match[1].upper()


def _label(text: str) -> str | None:
    if "|" in text:
        raise BadLineError("an entailment label, such as Equivalence", text)
    return text.strip() or None


def _alignment(text: str) -> str | None:
    links = " ".join(text.split())
    if not _ALIGNMENT.fullmatch(links):
        raise BadLineError("an alignment, such as 0-0 1-1", text)
    return links or None


def _read_leftovers(data: bytes, found: Scan, problems: dict[int, str]) -> pa.Array:
    """Read the items that the scan skipped, and return the unknown ones as JSON."""
    unknown: defaultdict[int, dict[str, float | str]] = defaultdict(dict)
    for line, start, end in found.leftovers.tolist():
        try:
            for item in data[start:end].decode().split():
                _read_item(item, found.numbers[:, line], unknown[line])
        except BadLineError as problem:
            problems.setdefault(line, str(problem))
    objects: list[str | None] = [None] * len(found.field_counts)
    for line, items in unknown.items():
        objects[line] = json.dumps(items, sort_keys=True) if items else None
    return pa.array(objects, pa.string())


def _read_item(item: str, numbers: NDArray[np.float64], unknown: dict[str, float | str]) -> None:
    key, equals, text = item.partition("=")
    if not (key and equals):
        raise BadLineError("a feature as key=value", item)
    value = float(text) if _NUMBER.fullmatch(text) else math.nan
    column = _FOLDED_KEYS.get(unicodedata.normalize("NFKC", key[:100]).lower())
    if key in unknown or (column is not None and not math.isnan(numbers[column])):
        raise BadLineError("each feature once", item)
    if column is None:
        unknown[key] = value if math.isfinite(value) else text
    elif math.isfinite(value):
        numbers[column] = value
    elif text not in _MISSING:
        raise BadLineError(f"a number or NA for {key}", text)


def _fingerprints(numbers: NDArray[np.float64], texts: list[pa.Array]) -> NDArray[np.int64]:
    """A hash of each rule's values, which does not depend on how they were spelled."""
    state = np.zeros(numbers.shape[1], np.uint64)
    for values in (*(numbers + 0.0).view(np.uint64), *map(_text_hashes, texts)):
        state ^= values
        state ^= state >> np.uint64(32)
        state *= np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(29)
    return state.view(np.int64)


def _text_hashes(texts: pa.Array) -> NDArray[np.uint64]:
    encoded = texts.fill_null("").dictionary_encode()
    digests = b"".join(
        hashlib.blake2b(text.encode(), digest_size=8).digest()
        for text in encoded.dictionary.to_pylist()
    )
    return np.asarray(np.frombuffer(digests, "<u8").take(encoded.indices.to_numpy()))
