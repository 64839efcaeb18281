"""A typed phrase is found however a corpus was tokenised, and never by a chance join."""

import pytest

from tests.support.corpora import conll, query, write

WHOLE = "wild-type/2/amod mice/3/nsubj ran/0/root"
SPLIT = "wild/3/amod -/3/punct type/4/amod mice/5/nsubj ran/0/root"
MUTANT = "mutant/2/amod mice/3/nsubj ran/0/root"
FOUND = {
    "X-ray": ["x-ray", "x - ray", "x- ray"],
    "don't": ["don't", "do n't", "don 't", "don ' t"],
    "won’t": ["wo n’t"],
    "dont": ["do nt"],
    "children's books": ["children 's books", "children's books"],
    "and/or": ["and / or", r"and\/or"],
    "cannot": ["cannot", "can not"],
    "gonna": ["gon na"],
    "$3.50": ["$ 3.50"],
    "10mg": ["10 mg"],
    "(see u.s.)": ["-LRB- see u.s. -RRB-", "( see u.s . )"],
    "-LSB-": ["[", "-LSB-"],
    "state-of-the-art": ["state - of - the - art", "state-of - the-art"],
}
NOT_FOUND = {"therapist": "the rapist", "into": "in to", "its": "it s", "1,2": "1 , 2", "2a": "2 a"}


def flat(sentence):
    return " ".join(f"{word}/0/root" for word in sentence.split())


def load(store, folder, name, *sentences):
    store.load_corpus(write(folder, f"{name}.conllu", conll(*sentences)))


def ask(store, sql, *values):
    with store.engine.connect() as connection:
        return [tuple(row) for row in connection.exec_driver_sql(sql, values)]


def test_every_tokenisation_is_found_and_no_chance_join(store, tmp_path):
    texts = [*(text for texts in FOUND.values() for text in texts), *NOT_FOUND.values()]
    load(store, tmp_path, "corpus", *map(flat, texts))
    for phrase in [*FOUND, *NOT_FOUND]:
        count = len(FOUND.get(phrase, ()))
        assert len(ask(store, "SELECT * FROM features.sentences(%s)", phrase)) == count, phrase
        assert ask(store, "SELECT * FROM features.counts(%s)", phrase) == [(count, count, 0)]
        assert store.pair(phrase, "the")["pat_x_unseen"] == (not count), phrase


def test_whole_and_split_occurrences_add_up(store, tmp_path):
    """Neither corpus alone has the context often enough to pass the cut-off."""
    load(store, tmp_path, "whole", WHOLE, *[MUTANT] * 3)
    load(store, tmp_path, "split", SPLIT, SPLIT)
    found = store.pair("wild-type", "mutant")
    assert (found["dist_numx"], found["dist_cosine"]) == (1, 1)
    assert store.pair("wild-type mice", "mutant mice")["dist_intersection"] == 1
    assert store.paths("wild-type", "ran") == {"X <amod< mice <nsubj< Y": 3}
    assert len(query(store, "SELECT * FROM features.path_sentences('mice', 'wild-type')")) == 3
    assert query(store, "SELECT * FROM features.words WHERE word = 'wild-type'") == [
        ("wild-type", 3, 3, 3, 1)
    ]
    for rows in (
        "features.contexts WHERE word = 'wild-type'",
        "features.phrase_contexts('Wild-type')",
    ):
        assert query(store, f"SELECT context, count FROM {rows}") == [("amod:dep:mice", 3)]
    shared = "SELECT count_x, count_y FROM features.shared_contexts('wild-type', 'mutant')"
    assert query(store, shared) == [(3, 3)]
    assert query(store, "SELECT * FROM features.neighbours('wild-type')") == [("mutant", 1, 1)]
    assert store.features([("wild-type", "mutant")], groups="inclusion").inc_ppmi_cosine[0] == 1


def test_a_split_word_is_not_taken_for_the_rarest(store, tmp_path):
    load(store, tmp_path, "split", SPLIT, SPLIT, MUTANT)
    assert "words_x=mutant" in store.sparse("wild-type mice mutant ran", "mice")


def test_hearst_patterns_find_split_words_and_their_plurals(store, tmp_path):
    texts = ["scans such as x - rays", "scans such as x-rays", "an x - ray is a scan"]
    load(store, tmp_path, "corpus", *map(flat, texts))
    columns = "hearst_such_as_forward, hearst_is_a_forward, hearst_such_as_reverse"
    assert query(store, f"SELECT {columns} FROM features.hearst('x-ray', 'scan')") == [(2, 1, 0)]


@pytest.mark.parametrize("phrase", ["-".join("a" * 100), " ".join(["a-a"] * 50)])
def test_tokenisations_are_not_tried_one_by_one(store, tmp_path, phrase):
    load(store, tmp_path, "corpus", flat(phrase.replace("-", " - ")), flat("a-a a- -a"))
    assert len(ask(store, "SELECT * FROM features.sentences(%s)", phrase)) == 1
