"""What must hold in every store. Each check yields the faults that it finds, and writes nothing."""

from collections.abc import Callable, Iterator

from sqlalchemy import Connection, column, func, select, table, text

from featurestore.db.locks import Lock
from featurestore.db.schema import SCHEMAS
from featurestore.models import Base, SetVersion, Source

_FROM_BACKUP = "Restore a backup into a new database."


def tables_are_whole(connection: Connection) -> Iterator[str]:
    query = text(
        "SELECT relname, attname FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid "
        "WHERE relnamespace = 'store'::regnamespace AND NOT attisdropped"
    )
    present = {(name, column) for name, column in connection.execute(query)}
    for model in Base.metadata.sorted_tables:
        if missing := [name for name in model.c.keys() if (model.name, name) not in present]:  # noqa: SIM118
            yield f"{model.fullname} lacks {', '.join(missing)}. {_FROM_BACKUP}"
    invalid = text(
        "SELECT indexrelid::regclass::text FROM pg_index JOIN pg_class ON pg_class.oid = indrelid "
        "WHERE NOT indisvalid AND relnamespace::regnamespace::text = ANY(:schemas)"
    )
    for index in connection.scalars(invalid, {"schemas": list(SCHEMAS)}):
        yield f"The index {index} is invalid. In SQL, run: REINDEX INDEX {index}"


def rows_have_owners(connection: Connection) -> Iterator[str]:
    """Bulk tables have no foreign keys, so nothing else would notice."""
    for key, owner, kind in (("source_id", Source, "source"), ("set_id", SetVersion, "set")):
        for model in Base.metadata.sorted_tables:
            if key not in model.c or model.c[key].foreign_keys:
                continue
            unknown = select(model.c[key]).where(model.c[key].not_in(select(owner.id))).distinct()
            for number in connection.scalars(unknown):
                if kind == "source" or not _is_being_built(connection, number):
                    yield (
                        f"{model.fullname} has rows of {kind} {number}, which does not exist. "
                        f"In SQL, run: DELETE FROM {model.fullname} WHERE {key} = {number}"
                    )


def sets_are_whole(connection: Connection) -> Iterator[str]:
    sets = select(SetVersion.id, SetVersion.name, SetVersion.version, SetVersion.row_count)
    views = set(
        connection.scalars(text("SELECT viewname FROM pg_views WHERE schemaname = 'training'"))
    )
    again = "Restore a backup, or materialize it again."
    for number, name, version, expected in connection.execute(sets.order_by(SetVersion.id)):
        which = f"Version {version} of the training set {name!r}"
        if not connection.scalar(select(func.to_regclass(f"engine.set_{number}"))):
            yield f"{which} has no table engine.set_{number}. {again}"
            continue
        rows = table(f"set_{number}", column("row_id"), schema="engine")
        if (found := connection.scalar(select(func.count()).select_from(rows))) != expected:
            yield f"{which} has {found:,} rows, and was made with {expected:,}. {again}"
        if name not in views:
            views.add(name)
            yield f"The training set {name!r} has no view in the training schema. {again}"


def nothing_is_left_over(connection: Connection) -> Iterator[str]:
    numbered = text(
        r"SELECT tablename, substring(tablename FROM '^[a-z]+_(\d{1,9})(_|$)')::integer "
        "FROM pg_tables WHERE schemaname = 'engine' ORDER BY 1"
    )
    known = set(connection.scalars(select(SetVersion.id)))
    for name, number in connection.execute(numbered):
        if number is not None and number not in known and not _is_being_built(connection, number):
            yield (
                f"engine.{name} is left from an interrupted build, and only takes up room. "
                f"In SQL, run: DROP TABLE engine.{name}"
            )


def features_compute(connection: Connection) -> Iterator[str]:
    if not connection.scalar(text("SELECT to_regclass('features.catalog')")):
        yield "features.catalog is missing. Run `featurestore db upgrade`."
    functions = text("SELECT proname FROM pg_proc WHERE pronamespace = 'features'::regnamespace")
    if missing := {"pair", "sparse", "paths"} - set(connection.scalars(functions)):
        yield f"features.{min(missing)} is missing. Run `featurestore db upgrade`."
    else:
        connection.execute(text("SELECT * FROM features.pair('dog', 'animal')"))


def _is_being_built(connection: Connection, number: int) -> bool:
    held = text(
        "SELECT 1 FROM pg_locks JOIN pg_database ON pg_database.oid = database "
        "WHERE locktype = 'advisory' AND datname = current_database() "
        "AND classid::bigint = :lock AND objid::bigint = :number"
    )
    return bool(connection.scalar(held, {"lock": int(Lock.BUILD), "number": number}))


# Each check's name, what is true if it finds nothing, and the check.
CHECKS: list[tuple[str, str, Callable[[Connection], Iterator[str]]]] = [
    ("tables", "Every table, column and index is in order.", tables_are_whole),
    ("rows", "Every row belongs to a known source or set.", rows_have_owners),
    ("training sets", "Each has its table, its rows and its view.", sets_are_whole),
    ("leftovers", "Nothing is left from interrupted builds.", nothing_is_left_over),
    ("features", "They compute.", features_compute),
]
