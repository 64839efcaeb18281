"""Features through each interface, and their differences from what is expected."""

import math

from sqlalchemy import text

PAIR = ["x", "y", "tags_x", "tags_y"]


def load(store, wordnet=None, corpora=(), frequencies=(), ppdb=(), translations=()):
    """Load what a Reference with the same arguments reads, each file as a source."""
    if wordnet:
        store.load_wordnet(wordnet)
    for path in corpora:
        store.load_corpus(path)
    for path in frequencies:
        store.load_frequencies(path)
    for path in ppdb:
        store.load_ppdb(path)
    for language, path in translations:
        store.load_translations(path, language, english="first")


def through_sql(store, pairs):
    query = text("SELECT * FROM features.pair(:x, :y, :tags_x, :tags_y)")
    with store.engine.connect() as connection:
        return [
            connection.execute(query, dict(zip(PAIR, pair, strict=True))).one()._asdict()
            for pair in pairs
        ]


INTERFACES = {
    "sql": through_sql,
    "one pair": lambda store, pairs: [store.pair(*pair) for pair in pairs],
    "frame": lambda store, pairs: store.features(pairs).to_dict("records"),
    "set": lambda store, pairs: store.materialize("compared", pairs).to_pandas().to_dict("records"),
}


def same(found, expected):
    if found is None or math.isnan(found):
        return expected is None
    return expected is not None and abs(found - expected) <= 1e-6


def differences(pairs, found, expected):
    return [
        (pair, name, row[name], value)
        for pair, row, values in zip(pairs, found, expected, strict=True)
        for name, value in values.items()
        if not same(row[name], value)
    ]


def assert_agreement(store, reference, pairs, singly):
    """Compare all the pairs in bulk, and the first `singly` one at a time too."""
    expected = [reference.features(*pair) for pair in pairs]
    dense = [features.dense for features in expected]
    for name, compute in INTERFACES.items():
        count = len(pairs) if name in ("frame", "set") else singly
        assert differences(pairs[:count], compute(store, pairs[:count]), dense[:count]) == [], name
    for pair, features in zip(pairs[:singly], expected, strict=False):
        assert store.paths(*pair[:2]) == features.paths, pair
        sparse = store.sparse(*pair)
        assert sparse.keys() == features.sparse.keys(), pair
        assert differences([pair], [sparse], [features.sparse]) == []

    matrix, _, names = store.training_set("compared").to_sparse()
    names = list(names)
    kept = {name for name in names[len(dense[0]) :] if not name.startswith("trans_")}
    assert kept == {name for name in reference.vocabulary(pairs) if not name.startswith("trans_")}
    assert abs(matrix - reference.matrix(pairs, names)).max() <= 1e-6
