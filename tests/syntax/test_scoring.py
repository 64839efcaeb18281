import pytest

from featurestore import FeatureStoreError
from featurestore.syntax import read_tree, score

GOLD = read_tree("( (S (NP-SBJ (NNS Dogs)) (VP (VBP give) (PRT (RP up)) (NP (-NONE- *))) (. .)) )")


def test_root_traces_function_tags_punctuation_and_particles_make_no_difference():
    parsed = read_tree("(ROOT (S (NP (NNS Dogs)) (VP (VBP give) (ADVP (RB up)) (X (NN .)))))")
    result = score([GOLD], [parsed])
    assert (result.f1, result.exact_match) == (100, 100)
    assert result.tagging_accuracy == pytest.approx(200 / 3)


def test_a_repeated_bracket_matches_once():
    parsed = read_tree("(S (NP (NP (NNS Dogs))) (VP (VBP give)) (PRT (RP up)) (. .))")
    result = score([GOLD], [parsed])
    assert (result.precision, result.recall, result.exact_match) == (60, 75, 0)
    assert result.f1 == pytest.approx(200 / 3)


def test_no_parse_costs_recall():
    result = score([GOLD, GOLD], [GOLD, None])
    assert (result.sentences, result.unparsed, result.precision, result.recall) == (2, 1, 100, 50)


def test_length_counts_punctuation_but_not_traces():
    assert score([GOLD], [GOLD], max_words=4).sentences == 1
    with pytest.raises(FeatureStoreError, match="no sentences of up to 3 words"):
        score([GOLD], [GOLD], max_words=3)


def test_files_out_of_step_are_refused():
    with pytest.raises(FeatureStoreError, match="Tree 1 has other words"):
        score([GOLD], [read_tree("(NN cat)")])
    with pytest.raises(FeatureStoreError, match="1 gold trees and 0 parses"):
        score([GOLD], [])
