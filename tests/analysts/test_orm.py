import pytest
from sqlalchemy import event, inspect, select, true
from sqlalchemy.orm import (
    DeclarativeBase,
    Mapped,
    joinedload,
    lazyload,
    mapped_column,
    selectinload,
)

from featurestore import FeatureStoreError
from featurestore.features import functions
from featurestore.models import Base, Context, Pair, Path, SetStatus, Source, Word, views
from tests.support.corpora import conll, write
from tests.support.lexicons import rule


@pytest.fixture
def session(filled):
    with filled.session() as session:
        yield session


@pytest.mark.parametrize("name", views.__all__)
def test_a_views_class_matches_its_view(filled, session, name):
    model = getattr(views, name)
    table = model.__table__
    actual = inspect(filled.engine).get_columns(table.name, table.schema)
    assert {c["name"]: c["type"].python_type for c in actual} == {
        c.name: c.type.python_type for c in table.columns
    }
    assert table.fullname not in Base.metadata.tables
    rows = session.execute(select(table)).all()
    assert len(set(session.scalars(select(model)))) == len(rows) > 0


def test_views_cannot_be_changed(session):
    context = session.scalars(select(Context).limit(1)).one()
    for change in (
        lambda: setattr(context, "count", 0),
        lambda: session.delete(context),
        lambda: session.add(Context(word="a", relation="b", role="c", other_word="d")),
    ):
        change()
        with pytest.raises(FeatureStoreError, match="Context is a view"):
            session.flush()
        session.rollback()


def test_a_word_leads_to_all_that_is_known_of_it(session, ask):
    pets = session.scalars(select(Word).filter_by(word="pets")).one()
    assert pets.counts.occurrences == 4
    assert [(c.context, c.count, c.other.word) for c in pets.contexts] == [
        ("nmod_such_as:gov:dogs", 2, "dogs"),
        ("nmod_such_as:gov:cats", 1, "cats"),
        ("obj:dep:chase", 1, "chase"),
    ]
    for name, rows in (
        ("translations", "features.translations"),
        ("contexts", "features.contexts"),
        ("rules", "store.ppdb_rules"),
        ("pairs", "store.pairs"),
    ):
        words = session.scalars(select(Word).options(selectinload(getattr(Word, name))))
        assert sum(len(getattr(word, name)) for word in words) == len(ask(f"TABLE {rows}")) > 0


def test_sources_rules_paths_pairs_and_sets(filled, session):
    sources = {source.name: source for source in session.scalars(select(Source))}
    for name, kind in (("rules", "rules"), ("german", "translations"), ("counts", "frequencies")):
        rows = session.scalars(getattr(sources[name], kind).select()).all()
        assert {row.source for row in rows} == {sources[name]}
        assert len(rows) in sources[name].row_counts.values()
    assert [version.version for version in sources["corpus"].sets] == [1, 2]
    assert [version.version for version in sources["tangled"].sets] == [2]

    path = session.scalars(sources["tangled"].paths.select().limit(1)).one()
    [pair] = path.pairs
    assert path in pair.paths
    assert {p.path for p in pair.paths} == set(filled.paths(pair.x, pair.y))
    pair = session.scalars(select(Pair).join(Pair.rules).limit(1)).one()
    assert {(rule.x, rule.y) for rule in pair.rules} == {(pair.x, pair.y)}
    assert session.scalars(select(Path).join(Path.source).filter_by(name="rules")).all() == []

    status = session.scalars(select(SetStatus).where(SetStatus.is_stale)).one()
    assert sum(label.pairs for label in status.labels) == status.lineage.row_count == 300


def test_a_users_table_joins_the_features_in_one_query(changeable):
    class Mine(DeclarativeBase):
        pass

    class Candidate(Mine):
        __tablename__ = "candidates"
        first: Mapped[str] = mapped_column(primary_key=True)
        second: Mapped[str] = mapped_column(primary_key=True)

    Mine.metadata.create_all(changeable.engine)
    pairs = [("Bat", "bog"), ("bat", "it's unknown"), ("bog", "ben")]
    cosines = dict(zip(pairs, changeable.features(pairs)["dist_cosine"], strict=True))
    statements = []
    with changeable.session() as session:
        session.add_all(Candidate(first=x, second=y) for x, y in pairs)
        session.flush()
        event.listen(session.connection(), "before_cursor_execute", lambda *a: statements.append(a))
        for features in (
            functions.pair(Candidate.first, Candidate.second),
            functions.group("distributional", Candidate.first, Candidate.second),
        ):
            close = select(Candidate, features.c.dist_cosine).join(features, true())
            found = session.execute(close.where(features.c.dist_cosine > 0.1))
            assert {(c.first, c.second): cosine for c, cosine in found} == {
                pair: cosine for pair, cosine in cosines.items() if pair[1] != "it's unknown"
            }
        assert len(statements) == 2


def test_paths_and_sparse_features_compose_too(filled, session):
    for function, expected in ((functions.paths, filled.paths), (functions.sparse, filled.sparse)):
        found = dict(session.execute(select(function("Pets", "dogs"))).all())
        assert found == expected("pets", "dogs") != {}
    with pytest.raises(FeatureStoreError, match="is not one of lexical"):
        functions.group("nothing", "a", "b")


@pytest.mark.parametrize("loading", [lazyload, selectinload, joinedload])
def test_relationships_leave_out_replaced_sources(store, tmp_path, loading):
    for relation, replacing in (("nsubj", False), ("obj", True)):
        text = write(tmp_path, "text.conllu", conll(f"owl/2/{relation} bird/0/root"))
        rules = write(tmp_path, "rules", rule("owl", "bird", f"Lexical={replacing:d}"))
        store.load_corpus(text, replace="text" if replacing else None)
        store.load_ppdb(rules, replace="rules" if replacing else None)
        store.materialize("s", [("owl", "bird")])
    with store.session() as session:
        pairs = select(Pair).options(loading(Pair.paths), loading(Pair.rules))
        words = select(Word).filter_by(word="owl").options(loading(Word.rules))
        pair, word = (session.scalars(query).unique().one() for query in (pairs, words))
        assert [path.path for path in pair.paths] == ["X <obj< Y"]
        assert [each.lexical for each in pair.rules + word.rules] == [1, 1]
