"""Feast's times for fetching stored values. Feast needs pandas 2, so it has its own environment."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from psycopg import sql
from sqlalchemy import make_url

from benchmarks.environments import environment_python
from featurestore import FeatureStore
from featurestore.db.driver import driver

VERSION = "0.69.0"


class FeastRun(NamedTuple):
    """Seconds, and the values that came back. What was not asked for is None."""

    offline_seconds: float | None
    offline: pd.DataFrame | None
    online_seconds: float | None
    online: pd.DataFrame | None


def feast_python() -> Path:
    # On our own Python, its SQLite store fails under concurrent requests.
    requirement = f"feast[postgres,redis]=={VERSION}"
    return environment_python(f"feast-{VERSION}", requirement, version="3.11")


def server_options(url: str) -> dict[str, object]:
    """A database's address and login, as Feast's configuration names them."""
    with FeatureStore(url) as store, store.database.connect() as connection:
        info = driver(connection).info
        return {
            "host": info.host,
            "port": info.port,
            "user": info.user,
            "password": make_url(url).password or info.password or "unused",
            "database": info.dbname,
            "sslmode": info.get_parameters().get("sslmode", "prefer"),
        }


def run_feast(url: str, set_name: str, offline_repeats: int, online_rows: list[int]) -> FeastRun:
    """Give Feast a set's values as a plain table, under one integer key, and time it fetching."""
    with FeatureStore(url) as store, store.database.autocommit() as connection:
        columns = store.training_set(set_name).columns
        # The 150th column rounds the number off.
        create = """
            CREATE TABLE public.precomputed AS
            SELECT row_id, '2020-01-01Z'::timestamptz AS event_timestamp, {}, length(x) AS length_x
            FROM {} ORDER BY row_id
        """
        listed = sql.SQL(", ").join(map(sql.Identifier, columns))
        driver(connection).execute(
            sql.SQL(create).format(listed, sql.Identifier("training", set_name))
        )
        connection.exec_driver_sql("ALTER TABLE public.precomputed ADD PRIMARY KEY (row_id)")
        connection.exec_driver_sql("VACUUM ANALYZE public.precomputed")
    server = server_options(url)
    job = {"server": server, "offline_repeats": offline_repeats, "online_rows": online_rows}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [feast_python(), "-I", Path(__file__).with_name("feast_job.py")],
            input=json.dumps(job).encode(),
            cwd=folder,
            env=os.environ | {"FEAST_USAGE": "False", "DO_NOT_TRACK": "1"},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        seconds = json.loads(Path(folder, "seconds.json").read_text())
        frames = {name: pd.read_parquet(Path(folder, f"{name}.parquet")) for name in seconds}
    return FeastRun(
        seconds.get("offline"), frames.get("offline"), seconds.get("online"), frames.get("online")
    )
