import gzip
import random
import shutil

import pytest

from featurestore import FeatureStoreError, InputError
from tests.reference import Reference
from tests.support.comparing import assert_agreement, load
from tests.support.stores import run
from tests.support.wordnets import LEMMAS, spellings, write_listed_wordnet, write_wordnet


@pytest.mark.parametrize("seed", range(3))
def test_the_reference_agrees_on_any_graph(store, tmp_path, seed):
    folder = write_wordnet(tmp_path / "wordnet", seed)
    load(store, wordnet=folder)
    rng = random.Random(seed)
    pairs = [(x, y, None, None) for x in LEMMAS for y in LEMMAS]
    pairs += [(*rng.choices(spellings(), k=2), None, None) for _ in range(500)]
    assert_agreement(store, Reference(wordnet=folder), pairs, singly=20)
    pooled = store.features(pairs, groups="wordnet").filter(like="_any")
    assert (pooled.sum() > 0).sum() >= 14


def test_copies_as_people_have_them_are_the_same_source(store, tmp_path):
    folder = write_wordnet(tmp_path / "wordnet", 0)
    assert store.load_wordnet(folder).loaded
    assert not store.load_wordnet(shutil.make_archive(tmp_path / "z", "zip", tmp_path)).loaded
    (folder / "lexnames").unlink()
    for file in list(folder.iterdir()):
        windows = file.read_bytes().replace(b"\n", b"\r\n")
        file.with_name(f"{file.name}.gz").write_bytes(gzip.compress(windows))
        file.unlink()
    assert not store.load_wordnet(folder).loaded


def test_a_store_holds_one_wordnet(store, tmp_path):
    store.load_wordnet(write_wordnet(tmp_path / "first", 0))
    second = write_wordnet(tmp_path / "second", 1)
    with pytest.raises(FeatureStoreError, match="--replace wordnet"):
        store.load_wordnet(second, name="second")
    store.unload("wordnet")
    assert store.pair("box", "cake")["wn_oov_any"] is None
    assert store.load_wordnet(second).loaded


@pytest.mark.parametrize("file", ["data.verb", "index.noun"])
def test_a_bad_line_is_named_and_nothing_is_loaded(store, tmp_path, file):
    folder = write_wordnet(tmp_path / "wordnet", 0)
    lines = (folder / file).read_text().splitlines(keepends=True)
    lines[2] = "not a line of WordNet\n"
    (folder / file).write_text("".join(lines))
    with pytest.raises(InputError, match=f"{file}, line 3: expected"):
        store.load_wordnet(folder)
    assert store.sources() == []


def test_another_folder_is_refused(store, tmp_path):
    with pytest.raises(InputError, match=r"found no data\.noun"):
        store.load_wordnet(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("@ 00000000", "@ 00000077", "offsets of synsets"),
        ("n 0101", "n 0109", "pointers between words"),
        (" 03 ", " 77 ", "a lexicographer file"),
        (" owl ", " emu ", "a synset that the index lists"),
        (" 002 ", " 999999999 ", "a synset"),
        ("|", "", "a synset"),
    ],
)
def test_each_kind_of_damage_is_named(store, tmp_path, old, new, problem):
    synsets = {"bird.n": ("bird", "", "it flies"), "owl.n": ("owl", "@ bird.n + bird.n", "wise")}
    file = write_listed_wordnet(tmp_path / "wordnet", synsets) / "data.noun"
    first, second = file.read_text().splitlines(keepends=True)
    file.write_text(first + second.replace(old, new))
    with pytest.raises(InputError, match=f"data.noun, line 2: expected {problem}"):
        store.load_wordnet(file.parent)


def test_a_bar_in_a_gloss_and_no_exception_lists(store, tmp_path):
    synsets = {"pipe.n": ("pipe", "", 'the sign | in a shell; "ls | wc"')}
    result = store.load_wordnet(write_listed_wordnet(tmp_path / "wordnet", synsets))
    assert sum("no exception lists" in note for note in result.notes) == 1
    assert not any("same content" in note for note in result.notes)
    found = run(store, "SELECT synset, definition FROM features.senses('pipes')")
    assert found == [("pipe.n.01", "the sign | in a shell")]
