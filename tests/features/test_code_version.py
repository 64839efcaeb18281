"""A Python group's version changes when its code or data does, and not otherwise."""

import subprocess
import sys
from itertools import count

import pandas as pd
import pytest

from featurestore.features.groups.registry import groups_in_file
from featurestore.lineage.code_version import code_version, queries_in

FILE = """
import functools, pathlib, re
from collections import Counter, defaultdict
from dataclasses import dataclass
import numpy as np, pandas as pd
from featurestore import feature_group

@feature_group({{"c": (int, "A count.")}})
def own(pairs):
    return {{"c": [{value} for x in pairs.x]}}

{definitions}
"""
# In each, @ stands for what is edited.
EDITS = {
    "regex": ("R = re.compile('@')", "len(R.findall(x))"),
    "bound method": ("find = re.compile('@').findall", "len(find(x))"),
    "set": ("S = {'@', 'b'}", "x in S"),
    "set passed on": ("S = {'@'}\ndef f(x, s): return x in s", "f(x, S)"),
    "nested dict": ("D = {'k': ['@']}", "x in D.get('k')"),
    "defaultdict": ("D = defaultdict(int, {'@': 1})", "D[x]"),
    "method": ("class K:\n def f(self, x): return x.count('@')", "K().f(x)"),
    "base class": ("class B:\n n = '@'\nclass K(B): pass", "x.count(K.n)"),
    "static": ("class K:\n @staticmethod\n def f(x): return x.count('@')", "K.f(x)"),
    "property": ("class K:\n @property\n def n(self): return '@'", "x.count(K().n)"),
    "instance": ("@dataclass\nclass K:\n n: str\nk = K('@')", "x.count(k.n)"),
    "slots": ("@dataclass(slots=True)\nclass K:\n n: str\nk = K('@')", "x.count(k.n)"),
    "cached": ("@functools.cache\ndef f(x): return x.count('@')", "f(x)"),
    "vectorized": ("@np.vectorize\ndef f(x): return x.count('@')", "int(f(x))"),
    "decorated": ("def d(g): return lambda x: g(x)\n@d\ndef f(x): return x.count('@')", "f(x)"),
    "second lambda": ("g, f = lambda x: 0, lambda x: x.count('@')", "f(x)"),
    "default": ("def f(x, n='@'): return x.count(n)", "f(x)"),
    "partial": ("f = functools.partial(re.findall, '@')", "len(f(x))"),
    "numpy number": ("N = np.int64(ord('@'))", "int(N)"),
    "array": ("A = np.array([ord('@'), 1.0])", "int(A[0])"),
    "series": ("S = pd.Series({'@': 1})", "S.get(x, 0)"),
    "range": ("N = range(ord('@'))", "len(N)"),
}
STATE = {
    "dict": ("C = {}", "C.setdefault(x, len(x))"),
    "passed on": ("C = {}\ndef f(c, x):\n c[x] = 1\n return 1", "f(C, x)"),
    "default": ("def f(x, c={}):\n c[x] = 1\n return 1", "f(x)"),
    "lazy": ("M = None\ndef f(x):\n global M\n M = M or {'a'}\n return x in M", "f(x)"),
    "defaultdict": ("D = defaultdict(int)", "D[x]"),
    "counter": ("C = Counter()\ndef f(x):\n C[x] += 1\n return 1", "f(x)"),
    "attribute": ("class K:\n n = 0\n def f(s):\n  s.n += 1\n  return 1\nk = K()", "k.f()"),
    "cached property": (
        "class K:\n @functools.cached_property\n def n(s): return 1\nk = K()",
        "k.n",
    ),
    "log": ("L = pathlib.Path(__file__).with_suffix('.log')", "L.write_text(x)"),
}


@pytest.fixture
def load(tmp_path):
    numbers = count()

    def load(definitions, value):
        file = tmp_path / f"group{next(numbers)}.py"
        file.write_text(FILE.format(definitions=definitions, value=value))
        return groups_in_file(file)[0]

    return load


def version(group):
    return group.as_it_is_now().group.version


@pytest.mark.parametrize("kind", EDITS)
def test_an_edit_changes_it(load, kind):
    definitions, value = EDITS[kind]
    first, again, edited = (version(load(definitions.replace("@'", f"{c}'"), value)) for c in "aaz")
    assert first == again != edited


@pytest.mark.parametrize("kind", STATE)
def test_running_the_group_does_not(load, kind):
    group = load(*STATE[kind])
    before = version(group)
    group(pd.DataFrame({"x": ["owl", "oak"]}))
    assert version(group) == before


def test_comments_layout_and_unused_code_do_not(load):
    tidied = '''
def unused(): pass
def f(x: str) -> int:
    """Count."""
    return x.count(  # Only this vowel.
        "a",
    )
'''
    assert version(load("def f(x): return x.count('a')", "f(x)")) == version(load(tidied, "f( x )"))


def test_a_data_file_is_known_by_its_content(load, tmp_path):
    (tmp_path / "words.txt").write_text("owl")
    (tmp_path / "moved.txt").write_text("owl")
    group, moved = (
        load(f"P = pathlib.Path(__file__).parent / '{name}.txt'", "x in P.read_text()")
        for name in ("words", "moved")
    )
    assert version(group) == version(moved)
    (tmp_path / "words.txt").write_text("owl oak")
    assert version(group) != version(moved)


def test_it_follows_the_users_modules(load, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_helpers.py").write_text("N = 'a'\ndef f(x): return x.count(N)\n")
    group = load("import own_helpers", "own_helpers.f(x)")
    before = version(group)
    sys.modules.pop("own_helpers").N = "z"
    assert version(group) != before


def test_the_hash_seed_does_not_matter(monkeypatch, tmp_path):
    (tmp_path / "seeded.py").write_text(
        "import re\nfrom featurestore.lineage.code_version import code_version\n"
        "S = set('abcdefg'); L = list(S); D = dict.fromkeys(S, 1); R = re.compile('|'.join(S))\n"
        "print(code_version(lambda x: (S, L, D, R, x in {'p', 'q', 'r'})))\n"
    )
    found = set()
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        found.add(subprocess.check_output([sys.executable, tmp_path / "seeded.py"]))
    assert len(found) == 1


def test_a_file_named_inside_the_function_is_followed(load, tmp_path):
    (tmp_path / "words.txt").write_text("owl")
    group = load("", "x in (pathlib.Path(__file__).parent / 'words.txt').read_text()")
    before = version(group)
    (tmp_path / "words.txt").write_text("owl oak")
    assert version(group) != before


def test_large_and_deep_collections(load):
    definitions = "D = {n: [n] for n in range(11_000)}\nL = []\nfor _ in range(5000): L = [L]"
    group = load(definitions, "len(D) + len(L)")
    before = version(group)
    assert version(group) == version(load(definitions, "len(D) + len(L)")) == before
    group.function.__globals__["D"]["new"] = []
    assert version(group) != before


def test_a_function_without_source_is_known_by_its_small_numbers():
    assert code_version(eval("lambda x: x * 3 + 1")) != code_version(eval("lambda x: x * 3 + 2"))


def test_annotations_may_name_what_only_a_type_checker_imports():
    def own(pairs: NotImported, connection: NotImported):  # noqa: F821
        return "SELECT 1"

    assert queries_in(own) == "SELECT 1"
