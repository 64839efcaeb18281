"""Word vectors: their formats, and the cosine that SQL computes."""

import numpy as np
import pytest

from featurestore.errors import InputError
from featurestore.readers.files import Reading
from featurestore.readers.vectors import read_vectors

VECTORS = {
    "Cat": [9, 9, -9],
    "dog": [1, 2, 2],
    "cat": [2, 1, 2],
    "hot_dog": [0, 0, -4],
    "café": [3, 0, 0],
}
GLOVE = "".join(f"{word} {' '.join(map(str, own))}\n" for word, own in VECTORS.items()).encode()


def binary(end=b""):
    entries = (f"{w} ".encode() + np.array(v, "<f4").tobytes() + end for w, v in VECTORS.items())
    return b"5 3\n" + b"".join(entries)


def read(tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    return {word: own.tolist() for word, own in read_vectors(tmp_path / "vectors", Reading())}


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        GLOVE.replace(b" ", b"\t"),
        b"5 3\n" + GLOVE.replace(b"\n", b" \r\n"),
        binary(),
        binary(b"\n"),
    ],
)
def test_every_format_gives_the_same_vectors(tmp_path, content):
    assert read(tmp_path, content) == VECTORS


def test_a_word_may_hold_spaces_or_be_a_number(tmp_path):
    assert read(tmp_path, b"7 1 2\n. . . 3 4\n") == {"7": [1, 2], ". . .": [3, 4]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GLOVE + b"ox 1 2\n", "line 6: expected a word and 3 numbers, found 2"),
        (GLOVE + b"ox 1 2 3 4\n", "line 6: expected a word and 3 numbers, found 4"),
        (GLOVE + b"ox 1 nan 3\n", "line 6: expected a number"),
        (b"9 3\n" + GLOVE, "promises 9 words, and the file has 5"),
        (binary()[:-2], "promises 5 words, and the file has 4"),
        (b"5 99999999\n", "2 to 16,000 numbers"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_cosines_of_words_and_phrases(store, tmp_path, monkeypatch):
    monkeypatch.setattr("featurestore.sources.lexicons.vectors._BATCH_WORDS", 2)
    (tmp_path / "a.bin").write_bytes(binary())
    (tmp_path / "b.txt").write_text("ox 1 0 0\ndog 0 1 0\n")
    assert store.load_vectors(tmp_path).source.row_counts == {"vectors": 6}
    pairs = [("Cat", "dog"), ("hot dog", "cat"), ("the cat-dog", "café"), ("ox", "cat")]
    frame = store.features(pairs, groups="vectors")
    expected = [8 / 9, -2 / 3, 3 / np.linalg.norm([3, 3, 4]), np.nan]
    np.testing.assert_allclose(frame["vec_cosine"].astype(float), expected, atol=1e-6)
    assert frame["vec_coverage_x"].tolist() == pytest.approx([1, 1, 2 / 3, 1])
