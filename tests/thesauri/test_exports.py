"""Exported lexicons, read back by the programs that they are for."""

import gzip

import psycopg
import pytest
from rdflib import SKOS, Graph

from featurestore import FeatureStore
from featurestore.errors import FeatureStoreError
from tests.support.lucene import solr_expansions
from tests.support.thesauri import statements

AWKWARD = ["1,2-diol", "a => b", "#tag", "back\\", "=sum(a1)", 'o\'clock "x" <&>', "x|0.5", "größe"]
ROWS = [
    ("sofa", "couch", "synonym", 0.9),
    ("couch", "sofa", "synonym", 0.8),
    ("heart attack", "myocardial infarction", "synonym", 0.9),
    ("attack", "raid", "synonym", 0.9),
    ("bank", "shore", "synonym", 0.9),
    ("bank", "lender", "synonym", 0.9),
    ("vitamin a", "retinol", "synonym", 0.9),
    ("and", "&", "synonym", 0.9),
    ("poodle", "dog", "broader", 0.7),
    ("dog", "guide dog", "narrower", 0.7),
    ("hot", "cold", "opposite", 0.9),
    ("sofa", "potato", "synonym", 0.1),
    *[(term, f"plain{place}", "synonym", 0.9) for place, term in enumerate(AWKWARD)],
]


@pytest.fixture(scope="module")
def with_rows(new_database, template_url):
    with new_database(template_url) as url:
        with psycopg.connect(url) as connection:
            connection.execute(
                "CREATE TABLE found (term text, related text, relation text, score real)"
            )
            connection.cursor().executemany("INSERT INTO found VALUES (%s, %s, %s, %s)", ROWS)
        with FeatureStore(url) as store:
            yield store


@pytest.fixture
def found(with_rows, monkeypatch):
    """A store whose relatives are ROWS."""
    monkeypatch.setattr("featurestore.discovery.exports.rows._RELATIVES", "public.found")
    return with_rows


@pytest.mark.parametrize(
    ("name", "format"),
    [("a.tsv", None), ("a.txt.gz", "solr"), ("a.ttl", None), ("a.xml", "skos")],
)
def test_an_export_loads_as_a_thesaurus(found, tmp_path, name, format):
    found.export_lexicon(tmp_path / name, format)
    source = found.load_thesaurus(tmp_path / name, index=False).source
    expected = {
        ("couch", "sofa"): "synonym",
        ("poodle", "dog"): "broader",
        ("dog", "guide dog"): "narrower",
        ("sofa", "potato"): None,
        **{(term, f"plain{place}"): "synonym" for place, term in enumerate(AWKWARD)},
    }
    with found.engine.connect() as connection:
        stated = statements(connection, list(expected))
    found.unload(source.name)
    assert [own and own.relation for own in stated] == list(expected.values())


@pytest.mark.parametrize("name", ["a.ttl", "a.rdf"])
def test_rdflib_reads_the_skos(found, tmp_path, name):
    assert found.export_lexicon(tmp_path / name) == len(ROWS) - 2
    graph = Graph().parse(tmp_path / name)
    label = {concept: str(text) for concept, text in graph.subject_objects(SKOS.prefLabel)}
    broader = {(label[a], label[b]) for a, b in graph.subject_objects(SKOS.broader)}
    assert broader == {("poodle", "dog"), ("guide dog", "dog")}
    assert {*AWKWARD, "sofa", "couch"} < {str(text) for text in graph.objects(None, SKOS.altLabel)}


def test_postgresql_finds_documents_through_the_export(found, url, tmp_path):
    found.export_lexicon(tmp_path / "a.sql")
    documents = [
        *("two couches", "a sofa", "after a myocardial infarction", "his heart attacks", "a raid"),
        *("the shore", "a lender", "my poodle", "my dog", "cold tea", "vitamin c", "größe"),
    ]
    expected = {
        "sofas": ["two couches", "a sofa"],
        "couch -two": ["a sofa"],
        "heart attack": ["after a myocardial infarction", "his heart attacks"],
        '"myocardial infarction"': ["after a myocardial infarction", "his heart attacks"],
        "shore": ["the shore"],
        "dog": ["my poodle", "my dog"],
        "poodle": ["my poodle"],
        "hot": [],
        "retinol": [],
        "the": [],
        "plain7": ["größe"],
    }
    search = """
        SELECT body FROM unnest(%s::text[]) AS body
        WHERE to_tsvector('english', body)
            @@ featurestore_expand(websearch_to_tsquery('english', %s))
    """
    with psycopg.connect(url, autocommit=True) as connection:
        for _ in range(2):
            connection.execute((tmp_path / "a.sql").read_text("utf-8"))
        assert expected == {
            query: [body for (body,) in connection.execute(search, [documents, query])]
            for query in expected
        }


@pytest.mark.slow
def test_lucene_reads_the_solr_file(found, tmp_path):
    found.export_lexicon(tmp_path / "a.txt", "solr")
    expected = {
        "couch": {"couch", "sofa"},
        "dog": {"dog", "poodle", "guide dog"},
        "poodle": {"poodle"},
        "shore": {"shore", "bank"},
        **{term: {term, f"plain{place}"} for place, term in enumerate(AWKWARD)},
    }
    assert solr_expansions(tmp_path / "a.txt", list(expected)) == list(expected.values())


def test_options_and_refusals(found, tmp_path):
    out = tmp_path / "a.tsv"
    assert found.export_lexicon(out, threshold=0, relation="synonym") == len(ROWS) - 3
    assert "\n'=sum(a1)\t" in out.read_text("utf-8")
    assert found.export_lexicon(out, "ppdb", relation="broader") == 1
    line = "[X] ||| poodle ||| dog ||| ForwardEntailment=0.7 |||  ||| ForwardEntailment\n"
    assert out.read_text() == line
    out.write_text("mine")
    with pytest.raises(FeatureStoreError, match="--overwrite"):
        found.export_lexicon(out)
    assert out.read_text() == "mine"
    with pytest.raises(FeatureStoreError, match="Give --format"):
        found.export_lexicon(tmp_path / "a.txt")
    with pytest.raises(FeatureStoreError, match="from 0 to 1"):
        found.export_lexicon(out, threshold=50)


def test_a_reviewers_decision_is_exported(store, tmp_path):
    with pytest.raises(FeatureStoreError, match="no relatives"):
        store.export_lexicon(tmp_path / "a.txt", "solr")
    store.decide("pug", "dog", "broader")
    assert store.export_lexicon(tmp_path / "a.txt", "solr") == 1
    assert (tmp_path / "a.txt").read_text().endswith("\ndog => dog, pug\n")


def test_rules_are_labelled_and_keep_their_features(store, tmp_path):
    pairs = [(f"big w{n}", f"w{n}", "forward") for n in range(12)]
    store.materialize("toy", pairs + [(f"u{n}", f"v{n}", "independent") for n in range(12)])
    store.train("toy", kind="linear", name="ready", without="paraphrase")
    rule = "[NP] ||| {} ||| PPDB2.0Score=3.5 Equivalence=0.9 ||| 1-0 ||| Equivalence\n"
    (tmp_path / "one").write_text(rule.format("big dog ||| dog"))
    (tmp_path / "two").write_text(rule.format("u ||| v"))
    store.load_ppdb(tmp_path / "one")
    assert store.export_lexicon(tmp_path / "a.gz", "ppdb", rules=True) == 1
    *start, features, alignment, label = (
        gzip.decompress((tmp_path / "a.gz").read_bytes()).decode().split(" ||| ")
    )
    assert (start, alignment, label) == (["[NP]", "big dog", "dog"], "1-0", "ForwardEntailment\n")
    values = dict(feature.split("=") for feature in features.split())
    assert values.keys() == {"PPDB2.0Score", "ForwardEntailment", "Independent"}
    store.load_ppdb(tmp_path / "two")
    assert store.export_lexicon(tmp_path / "a.tsv", rules=True) == 2
    assert store.export_lexicon(tmp_path / "a.txt", "solr", model="ready") == 1
    assert (tmp_path / "a.txt").read_text().endswith("\ndog => dog, big dog\n")
