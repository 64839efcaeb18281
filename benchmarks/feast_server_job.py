"""What runs in Feast's environment: it puts values.parquet into the folder's online store."""

import warnings

import pandas as pd
from feast import Entity, FeatureService, FeatureStore, FeatureView, Field, FileSource, ValueType
from feast.types import Float64, Int64


def main() -> None:
    warnings.simplefilter("ignore")
    rows = pd.read_parquet("values.parquet")
    rows["row_id"] = range(len(rows))
    fields = [
        Field(name=name, dtype=Float64 if dtype.kind == "f" else Int64)
        for name, dtype in rows.dtypes.items()
    ]
    rows["event_timestamp"] = pd.Timestamp("2020-01-01", tz="UTC")
    rows.to_parquet("source.parquet")
    pair = Entity(name="pair", join_keys=["row_id"], value_type=ValueType.INT64)
    source = FileSource(path="source.parquet", timestamp_field="event_timestamp")
    view = FeatureView(name="pairs", entities=[pair], schema=fields, source=source)
    store = FeatureStore(".")
    store.apply([pair, view, FeatureService(name="all_values", features=[view])])
    store.write_to_online_store("pairs", rows)


if __name__ == "__main__":
    main()
