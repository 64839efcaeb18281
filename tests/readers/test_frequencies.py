from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from featurestore.errors import InputError
from featurestore.readers.files import Reading
from featurestore.readers.frequencies import read_frequencies


def counts(tmp_path, text, reading=None):
    path = tmp_path / "list.txt"
    path.write_text(text, newline="")
    total = Counter()
    for word, count in read_frequencies(path, reading or Reading()):
        total[word] += count
    return total


@pytest.mark.parametrize(
    "text",
    [
        "owl\t5000000000\nOwl\t7\nnull\t3\n",
        "owl 5000000007\nnull 3",
        "owl 5,000,000,000\nOwl 0,007\nnull 3",
        '"word" "n"\n"owl" 5000000007\n"null" 3\n',
        "owl,5000000000\nOwl,7\nnull,3\nTotal,5000000010\n",
        "5000000007 owl\n      3 null\n",
        "\ufeffowl,5000000007\r\n\r\n,\r\nnull,3\r\n",
        'Word;Count;\n"owl";5000000007;\n null ; 3 ;\n',
        'Word count list\n\nrank,ngram,share,freq\n1,owl,1,"5,000,000,007"\n2,null,0,3.0\n',
        "count\tword\n5000000007\towl\n3\tnull\n",
        "owl\t1900\t5000000000\t4\nOWL\t2001\t7\t2\nowl_NOUN\t2001\t7\t2\n_NOUN_\t1999\t9\t1\n"
        "null\t1950\t3\t3\n._.\t1950\t8\t1\n",
        "owl\t1900,5000000000,4\t2001,6,2\nOwl\t1999,1,1\nowl_NOUN\t2001,7,2\nnull\t1950,3,3\n",
    ],
)
def test_every_layout_gives_the_same_counts(tmp_path, text):
    assert counts(tmp_path, text) == {"owl": 5_000_000_007, "null": 3}


def test_punctuation_numbers_and_headings_are_words(tmp_path):
    text = 'word\t1\n"\t2\n,\t3\n1999\t4\n#\t5\ncount\t6\nsnake_case\t7\n'
    words = ["word", '"', ",", "1999", "#", "count", "snake_case"]
    assert counts(tmp_path, text) == dict(zip(words, range(1, 8), strict=True))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hen\tmany", "found 'many'"),
        ("hen\t-4", "whole number"),
        ("hen\t1.234", "whole number"),
        ("hen\t2.3E+10", "whole number"),
        ("hen\t" + "9" * 5000, "at most 16 digits"),
        ("hen", "separated by a tab"),
        ("hen\t4\t5", "a word and a count"),
        ("\t4", "1 to 255 characters"),
        ("h" * 256 + "\t4", "1 to 255 characters"),
    ],
    ids=lambda value: value[:16],
)
def test_a_bad_line_is_named_or_skipped(tmp_path, line, cause):
    text = f"owl\t1\n{line}\nwren\t2\n"
    with pytest.raises(InputError, match=f"list.txt, line 2: expected .*{cause}"):
        counts(tmp_path, text)
    reading = Reading(skip_bad=True)
    assert counts(tmp_path, text, reading) == {"owl": 1, "wren": 2}
    assert reading.skipped == 1


def test_a_bad_first_line_is_not_taken_for_a_header(tmp_path):
    with pytest.raises(InputError, match="line 1"):
        counts(tmp_path, "hen\tmany\nowl\t1\n")


def test_unnamed_columns_are_not_guessed(tmp_path):
    with pytest.raises(InputError, match="header that names"):
        counts(tmp_path, "1,owl,40\n2,hen,30\n")


@given(st.lists(st.sampled_from([*'\t\t\n\n,;" _é-.', "owl", "1999", "7", "word", "count", "_X"])))
def test_any_text_gives_counts_or_an_input_error(tmp_path, pieces):
    text = "".join(pieces)
    lenient = Reading(skip_bad=True)
    found = counts(tmp_path, text, lenient)
    if lenient.skipped:
        with pytest.raises(InputError):
            counts(tmp_path, text)
    else:
        assert counts(tmp_path, text) == found
