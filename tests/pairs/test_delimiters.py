import pytest

from featurestore.readers.delimiters import likely_delimiters


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a, b, c\td\ne, f, g\th", ["\t"]),
        ("hot dog,fast food\nice cream,cold food", [","]),
        ("a;b;1,5\nc;d;2,5", [";"]),
        ('"a;b;c",d\n"e;f;g",h', [","]),
        ("a b\n1,000 mille\nc  d", [" "]),
        ("a,b;c\nd,e;f", [";", ","]),
        ("a\n\nb", []),
    ],
)
def test_the_delimiter_of_a_sample(text, expected):
    assert likely_delimiters(text.split("\n")) == expected


def test_a_reader_can_say_which_lines_fit():
    def ends_in_a_count(line, delimiter):
        return line.split(delimiter)[-1].isdigit()

    assert likely_delimiters(["a,b 1", "c,d 2"], ends_in_a_count) == [" "]
