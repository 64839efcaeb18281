"""The thesis's features of a few pairs, as the DataFrame that a batch would give.

For so few, planning a batch and converting its columns one by one would take most of the time.
"""

from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.internals import create_dataframe_from_blocks
from pandas.arrays import ArrowStringArray

from featurestore.db.database import Database
from featurestore.db.schema.catalog import thesis_groups
from featurestore.features.query import PAIR, check_lengths
from featurestore.features.retrieval import row_place
from featurestore.features.selection import Selection
from featurestore.features.serving import value_rows

FEW = 40
_THESIS = Selection(tuple(thesis_groups()), (), ())
_INTEGERS = {"smallint": np.int16, "integer": np.int32}
_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_as_text = partial(ArrowStringArray, dtype=_TEXT)  # type: ignore[call-arg]


def few_pairs_frame(database: Database, pairs: pa.Table, like: Any) -> pd.DataFrame:
    check_lengths(pairs, _THESIS, row_place)
    texts = [pairs[name].to_pylist() for name in PAIR]
    rows = value_rows(database, list(zip(*texts, strict=True)))
    values = np.array(rows, dtype=np.float64).T
    names, integers = _layout()
    blocks: list[Any] = [
        (_as_text(pa.array(text, pa.large_string())), np.array([place]))
        for place, text in enumerate(texts)
    ]
    # As in Arrow's conversion, an integer column with a NULL becomes floating point.
    as_floats = np.ones(len(values), bool)
    for dtype, places in integers.items():
        chosen = places[~np.isnan(values[places]).any(axis=1)]
        as_floats[chosen] = False
        blocks.append((values[chosen].astype(dtype), chosen + len(PAIR)))
    blocks.append((values[as_floats], np.flatnonzero(as_floats) + len(PAIR)))
    index = like.index if hasattr(like, "iloc") else pd.RangeIndex(len(pairs))
    frame: pd.DataFrame = create_dataframe_from_blocks(blocks, index=index, columns=names.view())
    return frame


@cache
def _layout() -> "tuple[pd.Index[str], dict[type, NDArray[np.intp]]]":
    """The frame's columns, and the places of each type of integer among the features."""
    columns = [column for group in _THESIS.groups for column in group.columns]
    names = pd.Index([*PAIR, *(column.name for column in columns)])
    types = np.array([column.type for column in columns])
    return names, {dtype: np.flatnonzero(types == name) for name, dtype in _INTEGERS.items()}
