"""The syntax group: both sides are parsed with the store's grammar, and their trees compared."""

from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from featurestore.db.schema.catalog import builtin_groups
from featurestore.features.selection import groups_without_data
from featurestore.sources.treebank import stored_grammar
from featurestore.syntax.dependencies import dependencies
from featurestore.syntax.grammar import Grammar
from featurestore.syntax.kernels import normalized_pairs
from featurestore.syntax.parsing.parser import ANY_TAG
from featurestore.text import normalize

if TYPE_CHECKING:
    import pandas as pd


def compute(pairs: pd.DataFrame, connection: Connection) -> dict[str, list[Any]]:
    """The columns that sql/groups/syntax.toml describes."""
    group = builtin_groups()["syntax"]
    if groups_without_data(connection, [group]):
        return {column.name: [None] * len(pairs) for column in group.columns}
    grammar = stored_grammar(connection)

    # Each distinct side is parsed once.
    sides: dict[tuple[str, str | None], int] = {}
    xs, ys = (
        [
            sides.setdefault((text, _usable_tags(tags, grammar)), len(sides))
            for text, tags in zip(pairs[side], pairs[f"tags_{side}"], strict=True)
        ]
        for side in "xy"
    )
    parses = grammar.parse_all(
        [side[0] for side in sides], [side[1] for side in sides], inside=False
    )
    trees = {side: parse.tree for side, parse in enumerate(parses) if parse.tree is not None}
    logs = {side: parses[side].log_probability for side in trees}
    roots = {side: tree[0].label() for side, tree in trees.items()}
    heads = {}
    for side, tree in trees.items():
        sentence = dependencies(tree)
        heads[side] = normalize(sentence.words[sentence.heads.index(0)])

    places = {side: place for place, side in enumerate(trees)}
    both = {
        row: (x, y) for row, (x, y) in enumerate(zip(xs, ys, strict=True)) if {x, y} <= trees.keys()
    }
    compared = [(places[x], places[y]) for x, y in both.values()]
    kernels = normalized_pairs(list(trees.values()), compared)
    wordless = normalized_pairs(list(trees.values()), compared, words=False)

    def where_both_parse(values: list[Any]) -> list[Any]:
        by_row = dict(zip(both, values, strict=True))
        return [by_row.get(row) for row in range(len(pairs))]

    return {
        "syn_kernel": where_both_parse(kernels),
        "syn_diversity": where_both_parse([1 - kernel for kernel in kernels]),
        "syn_structure_diversity": where_both_parse([1 - kernel for kernel in wordless]),
        "syn_logprob_x": [logs.get(x) for x in xs],
        "syn_logprob_y": [logs.get(y) for y in ys],
        "syn_same_root": where_both_parse([int(roots[x] == roots[y]) for x, y in both.values()]),
        "syn_same_head": where_both_parse([int(heads[x] == heads[y]) for x, y in both.values()]),
    }


def _usable_tags(tags: object, grammar: Grammar) -> str | None:
    """A side's tags. One that the treebanks never use leaves its word free."""
    if not isinstance(tags, str):
        return None
    return " ".join(tag if tag in grammar.tags else ANY_TAG for tag in tags.upper().split()) or None
