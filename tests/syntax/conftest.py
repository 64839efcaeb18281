import pytest

from featurestore.readers.corpus.treebank import read_trees
from featurestore.readers.files import Reading
from tests.syntax.examples import TREEBANK


@pytest.fixture
def treebank(tmp_path):
    path = tmp_path / "pets.mrg"
    path.write_text(TREEBANK)
    return path


@pytest.fixture
def trees(treebank):
    return [tree for _, tree in read_trees(treebank, Reading())]
