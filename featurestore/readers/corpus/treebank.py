"""Treebanks in Penn brackets: a tree on one line or many, under ROOT, TOP or no label."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from nltk import Tree

from featurestore.errors import InputError
from featurestore.readers.files import MAX_LINE_LENGTH, Paths, Reading, find_files, read_lines
from featurestore.syntax.trees import TreeError, scan_trees

# Between trees. The last one frames the copyright notice of the Penn Treebank's files.
_COMMENTS = ("#", ";", "%", "*x*")


def read_treebank(paths: Paths, encoding: str = "utf-8") -> list[Tree]:
    """All the trees in some files or folders, as they are written."""
    return [tree for path in find_files(paths) for _, tree in read_trees(path, Reading(encoding))]


def read_sentences(paths: Paths, encoding: str = "utf-8") -> list[str]:
    """The lines of plain text files, less the blank ones."""
    lines = (line for path in find_files(paths) for _, line in read_lines(path, Reading(encoding)))
    return [line for line in lines if line.strip()]


def read_trees(path: Path, reading: Reading) -> Iterator[tuple[int, Tree]]:
    """Each tree of a file as it is written, with the number of its first line."""
    lines: list[str] = []
    first = unclosed = size = 0
    for number, line in read_lines(path, reading):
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
