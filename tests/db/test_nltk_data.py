import io
import os
import tarfile
import zipfile

import nltk
import pytest

from featurestore.downloads.nltk_data import corpus_folder, unpack_corpora


@pytest.fixture
def corpora(tmp_path, monkeypatch):
    """The only folder on NLTK's search path, with an empty cache beside it."""
    folder = tmp_path / "nltk_data" / "corpora"
    folder.parent.mkdir(0o755)
    folder.mkdir(0o755)
    monkeypatch.setattr(nltk.data, "path", [str(folder.parent)])
    monkeypatch.setenv("FEATURESTORE_CACHE", str(tmp_path / "cache"))
    return folder


def test_a_folder_on_the_search_path_is_used_in_place(corpora):
    (corpora / "comtrans").mkdir(0o755)
    assert corpus_folder("comtrans") == corpora / "comtrans"


def test_a_zip_is_unpacked_once_into_a_folder_that_nltk_accepts(corpora):
    with zipfile.ZipFile(corpora / "treebank.zip", "w") as archive:
        archive.writestr("treebank/", "")
        archive.writestr("treebank/combined/a.mrg", "(S (NN dog))")
    (corpora / "treebank.zip").chmod(0o644)
    umask = os.umask(0o002)
    try:
        folder = corpus_folder("treebank")
    finally:
        os.umask(umask)
    assert corpus_folder("treebank") == folder
    (corpora / "treebank.zip").unlink()
    assert nltk.data.find("corpora/treebank/combined/a.mrg").open().read() == b"(S (NN dog))"


def test_only_our_corpora_are_kept_from_the_conda_package(tmp_path):
    names = ["wordnet/data.noun", "wordnet31/data.noun", "comtrans/README", "treebank/raw/a"]
    with tarfile.open(tmp_path / "package", "w:bz2") as package:
        for name in names:
            member = tarfile.TarInfo(f"lib/nltk_data/corpora/{name}")
            member.size, member.mode = len(name), 0o664
            package.addfile(member, io.BytesIO(name.encode()))
    unpack_corpora(tmp_path / "package", tmp_path / "kept")
    kept = [path for path in (tmp_path / "kept").rglob("*") if path.is_file()]
    assert {path.read_text() for path in kept} == set(names) - {"wordnet31/data.noun"}
    assert not any(path.stat().st_mode & 0o022 for path in kept)
