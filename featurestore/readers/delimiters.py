"""Which character separates the cells of a text file. Every reader of tables asks here."""

from collections import Counter
from collections.abc import Callable, Sequence

DELIMITER_NAMES = {"\t": "a tab", ";": "a semicolon", ",": "a comma", "|": "a bar", " ": "a space"}


def likely_delimiters(
    lines: Sequence[str], fits: Callable[[str, str], bool] | None = None
) -> list[str]:
    """The delimiter of a sample of lines: none if no line has one, and several in a tie.

    A tab is never part of a phrase, so tabs win if half the lines have one. Otherwise the winner
    gives the most lines the same number of cells. Spaces are common within phrases, so they win
    only if every other delimiter fits fewer than half the lines.

    With `fits`, a line counts for a delimiter only if `fits(line, delimiter)`.
    """
    lines = [line for line in lines if line.strip()]
    scores = {}
    for delimiter in DELIMITER_NAMES:
        fitting = (line for line in lines if fits is None or fits(line, delimiter))
        widths = Counter(_width(line, delimiter) for line in fitting)
        del widths[1]
        if not widths:
            continue
        common = 2 * widths.total() >= len(lines)
        if common and delimiter == "\t":
            return [delimiter]
        rows, width = max((rows, width) for width, rows in widths.items())
        scores[delimiter] = (common, common and delimiter != " ", rows, width)
    return [delimiter for delimiter, score in scores.items() if score == max(scores.values())]


def _width(line: str, delimiter: str) -> int:
    if delimiter in "\t ":  # In such files a quotation mark is often a word.
        return len(line.split(None if delimiter == " " else delimiter))
    return "".join(line.split('"')[::2]).count(delimiter) + 1
