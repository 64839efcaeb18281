"""What a loaded thesaurus states, through SQL and the feature group."""

import pytest
from sqlalchemy import text

from featurestore import FeatureStore
from featurestore.readers.thesauri.concepts import RELATION_OF_LABEL
from featurestore.relations import CONVERSE
from tests.support.thesauri import statements

PAIRS = """x,y,relation
poodle,dog,broader
pug,dog,broader
dog,animal,broader
dog,hound,synonym
hot,cold,opposite
doctor,hospital,related
guitar,potato,independent
stem cell,cell,broader
e-mail,message,broader
avoid,shun,synonym
news,report,broader
glass,material,broader
cd4-,marker,broader
rock,paper,broader
paper,scissor,broader
scissor,rock,broader
hen,egg,broader
egg,hen,broader
"""
PATHS = "Animals > Cranes > Whooping Cranes\nMachines > Cranes > Tower Cranes\n"


@pytest.fixture(scope="module")
def known(new_database, template_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("thesauri")
    with new_database(template_url) as url, FeatureStore(url) as store:
        for name, content in (("ours.csv", PAIRS), ("shop.txt", PATHS)):
            (folder / name).write_text(content)
            store.load_thesaurus(folder / name, index=False)
        yield store


def rows(store, query, **parameters):
    with store.engine.connect() as connection:
        return [tuple(row) for row in connection.execute(text(query), parameters)]


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ("Dog", "hound", ("equivalent", 0, "ours")),
        ("poodles", "hounds", ("forward", 1, "ours")),
        ("animal", "poodle", ("reverse", 2, "ours")),
        ("cold", "hot", ("exclusion", 1, "ours")),
        ("hospital", "doctor", ("other_related", 1, "ours")),
        ("guitar", "potatoes", ("independent", 1, "ours")),
        ("stem-cells", "cell", ("forward", 1, "ours")),
        ("emails", "messages", ("forward", 1, "ours")),
        ("tower crane", "machine", ("forward", 2, "shop")),
        ("rock", "scissor", ("reverse", 1, "ours")),
        ("hen", "egg", ("other_related", 1, "ours")),
        *[
            (*pair.split("/"), None)
            for pair in (
                *("tower crane/animal", "poodle/pug", "a void/shun", "new/report"),
                *("glasses/material", "cd4/marker"),
            )
        ],
    ],
)
def test_a_pair_and_its_reverse_get_converse_statements(known, x, y, expected):
    with known.engine.connect() as connection:
        forth, back = statements(connection, [(x, y), (y, x)])
    if expected is None:
        assert (forth, back) == (None, None)
    else:
        label, steps, source = expected
        assert forth == (RELATION_OF_LABEL[label], label, steps, source)
        assert back[1:] == (CONVERSE[label], steps, source)


def test_a_plural_has_its_singulars_key(known):
    words = (
        "dog dogs, berry berries, cookie cookies, pie pies, box boxes, inch inches, cache caches, "
        "virus viruses, house houses, shoe shoes, toe toes, class classes, analysis analyses, "
        "mouse mice, leaf leaves, menu menus, bus buses, il-2 il2, 1-2 1-2, 12 12, to to"
    )
    query = "SELECT DISTINCT engine.term_key(w) FROM unnest(CAST(:words AS text[])) AS w"
    keys = [rows(known, query, words=pair.split()) for pair in words.split(", ")]
    assert [key for key in keys if len(key) > 1] == []
    assert len({key[0] for key in keys}) == len(keys)


def test_the_group_and_the_views(known):
    frame = known.features(
        [("poodle", "animal"), ("pug", "poodle"), ("crane", "zz")], groups="thesaurus"
    )
    assert frame["thes_forward"].tolist() == [1, 0, 0]
    assert frame["thes_forward_steps"].fillna(-1).tolist() == [2, -1, -1]
    assert frame["thes_siblings"].tolist() == [0, 1, 0]
    assert frame["thes_concepts_x"].tolist() == [1, 1, 2]
    relatives = "SELECT related, relation FROM features.thesaurus_relatives('dogs')"
    assert rows(known, relatives) == [
        ("hound", "synonym"),
        ("animal", "broader"),
        ("poodle", "narrower"),
        ("pug", "narrower"),
    ]
    direct = "SELECT y, relation FROM features.thesaurus_pairs WHERE x = 'dog'"
    assert sorted(rows(known, direct)) == sorted(rows(known, relatives))


@pytest.mark.parametrize("call", ["thesaurus('a', 'b')", "vectors('a b', 'c')"])
def test_terms_are_looked_up_by_index(known, call):
    with known.engine.begin() as connection:
        connection.execute(text("SET LOCAL enable_seqscan = off"))
        plan = connection.scalars(text(f"EXPLAIN SELECT * FROM features.{call}")).all()
    scans = [n for n, line in enumerate(plan) if " on thesaurus_" in line or " on word_" in line]
    assert scans
    assert [plan[n] for n in scans if "Cond:" not in plan[n + 1]] == []


def test_a_thesaurus_is_replaced_and_unloaded_like_any_source(store, tmp_path):
    file, stated = tmp_path / "ours.csv", "SELECT relation FROM features.stated('ant', 'bee')"
    file.write_text("ant,bee\n")
    assert store.load_thesaurus(file, relation="BT", index=False).source.settings == {
        "relation": "broader"
    }
    assert rows(store, stated) == [("broader",)]
    file.write_text("ant,bee,opposite\n")
    store.load_thesaurus(file, replace="ours", index=False)
    assert rows(store, stated) == [("opposite",)]
    store.unload("ours")
    assert rows(store, stated) == []
    assert rows(store, "SELECT thes_synonym FROM features.thesaurus('ant', 'bee')") == [(None,)]


@pytest.mark.slow
def test_real_thesauri(store, shared):
    for file in (shared / "thesauri").iterdir():
        assert store.load_thesaurus(file, index=False).source.row_counts["terms"] > 100
    expected = {
        ("ORF", "open reading frames"): "synonym",
        ("motor neuron", "cell"): "broader",
        ("car accident", "traffic accident"): "synonym",
        ("verkehrsunfall", "traffic accident"): None,
        ("kerr microscopy", "kerr effect"): "synonym",
        ("pet supplies", "bird cage accessories"): "narrower",
        ("paella", "dish"): "broader",
        ("tv", "television"): "synonym",
    }
    with store.engine.connect() as connection:
        found = statements(connection, list(expected))
    assert [own and own.relation for own in found] == list(expected.values())
