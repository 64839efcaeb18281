"""Answers for applications: rows of plain values, in which a row that fails has its own error."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from featurestore.errors import FeatureStoreError, TimeLimitError, UnavailableError

type Row = dict[str, Any]

TOO_SLOW = "This row passed the time limit. Very common words, such as 'the', are slow."
NOT_REACHED = "Slow rows used up the time limit before this one was reached. Send it again."
# After a batch fails, each query may take this share of the limit, so a slow row costs little.
_SHARE_OF_LIMIT = 0.2
_ROWS_PER_RETRY = 16


class Answer(NamedTuple):
    """Rows of plain values, and what they were computed from.

    `snapshot` is a snapshot's name, or else the ids of the sources, such as {1,4,7}. `model` is a
    version, such as ready_v2, or None if no model was used.
    """

    rows: list[Row]
    snapshot: str
    model: str | None = None


def despite_failures[Item](
    items: Sequence[Item],
    compute: Callable[[Sequence[Item], float | None], list[Row]],
    failed: Callable[[Item, str], Row],
    seconds: float | None,
) -> list[Row]:
    """The rows that `compute` makes of all the items under a time limit for each query.

    If it fails, the items are tried in small groups, and then alone, for another `seconds` at most.
    """
    try:
        return compute(items, seconds)
    except UnavailableError:
        raise
    except FeatureStoreError as error:
        compute([], seconds)  # This raises if the fault is not in a row.
        if len(items) == 1:
            return [failed(items[0], _cause(error))]
    deadline = seconds and time.monotonic() + seconds

    def retry(group: Sequence[Item]) -> list[Row]:
        if deadline and time.monotonic() > deadline:
            return [failed(item, NOT_REACHED) for item in group]
        try:
            return compute(group, seconds and seconds * _SHARE_OF_LIMIT)
        except UnavailableError:
            raise
        except FeatureStoreError as error:
            if len(group) == 1:
                return [failed(group[0], _cause(error))]
        return [row for item in group for row in retry([item])]

    starts = range(0, len(items), _ROWS_PER_RETRY)
    return [row for start in starts for row in retry(items[start : start + _ROWS_PER_RETRY])]


def _cause(error: FeatureStoreError) -> str:
    return TOO_SLOW if isinstance(error, TimeLimitError) else str(error)
