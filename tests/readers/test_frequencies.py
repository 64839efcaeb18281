from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from featurestore.errors import InputError
from featurestore.readers.files import Reading
from featurestore.readers.frequencies import read_frequencies


def counts(tmp_path, text, reading=None, columns=()):
    path = tmp_path / "list.txt"
    path.write_text(text, newline="")
    total = Counter()
    for word, count in read_frequencies(path, reading or Reading(), columns):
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
        "# Counted in May\nowl\t5\xa0000\xa0000\xa0007\nnull\t3\n",
        "owl\t5e+09\nOwl\t7.000e+00\nnull\t3\n",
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


@pytest.mark.parametrize("layout", ["{count:7} {word}\n", "{count}\t{word}\n", "{word},{count}\n"])
def test_a_list_that_starts_with_numbers_is_read_by_its_words(tmp_path, layout):
    expected = {str(year): 1 for year in range(1500, 1800)} | {"owl": 4}
    text = "".join(layout.format(word=word, count=count) for word, count in expected.items())
    assert counts(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("1\towl\n2\then\n3\twren\n", "count,word"),
        ("1 owl\n2 hen\n2 wren\n4 jay\n5 tit\n6 auk\n", "count,word"),
        ("the,0\nof,1\nand,2\n", "word,count"),
        ("1900\t70\n1901\t40\n", "word,count"),
    ],
)
def test_numbers_that_may_not_be_counts_need_the_option(tmp_path, text, columns):
    with pytest.raises(InputError, match=f"--columns {columns}"):
        counts(tmp_path, text)
    assert len(counts(tmp_path, text, columns=columns.split(","))) == text.count("\n")


@pytest.mark.parametrize("header", ["", "Rang;Wort;Anzahl\n"])
def test_named_columns_are_read_and_reported(tmp_path, header):
    reading = Reading()
    found = counts(tmp_path, header + "1;owl;40\n2;hen;30\n", reading, ["rank", "word", "count"])
    assert found == {"owl": 40, "hen": 30}
    assert list(reading.read_as.values()) == [
        "words in column 2 and counts in column 3, separated by a semicolon, "
        f"{'under a' if header else 'with no'} header; ignored 'rank'"
    ]


@given(st.lists(st.sampled_from([*'\t\t\n\n,;" _é-.', "owl", "1999", "7", "word", "count", "_X"])))
def test_any_text_gives_counts_or_an_input_error(tmp_path, pieces):
    text = "".join(pieces)
    lenient = Reading(skip_bad=True)
    try:
        found = counts(tmp_path, text, lenient)
    except InputError as error:
        if "--columns" in str(error):
            return
        raise
    if lenient.skipped:
        with pytest.raises(InputError):
            counts(tmp_path, text)
    else:
        assert counts(tmp_path, text) == found
