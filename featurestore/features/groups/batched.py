"""Built-in SQL groups whose sides are costly, so that a whole batch goes in one call."""

from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa
from psycopg import sql
from sqlalchemy import Connection

from featurestore.db.copy import array_literal, copy_out
from featurestore.db.schema.catalog import builtin_groups
from featurestore.features.retrieval import fields, in_order

if TYPE_CHECKING:
    import pandas as pd


def _compute(group: str, pairs: "pd.DataFrame", connection: Connection) -> "pd.DataFrame":
    query = sql.SQL(
        "SELECT * FROM generate_series(1, {}::bigint) AS g (place) "
        "LEFT JOIN {}({}, {}) AS batch USING (place)"
    ).format(
        len(pairs),
        sql.Identifier("engine", f"{group}_batch"),
        *(array_literal(pa.array(pairs[side].tolist(), pa.string()), "text") for side in "xy"),
    )
    schema = pa.schema([("place", pa.int64()), *fields(builtin_groups()[group].columns)])
    frame: pd.DataFrame = in_order(copy_out(connection, query, schema), "place").to_pandas()
    return frame


inclusion = partial(_compute, "inclusion")
hearst = partial(_compute, "hearst")
