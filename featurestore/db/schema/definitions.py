"""Apply sql/: the functions, views, catalog and comments, which migrations never repeat."""

import inspect
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from sqlalchemy import Connection, delete, func, insert, select
from sqlalchemy.dialects.postgresql import insert as upsert

from featurestore.db.schema import templates
from featurestore.db.schema.catalog import Group, builtin_groups
from featurestore.errors import FeatureStoreError
from featurestore.installation import SCHEMA_ROOT, definitions_checksum
from featurestore.models import Base, FeatureColumn, FeatureGroup, PpdbRule

# Users' groups follow the built-in ones, however many a later version adds.
_FIRST_USER_POSITION = 1000


def apply_definitions(connection: Connection) -> None:
    _run(connection, "SET LOCAL standard_conforming_strings = on")
    for file in definition_files():
        _run(connection, render(file))
    _run(connection, ";\n".join(_table_comments()))
    for position, group in enumerate(builtin_groups().values()):
        register_group(connection, group, position)
    _run(
        connection,
        "CREATE OR REPLACE FUNCTION engine.definitions_checksum() RETURNS text "
        f"RETURN '{definitions_checksum()}'",
    )


def definition_files() -> Iterator[Path]:
    """The files of sql/, in the order that sql/order.txt lists."""
    root = SCHEMA_ROOT / "sql"
    text = (root / "order.txt").read_text("utf-8")
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    listed = {root / line for line in lines}
    for line in lines:
        if line == "groups/":
            files = (root / "groups" / f"{name}.sql" for name in builtin_groups())
            yield from (file for file in files if file.exists())
        elif line.endswith("/"):
            yield from sorted(set((root / line).glob("*.sql")) - listed)
        else:
            yield root / line


def render(file: Path) -> str:
    template = Environment(undefined=StrictUndefined).from_string(file.read_text("utf-8"))
    return template.render(generate=templates)


def register_group(connection: Connection, group: Group, position: int | None = None) -> None:
    """Put a group in the catalog, in place of any earlier definition under its name."""
    names = [column.name for column in group.columns]
    taken = select(FeatureColumn.name, FeatureColumn.group_name).where(
        FeatureColumn.name.in_(names), FeatureColumn.group_name != group.name
    )
    if clash := connection.execute(taken).first():
        raise FeatureStoreError(
            f"The groups {clash.group_name!r} and {group.name!r} both have a column "
            f"{clash.name!r}. Rename it in your group."
        )
    values = {
        "origin": group.origin,
        "function": group.function,
        "version": group.version,
        "reads": list(group.reads),
        "description": group.description,
    }
    last = select(func.greatest(func.max(FeatureGroup.position) + 1, _FIRST_USER_POSITION))
    place = last.scalar_subquery() if position is None else position
    connection.execute(
        upsert(FeatureGroup)
        .values(name=group.name, position=place, **values)
        .on_conflict_do_update(
            index_elements=["name"],
            set_=values if position is None else values | {"position": position},
        )
    )
    connection.execute(delete(FeatureColumn).filter_by(group_name=group.name))
    connection.execute(
        insert(FeatureColumn),
        [
            {"group_name": group.name, "position": index, **column._asdict()}
            for index, column in enumerate(group.columns)
        ],
    )


def _run(connection: Connection, script: str) -> None:
    connection.exec_driver_sql(script, execution_options={"no_parameters": True})


def _table_comments() -> Iterator[str]:
    rule_features = {
        column.name.removeprefix("ppdb_"): column.description
        for column in templates.columns("paraphrase")
    }
    for mapper in Base.registry.mappers:
        table = Base.metadata.tables.get(str(mapper.local_table))
        if table is None:  # A model of a view, which sql/ describes.
            continue
        about = inspect.getdoc(mapper.class_) or ""
        yield f"COMMENT ON TABLE {table} IS {templates.literal(about)}"
        for column in table.columns:
            text = column.doc or (mapper.class_ is PpdbRule and rule_features.get(column.name))
            if text:
                yield f'COMMENT ON COLUMN {table}."{column.name}" IS {templates.literal(text)}'
