"""Fit the trees that place a new term in a thesaurus, and write them into the package.

Each thesaurus is cut into folds, and a fold's terms are placed in what the others leave. The
thesauri are SemEval's training terms, which list many hypernyms each, and two that list only the
nearest: PhySH and Google's product taxonomy. No test file is read.

    python -m benchmarks.placement_ranker --db URL_OF_A_STORE_WITH_WORDNET
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import lightgbm
import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.hypernyms import DOMAINS, hypernyms, mean_reciprocal_rank
from benchmarks.measuring import print_table
from benchmarks.standard import DATA
from featurestore import FeatureStore
from featurestore.discovery.lookups import Lookups, Source
from featurestore.discovery.placement import FEATURES, RANKER_FILE, Placement
from featurestore.discovery.term import Term
from featurestore.discovery.vector_index import Entry, default_encoder, index_of
from featurestore.readers.files import Reading
from featurestore.readers.thesauri.files import ThesaurusFormat, read_thesaurus
from featurestore.text import normalize

FOLDS = 20
TERMS_OF_A_TAXONOMY = 400
ROUNDS = 220
SETTINGS = {
    "objective": "lambdarank", "lambdarank_truncation_level": 8,
    "learning_rate": 0.06, "num_leaves": 20, "min_data_in_leaf": 60,
    "feature_fraction": 0.6, "lambda_l2": 1, "max_bin": 63, "seed": 0, "deterministic": True,
    "force_col_wise": True, "verbosity": -1,
}  # fmt: skip

Parents = Mapping[str, Sequence[str]]


class Example(NamedTuple):
    thesaurus: str
    term: str
    right: Sequence[str]
    candidates: list[str]
    features: np.ndarray


def thesauri(data: Path) -> Iterator[tuple[str, Parents, list[str]]]:
    """Each thesaurus's name, its terms' broader terms, and the terms to hold out."""
    for domain in DOMAINS:
        parents = defaultdict(list)
        for term, above in hypernyms(data, domain, "training") + hypernyms(data, domain, "trial"):
            parents[normalize(term)] += above
        yield domain, parents, list(parents)
    for name in ("physh", "google"):
        files = [file for file in (data / "thesauri").iterdir() if name in file.name.lower()]
        thesaurus = read_thesaurus(files, Reading(), ThesaurusFormat())
        names = {concept: term for concept, term, preferred in thesaurus.terms() if preferred}
        parents = defaultdict(list)
        for concept, relation, target in thesaurus.links():
            if relation == "broader" and concept in names and target in names:
                parents[names[concept]].append(names[target])
        leaves = sorted(parents.keys() - {own for above in parents.values() for own in above})
        yield (
            name,
            parents,
            np.random.default_rng(0).permutation(leaves)[:TERMS_OF_A_TAXONOMY].tolist(),
        )


def examples(
    lookups: Lookups, name: str, parents: Parents, held_out: list[str], encode: Callable
) -> Iterator[Example]:
    phrases = sorted({*parents, *(own for above in parents.values() for own in above)})
    vectors = dict(zip(phrases, encode(phrases), strict=True))
    for fold in (held_out[start::FOLDS] for start in range(FOLDS)):
        kept = {term: sorted(set(above)) for term, above in parents.items() if term not in fold}
        below = Counter(own for above in kept.values() for own in above)
        entries = [Entry(own, kept.get(own, ()), below[own]) for own in sorted({*kept, *below})]
        matrix = np.array([vectors[entry.phrase] for entry in entries])
        index = index_of(Source(0, "thesaurus", name), entries, matrix)
        for phrase in fold:
            term = Term(lookups, [index], phrase)
            term.vector = vectors[phrase]
            found = Placement(term, index)
            yield Example(name, phrase, parents[phrase], list(found.features), found.matrix())


def fit(given: Sequence[Example]) -> lightgbm.Booster:
    labels = [candidate in own.right for own in given for candidate in own.candidates]
    rows = np.concatenate([own.features for own in given])
    sizes = [len(own.candidates) for own in given]
    dataset = lightgbm.Dataset(rows, np.array(labels), group=sizes, feature_name=list(FEATURES))
    ranker = lightgbm.train(SETTINGS, dataset, ROUNDS)
    # Platt's scaling, folded into the leaves, turns the ranking scores into log odds.
    scaling = LogisticRegression().fit(ranker.predict(rows)[:, np.newaxis], labels)
    slope, shift = scaling.coef_.item(), scaling.intercept_.item() / ranker.num_trees()
    for number, tree in enumerate(ranker.dump_model()["tree_info"]):
        for leaf in range(tree["num_leaves"]):
            value = slope * ranker.get_leaf_output(number, leaf) + shift
            ranker.set_leaf_output(number, leaf, value)
    return ranker


def cross_validated(given: Sequence[Example], folds: int = 3) -> dict[str, float]:
    answers = defaultdict(dict)
    for fold in range(folds):
        ranker = fit([own for number, own in enumerate(given) if number % folds != fold])
        for own in given[fold::folds]:
            order = np.argsort(-ranker.predict(own.features))
            answers[own.thesaurus][own.term] = [own.candidates[row] for row in order]
    return {
        name: mean_reciprocal_rank(found, [(o.term, o.right) for o in given if o.thesaurus == name])
        for name, found in answers.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--db", help="a store with WordNet 3.0, and no index of corpus terms")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of real data")
    arguments = parser.parse_args()
    with FeatureStore(arguments.db) as store, store.database.begin() as connection:
        lookups, encode = Lookups(connection), default_encoder().encode
        given = [
            example
            for thesaurus in thesauri(arguments.data)
            for example in examples(lookups, *thesaurus, encode)
        ]
    scores = cross_validated(given)
    print_table(("thesaurus", "cross-validated MRR"), ((n, f"{s:.3f}") for n, s in scores.items()))
    fit(given).save_model(str(RANKER_FILE))


if __name__ == "__main__":
    main()
