"""A straight apostrophe and a curly one match each other in a corpus."""

from tests.support.corpora import conll, query, write


def test_either_apostrophe_finds_both(store, tmp_path):
    texts = [text.replace("'", mark) for text in ("don't", "do n't") for mark in "'’"]
    sentences = [" ".join(f"{word}/0/root" for word in f"we {text}".split()) for text in texts]
    store.load_corpus(write(tmp_path, "corpus.conllu", conll(*sentences)))
    for typed in ("don''t", "don’t", "we don’t"):
        assert query(store, f"SELECT occurrences FROM features.counts('{typed}')") == [(4,)]
        assert len(query(store, f"SELECT * FROM features.sentences('{typed}')")) == 4
    words = "SELECT occurrences FROM features.words WHERE word = 'don’t'"
    assert query(store, words) == [(4,)]
