import csv
import gzip
import io
import json
import lzma
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from featurestore.errors import FeatureStoreError, InputError
from featurestore.readers.pairs import grids
from featurestore.readers.pairs.files import read_pairs
from tests.support.pair_files import triples, workbook

ROWS = [
    ("otter", "mammal", "hyper"),
    ("null", "nan", "false"),
    ("salt, pepper", "crème", "other"),
    ("otter", "mammal", "hyper"),
    ('"', '5" nail', "false"),
    ("1984", "NA", "other"),
]
HEADER = ("x", "y", "label")
TSV = "".join("\t".join(row) + "\n" for row in ROWS)


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="pairs.tsv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_pairs(path, **options)

    return read


SAVED = {
    "plain.tsv": TSV,
    "windows.tsv": "\ufeffWord1\tWord2\tRelation\r\n" + TSV.replace("\n", "\r\n"),
    "mac.txt": TSV.replace("\n", "\r"),
    "no-final-newline.tsv": TSV[:-1],
    "padded.tsv": TSV.replace("\t", "  \t\xa0"),
    "blank-rows.tsv": "\n" + TSV.replace("\n", "\n\t\t\n \n"),
    "trailing-tabs.tsv": TSV.replace("\n", "\t\n"),
    "title.tsv": "My pairs\nw1\tw2\tlabel\n" + TSV,
    "title-and-gap.tsv": "My pairs\t\t\n\n" + TSV,
    "comment.tsv": "# made in May, by us\n" + TSV,
    "unknown-sides.tsv": "left\tright\tLabel\n" + TSV,
    "spreadsheet.tsv": written(ROWS, delimiter="\t"),
    "all-quoted.tsv": written([HEADER, *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL),
    "commas.csv": written(ROWS),
    "title.csv": "Pairs, second draft\n" + written([("Phrase 1", "Phrase 2", "LABEL"), *ROWS]),
    "semicolons.csv": written(ROWS, delimiter=";"),
    "sep.csv": "sep=;\n" + written([HEADER, *ROWS], delimiter=";"),
    "margin.csv": written([("", *row) for row in ROWS]),
    "reordered.csv": written([(*row[::-1], "note") for row in [HEADER, *ROWS]]),
    "pandas.csv": pd.DataFrame(ROWS, columns=HEADER).to_csv(),
    "zipped.tsv.gz": gzip.compress(TSV.encode()),
    "packed.jsonl.xz": lzma.compress("\n".join(map(json.dumps, ROWS)).encode()),
    "objects.jsonl": "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS),
    "pretty.json": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=1),
    "headed-arrays.jsonl": "\n".join(map(json.dumps, [HEADER, *ROWS])),
    "range.csv": pd.DataFrame(ROWS).to_csv(),
    "r.txt": written([("V1", "V2", "V3"), *ROWS], delimiter=" ", quoting=csv.QUOTE_ALL),
    "category.csv": written([("source", "target", "category"), *ROWS]),
    "arrays.jsonl": "\n".join(map(json.dumps, ROWS)),
    "frame.parquet": pd.DataFrame(ROWS, columns=["W1", "W2", "rel"], dtype="category").to_parquet(),
    "book.xlsx": workbook(notes=[["About these"]], pairs=[["Title"], [], HEADER, *ROWS]),
    "bare.xlsx": workbook(pairs=ROWS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(read, name):
    assert triples(read(SAVED[name], name)) == ROWS


def test_columns_are_text_and_lines_count_blank_rows(read):
    table = read('x,y,split\n\na,b,Dev\n"c\nd",e,TEST\nf,g,train\n', "pairs.csv")
    assert table.to_pydict() == {
        "x": ["a", "c\nd", "f"],
        "y": ["b", "e", "g"],
        "tags_x": [None] * 3,
        "tags_y": [None] * 3,
        "label": [None] * 3,
        "split": ["val", "test", "train"],
        "line": [3, 4, 6],
    }
    assert list(map(str, table.schema.types)) == ["string"] * 6 + ["int64"]


@pytest.mark.parametrize(
    "rows",
    [
        [('"', "quote", "a"), ('"', "mark", "b")],
        [('"cool"', "cool", "a"), ("hip", "cool", "b")],
        [("#", "hash", "a"), ("hip", "cool", "b")],
        [("x", "y", "sibling"), ("p", "q", "sibling")],
        [("p", "q", "a"), ("x", "y", "b")],
        [("p", "q", "class"), ("r", "s", "class")],
    ],
)
def test_data_that_looks_like_syntax_is_data(read, rows):
    assert triples(read("".join("\t".join(row) + "\n" for row in rows))) == rows


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("", "_,label,x,y"),
        ("id\tlabel\tleft\tright\tmore\n", "_,label,x,y"),
        ("id\tkind\tleft\tright\tmore\n", "y=Right,x=left,label=kind"),
        ("id\tkind\tleft\tright\tmore\n", "left,right,kind"),
    ],
)
def test_columns_by_position_or_by_name(read, header, columns):
    table = read(header + "1\thyper\totter\tmammal\t7\n", columns=columns.split(","))
    assert triples(table) == ROWS[:1]


@pytest.mark.parametrize("columns", ["x", "x,x,y", "x=a,z=b", "_,lable,x,y"])
def test_bad_columns_are_explained(read, columns):
    with pytest.raises(FeatureStoreError, match="--columns needs x and y"):
        read(TSV, columns=columns.split(","))


def test_numbers_and_booleans_become_words(read):
    expected = [("1984", "true", "false"), ("b", "2.5", "1")]
    assert triples(read(workbook(a=[[1984, True, False], ["b", 2.5, 1.0]]), "a.xlsx")) == expected
    lines = '{"x": 1984, "y": true, "label": false}\n{"label": 1, "y": 2.5, "x": "b"}'
    assert triples(read(lines, "a.jsonl")) == expected


def test_tags_on_request(read):
    text = "otter/NN\tswim-v\nthe/dt and/or/CC\tx-ray-n\n"
    table = read(text, tagged=True)
    assert table.select(range(4)).to_pydict() == {
        "x": ["otter", "the and/or"],
        "y": ["swim", "x-ray"],
        "tags_x": ["NN", "DT CC"],
        "tags_y": ["VB", "NN"],
    }
    assert read(text, tagged=False)["x"][0].as_py() == "otter/NN"
    with pytest.raises(InputError, match=r"line 3: expected a tagged word.*'and/or'"):
        read(text + "and/or\tb-n\n", tagged=True)


def test_other_encodings_are_named_by_the_user(read):
    with pytest.raises(InputError, match="--encoding"):
        read(TSV.encode("cp1252"))
    for encoding in ("cp1252", "utf-16"):
        assert triples(read(TSV.encode(encoding), encoding=encoding)) == ROWS


REFUSED = [
    ("a.tsv", "a\tb\tl\n \tb\tl\n", "line 2: x is empty"),
    ("a.tsv", "a\tb\tl\n\na b\tl\nc\td\tl\n", "line 3: expected 3 columns, found 2"),
    ("a.tsv", "a b l\nc\td\tl\ne\tf\tl\n", "line 1: expected 3 columns, found 1"),
    ("a.csv", "x,y,label\na,b, c,l\n", "line 2: expected 3 columns, found 4"),
    ("a.csv", 'a,b,l\n"c,d,l\ne,f,l\n', "line 2: a quoted cell does not end"),
    ("a.csv", 'a,b,l\n",d,l\n",f,l\n', "line 2: a quoted cell does not end"),
    ("a.csv", "a,b;c\nd,e;f\n", "the separator could be"),
    ("a.txt", "a\nb\n", "expected tabs or commas"),
    ("a.txt", "a b l\nc d e l\nf g l\n", "line 2: expected 3 columns"),
    ("a.tsv", "5\tl\ta\tb\n", "4 columns and no known header.*--columns"),
    ("a.tsv", "1\ta\tb\n2\tc\td\n", "do not look like x, y and a label"),
    ("a.tsv", "".join(f"l\ta\tb{n}\n" for n in range(60)), "do not look like x, y and a label"),
    ("a.tsv", "links\trechts\tmittel\n" + "a\tb\t1.5\n" * 9, "--header or --no-header"),
    ("a.tsv", "w2\trelation\na\tl\n", "line 1: expected columns named x and y"),
    ("a.tsv", "w1\tw2\trel\tclass\na\tb\tc\td\n", "'rel' and 'class' could each be label"),
    ("a.tsv", "w1\tw2\na\tb\nw1\tw2\n", "line 3: this repeats the header"),
    ("a.csv", "x,y,split\na,b,train\nc,d,holdout\n", "line 3: the split must be"),
    ("a.csv", "x,y,split\na,b,train\nc,d,\n", "line 3: the split is missing"),
    ("a.csv", "x,y\n", "no pairs"),
    ("a.csv", "", "no pairs"),
    ("a.jsonl", '{"x": "a", "y": "b"}\n{"x": null, "y": "b"}', "line 2: x is missing"),
    ("a.jsonl", '{"x": "\\ud800", "y": "b"}', "line 1: x has a lone surrogate"),
    ("a.jsonl", '{"x": "a\\u0000", "y": "b"}', "line 1: x has a NUL"),
    ("a.jsonl", '{"x": "a", "y": "b"}\n{"x": ', "line 2: expected one JSON value"),
    ("a.jsonl", "[" * 100_000, "line 1: expected one JSON value"),
    ("a.xlsx", workbook(a=[["a", "b"], ["#NAME?", "c"]]), "line 2: .* spreadsheet's error"),
    ("a.xlsx", workbook(a=ROWS, b=[HEADER, *ROWS]), "sheets 'a' and 'b'.*--sheet"),
    ("a.xlsx", TSV, "not a readable .xlsx"),
    ("a.parquet", TSV, "not a readable Parquet"),
    ("a.xls", TSV, "Save it as .xlsx"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=[r[2] for r in REFUSED])
def test_a_bad_or_ambiguous_file_names_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(grids, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="1,000 bytes"):
        read(gzip.compress(b"a\tb\n" * 1000), "a.tsv.gz")


WORDS = st.text("ab\"',;é \\", min_size=1, max_size=5).map(str.strip).filter(bool)


@given(st.lists(st.tuples(WORDS, WORDS, WORDS), min_size=1), st.sampled_from(",;\t"))
def test_what_a_csv_writer_wrote_comes_back(read, rows, delimiter):
    assert triples(read(written([HEADER, *rows], delimiter=delimiter))) == rows


PIECES = ["x", "y", "label", "split", "1", "#", " ", "/NN", *'\t\t\n\n,;"[]{}:']


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
    st.sampled_from(["a.tsv", "a.jsonl"]),
    st.sampled_from([None, ["_", "y", "x", "label"], ["x=y", "y=label"]]),
)
def test_any_text_gives_pairs_or_our_own_error(read, text, name, columns):
    try:
        table = read(text, name, columns=columns)
    except InputError:
        return
    assert len(table) > 0
    assert all(table["x"].to_pylist() + table["y"].to_pylist())


# By folder: the option that a file needs, and where x, y and the label are.
SHARED_LAYOUTS = {
    "phrasis": ("_,label,x,y", (2, 3, 1)),
    "ppdb-ratings": ("label,_,x,y", (2, 3, 0)),
    "simlex": (None, (0, 1, 3)),
}


def test_every_shared_pair_file_loads_whole(shared):
    for path in sorted(filter(Path.is_file, shared.glob("pairs/**/*"))):
        columns, order = SHARED_LAYOUTS.get(path.parent.name, (None, (0, 1, 2)))
        if columns:
            with pytest.raises(InputError, match="--columns"):
                read_pairs(path)
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        rows = [line.decode().split("\t") for line in data.splitlines()]
        rows = rows[1:] if rows[0][0] in ("x", "word1") else rows
        expected = [tuple(row[at].strip() for at in order) for row in rows]
        assert triples(read_pairs(path, columns=columns)) == expected


def test_sick_loads_with_its_own_header(shared):
    path = shared / "sentences" / "sick.txt"
    table = read_pairs(path)
    assert len(table) == len(path.read_text("utf-8").splitlines()) - 1
    assert set(table["split"].to_pylist()) == {"train", "val", "test"}
    for columns in ("_,x,y,label", "x=sentence_A,y=sentence_B,label=entailment_label"):
        assert triples(read_pairs(path, columns=columns.split(","))) == triples(table)
