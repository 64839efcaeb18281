import pytest

from featurestore import FeatureStoreError
from featurestore.discovery import runs
from tests.support.corpora import conll, write
from tests.support.relatives import found, load_corpus, load_thesaurus
from tests.support.stores import output, run

FOUND = """
    SELECT term, related, relation, rank, score, evidence FROM features.relatives_found
    ORDER BY term, relation, rank
"""


def synonyms(store, term):
    return [
        row.related for row in run(store, FOUND) if (row.term, row.relation) == (term, "synonym")
    ]


def test_a_run_stores_what_related_gives_and_follows_the_store(lexicon, tmp_path):
    with pytest.raises(FeatureStoreError, match="No corpus is loaded"):
        lexicon.relate_all()
    load_corpus(lexicon, tmp_path)
    assert "features.relatives_found has" in output(lexicon.database.url, "related", "--all")
    asked = lexicon.related(lexicon.terms()["term"])
    strong = asked[asked.score >= runs.LEAST_STORED_SCORE]
    assert set(map(tuple, run(lexicon, FOUND))) == set(strong.itertuples(index=False, name=None))
    assert lexicon.relate_all().computed == 0

    assert synonyms(lexicon, "bmd") == ["bone mineral density"]
    rejection = lexicon.decide("bone mineral densities", "BMD", "unrelated")
    lexicon.decide("bmd", "bone mass", "synonym")
    assert synonyms(lexicon, "bmd") == ["bone mass"]
    lexicon.undo_review(rejection)
    assert synonyms(lexicon, "bmd") == ["bone mass", "bone mineral density"]

    lexicon.create_snapshot("before")
    before = run(lexicon, FOUND)
    load_thesaurus(lexicon, tmp_path, [("ferret", "polecat", "synonym")])
    assert run(lexicon, "SELECT stale FROM features.relatives_run") == [(True,)]
    assert lexicon.relate_all().computed
    assert synonyms(lexicon, "ferret") == ["polecat"]
    assert run(lexicon.at("before"), FOUND) == before
    assert "polecat" not in found(lexicon.at("before"), "ferret", "synonym")
    lexicon.unload("ours")
    assert run(lexicon, "SELECT * FROM store.relatives WHERE related = 'polecat'") == []
    lexicon.drop_snapshot("before")
    lexicon.unload("notes")
    assert run(lexicon, "TABLE store.relatives") == []


def test_a_run_outlives_its_index_of_terms(lexicon, tmp_path):
    load_corpus(lexicon, tmp_path)
    lexicon.relate_all()
    rows = run(lexicon, FOUND)
    for word in ("owls", "wrens"):
        lexicon.load_corpus(write(tmp_path, f"{word}.conllu", conll(f"{word}/0/root")))
        lexicon.related("dog")
        assert run(lexicon, FOUND) == rows
        assert run(lexicon, "SELECT stale FROM features.relatives_run") == [(True,)]
    assert lexicon.relate_all().computed
    assert run(lexicon, "SELECT count(*) FROM store.relative_runs") == [(1,)]


def test_decisions_alone_do_not_replace_the_export_of_a_lost_run(lexicon, tmp_path):
    load_corpus(lexicon, tmp_path)
    load_thesaurus(lexicon, tmp_path, [("ferret", "polecat", "synonym")])
    lexicon.relate_all()
    lexicon.decide("bmd", "bone mass", "synonym")
    file = tmp_path / "synonyms.txt"
    lexicon.export_lexicon(file, "solr")
    written = file.read_text()
    lexicon.unload("ours")
    with pytest.raises(FeatureStoreError, match="related --all"):
        lexicon.export_lexicon(file, "solr")
    assert file.read_text() == written


def test_a_new_index_of_terms_appears_with_its_vectors(lexicon, tmp_path, encoder, monkeypatch):
    load_corpus(lexicon, tmp_path)
    lexicon.index_related()
    lexicon.load_corpus(write(tmp_path, "owls.conllu", conll("owls/0/root")))
    before, encode, seen = lexicon.snapshot_in_force(), encoder.encode, set()

    def watched(texts):
        seen.add(lexicon.snapshot_in_force())
        return encode(texts)

    monkeypatch.setattr(encoder, "encode", watched)
    assert lexicon.index_related() == ["terms"]
    assert seen == {before} != {lexicon.snapshot_in_force()}


def test_an_interrupted_run_shows_nothing_and_resumes(lexicon, tmp_path, monkeypatch):
    load_corpus(lexicon, tmp_path)
    lexicon.index_related()
    monkeypatch.setattr(runs, "CHUNK_TERMS", 2)
    monkeypatch.setenv("FEATURESTORE_WORKERS", "1")

    def interrupt(_done, _total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lexicon.relate_all(progress=interrupt)
    assert run(lexicon, FOUND) == []
    resumed = lexicon.relate_all()
    rows = run(lexicon, FOUND)
    assert 0 < resumed.computed < resumed.terms
    again = lexicon.relate_all(resume=False)
    assert again.computed == again.terms
    assert run(lexicon, FOUND) == rows
    assert run(lexicon, "SELECT count(*) FROM store.relative_runs") == [(1,)]


@pytest.mark.slow
def test_dask_stores_the_same_rows(store, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    load_corpus(store, tmp_path)
    monkeypatch.setattr(runs, "CHUNK_TERMS", 4)
    store.relate_all()
    rows = run(store, FOUND)
    with distributed.Client(n_workers=2, processes=False, dashboard_address=None) as client:
        assert store.relate_all(scheduler=client, resume=False).relatives == len(rows) > 0
    assert run(store, FOUND) == rows
