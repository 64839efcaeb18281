"""Alembic's entry point. The upgrade supplies the connection and the transaction."""

from typing import Any

from alembic import context

from featurestore.models import Base


def is_ours(name: str | None, kind: str, _parents: Any) -> bool:
    return kind != "schema" or name == "store"


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    version_table_schema="store",
    include_schemas=True,
    include_name=is_ours,
    # Comments are applied from the models at every upgrade, so no migration holds them.
    autogenerate_plugins=["alembic.autogenerate.*", "~alembic.autogenerate.comments"],
)
context.run_migrations()
