"""NLTK's corpora as plain folders: from NLTK's search path, or else downloaded once."""

import io
import shutil
import tarfile
import zipfile
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from typing import IO, Literal, get_args
from urllib.request import urlopen

import nltk

from featurestore.downloads.fetching import downloading, from_conda_forge
from featurestore.downloads.folders import cache_folder
from featurestore.errors import FeatureStoreError, notices

Corpus = Literal["wordnet", "treebank", "comtrans"]

_CONDA_PACKAGE = "nltk_data ==2022.05.27"
_CONDA_CORPORA = PurePosixPath("lib/nltk_data/corpora")


def corpus_folder(name: Corpus) -> Path:
    """The folder of a corpus's files. It is on `nltk.data.path`, so NLTK's readers accept it."""
    root = cache_folder() / "nltk_data"
    if str(root) not in nltk.data.path:
        nltk.data.path.append(str(root))
    if found := _find(name):
        return found
    folder = root / "corpora" / name
    with downloading("nltk_data") as scratch:
        if not folder.is_dir():
            unpacked = scratch / "corpora"
            if archive := _find(f"{name}.zip") or _from_nltk(name, scratch):
                _unzip(archive, name, unpacked)
            else:
                _from_conda_forge(name, scratch, unpacked)
            _make_folder(folder.parent)
            for corpus in unpacked.iterdir():
                if not (folder.parent / corpus.name).exists():
                    corpus.rename(folder.parent / corpus.name)
    return folder


def _find(name: str) -> Path | None:
    try:
        pointer = nltk.data.find(f"corpora/{name}")
    except LookupError:
        return None
    if isinstance(pointer, nltk.data.FileSystemPathPointer):
        return Path(pointer.path)
    if name.endswith(".zip") and isinstance(pointer, nltk.data.ZipFilePathPointer):
        return Path(pointer.zipfile.filename)
    return None


def _from_nltk(name: str, scratch: Path) -> Path | None:
    try:
        # NLTK itself would wait two minutes for a host that never answers.
        urlopen(nltk.downloader.Downloader.DEFAULT_URL, timeout=5).close()
        notices.warning("Downloading NLTK's %s, once.", name)
        done = nltk.download(name, str(scratch / "nltk"), quiet=True, print_error_to=io.StringIO())
    except OSError, ValueError, HTTPException:
        return None
    archive = scratch / "nltk" / "corpora" / f"{name}.zip"
    return archive if done and archive.exists() else None


def _unzip(path: Path, name: str, target: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                if member.filename.startswith(f"{name}/") and not member.is_dir():
                    _save(archive.open(member), target, PurePosixPath(member.filename))
    except zipfile.BadZipFile as error:
        raise FeatureStoreError(f"{path} is damaged: {error}. Delete it and try again.") from error
    if not (target / name).is_dir():
        raise FeatureStoreError(f"{path} has no folder named {name}. Delete it and try again.")


def _from_conda_forge(name: str, scratch: Path, target: Path) -> None:
    notices.warning(
        "NLTK's download site cannot be reached, so its corpora come from conda-forge. "
        "That is 500 MB and takes a few minutes, once."
    )
    package = scratch / "nltk_data.tar.bz2"
    otherwise = f"put NLTK's corpora/{name} in a folder that NLTK_DATA names"
    from_conda_forge("fetch", _CONDA_PACKAGE, package, scratch, otherwise=otherwise)
    unpack_corpora(package, target)


def unpack_corpora(package: Path, target: Path) -> None:
    """Take all our corpora from conda-forge's package at once, since reading it is slow."""
    folders = tuple(f"{_CONDA_CORPORA}/{name}/" for name in get_args(Corpus))
    with tarfile.open(package, "r:bz2") as archive:
        for member in archive:
            if member.name.startswith(folders) and (content := archive.extractfile(member)):
                _save(content, target, PurePosixPath(member.name).relative_to(_CONDA_CORPORA))


def _save(content: IO[bytes], target: Path, relative: PurePosixPath) -> None:
    # Modes are set explicitly, because NLTK refuses files and folders that others can write to.
    if ".." in relative.parts:
        return
    file = target / relative
    _make_folder(file.parent)
    with content, file.open("wb") as saved:
        shutil.copyfileobj(content, saved)
    file.chmod(0o644)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(0o755)
