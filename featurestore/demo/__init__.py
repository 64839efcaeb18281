"""A store to try things on: a project file over NLTK's samples of real data.

The pairs in pairs/ are model-written and model-labelled. They show the file format, and are no
benchmark.
"""

from pathlib import Path

from featurestore.api import FeatureStore
from featurestore.db.database import Target, sibling_url
from featurestore.errors import FeatureStoreError

DATABASE = "featurestore_demo"
PROJECT = Path(__file__).parent / "featurestore.toml"
PAIRS = PROJECT.parent / "pairs"


def demo_url(beside: Target = None) -> str:
    """The demo's own database, on the same server as the store that `beside` names."""
    return sibling_url(beside, DATABASE)


def open_demo(beside: Target = None) -> FeatureStore:
    return FeatureStore(demo_url(beside))


def write_project(folder: Path) -> Path:
    """Copy the demo's project file and pairs into a folder, and return the new project file."""
    originals = [PROJECT, *sorted(PAIRS.glob("*.tsv"))]
    copies = {folder / file.relative_to(PROJECT.parent): file.read_bytes() for file in originals}
    for path, content in copies.items():
        if path.is_symlink() or (path.exists() and path.read_bytes() != content):
            raise FeatureStoreError(f"{path} exists, so nothing was written. Name another folder.")
    for path, content in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return folder / PROJECT.name
