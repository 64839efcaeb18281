"""What runs in Feast's environment: a job on standard input, results in the working directory."""

import json
import statistics
import sys
import time
import warnings
from pathlib import Path

import pandas as pd
import psycopg
from feast import Entity, FeatureStore, FeatureView, Field, RepoConfig, ValueType
from feast.infra.offline_stores.contrib.postgres_offline_store.postgres_source import (
    PostgreSQLSource,
)
from feast.types import Float64, Int32, Int64

_TYPES = {"int2": Int32, "int4": Int32, "int8": Int64, "float8": Float64}
_WARM_UP = 50


def open_feast(server: dict, connection: psycopg.Connection) -> tuple[FeatureStore, list[str]]:
    described = connection.execute("SELECT * FROM public.precomputed LIMIT 0").description[2:]
    fields = [Field(name=column.name, dtype=_TYPES[column.type_display]) for column in described]
    config = RepoConfig(
        project="benchmark",
        provider="local",
        # Without expiry, no look-up reads the registry again.
        registry={"path": str(Path("registry.db").resolve()), "cache_ttl_seconds": 0},
        offline_store={"type": "postgres", **server},
        online_store={"type": "postgres", **server},
        entity_key_serialization_version=3,
    )
    store = FeatureStore(config=config)
    pair = Entity(name="pair", join_keys=["row_id"], value_type=ValueType.INT64)
    source = PostgreSQLSource(table="precomputed", timestamp_field="event_timestamp")
    view = FeatureView(
        name="pairs",
        entities=[pair],
        schema=[Field(name="row_id", dtype=Int64), *fields],
        source=source,
    )
    store.apply([pair, view])
    return store, [f"pairs:{field.name}" for field in fields]


def main() -> None:
    warnings.simplefilter("ignore")
    job = json.load(sys.stdin)
    options = {"dbname" if key == "database" else key: v for key, v in job["server"].items()}
    with psycopg.connect(**options, autocommit=True) as connection:
        store, features = open_feast(job["server"], connection)
        [(count,)] = connection.execute("SELECT count(*) FROM public.precomputed")

        def retrieve(row_ids):
            entities = pd.DataFrame({"row_id": row_ids})
            entities["event_timestamp"] = pd.Timestamp("2020-01-02", tz="UTC")
            return store.get_historical_features(entities, features).to_df()

        def look_up(row_id):
            return store.get_online_features(features, [{"row_id": row_id}]).to_dict()

        seconds = {}
        if job["offline_repeats"]:
            retrieve(range(_WARM_UP))
            frames, seconds["offline"] = each_timed(
                retrieve, [range(count)] * job["offline_repeats"]
            )
            frames[-1].sort_values("row_id").to_parquet("offline.parquet")
        if rows := job["online_rows"]:
            store.write_to_online_store("pairs", retrieve(rows))
            connection.execute("VACUUM ANALYZE public.benchmark_pairs")
            each_timed(look_up, rows[:_WARM_UP])
            found, seconds["online"] = each_timed(look_up, rows)
            values = [{name: value for name, [value] in row.items()} for row in found]
            pd.DataFrame(values).to_parquet("online.parquet")
    Path("seconds.json").write_text(json.dumps(seconds))


def each_timed(function, arguments):
    """The results, and the median time."""
    results, times = [], []
    for argument in arguments:
        start = time.perf_counter()
        results.append(function(argument))
        times.append(time.perf_counter() - start)
    return results, statistics.median(times)


if __name__ == "__main__":
    main()
