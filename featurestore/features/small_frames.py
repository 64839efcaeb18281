"""The DataFrame of a few pairs. Arrow's conversion takes a millisecond even for one wide row."""

import threading
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.arrays import ArrowStringArray

from featurestore.db.copy import ARROW_TYPES
from featurestore.db.schema.catalog import Column
from featurestore.features.query import PAIR
from featurestore.features.serving import Pairs

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_as_text: Any = partial(ArrowStringArray, dtype=_TEXT)  # type: ignore[call-arg]
_one_at_a_time = threading.Lock()


def small_frame(
    pairs: Pairs, rows: list[list[float | None]], columns: tuple[Column, ...], like: Any
) -> pd.DataFrame:
    """What `retrieval.to_frame` gives for these pairs and their values.

    Copying a frame is far quicker than building one, so this fills a kept frame and copies it.
    """
    values = np.array(rows, np.float64)
    template, arrays = _template(columns, len(rows), np.isnan(values).any(axis=0).tobytes())
    with _one_at_a_time:
        for number, row in enumerate(values.tolist()):
            for array, value in zip(arrays, row, strict=True):
                array[number] = value
        frame = template.copy()
    for place, texts in enumerate(zip(*pairs, strict=True)):
        if any(text is not None for text in texts):
            frame.isetitem(place, _as_text(pa.array(texts, pa.large_string())))
    if hasattr(like, "iloc"):
        frame.index = like.index
    return frame


@lru_cache(maxsize=256)
def _template(
    columns: tuple[Column, ...], row_count: int, have_nulls: bytes
) -> tuple[pd.DataFrame, list[Any]]:
    """A frame, and for each feature a NumPy array that shares the column's memory."""
    texts = {name: pd.array([None] * row_count, _TEXT) for name in PAIR}
    features = {
        column.name: np.zeros(row_count, _dtype(column, has_null))
        for column, has_null in zip(columns, have_nulls, strict=True)
    }
    frame = pd.DataFrame(texts | features)
    return frame, [np.asarray(frame[name].array) for name in features]


def _dtype(column: Column, has_null: int) -> Any:
    """As in Arrow's conversion, an integer column with a NULL becomes floating point."""
    arrow_type = ARROW_TYPES[column.type]
    widened = has_null and pa.types.is_integer(arrow_type)
    return np.float64 if widened else arrow_type.to_pandas_dtype()
