"""The standard store against independently computed values, and against the reference."""

import csv
import random
from collections import defaultdict

import pytest

from tests.reference import standard_reference, wordnet
from tests.support.comparing import INTERFACES, PAIR, assert_agreement, differences

pytestmark = pytest.mark.slow

ODD_PHRASES = ["Café", "CAFE\u0301", "İstanbul", "ΟΔΟΣ", "Straße", "🙂", "new\xa0york", "hot_dog"]
ODD_PHRASES += ["100%", "o'clock", "a\\b", "{a,b}", '"', "NULL", "zzqx", "s", "axes", "men", "ing"]


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def reference(shared):
    return standard_reference(shared)


@pytest.fixture(scope="module")
def expected(shared):
    rows = read_csv(shared / "expected" / "dense.csv")
    pairs = [tuple(row.pop(name) or None for name in PAIR) for row in rows]
    return pairs, [{name: float(v) if v else None for name, v in row.items()} for row in rows]


@pytest.mark.parametrize("interface", INTERFACES)
def test_every_expected_value(standard_store, expected, interface):
    pairs, values = expected
    assert differences(pairs, INTERFACES[interface](standard_store, pairs), values) == []


def test_the_reference_gives_every_expected_value(reference, expected):
    pairs, values = expected
    assert differences(pairs, [reference.features(*pair).dense for pair in pairs], values) == []


def test_every_expected_path(standard_store, reference, expected, shared):
    paths = defaultdict(dict)
    for row in read_csv(shared / "expected" / "paths.csv"):
        paths[row["x"], row["y"]][row["path"]] = int(row["sentences"])
    for (x, y, *_), values in zip(*expected, strict=True):
        if values["pat_paths"] <= 100:
            assert standard_store.paths(x, y) == reference.features(x, y).paths == paths[x, y]


def test_every_shared_ppdb_rule(standard_store, reference):
    rules = [rule for rules in reference.rules.values() for rule in rules if "[" not in rule.x]
    pairs = [(rule.x, rule.y, tags, None) for rule in rules for tags in (rule.lhs, None)]
    assert all(reference.features(*pair).dense["ppdb_found"] for pair in pairs)
    pairs += [(rule.y, rule.x, None, None) for rule in rules]
    assert_agreement(standard_store, reference, pairs, singly=len(pairs))


def related_words(reference, rng, count):
    """Pairs that each WordNet pointer joins, in every part of speech, some of them inflected."""
    links = [
        *wordnet.POINTERS.values(),
        lambda synset: [synset],
        lambda synset: [other for up in synset.hypernyms() for other in up.hyponyms()],
        lambda synset: [other.synset() for w in synset.lemmas() for other in w.antonyms()],
        lambda synset: [other.synset() for w in synset.lemmas() for other in w.pertainyms()],
        lambda s: [o.synset() for w in s.lemmas() for o in w.derivationally_related_forms()],
    ]

    def word(synset):
        ending = rng.choice(["", "", "", "", "", "s", "ed", "ing", "er"])
        return rng.choice(synset.lemma_names()).replace("_", " ") + ending

    for pos in "nvar":
        lemmas = rng.sample(sorted(reference.wordnet.all_lemma_names(pos)), 2500)
        synsets = [rng.choice(reference.wordnet.synsets(lemma, pos)) for lemma in lemmas]
        for link in links:
            for synset in [synset for synset in synsets if link(synset)][:count]:
                pair = word(synset), word(rng.choice(sorted(link(synset))))
                yield from (pair, pair[::-1])
        irregular = sorted(reference.wordnet._exception_map[pos].items())
        for form, bases in rng.choices(irregular, k=count):
            yield form.replace("_", " "), bases[0]


def neighbouring_phrases(reference, rng, count):
    """Pairs of spans from one sentence, which may overlap."""
    for words, _, _ in rng.sample(reference.corpus.sentences, count):
        starts = rng.choices(range(len(words)), k=2)
        pair = [" ".join(words[at : at + rng.choice([1, 1, 2, 3, 4, 6])]) for at in starts]
        if all(0 < len(side) <= 255 for side in pair):
            yield pair


def test_the_reference_agrees_on_random_pairs(standard_store, reference):
    rng = random.Random(0)
    common = [word for word, _ in reference.frequencies.most_common(3000)]
    sides = [*related_words(reference, rng, 25), *neighbouring_phrases(reference, rng, 400)]
    sides += [rng.choices(common, k=2) for _ in range(300)]
    sides += [(rng.choice(ODD_PHRASES), rng.choice(ODD_PHRASES + common[:9])) for _ in range(100)]
    tags = [None, None, "NN", "nns", "VB", "DT  NN", "NN DT NN"]
    pairs = [(x, y, rng.choice(tags), rng.choice(tags)) for x, y in sides]
    rng.shuffle(pairs)
    reference.remember(pairs)
    rows = [reference.features(*pair).dense for pair in pairs]
    assert all(any(row[f"wn_{name}_any"] for row in rows) for name in wordnet.RELATIONS)
    assert_agreement(standard_store, reference, pairs, singly=400)
