"""The declarative base, and the column types that the models share.

A class's docstring and its columns' `doc` become the database's comments at every upgrade.
"""

from datetime import datetime
from typing import Annotated, Any, ClassVar

from sqlalchemy import BigInteger, DateTime, Double, Integer, MetaData, SmallInteger, Text, inspect
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import DeclarativeBase, mapped_column

# Byte order is the same on every server, compares fastest, and outlives a libc upgrade.
BYTE_ORDERED = Text(collation="C")

Phrase = Annotated[str, mapped_column(BYTE_ORDERED)]
Count = Annotated[int, mapped_column(BigInteger)]
SmallIntegers = Annotated[list[int], mapped_column(ARRAY(SmallInteger))]
BigIntegers = Annotated[list[int], mapped_column(ARRAY(BigInteger))]
# Bulk tables have no foreign key: its trigger would cost more than the COPY of the row.
SourceId = Annotated[int, mapped_column(Integer, doc="The source that this row was loaded with.")]


class Base(DeclarativeBase):
    """The base of every model."""

    metadata = MetaData(
        schema="store",
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
            "ix": "%(table_name)s_%(column_0_N_name)s_idx",
            "fk": "%(table_name)s_%(column_0_name)s_fkey",
            "ck": "%(table_name)s_%(constraint_name)s_check",
        },
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        datetime: DateTime(timezone=True),
        list[int]: ARRAY(Integer),
        list[float]: ARRAY(Double),
        list[str]: ARRAY(Text),
        dict[str, Any]: JSONB,
    }

    def __repr__(self) -> str:
        loaded = inspect(self).dict
        shown = [
            f"{key}={loaded[key]!r}"
            for key in self.__mapper__.column_attrs.keys()  # noqa: SIM118
            if isinstance(loaded.get(key), str | int | float)
        ]
        return f"{type(self).__name__}({', '.join(shown[:6])})"
