"""A mistake in a project file gets its key and its cause."""

import hashlib

import pytest

from featurestore import FeatureStore
from featurestore.errors import InputError
from featurestore.project.options import source_methods
from featurestore.project.reading import read_project
from featurestore.sources.kinds import KINDS
from tests.support.corpora import write
from tests.support.projects import edit, write_project


@pytest.fixture(scope="module")
def empty(new_database, template_url):
    with new_database(template_url) as url, FeatureStore(url) as store:
        yield store


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[sources.news]", "[source.news]", "source: unknown key. Did you mean sources?"),
        ("[sources.news]", "[sources.news", "not valid TOML"),
        ("[models.seen]", "[models]", "models.kind: expected a table"),
        ('"corpus"', '"corpra"', "sources.news.kind: 'corpra' is no kind of source. Did you"),
        ('kind = "corpus"', "", "sources.news.kind: missing"),
        ('paths = "news"', "", "sources.news.paths: missing"),
        (
            'paths = "news"',
            'path = "news"',
            "sources.news.path: unknown option. Did you mean paths",
        ),
        ('"news"', '"olds"', "sources.news.paths: there is no file or folder"),
        ('"news"', "[1]", "sources.news.paths: expected each item to be text in quotes, found 1"),
        ('"news"', '"news"\nskip_bad = "no"', "sources.news.skip_bad: expected true or false"),
        ('"news"', '"news"\nchecksum = "00"', "sources.news.checksum: the data has the SHA-256"),
        ('"pivot"', '"pivot"\ntop = true', "sources.rules.top: expected a whole number"),
        ('"pivot"', '"frequencies"\npaths = "counts.txt"', "sources.rules has the same content"),
        ("groups.shape", "groups.shapes", "groups.shapes.python: the file defines no group named"),
        ('"pattern"', '"patern"', "sets.seen.groups: patern is neither declared nor in the store"),
        ('pairs = "pairs.tsv"', "", "sets.seen: give exactly one of pairs"),
        ("models.seen", "models.best", "models.best.training_set: best is neither"),
        ('"linear"', '"lineal"', "models.seen: There is no model called 'lineal'"),
    ],
)
def test_mistake(empty, tmp_path, old, new, message):
    file = write_project(tmp_path)
    edit(file, old, new)
    with pytest.raises(InputError) as raised:
        empty.apply(file)
    assert str(raised.value).startswith(f"{file}: ")
    assert message in str(raised.value)
    assert empty.sources() == []


def test_a_checksum_is_that_of_sha256sum_and_windows_files_are_read(tmp_path):
    (tmp_path / "counts.txt").write_bytes(data := b"cat\t3\r\n")
    lines = ["[sources.a]", 'kind = "frequencies"', 'paths = "counts.txt"']
    lines.append(f'checksum = "{hashlib.sha256(data).hexdigest()}"')
    (tmp_path / "featurestore.toml").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    [entry] = read_project(tmp_path, FeatureStore).entries
    assert entry.arguments == {"paths": tmp_path / "counts.txt"}


def test_every_kind_can_be_declared():
    assert {*KINDS, "pivot"} <= source_methods(FeatureStore).keys()


def test_a_new_load_method_brings_its_options(tmp_path):
    class Extended(FeatureStore):
        def load_notes(self, paths: Paths, *, depth: int = 1) -> LoadResult: ...  # noqa: F821

    file = write(tmp_path, "p.toml", '[sources.a]\nkind = "notes"\npaths = "p.toml"\ndepth = 2')
    [entry] = read_project(file, Extended).entries
    assert (entry.method, entry.arguments) == ("load_notes", {"paths": file, "depth": 2})
