"""What must hold in every store. Each check yields the faults that it finds, and writes nothing."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, select, table, text

from featurestore.db.locks import Lock, build_key
from featurestore.db.schema.state import SCHEMAS
from featurestore.models import Base, SetVersion, Source

_FROM_BACKUP = "Restore a backup into a new database."


def check_tables(connection: Connection) -> Iterator[str]:
    query = text(
        "SELECT relname, attname FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid "
        "WHERE relnamespace = 'store'::regnamespace AND NOT attisdropped"
    )
    present = {(name, column) for name, column in connection.execute(query)}
    for model in Base.metadata.sorted_tables:
        if missing := [c.name for c in model.c if (model.name, c.name) not in present]:
            yield f"{model.fullname} lacks {', '.join(missing)}. {_FROM_BACKUP}"
    invalid = text(
        "SELECT indexrelid::regclass::text FROM pg_index JOIN pg_class ON pg_class.oid = indrelid "
        "WHERE NOT indisvalid AND relnamespace::regnamespace::text = ANY(:schemas)"
    )
    for index in connection.scalars(invalid, {"schemas": list(SCHEMAS)}):
        yield f"The index {index} is invalid. In SQL, run: REINDEX INDEX {index}"


def check_orphan_rows(connection: Connection) -> Iterator[str]:
    """Find rows of a source or set that does not exist. Bulk tables have no foreign keys."""
    for key, owner, kind in (("source_id", Source, "source"), ("set_id", SetVersion, "set")):
        for model in Base.metadata.sorted_tables:
            if key not in model.c or model.c[key].foreign_keys:
                continue
            unknown = select(model.c[key]).where(model.c[key].not_in(select(owner.id))).distinct()
            for number in connection.scalars(unknown):
                yield (
                    f"{model.fullname} has rows of {kind} {number}, which does not exist. "
                    f"In SQL, run: DELETE FROM {model.fullname} WHERE {key} = {number}"
                )


def check_sets(connection: Connection) -> Iterator[str]:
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
        rows = table(f"set_{number}", schema="engine")
        if (found := connection.scalar(select(func.count()).select_from(rows))) != expected:
            yield f"{which} has {found:,} rows, and was made with {expected:,}. {again}"
        if name not in views:
            views.add(name)
            yield f"The training set {name!r} has no view in the training schema. {again}"


def check_leftovers(connection: Connection) -> Iterator[str]:
    unclaimed = text(
        "SELECT tablename FROM pg_tables WHERE schemaname = 'engine' "
        "AND tablename ~ '^(build_[a-z0-9_]+|set_[0-9]+)$' "
        "AND tablename NOT IN (SELECT 'set_' || id FROM store.training_sets) ORDER BY 1"
    )
    in_use = text(
        "SELECT objid::bigint FROM pg_locks JOIN pg_database ON pg_database.oid = database "
        "WHERE locktype = 'advisory' AND datname = current_database() AND classid::bigint = :lock"
    )
    keys = set(connection.scalars(in_use, {"lock": int(Lock.BUILD)}))
    for name in connection.scalars(unclaimed):
        if build_key(name) not in keys:
            yield (
                f"engine.{name} is left from an interrupted build. Run that `materialize` again, "
                f"or in SQL: DROP TABLE engine.{name}"
            )


def check_features(connection: Connection) -> Iterator[str]:
    if not connection.scalar(text("SELECT to_regclass('features.catalog')")):
        yield "features.catalog is missing. Run `featurestore db upgrade`."
    functions = text("SELECT proname FROM pg_proc WHERE pronamespace = 'features'::regnamespace")
    if missing := {"pair", "sparse", "paths"} - set(connection.scalars(functions)):
        yield f"features.{min(missing)} is missing. Run `featurestore db upgrade`."
    else:
        connection.execute(text("SELECT * FROM features.pair('dog', 'animal')"))


class Check(NamedTuple):
    name: str
    find: Callable[[Connection], Iterator[str]]
    ok_message: str
    severity: Literal["warning", "fault"] = "fault"


CHECKS = (
    Check("tables", check_tables, "Every table, column and index is in order."),
    Check("rows", check_orphan_rows, "Every row belongs to a known source or set."),
    Check("training sets", check_sets, "Each has its table, its rows and its view."),
    Check("leftovers", check_leftovers, "No interrupted build left any.", "warning"),
    Check("features", check_features, "They compute."),
)
