"""The manual's way from a folder of text to a synonyms file."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support.stores import output

PAGE = Path(__file__).parents[2] / "docs" / "related.md"
TEXT = """
Bone mineral density (BMD) was measured in each mouse. BMD fell with age. Low bone mineral density
(BMD) predicts fractures. We counted the erythrocytes in each sample. An erythrocyte carries oxygen.
The red blood cells were small. A red blood cell lives for weeks. The left ventricle was thick, and
the right ventricle was thin. The left ventricle pumps blood, as the right ventricle does.
"""


@pytest.mark.slow
def test_the_tutorial_writes_a_synonyms_file(url, shared, spacy_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "articles").mkdir()
    (tmp_path / "articles" / "one.txt").write_text(TEXT)
    commands = re.findall(r"^\$ featurestore (.*)", PAGE.read_text("utf-8"), re.MULTILINE)
    assert 0 < len(commands) <= 5
    # Local copies stand in for the two downloads.
    local = {"wordnet": [shared / "wordnet"], "corpus": ["--model", spacy_model]}
    for words in map(shlex.split, commands):
        output(url, *words, *local.get(words[1], ()))
    lines = (tmp_path / "synonyms.txt").read_text("utf-8").splitlines()
    groups = [set(line.split(", ")) for line in lines if "=>" not in line]
    for pair in ({"bmd", "bone mineral density"}, {"erythrocyte", "red blood cell"}):
        assert any(pair <= group for group in groups), lines
    assert not any({"left ventricle", "right ventricle"} <= group for group in groups)
