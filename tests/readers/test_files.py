"""Files as text: folders, gzip, encodings and limits."""

import bz2
import gzip
import hashlib
import io
import lzma
import re
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from featurestore.errors import FeatureStoreError, InputError
from featurestore.readers import files
from featurestore.readers.files import (
    MAX_LINE_LENGTH,
    Reading,
    content_checksum,
    read_blocks,
    read_lines,
)
from featurestore.readers.folders import find_files
from tests.support.corpora import write


def read(path, encoding="utf-8", size=1 << 20):
    return list(read_blocks(path, Reading(encoding), size))


@given(
    lines=st.lists(st.text("a é😀\t\x0c\x85\u2028", min_size=1), min_size=1, max_size=6),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    final=st.booleans(),
    saved=st.sampled_from([("utf-8", "utf-8"), ("utf-8-sig", "utf-8"), ("utf-16", "utf-16")]),
    pack=st.sampled_from([bytes, gzip.compress]),
    size=st.integers(1, 20),
)
def test_lines_are_the_same_however_they_are_saved(
    tmp_path, lines, line_end, final, saved, pack, size
):
    path = write(tmp_path, "file", pack((line_end.join(lines) + line_end * final).encode(saved[0])))
    found = [
        numbered
        for block in read(path, saved[1], size)
        for numbered in enumerate(block.text[:-1].split("\n"), block.first_line)
    ]
    assert found == list(enumerate(lines, 1))


@given(
    st.binary(max_size=40),
    st.sampled_from([b"", b"\x1f\x8b", b"\xff\xfe"]),
    st.sampled_from(["utf-8", "utf-16", "utf-7", "cp1252", "idna"]),
)
def test_any_bytes_give_lines_or_an_input_error(tmp_path, data, start, encoding):
    try:
        blocks = read(write(tmp_path, "file", start + data), encoding, 7)
    except InputError:
        return
    assert all(block.text.endswith("\n") and "\0" not in block.text for block in blocks)


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("encoding", "bad"), [("utf-8", b"\xe9 "), ("utf-16", b"\x00\xdc")])
def test_an_undecodable_byte_is_named_by_its_line(tmp_path, size, line_end, encoding, bad):
    path = write(tmp_path, "file", (f"é{line_end}" * 41).encode(encoding) + bad + b"\n\n")
    with pytest.raises(InputError, match=rf"line 42: expected {encoding} text.*--encoding"):
        read(path, encoding, size)


def zipped(data, names=("words.txt", "__MACOSX/._words.txt")):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, data)
    return buffer.getvalue()


def zstd(data):
    with xopen(buffer := io.BytesIO(), "wb", format="zst", threads=0) as file:
        file.write(data)
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zstd, zipped])
def test_the_content_decides_how_a_file_is_unpacked(tmp_path, pack):
    path = write(tmp_path, "file.gz", pack("é\r\nb".encode()))
    assert list(read_lines(path, Reading())) == [(1, "é"), (2, "b")]
    assert content_checksum(path) == hashlib.sha256("é\nb\n".encode()).hexdigest()
    if pack is not bytes:
        with pytest.raises(InputError, match=r"cannot be read|an archive"):
            read(write(tmp_path, "cut", path.read_bytes()[:-9]))


def test_a_zip_of_several_files_is_refused(tmp_path):
    with pytest.raises(InputError, match="an archive"):
        read(write(tmp_path, "a.zip", zipped(b"text", ["a", "b"])))


@given(st.lists(st.sampled_from([b"\r", b"\n", b"\0", b"\xff", b"a", b"\xef\xbb\xbf"])))
def test_the_checksum_is_that_of_the_bytes_with_unix_line_ends(tmp_path, pieces):
    data = b"".join(pieces)
    lines = data.removeprefix(b"\xef\xbb\xbf").splitlines()
    expected = hashlib.sha256(b"".join(line + b"\n" for line in lines)).hexdigest()
    assert content_checksum(write(tmp_path, "file", data)) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_utf_16_is_named_with_its_option(tmp_path, encoding):
    with pytest.raises(InputError, match=r"UTF-16 text.*--encoding utf-16"):
        read(write(tmp_path, "file", "owl\t1\r\n".encode("utf-16")), encoding)


@pytest.mark.parametrize("encoding", ["klingon", "hex", "", "a\0"])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(FeatureStoreError, match="No text encoding is named"):
        Reading(encoding)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"one\ntw\0o\n", "line 2: expected text, found a NUL"),
        ("a.zip", b"PK\3\4\0\0", "found an archive. Unpack it"),
        ("a.tar.gz", gzip.compress(bytes(512)), "found an archive. Unpack it"),
        ("a.gz", gzip.compress(b"one\ntwo\n")[:-5], "cannot be read"),
    ],
    ids=["nul", "zip", "tar", "truncated"],
)
def test_what_is_not_text_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(write(tmp_path, name, content))


@pytest.mark.parametrize("reader", [content_checksum, read, lambda path: read(path, size=1 << 25)])
def test_the_line_limit_holds_anywhere_in_a_block(tmp_path, reader):
    assert reader(write(tmp_path, "file", b"a\nb\n" + b"x" * MAX_LINE_LENGTH + b"\r\nc\n"))
    with pytest.raises(InputError, match="line 3: a line may have"):
        reader(write(tmp_path, "file", b"a\nb\n" + b"x" * (MAX_LINE_LENGTH + 1) + b"\nc\n"))


@pytest.mark.parametrize(
    "reader", [content_checksum, lambda path: sum(1 for _ in read_blocks(path, Reading()))]
)
@pytest.mark.parametrize(("byte", "message"), [(b"x", "a line may have"), (b"\n", "gzip bomb")])
def test_a_gzip_bomb_is_refused_in_little_memory(tmp_path, monkeypatch, reader, byte, message):
    monkeypatch.setattr(files, "UNPACKED_ALLOWANCE", 1 << 23)
    path = write(tmp_path, "bomb.gz", gzip.compress(byte * (1 << 20)) * 10_000)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            reader(path)
        assert tracemalloc.get_traced_memory()[1] < 1 << 26
    finally:
        tracemalloc.stop()


def test_a_folder_gives_its_data_files_in_order(tmp_path):
    folder = tmp_path / "folder"
    for name in ("b.txt", "a/c.txt", "notice.txt", "README.md", "LICENSE", ".git/x", "b.txt~"):
        write(folder, name, "text")
    (folder / "linked").symlink_to(write(tmp_path, "elsewhere/d.txt", "text").parent)
    (folder / "loop").symlink_to(folder)
    found = [str(file.relative_to(folder)) for file in find_files(folder).files]
    assert found == ["a/c.txt", "b.txt", "linked/d.txt", "notice.txt"]
    assert list(read_lines(*find_files(folder / "LICENSE").files, Reading())) == [(1, "text")]


def test_nothing_to_read_is_an_error(tmp_path):
    write(tmp_path, "README", "text")
    for paths, message in [
        (tmp_path, "no data files"),
        (tmp_path / "absent", "no such file"),
        (tmp_path / ("x" * 300), "cannot be read|no such file"),
        ("", "name of a file"),
        ([], "No files"),
    ]:
        with pytest.raises(FeatureStoreError, match=message):
            find_files(paths)
