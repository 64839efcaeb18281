"""Input at a limit works, and input past it is refused in little memory."""

import gzip
import json
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from featurestore import FeatureStoreError, InputError
from featurestore.readers.corpus.parses import MAX_TOKEN_LENGTH
from featurestore.readers.pairs import grids
from featurestore.readers.pairs.columns import MAX_LABEL_LENGTH
from featurestore.readers.pairs.files import read_pairs
from featurestore.text import MAX_PHRASE_LENGTH
from tests.support.corpora import conll, write

# Loads each file in each way, and prints the refusals and the most memory that it held.
LOAD_ALL = """
import json, re, sys
from featurestore import FeatureStore, FeatureStoreError

store, refusals = FeatureStore(sys.argv[1]), []
loads = [store.load_corpus, store.load_frequencies, store.load_ppdb, store.load_treebank]
loads += [lambda file: store.load_translations(file, "nl"), lambda f: store.materialize("s", f)]
for file in sys.argv[2:]:
    for load in loads if file.endswith(".gz") else loads[-1:]:
        try:
            load(file)
        except FeatureStoreError as error:
            refusals.append(str(error))
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(json.dumps([refusals, int(peak) >> 10]))
"""


def wide(length, seed):
    """Four bytes a character, and nothing to compress."""
    return "".join(map(chr, np.random.default_rng(seed).integers(0x20000, 0x2A000, length)))


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def test_the_longest_words_labels_and_paths_fit_every_index(store, tmp_path):
    x, y, label = wide(MAX_PHRASE_LENGTH, 1), wide(MAX_PHRASE_LENGTH, 2), wide(MAX_LABEL_LENGTH, 3)
    between = wide(MAX_TOKEN_LENGTH, 4)
    store.load_corpus(write(tmp_path, "a.conllu", conll(f"{x}/2/nsubj {between}/0/root {y}/2/obj")))
    row = {"x": x, "y": y, "label": label, "tags_x": wide(3000, 5), "tags_y": "NN"}
    made = store.materialize("s", [row], min_path_pairs=1)
    assert made.labels == [label]
    assert any(between in name for name in made.vocabulary)
    for column in ("x", "label"):
        with pytest.raises(FeatureStoreError, match="may have 255 characters"):
            store.materialize("s", [row | {column: row[column] + "a"}])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_bombs_are_refused_by_every_command_in_little_memory(url, tmp_path):
    files = [
        write(tmp_path, f"{number}.gz", gzip.compress(piece * (1 << 20)) * 4096)
        for number, piece in enumerate([b"a", b"a\t1\n"])
    ]
    repeated = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["a" * 100_000])
    files.append(tmp_path / "repeats.parquet")
    pq.write_table(pa.table({"x": repeated, "y": repeated}), files[-1], store_schema=False)
    files.append(tmp_path / "large.xlsx")
    with (
        zipfile.ZipFile(files[-1], "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sharedStrings.xml", "w") as part,
    ):
        for _ in range(1025):
            part.write(bytes(1 << 20))
    words = [sys.executable, "-c", LOAD_ALL, url, *files]
    refusals, megabytes = json.loads(subprocess.check_output(words))
    assert len(refusals) == 14
    assert [text for text in refusals if "may have" not in text and "bomb" not in text] == []
    assert megabytes < 600


def test_a_workbook_is_weighed_by_its_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(grids, "MAX_BYTES", 200_000)
    with pytest.raises(InputError, match="may have"):
        read_pairs(workbook(tmp_path / "a.xlsx", [{"A": "a", "B": "b", "XFD": "c"}] * 3))


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
@given(damage=st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255))))
def test_a_damaged_binary_file_gives_pairs_or_an_input_error(tmp_path, suffix, damage):
    whole = tmp_path / f"whole.{suffix}"
    if suffix == "parquet":
        pq.write_table(pa.table({"x": ["a"], "y": ["b"], "tags_x": [["NN"]], "label": [1]}), whole)
    elif not whole.exists():
        workbook(whole, [("x", "y"), ("a", "b")])
    data = bytearray(whole.read_bytes())
    for place, byte in damage:
        data[int(place * len(data))] = byte
    try:
        assert len(read_pairs(write(tmp_path, f"damaged.{suffix}", bytes(data)))) == 1
    except InputError:
        assert damage
