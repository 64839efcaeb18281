"""Terms, abbreviations and Hearst pairs, in every parser's scheme."""

import pytest

from featurestore import FeatureStore
from tests.support.corpora import query, write
from tests.support.schemes import conllu

SENTENCES = [
    "Stem/NN cells/NNS/cell divide/VBP .",
    "The/DT stem/NN cell/NN grows/VBZ/grow in/IN wild-type/JJ mice/NNS/mouse .",
    "The/DT wild/JJ type/NN grows/VBZ/grow in/IN a/DT mouse/NN .",
    "The/DT wildtype/NN lacks/VBZ/lack wildtype/NN growth/NN .",
    "An/DT open/JJ reading/NN frame/NN ( ORF/NN ) ends/VBZ/end .",
    "Open/JJ reading/NN frames/NNS/frame ( ORFs/NNS/orfs ) overlap/VBP .",
    "PCR/NN ( polymerase/NN chain/NN reaction/NN ) works/VBZ/work .",
    "The/DT serum/NN in/IN a/DT glass/NN mat/NN ( Sigma/NN ) works/VBZ/work ( Fig/NN 2/CD ) .",
    "Dingell/NNP ( D./NNP ) votes/VBZ/vote .",
    "Transcription/NN factors/NNS/factor such/JJ as/IN Pax6/NN , sonic/JJ hedgehog/NN and/CC "
    "Sox2/NN bind/VBP .",
    "A/DT transcription/NN factor/NN binds/VBZ/bind .",
    "Stem/NN cells/NNS/cell and/CC other/JJ progenitors/NNS/progenitor divide/VBP .",
    "A/DT progenitor/NN divides/VBZ/divide .",
    "The/DT loss/NN of/IN hair/NN is/VBZ/be a/DT symptom/NN .",
    "A/DT hair/NN follicle/NN is/VBZ/be a/DT kind/NN of/IN small/JJ organ/NN .",
]
DIALECTS = [
    ("ud", "universal", False),
    ("spacy", "penn", True),
    ("stanford", "penn", False),
    ("spacy", None, True),
    ("stanford", None, False),
]


@pytest.fixture(scope="module", params=DIALECTS, ids=lambda dialect: "-".join(map(str, dialect)))
def indexed(request, new_database, template_url, tmp_path_factory):
    file = write(tmp_path_factory.mktemp("corpus"), "a.conllu", conllu(SENTENCES, *request.param))
    with new_database(template_url) as url, FeatureStore(url) as store:
        store.load_corpus(file)
        store.index_terms()
        yield store


def test_spellings_are_merged(indexed):
    terms = {
        row.term: dict(zip(row.spellings, row.spelling_counts, strict=True))
        for row in indexed.terms().itertuples()
    }
    assert terms["stem cell"] == {"Stem cells": 2, "stem cell": 1}
    assert terms["mouse"] == {"mice": 1, "mouse": 1}
    assert terms["wildtype"] == {"wildtype": 2, "wild-type": 1, "wild type": 1}
    assert sum(terms["open reading frame"].values()) == 2
    assert not {"reading frame", "open reading", "the", "cells", "such"} & set(terms)


def test_a_typed_phrase_finds_its_term(indexed):
    typed = "unnest(ARRAY['Stem-Cells', 'wild types', 'ORFs', 'stem frame', NULL]) AS phrase"
    found = query(indexed, f"SELECT features.term(phrase) FROM {typed}")
    assert found == [("stem cell",), ("wildtype",), ("orf",), (None,), (None,)]


def test_abbreviations_are_found_on_either_side_of_the_bracket(indexed):
    assert indexed.abbreviations().to_numpy().tolist() == [
        ["orf", "open reading frame", 2, "An open reading frame (ORF) ends."],
        ["pcr", "polymerase chain reaction", 1, "PCR (polymerase chain reaction) works."],
    ]


def test_hearst_patterns_give_whole_terms(indexed):
    pairs = "SELECT member, category, pattern, sentences FROM features.hearst_pairs ORDER BY 1, 2"
    assert query(indexed, pairs) == [
        ("hair follicle", "small organ", "is_a", 1),
        ("pax6", "transcription factor", "such_as", 1),
        ("sonic hedgehog", "transcription factor", "such_as", 1),
        ("sox2", "transcription factor", "such_as", 1),
        ("stem cell", "progenitor", "and_other", 1),
    ]


def test_the_similarity_group_reads_them(indexed):
    pairs = [("ORFs", "open reading frames"), ("progenitors", "stem cells"), ("mice", "Mouse")]
    pairs.append(("polymerase chain reactions", "PCR"))
    columns = ["sim_abbreviation", "sim_member_forward", "sim_member_reverse", "sim_same_term"]
    values = indexed.features(pairs, groups="similarity")[columns].to_numpy().tolist()
    assert values == [[1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0]]
