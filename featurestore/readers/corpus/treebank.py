"""Treebanks in Penn brackets: a tree on one line or many, under ROOT, TOP or no label."""

import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

from nltk import Tree

from featurestore.errors import InputError
from featurestore.readers.files import MAX_LINE_LENGTH, Paths, Reading, read_blocks, read_lines
from featurestore.readers.folders import Found, find_files
from featurestore.syntax.trees import TreeError, scan_trees

# Between trees. The last one frames the copyright notice of the Penn Treebank's files.
_COMMENTS = ("#", ";", "%", "*x*")
_BACKSLASHED = re.compile(r"\\[\\()]")
_PENN_NAMES = {"\\(": "-LRB-", "\\)": "-RRB-"}


def find_treebank_files(paths: Paths, encoding: str) -> Found:
    """The files to read. Beside a folder's trees, files without any are left out."""
    found = find_files(paths)
    strays = [
        file for file in found.files if file not in found.named and not _has_trees(file, encoding)
    ]
    if len(strays) < len(found.files):
        found.leave_out(dict.fromkeys(strays, "no trees in Penn brackets"))
    return found


def _has_trees(path: Path, encoding: str) -> bool:
    lines = (line for _, line in read_lines(path, Reading(encoding)))
    return any(line.lstrip().startswith("(") for line in lines)


def read_treebank(paths: Paths, encoding: str = "utf-8") -> list[Tree]:
    """All the trees in some files or folders, as they are written."""
    files = find_treebank_files(paths, encoding).files
    return [tree for path in files for _, tree in read_trees(path, Reading(encoding))]


def read_sentences(paths: Paths, encoding: str = "utf-8") -> list[str]:
    """The lines of plain text files, less the blank ones."""
    files = find_files(paths).files
    lines = (line for path in files for _, line in read_lines(path, Reading(encoding)))
    return [line for line in lines if line.strip()]


def read_trees(path: Path, reading: Reading) -> Iterator[tuple[int, Tree]]:
    """Each tree of a file as it is written, with the number of its first line."""
    lines: list[str] = []
    first = unclosed = size = 0
    reading.read_as[path] = "trees in Penn brackets"
    escapes_brackets = cache(partial(_escapes_brackets, path, reading.encoding))
    for number, line in read_lines(path, reading):
        if "\\" in line and ("\\(" in line or "\\)" in line) and escapes_brackets():
            reading.read_as[path] = "trees in Penn brackets, with \\( and \\) inside words"
            line = _BACKSLASHED.sub(lambda match: _PENN_NAMES.get(match[0], match[0]), line)
        if not lines:
            if not line.strip() or line.lstrip().startswith(_COMMENTS):
                continue
            first, unclosed, size = number, 0, 0
        lines.append(line)
        unclosed += line.count("(") - line.count(")")
        size += len(line) + 1
        if unclosed <= 0:
            yield from _read_run(path, reading, first, lines)
            lines = []
        elif size > MAX_LINE_LENGTH:
            # A tree was left open. The run's last tree may be sound, and not yet complete.
            last = _margin_starts(lines)[-1]
            if not last:
                problem = f"this tree is still open after {MAX_LINE_LENGTH:,} characters"
                raise InputError(path, first, problem)
            yield from _read_run(path, reading, first, lines[:last])
            first, lines = first + last, lines[last:]
            rest = "\n".join(lines)
            unclosed, size = rest.count("(") - rest.count(")"), len(rest)
            if unclosed <= 0:
                yield from _read_run(path, reading, first, lines)
                lines = []
    if lines:
        yield from _read_run(path, reading, first, lines)


def _escapes_brackets(path: Path, encoding: str) -> bool:
    """Whether a backslash escapes brackets in this file, or is a word, as in `(SYM \\)`.

    The reading that balances the file's brackets better is taken.
    """
    unclosed = opening = closing = 0
    for _, block in read_blocks(path, Reading(encoding)):
        lines = (line for line in block.split("\n") if not line.lstrip().startswith(_COMMENTS))
        text = "\n".join(lines)
        escapes = _BACKSLASHED.findall(text)
        unclosed += text.count("(") - text.count(")")
        opening, closing = opening + escapes.count("\\("), closing + escapes.count("\\)")
    return opening > 0 or abs(unclosed + closing) < abs(unclosed)


def _read_run(
    path: Path, reading: Reading, first: int, lines: list[str]
) -> Iterator[tuple[int, Tree]]:
    """The trees in some lines. If those are faulty, each bracket at the margin starts a tree."""
    text = "\n".join(lines)
    try:
        trees = list(scan_trees(text))
    except TreeError as error:
        starts = _margin_starts(lines)
        if len(starts) == 1:
            reading.reject(path, first + text.count("\n", 0, error.offset), str(error))
            return
        for start, end in pairwise([*starts, len(lines)]):
            piece = ["" if line.startswith(_COMMENTS) else line for line in lines[start:end]]
            yield from _read_run(path, reading, first + start, piece)
        return
    position = 0
    for offset, tree in trees:
        first += text.count("\n", position, offset)
        position = offset
        yield first, tree


def _margin_starts(lines: list[str]) -> list[int]:
    return [index for index, line in enumerate(lines) if not index or line.startswith("(")]
