"""These download the default encoder once."""

import json
from collections import Counter
from random import Random

import pytest

from featurestore import FeatureStore, FeatureStoreError
from featurestore.classifier.estimators.mirror import can_be_mirrored
from featurestore.relations import CONVERSE, LABELS
from featurestore.teaching.pair import TeachingPair
from featurestore.teaching.pair_set import as_rows
from featurestore.teaching.written import written_pairs
from tests.support.corpora import write
from tests.support.stores import load_everything, output, run
from tests.support.wordnets import write_wordnet

PAIRS = [
    ("Bat", "cat"),
    ("a small dog", "a dog"),
    ("hot", "cold"),
    ("'; --", "%s :x \\"),
    ("zyzzyva", "the quagga of the plains"),
]
EXCLUDED = [("Sofa", "couch"), ("animal", "otter"), ("start", "begin")]


@pytest.fixture(scope="module")
def taught_url(new_database, template_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    with new_database(template_url) as url:
        load_everything(url, folder)
        with FeatureStore(url) as store:
            store.load_wordnet(write_wordnet(folder / "wordnet", 0))
            store.load_thesaurus(write(folder, "ours.csv", "x,y,relation\nwug,blicket,broader\n"))
            store.decide("dax", "fep", "opposite", reviewer="Ana")
            store.teach(pairs=1000, exclude=EXCLUDED)
        yield url


@pytest.fixture
def taught(new_database, taught_url):
    with new_database(taught_url) as url, FeatureStore(url) as store:
        yield store


def test_swapping_the_sides_swaps_forward_and_reverse(taught):
    given = taught.predict("ready", PAIRS)
    swapped = taught.predict("ready", [(y, x) for x, y in reversed(PAIRS)])[::-1]
    assert taught.model("ready").labels == list(LABELS)
    for label in LABELS:
        expected = list(swapped[f"p({CONVERSE[label]})"])
        assert list(given[f"p({label})"]) == pytest.approx(expected, abs=1e-12)
    assert given["p(forward)"][1] > given["p(reverse)"][1]


def test_a_phrase_is_equivalent_to_itself(taught):
    found = taught.predict("ready", [("dog", "dog"), ("Not  hot", "not hot")])
    assert list(found["p(equivalent)"]) == [1, 1]
    assert taught.explain("ready", "dog", "Dog").predicted == "equivalent"


def test_the_pairs_are_a_set_with_lineage(taught):
    rows = {
        (x, y): label for x, y, label in run(taught, "SELECT x, y, label FROM training.ready_pairs")
    }
    assert rows.get(("wug", "blicket")) == "forward" or rows["blicket", "wug"] == "reverse"
    assert (rows.get(("dax", "fep")) or rows["fep", "dax"]) == "exclusion"
    assert not any((y, x) in rows for x, y in rows)
    report = taught.model("ready").report()
    assert report["training_set"]["name"] == "ready_pairs"
    assert "paraphrase" not in [group["name"] for group in report["groups"]]
    assert all(map(can_be_mirrored, taught.model("ready").record.columns))


def test_excluded_pairs_and_copies_are_left_out():
    drawn = [
        TeachingPair("couch", "sofa", "equivalent"),
        TeachingPair("otter", "animal", "forward"),
        TeachingPair("animal", "otter", "other_related"),
        TeachingPair("same", "same", "equivalent"),
    ]
    [(x, _, label, _)] = as_rows([], drawn, {frozenset(("sofa", "couch"))}, Random(0))
    assert (x, label) in [("otter", "forward"), ("animal", "reverse")]


def test_what_is_stated_wins_and_says_so(taught, tmp_path):
    taught.load_thesaurus(write(tmp_path, "later.csv", "x,y,relation\nhot,cold,synonym\n"))
    pairs = [("Blicket", "wug"), ("fep", "dax"), ("hot", "cold"), ("a", "")]
    found = taught.predict("ready", pairs, errors="report")
    assert list(found.predicted[:3]) == ["reverse", "exclusion", "equivalent"]
    assert list(found.stated_by[:3]) == [
        "the thesaurus ours",
        "the reviewer Ana",
        "the thesaurus later",
    ]
    assert list(found.probability[:3]) == [1, 1, 1]
    assert taught.predict("ready", PAIRS[:1]).stated_by.isna().all()
    taught.decide("wug", "blicket", "unrelated", reviewer="Bo")
    why = taught.explain("ready", "wug", "blicket")
    assert (why.predicted, why.stated_by) == ("independent", "the reviewer Bo")
    taught.model("ready").predict_into("mine", pairs[:2])
    stored = "SELECT stated_by FROM store.predictions WHERE batch = 'mine' ORDER BY row_id"
    assert run(taught, stored) == [("the reviewer Bo",), ("the reviewer Ana",)]


def test_commands_use_ready_when_no_model_is_named(taught):
    url = taught.database.url
    named = json.loads(output(url, "predict", "ready", "a small dog", "a dog", "--json"))
    assert json.loads(output(url, "predict", "a small dog", "a dog", "--json")) == named
    why = json.loads(output(url, "explain", "a small dog", "a dog", "--json"))
    assert why["probabilities"] == pytest.approx(named["probabilities"])
    assert why["reasons"]
    assert "as the thesaurus ours states" in output(url, "predict", "wug", "blicket")


def test_without_a_model_or_wordnet_the_next_step_is_named(store, url):
    with pytest.raises(FeatureStoreError, match="featurestore teach"):
        output(url, "predict", "dog", "animal")
    with pytest.raises(FeatureStoreError, match="featurestore load wordnet"):
        store.teach()
    with pytest.raises(FeatureStoreError, match="500 to 1,000,000 pairs"):
        store.teach(pairs=3)


def test_the_written_pairs_are_in_normal_form_and_seldom_disagree():
    labels = {}
    for x, y, label in (pair for line in written_pairs() for pair in line):
        assert all(side and side == " ".join(side.lower().split()) for side in (x, y))
        labels.setdefault(frozenset((x, y)), set()).add(label)
    assert Counter(map(len, labels.values()))[1] > 0.99 * len(labels)


@pytest.mark.slow
def test_wordnet_alone_teaches_the_six_relations(store, shared):
    expected = {
        ("couch", "sofa"): "equivalent",
        ("poodle", "dog"): "forward",
        ("furniture", "chair"): "reverse",
        ("hot", "cold"): "exclusion",
        ("cat", "dog"): "exclusion",
        ("doctor", "hospital"): "other_related",
        ("wheel", "car"): "other_related",
        ("guitar", "potato"): "independent",
        ("a rusty old bicycle", "a bike"): "forward",
    }
    store.load_wordnet(shared / "wordnet")
    model = store.teach(pairs=8000, exclude=list(expected))
    assert list(model.predict(list(expected)).predicted) == list(expected.values())
