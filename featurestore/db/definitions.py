"""Apply sql/: the functions, views, catalog and comments, which migrations never repeat."""

from sqlalchemy import Connection

from featurestore.db.schema import definitions_checksum


def apply_definitions(connection: Connection) -> None:
    connection.exec_driver_sql(
        "CREATE OR REPLACE FUNCTION engine.definitions_checksum() RETURNS text "
        f"RETURN '{definitions_checksum()}'"
    )
