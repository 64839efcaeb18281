"""Which base forms WordNet finds for a typed word or phrase."""

import random
from unittest.mock import patch

import pytest
from alembic import command as alembic

from featurestore.db.binary_copy import copy_binary
from featurestore.db.database import unchecked
from featurestore.db.schema.upgrade import alembic_config
from featurestore.readers.files import Reading
from featurestore.readers.wordnet import read_wordnet
from featurestore.sources.wordnet import morphology
from featurestore.sources.wordnet.entries import derived_tables
from tests.reference import files, wordnet
from tests.support.stores import run
from tests.support.wordnets import write_listed_wordnet

LEMMAS = {
    "n": "attorney attorney_general mother mother-in-law man servant man_servant mouse field_mouse "
    "WA HA IT A doe hepatitis_A trouble lookup axe axis",
    "v": "look look_up give give_up be have do pep_up chicken_out ask ask_for_trouble freeze "
    "deep-freeze lie lay lie_down lay_down co-opt",
    "a": "L good good-looking",
}
EXCEPTIONS = {
    "n": "mice mouse\naxes axis axe\n",
    "v": "gave give\nwas be\nhas have\nfroze freeze\nlay lie\npepped pep\nco-opted coopt\n",
    "a": "better good\n",
}
BASE_FORMS = {
    "looked up": ["look up"],
    "gave up": ["give up"],
    "giving up": ["give up"],
    "pepped up": ["pep up"],
    "chickened out": ["chicken out"],
    "asked for troubles": ["ask for trouble"],
    "lay down": ["lay down", "lie down"],
    "co-opted": ["co-opt"],
    "deep-froze": ["deep-freeze"],
    "attorneys general": ["attorney general"],
    "attorney generals": ["attorney general"],
    "mothers-in-law": ["mother-in-law"],
    "men servants": ["man servant"],
    "field mice": ["field mouse"],
    "better-looking": ["good-looking"],
    "axes": ["axis", "axe"],
    "was": ["be"],
    "has": ["have"],
    "does": ["do"],
    "being": ["be"],
    "wa": ["wa"],
    **{form: [] for form in ("lest", "as", "its", "hepatitis as", "gave down", "mother-ins-law")},
}
DERIVED = ("wordnet_terms", "wordnet_entries", "wordnet_taxonomy")


@pytest.fixture
def folder(tmp_path):
    synsets = {
        f"{word}.{pos}": (word, "", "what it was")
        for pos, words in LEMMAS.items()
        for word in words.split()
    }
    return write_listed_wordnet(tmp_path / "wordnet", synsets, EXCEPTIONS)


def test_inflected_phrases_and_function_words(store, folder):
    store.load_wordnet(folder)
    nltk = files.read_wordnet(folder)
    for form, expected in BASE_FORMS.items():
        found = run(store, "SELECT words FROM features.senses(:form)", form=form)
        assert [words for (words,) in found] == expected, form
        bases = [b for pos in "nvar" for b in wordnet.base_forms(nltk, form.replace(" ", "_"), pos)]
        assert [base.replace("_", " ") for base in bases] == expected, form

    pairs = [("gave up", "give up"), ("was", "wa"), ("look", "wa"), ("look", "be")]
    found = store.features(pairs, groups="wordnet,taxonomy,alignment")
    assert list(found.wn_equivalent_any) == [1, 0, 0, 0]
    assert list(found.tax_wu_palmer) == [1, 0, 0, 0]
    assert list(found.align_equivalent) == [1, 0, 0, 0]
    assert list(found.tax_y_defines_x) == [0, 0, 0, 1]


def test_an_upgrade_derives_what_a_load_does(store, folder, new_database):
    store.load_wordnet(folder)
    no_spellings = morphology._SPELLINGS.empty_table()
    # Without these two steps, the loader gives the terms that format 0001 had.
    with (
        patch.object(morphology, "_without_function_words", lambda found, *_: found),
        patch.object(morphology, "_inflected_on_any_word", lambda *_: no_spellings),
    ):
        source = read_wordnet(folder, folder, Reading())
        tables = {"store.synsets": source.synsets, "store.wordnet_pointers": source.pointers}
        tables |= derived_tables(source)
    with new_database() as url, unchecked(url) as database, database.begin() as connection:
        connection.exec_driver_sql("CREATE SCHEMA store")
        alembic.upgrade(alembic_config(connection), "0001")
        for name, rows in tables.items():
            copy_binary(connection, name, rows.append_column("source_id", [[1] * len(rows)]))
        alembic.stamp(alembic_config(connection), "0003")
        alembic.upgrade(alembic_config(connection), "0004")
        for table in DERIVED:
            query = f"SELECT * FROM store.{table} ORDER BY 1"
            assert connection.exec_driver_sql(query).all() == run(store, query), table


@pytest.mark.slow
def test_the_real_wordnet_is_read_as_nltk_reads_it(shared):
    folder, rng = shared / "wordnet", random.Random(0)
    source, nltk = read_wordnet(folder, folder, Reading()), files.read_wordnet(folder)
    synsets = source.synsets.to_pylist()
    for row in rng.sample(synsets, 3000):
        synset = nltk.synset(row["name"])
        assert row["name"] == synset.name()
        assert (row["lexname"], row["definition"]) == (synset.lexname(), synset.definition())
        assert row["lemmas"] == [name.lower().replace("_", " ") for name in synset.lemma_names()]

    found, lemmas = {}, source.index.select(["lemma", "pos"]).to_pylist()
    for term, row in zip(*morphology.spellings(source).to_pydict().values(), strict=True):
        found.setdefault(term, set()).add((lemmas[row]["lemma"], lemmas[row]["pos"]))
    for term in [*rng.sample(sorted(found), 20_000), *morphology.FUNCTION_WORDS, *BASE_FORMS]:
        form = term.replace(" ", "_")
        expected = {
            (base.replace("_", " "), pos)
            for pos in "nvar"
            for base in wordnet.base_forms(nltk, form, pos)
        }
        assert found.get(term, set()) == expected, term
