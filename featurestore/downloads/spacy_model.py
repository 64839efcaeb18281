"""The spaCy model that parses plain text by default. PyPI has none, so conda-forge's is used."""

from importlib.util import find_spec
from pathlib import Path

from featurestore.downloads.fetching import downloading, from_conda_forge
from featurestore.downloads.folders import cache_folder
from featurestore.errors import notices

DEFAULT_MODEL = "en_core_web_sm"
# A model works only with the minor version of spaCy that it was made for.
_VERSION = "3.8"


def default_model() -> str | Path:
    """What `spacy.load` takes: the installed package's name, or else a folder in the cache."""
    if find_spec(DEFAULT_MODEL):
        return DEFAULT_MODEL
    folder = cache_folder() / f"{DEFAULT_MODEL}-{_VERSION}"
    if not folder.is_dir():
        with downloading(DEFAULT_MODEL) as scratch:
            if not folder.is_dir():
                _download(scratch).rename(folder)
    return folder


def _download(scratch: Path) -> Path:
    from rattler.package_streaming import extract

    notices.warning("Downloading spaCy's model %s, once.", DEFAULT_MODEL)
    spec, package = f"spacy-model-{DEFAULT_MODEL} {_VERSION}.*", scratch / "model.conda"
    otherwise = f"run: python -m spacy download {DEFAULT_MODEL}"
    from_conda_forge("fetch", spec, package, scratch, otherwise=otherwise)
    extract(package, scratch / "model")
    return next((scratch / "model").rglob("config.cfg")).parent
