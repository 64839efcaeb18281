import json
import random
from collections import Counter, defaultdict

import pytest

from featurestore.errors import FeatureStoreError
from featurestore.features.pair_input import as_pair_table
from featurestore.training.splits import METHODS, SplitSummary, assign_splits, check_splits

FRACTIONS = {"train": 0.7, "val": 0.05, "test": 0.25}


@pytest.fixture(scope="module")
def table():
    rng = random.Random(0)

    def phrase():
        words = (f"{rng.choice('wW')}{rng.randrange(600)}" for _ in range(rng.choice([1, 1, 1, 2])))
        return " ".join(words)

    rows = [(phrase(), phrase(), rng.choice("aaaaaabbbc")) for _ in range(4000)]
    return as_pair_table(rows + [(x.upper(), f" {y}", label) for x, y, label in rows[:200]])


def shares(splits):
    counts = Counter(split for split in splits if split != "unused")
    return {split: count / counts.total() for split, count in counts.items()}


@pytest.mark.parametrize("method", METHODS)
def test_splits_are_seeded_keep_every_row_and_have_the_fractions(table, method):
    result = assign_splits(table, method)
    assert result.drop_columns("split") == table.drop_columns("split")
    assert result == assign_splits(table, method) != assign_splits(table, method, seed=1)
    assert shares(result["split"].to_pylist()) == pytest.approx(FRACTIONS, abs=0.01)
    assert not any(check_splits(result).shared_pairs.values())


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("fractions", "names"), [((0.8, 0, 0.2), {"train", "test"}), ((1, 0, 0), {"train"})]
)
def test_a_fraction_of_zero_gets_no_rows(table, method, fractions, names):
    assert shares(assign_splits(table, method, fractions)["split"].to_pylist()).keys() == names


def test_stratified_splits_each_label(table):
    rows = assign_splits(table, "stratified").to_pylist()
    for label in "abc":
        splits = [row["split"] for row in rows if row["label"] == label]
        assert shares(splits) == pytest.approx(FRACTIONS, abs=0.005)


def test_lexical_lets_no_word_into_two_splits(table):
    homes = defaultdict(set)
    for row in assign_splits(table, "lexical").to_pylist():
        if row["split"] != "unused":
            for word in f"{row['x']} {row['y']}".lower().split():
                homes[word].add(row["split"])
    assert len(homes) > 500
    assert {len(splits) for splits in homes.values()} == {1}


def test_lexical_wastes_no_row_when_no_words_are_shared():
    table = as_pair_table([(f"a{n}", f"b{n}") for n in range(100)])
    assert check_splits(assign_splits(table, "lexical")).rows == {"train": 70, "val": 5, "test": 25}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["by luck"], "Split by random"),
        (["random", (0.5, 0.5, 0.5)], "add up to 1"),
        (["random", (0.5, 0.5)], "three numbers"),
        (["stratified"], "needs labels"),
        (["lexical"], "share too many words"),
    ],
)
def test_impossible_splits_are_refused(arguments, message):
    with pytest.raises(FeatureStoreError, match=message):
        assign_splits(as_pair_table([("hub", f"w{n}") for n in range(50)]), *arguments)


def test_the_summary_finds_leaks_and_conflicts():
    rows = [
        ("sea otter", "mammal", "hyper", "train"),
        ("Sea  Otter", "mammal", "other", "test"),
        ("kelp", "plant", "hyper", "train"),
        ("kelp", "plant", None, "unused"),
        ("sea", "water", "other", "val"),
    ]
    names = ("x", "y", "label", "split")
    summary = check_splits(as_pair_table(dict(zip(names, row, strict=True)) for row in rows))
    assert summary == SplitSummary(
        rows={"train": 2, "val": 1, "test": 1, "unused": 1},
        shared_pairs={"train/val": 0, "train/test": 1, "val/test": 0},
        shared_words={"train/val": 1, "train/test": 3, "val/test": 1},
        conflicting_pairs=1,
        conflict_examples=[["sea otter", "mammal"]],
    )
    assert SplitSummary(**json.loads(json.dumps(summary.to_dict()))) == summary


def test_no_rows():
    assert check_splits(assign_splits(as_pair_table([]), "random")).rows == {}


@pytest.mark.parametrize("method", METHODS)
def test_a_pair_stays_with_its_copies_and_its_reverse(method):
    pairs = [(f"a{n}", f"b{n}") for n in range(100)]
    rows = [(x, y, "forward") for x, y in pairs] + [(y.upper(), x, "reverse") for x, y in pairs]
    splits = assign_splits(as_pair_table(rows), method)["split"].to_pylist()
    assert splits[:100] == splits[100:]
    assert shares(splits) == pytest.approx(FRACTIONS, abs=0.011)


def test_the_summary_counts_a_reversed_pair_as_shared():
    rows = {"x": ["hot", "Cold"], "y": ["cold", "hot"], "split": ["train", "test"]}
    assert check_splits(as_pair_table(rows)).shared_pairs == {"train/test": 1}
