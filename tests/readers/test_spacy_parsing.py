"""The quicker route through spaCy gives what its stock pipeline does."""

import spacy

from featurestore.readers.corpus.spacy_parsing import parse_sentences

TEXTS = [
    "The geese were flying south, and I saw them. She saw the saw's teeth.",
    "Let's go; we're gonna be late, ain't we? It's John's, and he's been there.",
    "Let | 's see. That is that, isn't it? I can't, won't and shouldn't've.",
    "Wild-type mice (n = 12) had better outcomes than those that did not.",
]


def test_annotations_equal_the_stock_pipelines(spacy_model):
    texts = TEXTS * 2
    stock = [
        (token.text, token.dep_, token.lemma_, token.pos_, token.tag_, str(token.morph))
        for document in spacy.load(spacy_model).pipe(texts)
        for token in document
    ]
    sentences = parse_sentences(spacy_model, list(enumerate(texts)))
    assert [(token[3], token[2], *token[4:]) for own in sentences for token in own] == stock
