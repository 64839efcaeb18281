"""A file is read as its maker meant it, or the read stops and names the option that settles it."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from featurestore.errors import InputError
from featurestore.features.pair_input import as_pair_table
from featurestore.readers.pairs.files import read_pair_file
from featurestore.readers.pairs.roles import FileFormat
from featurestore.training.inputs import readings
from tests.support.pair_files import triples, workbook

ROWS = [("elm", "plant", "is"), ("wet", "dry", "not")]
FRAME = pd.DataFrame(ROWS, columns=["x", "y", "label"])


def read(folder, content, name="a.csv", **options):
    path = folder / name
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_pair_file(path, FileFormat(**{"wants_labels": True} | options))


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("x,y,label,part\nelm,plant,is,Training\nwet,dry,not,test\n", None),
        ("a,b,c,part\nelm,plant,is,train\nwet,dry,not,test\n", "x=a,y=b,label=c"),
        ("elm,plant,is,train\nwet,dry,not,test\n", None),
        ("elm,plant,is,train\nwet,dry,not,test\n", "x,y,label"),
        (FRAME.assign(fold=["train", "test"]).to_json(orient="records", lines=True), None),
    ],
)
def test_a_column_of_split_names_is_the_split(tmp_path, text, columns):
    table = read(tmp_path, text, columns=columns).table
    assert (triples(table), table["split"].to_pylist()) == (ROWS, ["train", "test"])


def test_so_it_is_in_memory():
    frame = FRAME.rename(columns={"label": "score"}).assign(fold=["train", "test"])
    for pairs in (frame, frame.to_dict("list"), frame.to_dict("records")):
        table = as_pair_table(pairs, labelled=True)
        assert (triples(table), table["split"].to_pylist()) == (ROWS, ["train", "test"])


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("meronym,holonym", "leaf,tree\n"),
        ("left,right", "up,down\n"),
        ("wort1,wort2", "auf,ab\n"),
        ("Begriff,Oberbegriff", "ulme,baum\nhai,fisch\n"),
        ("oak,tree,type", "elm,plant,is\n"),
        ("begriff,oberbegriff,beziehung", "elm,plant,is\n" * 10),
        ("drug,disease,effect", "aspirin,pain,treats\nsugar,caries,causes\n" * 3),
        ("search term,preferred term", "tv,television\n"),
        ("abbreviation,expansion", "tv,television\n"),
    ],
)
def test_a_doubtful_first_row_needs_an_option(tmp_path, first, rest):
    text, below = f"{first}\n{rest}", rest.count("\n")
    with pytest.raises(InputError, match=r"line 1: .*--header or --no-header"):
        read(tmp_path, text)
    assert len(read(tmp_path, text, header=True).table) == below
    assert len(read(tmp_path, text, header=False).table) == below + 1


@pytest.mark.parametrize(
    ("text", "options", "label"),
    [
        ("w1,w2,verdict\nelm,plant,7.5\n", {}, "7.5"),
        ("w1,w2,POS,Mean rating,SD\nelm,plant,N,7.5,1\n", {}, "7.5"),
        ("is_duplicate,qid1,question1,question2\n1,9,elm,plant\n", {}, "1"),
        ("id,w1,w2,notes\n1,elm,plant,hm\n", {}, None),
        ("w1,w2,ann,bob\nelm,plant,1,2\n", {"columns": "x=w1,y=w2,label=bob"}, "2"),
        ("w1,w2,ann,bob\nelm,plant,1,2\n", {"columns": "x=w1,y=w2,label=_"}, None),
        ("w1,w2,ann,bob\nelm,plant,1,2\n", {"wants_labels": False}, None),
    ],
)
def test_labels_under_other_names(tmp_path, text, options, label):
    assert triples(read(tmp_path, text, **options).table) == [("elm", "plant", label)]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("w1 w2 label ratings..\nelm  plant is 4 5 6\nwet dry not 1\n", None),
        ("elm plant is 4 5 6\nwet dry not 1\n", "x,y,label"),
        ("elm,plant,is,ann,bob\nwet,dry,not\n", "x,y,label,..."),
    ],
)
def test_rows_with_a_varying_tail(tmp_path, text, columns):
    assert triples(read(tmp_path, text, columns=columns).table) == ROWS


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["neutral", "-"], ["neutral", None]),
        ([2, -1], ["2", None]),
        (["+", "-"], ["+", "-"]),
        (["7,5", "1 200"], ["7.5", "1200"]),
        (["7,500", "2"], ["7,500", "2"]),
    ],
)
def test_marks_for_no_label_and_decimal_commas(tmp_path, labels, expected):
    text = FRAME.assign(label=labels).to_csv(index=False, header=["premise", "hypothesis", "label"])
    assert read(tmp_path, text).table["label"].to_pylist() == expected


@pytest.mark.parametrize("word", ["elm-n", "elm/NN", "elm_NN", "elm_NOUN", "elm.n"])
def test_tagged_words_need_an_option(tmp_path, word):
    with pytest.raises(InputError, match="--tagged"):
        read(tmp_path, f"{word},{word}\n")
    row = read(tmp_path, f"{word},{word}\n", tagged=True).table.to_pylist()[0]
    assert (row["x"], row["tags_y"]) == ("elm", "NN")


STOPS = [
    ("a.csv", "w1,w2,ann,bob\na,b,1,2\n", "could be 'ann' or 'bob'.*x=w1,y=w2,label=ann"),
    ("a.csv", "x,y,one,two\na,b,train,test\n", "the split could be 'one' or 'two'"),
    ("a.csv", "x,y,label,set\na,b,l,train\nc,d,l,tset\n", "line 3: the split must be"),
    ("a.txt", "x y score all\na b 1 1\nhot dog c 2 2\nd e 3 3\n", "line 3: expected 4 columns"),
    ("a.txt", "x y score n\n1 a b 3.5 4\n2 c d 1.5 4\n", "line 2: expected 4 columns"),
    ("a.csv", "y,score\nelm,1\nwet,2\n", "do not look like x, y and"),
    ("a.txt", "elm plant 7,5\nwet dry 1,5\n", "do not look like x, y"),
    ("a.xlsx", workbook(a=[["a", "b"], ["may", date(2020, 5, 1)]]), "line 2: .*y is a date"),
    ("a.xlsx", workbook(a=[[1, "all"]], formats=[("A1", "0%")]), "x is a number, 1, in the format"),
]


@pytest.mark.parametrize(("name", "content", "message"), STOPS, ids=[stop[2] for stop in STOPS])
def test_a_guess_that_could_change_the_data_stops(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name)


def test_a_merged_cell_labels_every_row_beside_it(tmp_path):
    book = workbook(a=[["Title"], ["x", "y", "label"], *ROWS], merge=["A1:C1", "C3:C4"])
    assert read(tmp_path, book, "a.xlsx").table["label"].to_pylist() == ["is", "is"]


def test_sheets_are_chosen_or_are_splits(tmp_path):
    book = workbook(Train=ROWS[:1], Test=ROWS[1:], about=[["Notes"]])
    assert read(tmp_path, book, "a.xlsx").table["split"].to_pylist() == ["train", "test"]
    chosen = read(tmp_path, book, "a.xlsx", sheet="Test")
    assert triples(chosen.table) == ROWS[1:]
    assert chosen.reading.endswith("sheets ignored: 'Sheet', 'Train' and 'about'")


def test_a_folder_of_parquet_keeps_its_splits(tmp_path):
    FRAME.assign(set=["dev", "test"]).to_parquet(tmp_path / "hive", partition_cols=["set", "label"])
    (tmp_path / "hive" / "_SUCCESS").touch()
    (tmp_path / "named").mkdir()
    FRAME[:1].to_parquet(tmp_path / "named" / "dev-00000-of-00001.parquet")
    FRAME[1:].to_parquet(tmp_path / "named" / "test-00000-of-00001.parquet")
    for name in ("hive", "named"):
        table = read(tmp_path, None, name).table
        assert (triples(table), table["split"].to_pylist()) == (ROWS, ["val", "test"])


def test_rows_without_a_side_can_be_kept(tmp_path):
    table = read(tmp_path, "a,b\n,c\nd\ne,f\n", keep_empty=True).table
    assert [row[:2] for row in triples(table)] == [("a", "b"), ("", "c"), ("d", ""), ("e", "f")]


def test_a_set_records_how_its_file_was_read(store, tmp_path):
    (tmp_path / "a.csv").write_text("Mine\nw1;w2;rel;notes\nelm;plant;is;hm\n")
    made = store.materialize("s", tmp_path / "a.csv", groups="lexical")
    assert readings(made.lineage["settings"]["input"]) == [
        "Read a.csv: semicolon-separated, header on line 2, 1 title row skipped; "
        "x = 'w1', y = 'w2', label = 'rel'; ignored 'notes'."
    ]


def test_numpy_numbers_work_as_options(store):
    fractions = np.array([0.5, 0, 0.5], np.float32)
    made = store.materialize(
        "s", ROWS, groups="lexical", split="random", seed=np.int64(3), fractions=fractions
    )
    recorded = made.lineage["settings"]["input"]["split"]
    assert recorded == {"method": "random", "fractions": [0.5, 0, 0.5], "seed": 3}
