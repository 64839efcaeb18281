"""`apply` does what `plan` says, and no more."""

import gzip
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from featurestore import FeatureStore
from featurestore.errors import FeatureStoreError
from tests.support import stores
from tests.support.corpora import write
from tests.support.projects import edit, titles, write_project

EVERYTHING = [
    "load source news", "load source counts", "load source words-de", "load source words-nl",
    "derive source rules", "add group shape", "add group ends", "materialize set seen",
    "materialize set spelled", "train model seen",
]  # fmt: skip


@pytest.fixture(scope="module")
def applied(new_database, template_url, tmp_path_factory):
    file = write_project(tmp_path_factory.mktemp("project"))
    with new_database(template_url) as url:
        with FeatureStore(url) as store:
            assert titles(store.plan(file)) == EVERYTHING
            assert store.sources() == []
            assert titles(store.apply(file)) == EVERYTHING
        yield url, file.parent


@pytest.fixture
def file(applied, tmp_path):
    """The applied project, moved to another folder."""
    return shutil.copytree(applied[1], tmp_path / "moved") / "featurestore.toml"


@pytest.fixture
def built(applied, new_database):
    with new_database(applied[0]) as url, FeatureStore(url) as store:
        yield store


def carry_out(store, file, **options):
    planned = store.plan(file, **options)
    assert titles(store.apply(file, **options)) == titles(planned)
    assert store.plan(file, **options) == []
    return planned


def test_a_second_apply_changes_nothing(built, file):
    url = built.database.url
    edit(file, 'kind = "pivot"', 'kind = "pivot"\ntop = 20  # The default.')
    assert stores.output(url, "apply", file) == "Nothing to change.\n"
    assert json.loads(stores.output(url, "plan", file.parent, "--json"))["changes"] == []


def test_an_edited_corpus_redoes_only_what_reads_it(built, file):
    write(file.parent / "news", "monday.conllu", stores.corpus(11, 40))
    assert list(map(str, carry_out(built, file))) == [
        "replace source news: news/monday.conllu changed",
        "refresh set seen: the source news will change",
        "train model seen: the set seen will change",
    ]


def test_a_derived_source_follows_its_parents(built, file):
    write(file.parent / "dictionaries", "en-nl.txt", stores.dictionary(12))
    changes = ["replace source words-nl", "replace source rules", "refresh set spelled"]
    assert titles(carry_out(built, file)) == changes


def test_edited_groups_redo_their_sets(built, file):
    edit(file.parent / "groups.py", "pairs.x", "pairs.y")
    assert titles(carry_out(built, file)) == ["replace group shape", "refresh set spelled"]
    rows = built.training_set("spelled").to_pandas()
    assert list(rows.shape_length) == list(rows.y.str.len())
    edit(file.parent / "ends.sql", "2", "1")
    changes = ["replace group ends", "refresh set seen", "train model seen"]
    assert titles(carry_out(built, file)) == changes


def test_a_changed_option_is_named(built, file):
    edit(file, 'kind = "linear"', 'kind = "linear"\nseed = 3')
    assert str(carry_out(built, file)) == "train model seen: seed changed from the default to 3"


def test_a_file_saved_again_is_not_loaded_again(built, file):
    counts = file.parent / "counts.txt"
    counts.with_suffix(".txt.gz").write_bytes(gzip.compress(counts.read_bytes()))
    edit(file, "counts.txt", "counts.txt.gz")
    assert titles(carry_out(built, file)) == ["record source counts"]


def test_only_prune_removes_and_only_what_the_project_made(built, file):
    built.load_frequencies(write(file.parent, "own.txt", stores.counts(5)))
    edit(file, '[sources.counts]\nkind = "frequencies"\npaths = ["counts.txt"]', "")
    edit(file, '[models.seen]\nkind = "linear"\nablation = "none"', "")
    kept = built.apply(file)
    assert (kept, len(kept.notes), len(built.models())) == ([], 2, 1)
    assert built.plan(write(file.parent, "other.toml", ""), prune=True) == []
    removed = titles(carry_out(built, file, prune=True))
    assert removed == ["remove model seen", "remove source counts"]
    assert {"own", "counts"} & {source.name for source in built.sources()} == {"own"}


def test_a_project_never_prunes_another_of_the_same_name(store, tmp_path):
    def project(name, seed):
        folder = tmp_path / name
        folder.mkdir()
        write(folder, f"{name}.txt", stores.counts(seed))
        entry = f'[sources.{name}]\nkind = "frequencies"\npaths = "{name}.txt"'
        return write(folder, "featurestore.toml", entry)

    ours, theirs = project("ours", 1), project("theirs", 2)
    store.apply(theirs)
    done = store.apply(ours, prune=True)
    assert titles(done) == ["load source ours"]
    assert str(theirs) in done.notes[0]
    edit(ours, "sources.ours", "sources.theirs")
    with pytest.raises(FeatureStoreError, match=r"theirs was loaded by .*featurestore\.toml"):
        store.apply(ours)
    edit(ours, "sources.theirs", "sources.ours")
    moved = theirs.parent.rename(tmp_path / "moved") / theirs.name
    assert store.apply(ours, prune=True) == store.apply(moved, prune=True) == []
    moved.write_text("")
    assert titles(store.plan(moved, prune=True)) == ["remove source theirs"]


def test_a_renamed_source_takes_its_own_place(built, file):
    edit(file, "sources.counts", "sources.totals")
    assert titles(carry_out(built, file, prune=True)) == ["replace source totals"]
    assert [s.name for s in built.sources() if s.kind == "frequencies"] == ["totals"]


def test_files_that_swap_sources_are_all_loaded(store, tmp_path):
    for seed, name in enumerate("abcd"):
        write(tmp_path, f"{name}.txt", stores.counts(seed))
    entry = '[sources.{}]\nkind = "frequencies"\npaths = ["{}.txt", "{}.txt"]\n'.format
    store.apply(write(tmp_path, "p.toml", entry("one", "a", "b") + entry("two", "c", "d")))
    file = write(tmp_path, "p.toml", entry("one", "a", "d") + entry("two", "c", "b"))
    carry_out(store, file)
    held = {s.name: sorted(f.name for f in s.files) for s in store.sources()}
    assert held == {"one": ["a.txt", "d.txt"], "two": ["b.txt", "c.txt"]}


def test_a_source_loaded_by_hand_is_kept(store, tmp_path):
    loaded = store.load_frequencies(write(tmp_path, "counts.txt", stores.counts(0))).source
    file = write(tmp_path, "p.toml", '[sources.counts]\nkind = "frequencies"\npaths = "counts.txt"')
    assert titles(store.apply(file)) == ["record source counts"]
    assert ([s.id for s in store.sources()], store.plan(file)) == ([loaded.id], [])


def test_a_set_follows_its_table(store, tmp_path):
    stores.run(store, "CREATE TABLE mine AS SELECT 'cat' AS x, 'dog' AS y, 'no' AS label")
    file = write(tmp_path, "p.toml", '[sets.mine]\ntable = "mine"\ngroups = "lexical"')
    carry_out(store, file)
    stores.run(store, "UPDATE mine SET label = 'yes'")
    assert str(carry_out(store, file)) == "materialize set mine: its pairs changed in the database"


def test_an_interruption_right_after_a_commit_repeats_nothing(built, file, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    edit(file, '"pattern", "ends"', '"ends"')
    monkeypatch.setattr("featurestore.training.training_set.TrainingSet.__init__", interrupt)
    with pytest.raises(KeyboardInterrupt):
        built.apply(file)
    monkeypatch.undo()
    assert built.training_set("seen").version == 2
    assert titles(carry_out(built, file)) == ["train model seen"]


def test_a_failed_step_names_its_key_and_keeps_the_old_source(built, file):
    before = [source.id for source in built.sources()]
    write(file.parent, "counts.txt", stores.counts(10) + "no count here\n")
    with pytest.raises(FeatureStoreError, match=r"sources\.counts: .*counts\.txt, line 25"):
        built.apply(file)
    assert [source.id for source in built.sources()] == before
    assert titles(built.plan(file)) == ["replace source counts"]


def test_two_at_once_do_the_work_once(built, file):
    edit(file, '"paraphrase", "shape"', '"shape"')
    with ThreadPoolExecutor(2) as threads:
        assert sorted(map(len, threads.map(built.apply, [file, file]))) == [0, 1]


def test_the_term_index_follows_the_corpora(store, tmp_path):
    corpus = write(tmp_path, "news.conllu", stores.corpus(1, 40))
    text = '[sources.terms]\nkind = "terms"\n[sources.news]\nkind = "corpus"\npaths = "news.conllu"'
    file = write(tmp_path, "p.toml", text)
    assert titles(carry_out(store, file)) == ["load source news", "derive source terms"]
    corpus.write_text(stores.corpus(2, 40))
    assert titles(carry_out(store, file)) == ["replace source news", "derive source terms"]
