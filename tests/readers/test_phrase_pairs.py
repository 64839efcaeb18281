from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from featurestore.readers.translations.bitext import SentencePair
from featurestore.readers.translations.phrase_pairs import extract_phrase_pairs
from tests.reference.pivoting import consistent_pairs


def extract(sentences, max_words):
    flat = [SentencePair(a, b, [n for link in links for n in link]) for a, b, links in sentences]
    rows = extract_phrase_pairs(flat, max_words).to_pylist()
    return {(row["first"], row["second"]): row["count"] for row in rows}


@st.composite
def sentence_pairs(draw):
    first, second = (draw(st.lists(st.sampled_from("abcd"), min_size=1, max_size=7)) for _ in "12")
    link = st.tuples(st.integers(0, len(first) - 1), st.integers(0, len(second) - 1))
    return first, second, draw(st.lists(link, max_size=7))


@given(st.lists(sentence_pairs(), min_size=1, max_size=6), st.integers(1, 7))
def test_extraction_follows_the_definition(sentences, max_words):
    expected = Counter(pair for one in sentences for pair in consistent_pairs(*one, max_words))
    assert extract(sentences, max_words) == expected


def test_tokens_are_unescaped_and_normalised_in_place():
    sentence = ["It", "\xa0", "&apos;s"], ["C'EST"], [(0, 0), (2, 0)]
    assert extract([sentence], 3) == {("it 's", "c'est"): 1}


def test_a_phrase_too_long_to_look_up_is_not_extracted():
    sentence = ["a" * 254, "b"], ["c", "d"], [(0, 0), (1, 1)]
    assert extract([sentence], 2) == {("a" * 254, "c"): 1, ("b", "d"): 1}
