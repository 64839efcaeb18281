"""The DataFrame of a few pairs. Arrow's conversion takes a millisecond even for one wide row."""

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
_ONE_COLUMN = pd.RangeIndex(1)


def small_frame(
    pairs: Pairs, rows: list[list[float | None]], columns: tuple[Column, ...], like: Any
) -> pd.DataFrame:
    """What `retrieval.to_frame` gives for these pairs and their values."""
    values = np.array(rows, np.float64)
    names, blocks, order = _layout(columns, np.isnan(values).any(axis=0).tobytes())
    index = like.index if hasattr(like, "iloc") else pd.RangeIndex(len(pairs))
    texts = (pa.array(side, pa.large_string()) for side in zip(*pairs, strict=True))
    parts = [pd.DataFrame(_as_text(text), index, _ONE_COLUMN, copy=False) for text in texts]
    parts += [
        pd.DataFrame(values.take(places, axis=1).astype(dtype), index, labels, copy=False)
        for dtype, places, labels in blocks
    ]
    frame = pd.concat(parts, axis=1, ignore_index=True).take(order, axis=1)
    frame.columns = names.view()
    return frame


@lru_cache(maxsize=256)
def _layout(columns: tuple[Column, ...], have_nulls: bytes) -> tuple[Any, list[Any], Any]:
    """The frame's column names, the features' places by dtype, and the order that restores them."""
    by_dtype: dict[type, list[int]] = {}
    for place, (column, has_null) in enumerate(zip(columns, have_nulls, strict=True)):
        arrow_type = ARROW_TYPES[column.type]
        # As in Arrow's conversion, an integer column with a NULL becomes floating point.
        widened = has_null and pa.types.is_integer(arrow_type)
        dtype = np.float64 if widened else arrow_type.to_pandas_dtype()
        by_dtype.setdefault(dtype, []).append(place)
    blocks = [(dtype, np.array(at), pd.RangeIndex(len(at))) for dtype, at in by_dtype.items()]
    order = np.argsort(np.concatenate([np.arange(-len(PAIR), 0), *by_dtype.values()]))
    return pd.Index([*PAIR, *(column.name for column in columns)]), blocks, order
