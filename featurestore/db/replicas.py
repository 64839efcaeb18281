"""Whether a streaming replica holds the state of the store that its primary showed."""

import time
from typing import NamedTuple

from sqlalchemy import Connection, text

from featurestore.db.connections.urls import url_text
from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError

CATCH_UP_SECONDS = 30.0


class State(NamedTuple):
    """All that built-in features depend on. Sources never change, and ids are not reused."""

    source_ids: list[int]
    definitions: str


def read_state(connection: Connection) -> State:
    query = "SELECT ARRAY(SELECT id FROM store.sources ORDER BY id), engine.definitions_checksum()"
    return State(*connection.execute(text(query)).one())


def wait_for_replay(primary: Connection, replica: Database) -> None:
    """Wait until the replica has all that the primary has committed, users' own tables included."""
    name = url_text(replica.engine.url)
    origin = primary.execute(text(_POSITION)).one()
    deadline = time.monotonic() + CATCH_UP_SECONDS
    with replica.autocommit() as connection:
        while True:
            found = connection.execute(text(_POSITION)).one()
            if not found.is_replica or (found.system, found.database) != origin[:2]:
                raise FeatureStoreError(
                    f"{name} is no streaming replica of this store. Give the URL of the same "
                    "database on a standby server."
                )
            if found.position >= origin.position:
                return
            if time.monotonic() > deadline:
                raise FeatureStoreError(
                    f"After {CATCH_UP_SECONDS:g} seconds, the replica {name} is still "
                    f"{origin.position - found.position:,} bytes behind the store. Check that it "
                    "is streaming and replaying, and try again."
                )
            time.sleep(0.05)


def check_state(replica: Database, connection: Connection, expected: State) -> None:
    if read_state(connection) != expected:
        raise FeatureStoreError(
            f"The replica {url_text(replica.engine.url)} has other sources or definitions than the "
            "store had when this work began. Try again when no load or upgrade is about to end."
        )


_POSITION = """
SELECT system_identifier AS system, current_database() AS database, is_replica,
       CASE WHEN is_replica THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END
           - '0/0' AS position
FROM pg_control_system(), pg_is_in_recovery() AS is_replica
"""
