"""The groups beyond the thesis."""

import math
from collections import Counter
from itertools import pairwise

import pytest

from featurestore.db.schema.catalog import builtin_groups
from tests.reference.files import read_wordnet
from tests.support.comparing import same
from tests.support.corpora import conll, write
from tests.support.stores import WORDS, run
from tests.support.wordnets import spellings, write_wordnet

SQL_GROUPS = ["taxonomy", "inclusion", "hearst", "overlap", "alignment"]


@pytest.fixture
def url(new_database, trained_url):
    with new_database(trained_url) as url:
        yield url


def values(store, group, x, y):
    return run(store, f"SELECT * FROM features.{group}(:x, :y)", x=x, y=y)[0]._asdict()


def climb(synsets, step):
    """The fewest steps to each synset that can be reached."""
    distances, level = {}, 0
    while synsets:
        distances |= dict.fromkeys(synsets, level)
        synsets, level = {s for own in synsets for s in step(own)} - distances.keys(), level + 1
    return distances


def hypernyms(synset):
    return synset.hypernyms() + synset.instance_hypernyms()


def holonyms(synset):
    return synset.member_holonyms() + synset.part_holonyms() + synset.substance_holonyms()


def test_taxonomy_agrees_with_walking_nltks_graph(store, tmp_path):
    wordnet = read_wordnet(write_wordnet(tmp_path / "wordnet", 0))
    pairs = [(x, y) for x in spellings()[::7] for y in spellings()[1::14]]
    rows = store.features(pairs, groups="taxonomy").to_dict("records")
    for (x, y), row in zip(pairs, rows, strict=True):
        of_x, of_y = (set(wordnet.synsets(side.replace(" ", "_"))) for side in (x, y))
        up_x, up_y = climb(of_x, hypernyms), climb(of_y, hypernyms)
        common = [
            (up_x[s] + up_y[s], -1 - max(climb({s}, hypernyms).values()), up_x[s], up_y[s])
            for s in up_x.keys() & up_y.keys()
        ]
        wholes = {whole for s in of_y for whole, n in climb({s}, holonyms).items() if n}
        expected = {
            "tax_steps_x": min(common)[2] if common else None,
            "tax_steps_y": min(common)[3] if common else None,
            "tax_depth": -min(common)[1] if common else None,
            "tax_wu_palmer": max((2 * d / (2 * d - n) for n, d, _, _ in common), default=0),
            "tax_siblings": any(found[2:] == (1, 1) for found in common),
            "tax_forward_steps": min((up_x[s] for s in of_y if s in up_x), default=None),
            "tax_x_has_part": bool(wholes & up_x.keys()),
            "tax_senses_y_v": sum(s.pos() == "v" for s in of_y),
        }
        assert [name for name in expected if not same(row[name], expected[name])] == [], (x, y)
    assert all(any(row[name] > 0 for row in rows) for name in expected)


def test_inclusion_mirrors_the_distributional_group(store):
    pairs = [*pairwise(WORDS), ("bat cog", "den"), ("unknown", "bat")]
    found = store.features(pairs, groups="distributional,inclusion")
    back = store.features([(y, x) for x, y in pairs], groups="distributional,inclusion")
    assert found.dist_clarke.sum() > 0
    for name in ("weeds", "clarke", "balprec"):
        assert list(found[f"inc_{name}_reverse"]) == pytest.approx(list(back[f"dist_{name}"]))
    invcl = (found.dist_clarke * (1 - back.dist_clarke)) ** 0.5
    assert list(found.inc_invcl) == pytest.approx(list(invcl))
    assert list(back.inc_invcl_reverse) == pytest.approx(list(invcl))


def test_ppmi_agrees_with_its_formula(store):
    rows = run(store, "SELECT w.word, w.id, v.keys, v.counts FROM store.context_vectors AS v "
                      "JOIN store.words AS w ON w.id = v.word_id")  # fmt: skip
    totals = Counter({row.id: sum(row.counts) for row in rows})
    ppmi = {
        row.word: {
            key: max(0, math.log(n * totals.total() / totals[row.id] / totals[key >> 32]))
            for key, n in zip(row.keys, row.counts, strict=True)
        }
        for row in rows
    }
    pairs = [(x, y) for x in ppmi for y in ppmi if sum(ppmi[x].values())]
    expected = [
        sum(min(w, ppmi[y].get(key, 0)) for key, w in ppmi[x].items()) / sum(ppmi[x].values())
        for x, y in pairs
    ]
    assert any(0 < value < 1 for value in expected)
    found = store.features(pairs, groups="inclusion").inc_ppmi_clarke
    assert list(found) == pytest.approx(expected, abs=1e-4)


def test_hearst_patterns(store, tmp_path):
    sentences = [
        "pets such as cats , mice and puppies",
        "such pets as a puppy",
        "puppies , cats and other pets",
        "a puppy or any other pet",
        "pets , including puppies",
        "pets , especially the puppy",
        "pets like puppies",
        "a puppy is a kind of pet",
        "pets as big as puppies",
        "the other pets bit a puppy",
    ]
    flat = [" ".join(f"{word}/0/root" for word in sentence.split()) for sentence in sentences]
    store.load_corpus(write(tmp_path, "pets.conllu", conll(*flat)))
    matches = [2, 1, 1, 1, 1, 1, 1]
    assert list(values(store, "hearst", "Puppy", "pet").values()) == matches + [0] * 7
    assert list(values(store, "hearst", "pet", "puppy").values()) == [0] * 7 + matches


def test_overlap(store):
    found = values(store, "overlap", "in Two black dogs", "2 dog")
    assert (found["lap_content_x"], found["lap_only_x"], found["lap_only_y"]) == (3, 1, 0)
    assert found["lap_same_last"] == found["lap_same_numbers"] == found["lap_preposition_x"] == 1
    assert values(store, "overlap", "of the", "not")["lap_negation"] == 1
    assert values(store, "overlap", "unhappy", "happy")["lap_suffix"] == 5


def test_alignment_relates_the_words_that_differ(store):
    words = [word for word in spellings()[::7] if " " not in word]
    pairs = [(x, y) for x in words for y in words[:8] if x != y]
    plain = store.features(pairs, groups="wordnet")
    found = store.features([(f"a red {x}", f"red {y}") for x, y in pairs], groups="alignment")
    assert plain.wn_forward_any.sum() > 0
    assert list(found.align_forward) == list(plain.wn_forward_any)
    assert list(found.align_equivalent) == list(plain.wn_equivalent_any)


@pytest.mark.parametrize("group", SQL_GROUPS)
def test_sql_gives_what_python_does_and_nulls_without_data(store, group):
    pairs = [("bat", "cog"), ("Box", "the cake"), ("bat", "cog")]
    for pair, row in zip(
        pairs, store.features(pairs, groups=group).to_dict("records"), strict=True
    ):
        assert all(same(row[name], value) for name, value in values(store, group, *pair).items())
    assert set(values(store, group, None, "cog").values()) == {None}
    if source := builtin_groups()[group].needs:
        store.unload(source)
        assert store.features(pairs, groups=group).iloc[:, 4:].isna().all(axis=None)
