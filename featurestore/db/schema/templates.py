"""What the Jinja templates in sql/ can call, as `generate.<name>`."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import groupby

from featurestore.db.schema.catalog import Column, builtin_groups, thesis_groups
from featurestore.models.data.wordnet import WORDNET_RELATIONS
from featurestore.text import MIN_CONTEXT_COUNT

__all__ = [
    "as_array",
    "cell_notes",
    "columns",
    "comment_on_columns",
    "comment_on_group",
    "declare",
    "declare_vector",
    "has_source",
    "in_force",
    "literal",
    "min_context_count",
    "rule_features",
    "select",
    "set_columns",
    "set_notes",
    "snapshot_is_readable",
    "sql_groups",
    "thesis",
    "thesis_by_width",
    "unicode_tables",
    "vectors",
    "without_jit",
    "wordnet_bits",
    "wordnet_relations",
]

min_context_count = MIN_CONTEXT_COUNT

# True, or an error. `in_force` checks this only when it meets a row, and a deleted source has none.
snapshot_is_readable = "(SELECT engine.listed_sources()) IS NOT NULL"

# What the reports on training sets begin with, and its notes for engine.describe.
set_columns = "s.set_name, s.version, s.is_latest"
set_notes = """'set_name: The training set.',
    'version: Its version, from 1.',
    'is_latest: Whether that is the set''s highest version.'"""
cell_notes = """'split: train, val, test or unused.',
    'label: The label. Past the 24 commonest, labels are pooled as (other labels).'"""

_VECTOR = {
    **dict.fromkeys(("keys", "counts", "more_keys", "more_counts"), "bigint[]"),
    "size": "integer",
    **dict.fromkeys(("total", "squares"), "double precision"),
}


def thesis() -> list[str]:
    return [group.name for group in thesis_groups()]


def thesis_by_width() -> list[str]:
    return sorted(thesis(), key=lambda name: len(columns(name)))


def sql_groups() -> list[str]:
    return [name for name, group in builtin_groups().items() if group.function]


def columns(*groups: str) -> list[Column]:
    """The dense columns of the groups named or, with none, of the thesis's six."""
    return [column for name in groups or thesis() for column in builtin_groups()[name].columns]


def declare(*groups: str) -> str:
    return ", ".join(f"{column.name} {column.type}" for column in columns(*groups))


def select(*groups: str) -> str:
    """The groups' columns, each from a relation named like its group."""
    return ", ".join(
        f"{name}.{column.name}" for name in groups or thesis() for column in columns(name)
    )


def as_array(group: str) -> str:
    """A group's columns as one array, which converts to double precision[] without loss."""
    # Converting a whole array is quicker to set up than a cast for each column.
    is_uniform = len({column.type for column in columns(group)}) == 1
    return f"ARRAY[{select(group)}]" + ("" if is_uniform else "::double precision[]")


def declare_vector(prefix: str = "") -> str:
    """The columns of a distributional side, which sql/core/vectors.sql explains."""
    return ", ".join(f"{prefix}{name} {sql_type}" for name, sql_type in _VECTOR.items())


def vectors(*prefixes: str) -> str:
    """Distributional sides as a function's arguments."""
    return ", ".join(prefix + name for prefix in prefixes for name in _VECTOR)


def rule_features(relation: str) -> str:
    """The columns of store.ppdb_rules that are features, each under its feature's name."""
    names = [column.name for column in columns("paraphrase") if column.name != "ppdb_found"]
    return ", ".join(f"{relation}.{name.removeprefix('ppdb_')} AS {name}" for name in names)


def in_force(column: str) -> str:
    """The condition that a column's source is in force: see sql/core/snapshots.sql.

    The subqueries run once for the statement. In this form the condition never uses an index and
    leaves the row estimates alone, so a query keeps its plan.
    """
    listed = f"{column} = any((SELECT engine.listed_sources())::integer[])"
    return f"nullif({listed}, (SELECT engine.is_current_state())) IS NOT NULL"


def has_source(kind: str) -> str:
    """The condition that a source of this kind is in force. It is evaluated only if reached."""
    return f"(SELECT engine.has_source({literal(kind)}))"


def without_jit(*groups: str) -> str:
    """The start of a one-row query that ends in LIMIT 1, which keeps its estimated cost low.

    It gives no row, but the planner expects many, and so takes the first to be nearly free.
    Otherwise a join of a few hundred pairs is estimated above jit_above_cost, and PostgreSQL
    spends seconds compiling what runs in milliseconds.
    """
    nulls = ", ".join(f"NULL::{column.type} AS {column.name}" for column in columns(*groups))
    return f"SELECT {nulls} FROM generate_series(1, 100000) WHERE now() IS NULL UNION ALL"


def wordnet_relations() -> list[str]:
    """In the order of their bits in a stored key."""
    return list(WORDNET_RELATIONS)


def wordnet_bits(relations: Iterable[str]) -> int:
    return sum(1 << wordnet_relations().index(name) for name in relations)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def comment_on_group(group: str) -> str:
    description = literal(builtin_groups()[group].description)
    return f"COMMENT ON FUNCTION features.{group}(text, text, text, text) IS {description}"


def comment_on_columns(relation: str) -> str:
    return ";\n".join(
        f"COMMENT ON COLUMN {relation}.{column.name} IS {literal(column.description)}"
        for column in columns()
    )


@cache
def unicode_tables() -> dict[str, str]:
    """What Python's `lower` and `split` know, so that SQL does the same under any locale."""
    # No plane between the first two and the tags has case or white space.
    points = [*range(1, 0xD800), *range(0xE000, 0x20000), *range(0xE0000, 0xE01F0)]
    characters = [chr(point) for point in points]
    upper = [c for c in characters if c.lower() != c and len(c.lower()) == 1]

    def matching(test: Callable[[str], bool]) -> str:
        return _character_class(ord(c) for c in characters if test(c))

    def ends_a_word(before: str) -> bool:
        return f"{before}Σ".lower()[-1] == "ς"

    return {
        "upper": "".join(upper),
        "lower": "".join(c.lower() for c in upper),
        "space": matching(str.isspace),
        "cased": matching(ends_a_word),
        "case_ignorable": matching(lambda c: ends_a_word(f"A{c}") and not ends_a_word(c)),
    }


def _character_class(points: Iterable[int]) -> str:
    runs = [
        [point for _, point in run]
        for _, run in groupby(enumerate(points), lambda item: item[1] - item[0])
    ]
    return "[" + "".join(f"\\U{run[0]:08x}-\\U{run[-1]:08x}" for run in runs) + "]"
