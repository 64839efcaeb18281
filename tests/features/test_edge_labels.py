"""Conjunctions and brackets come out the same in every annotation scheme and file format."""

from tests.support.corpora import conll, query, stored_sentences, write

SCHEMES = {
    "ud": "lions/0/root and/3/cc tigers/1/conj or/5/cc bears/1/conj",
    "stanford": "lions/0/root and/1/cc tigers/1/conj or/1/cc bears/1/conj",
    "spacy": "lions/0/root and/1/cc tigers/1/conj or/3/cc bears/3/conj",
    "mixed": "lions/0/root and/1/cc tigers/1/conj or/3/cc bears/1/conj",
}
TREE = "(NP (NNS lions) (CC and) (NNS tigers) (CC or) (NNS bears))"
XML = """<root><sentences><sentence><tokens>
<token id="1"><word>-LRB-</word><lemma>-lrb-</lemma></token>
<token id="2"><word>1\\/2</word></token>
<token id="3"><word>-RCB-</word></token>
</tokens><basic-dependencies/></sentence></sentences></root>"""


def test_a_conjunction_marks_the_conjunct_that_it_introduces(store, tmp_path):
    store.load_corpus(write(tmp_path, "schemes.conllu", conll(*SCHEMES.values())))
    store.load_corpus(write(tmp_path, "tree.mrg", TREE))
    labels = [[label for _, _, label in sentence] for sentence in stored_sentences(store)]
    assert labels == [["root", "cc", "conj_and", "cc", "conj_or"]] * 5
    assert store.paths("lions", "tigers") == {"X >conj_and> Y": 5}


def test_a_conjunction_with_no_later_conjunct_marks_nothing(store, tmp_path):
    store.load_corpus(write(tmp_path, "c.conllu", conll("lions/0/root tigers/1/conj and/2/cc")))
    assert store.paths("lions", "tigers") == {"X >conj> Y": 1}


def test_escapes_are_what_they_stand_for_in_every_format(store, tmp_path):
    store.load_corpus(write(tmp_path, "a.xml", XML))
    store.load_corpus(write(tmp_path, "b.conll", conll(r"-lrb-/0/root 1\/2/0/root -RCB-/0/root")))
    store.load_corpus(write(tmp_path, "c.mrg", r"(NP (-LRB- -LRB-) (CD 1\/2) (-RRB- -RCB-))"))
    assert query(store, "SELECT sentence FROM features.sentences('(')") == [("( 1/2 }",)] * 3
    assert query(store, "SELECT lemma FROM store.analyses WHERE lemma IS NOT NULL") == [("(",)]
