"""Treebanks into the store, and their trees and grammar out of it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from nltk import Tree
from sqlalchemy import Connection, select

from featurestore.db.binary_copy import copy_binary
from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError, InputError, excerpt
from featurestore.models import RuleCount, Source, TreebankTree, in_force
from featurestore.readers.corpus.treebank import find_treebank_files, read_trees
from featurestore.readers.files import Paths
from featurestore.sources.loading import Load, LoadOptions, LoadResult, load_source
from featurestore.syntax.parsing.rules import Rule, tree_rules, without_marks
from featurestore.syntax.trees import brackets, clean, read_tree, unescape

if TYPE_CHECKING:
    from featurestore.syntax.grammar import Grammar

_TREES_PER_COPY = 5_000
# The grammar last read. Sources never change, so the same ones always give the same grammar.
_remembered: dict[object, Grammar] = {}


def load_treebank(database: Database, paths: Paths, options: LoadOptions) -> LoadResult:
    return load_source(
        database, "treebank", find_treebank_files(paths, options.encoding), options, _write
    )


def stored_trees(connection: Connection, names: str | Iterable[str] | None) -> list[Tree]:
    """The trees of the treebanks named, or of all, as they were written."""
    query = (
        select(TreebankTree.brackets)
        .where(TreebankTree.source_id.in_(_treebanks(connection, names)))
        .order_by(TreebankTree.source_id, TreebankTree.position)
    )
    return [read_tree(text) for text in connection.scalars(query)]


def stored_grammar(
    connection: Connection,
    names: str | Iterable[str] | None = None,
    *,
    plain: bool = False,
    horizontal: int | None = 2,
) -> Grammar:
    """The grammar of the treebanks named, or of all. The connection must hold one snapshot."""
    from featurestore.syntax.grammar import Grammar

    treebanks = _treebanks(connection, names)
    key = (tuple(treebanks.values()), plain, horizontal)
    if grammar := _remembered.get(key):
        return grammar
    query = select(
        RuleCount.lhs, RuleCount.rhs, RuleCount.lexical, RuleCount.marks, RuleCount.count
    ).where(RuleCount.source_id.in_(treebanks))
    counts: Counter[Rule] = Counter()
    for lhs, rhs, lexical, marks, count in connection.execute(query).all():
        mark, *child_marks = marks.split("\t")
        right = (rhs,) if lexical else tuple(zip(rhs.split(" "), child_marks, strict=True))
        counts[Rule((lhs, mark), right)] += count
    grammar = Grammar(counts, plain=plain, horizontal=horizontal)
    _remembered.clear()
    _remembered[key] = grammar
    return grammar


def _treebanks(connection: Connection, names: str | Iterable[str] | None) -> dict[int, object]:
    """The chosen treebanks by id, each with a key that no other store's treebank has."""
    query = select(Source.id, Source.name, Source.checksum, Source.loaded_at)
    query = query.filter_by(kind="treebank").where(in_force(Source.id)).order_by(Source.id)
    loaded: dict[str, Any] = {}
    for row in connection.execute(query):
        # A snapshot may hold two versions of one name.
        loaded[f"{row.name}@{row.id}" if row.name in loaded else row.name] = row
    if not loaded:
        raise FeatureStoreError("No treebank is loaded. Run `featurestore load treebank PATH`.")
    chosen = [names] if isinstance(names, str) else list(names or loaded)
    for name in chosen:
        if name not in loaded:
            raise FeatureStoreError(
                f"No treebank is named {excerpt(name)}. The store has: {', '.join(sorted(loaded))}."
            )
    return {loaded[name].id: tuple(loaded[name]) for name in sorted(chosen)}


def _write(load: Load) -> dict[str, int]:
    counts: Counter[Rule] = Counter()
    rows, trees = _tree_rows(load, counts), 0
    while batch := list(islice(rows, _TREES_PER_COPY)):
        _copy(load, "store.trees", batch, trees)
        trees += len(batch)
    counted = load.counted("trees", trees)
    _copy(load, "store.rule_counts", [_rule_row(*item) for item in counts.items()], 0)
    tokens = sum(count for rule, count in counts.items() if rule.word is not None)
    return counted | {"tokens": tokens, "rules": len(without_marks(counts))}


def _tree_rows(load: Load, counts: Counter[Rule]) -> Iterator[dict[str, object]]:
    """Each tree's row. Its rules are added to `counts` on the way."""
    for path in load.files:
        found = False
        for _, tree in read_trees(path, load.reading):
            if (cleaned := clean(tree)) is None:
                continue
            found, rules = True, tree_rules(cleaned)
            counts.update(rules)
            words = [unescape(word) for rule in rules if (word := rule.word) is not None]
            yield {"sentence": " ".join(words), "brackets": brackets(tree)}
        if not found and load.reading.skip_bad:
            load.notes.append(f"{path} has no tree with words.")
        elif not found:
            raise InputError(path, None, "expected trees in Penn brackets, found none with words")


def _rule_row(rule: Rule, count: int) -> dict[str, object]:
    symbols = [child for child in rule.right if not isinstance(child, str)]
    return {
        "lhs": rule.left[0],
        "rhs": rule.word or " ".join(label for label, _ in symbols),
        "lexical": not symbols,
        "marks": "\t".join(mark for _, mark in (rule.left, *symbols)),
        "count": count,
    }


def _copy(load: Load, table: str, rows: list[dict[str, object]], before: int) -> None:
    for position, row in enumerate(rows, before + 1):
        row.update(source_id=load.source_id, position=position)
    copy_binary(load.connection, table, pa.Table.from_pylist(rows))
