"""How well and how fast `related` finds hypernyms and synonyms, beside the alternatives.

python -m benchmarks.discovery --db SERVER_URL [--only hypernyms synonyms growth speed]
"""

import argparse
import gzip
import re
import statistics
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from sqlalchemy import make_url

from benchmarks import cross_encoder
from benchmarks.hypernyms import DOMAINS, RANKS, hypernyms, mean_reciprocal_rank, vocabulary
from benchmarks.measuring import duration, print_row, print_setting, print_table, timed
from benchmarks.servers import scratch_database
from benchmarks.standard import DATA
from featurestore import FeatureStore
from featurestore.discovery.vector_index import default_encoder
from featurestore.text import normalize

PARTS = ("hypernyms", "synonyms", "growth", "speed")
# TaxoLLaMA's published scores (Moskvoretskii et al. 2024). It has 7 billion parameters.
PUBLISHED = {"1A": 0.544, "2A": 0.773}
TIMED_TERMS = 40


class Stores:
    """Copies of a store that has WordNet alone."""

    def __init__(self, server: str | None, template_url: str) -> None:
        self._server, self._template = server, make_url(template_url).database

    @contextmanager
    def new(self) -> Iterator[FeatureStore]:
        with scratch_database(self._server, self._template) as url, FeatureStore(url) as store:
            yield store


def answers(store: FeatureStore, terms: Sequence[str], *arguments: object) -> dict[str, list[str]]:
    return store.related(terms, *arguments).groupby("term")["related"].agg(list).to_dict()


def load_pairs(store: FeatureStore, pairs: Sequence[tuple[str, str]]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "hypernyms.tsv"
        rows = [("x", "y", "relation"), *((x, y, "broader") for x, y in pairs)]
        path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
        store.load_thesaurus(path)
    store.index_related()


def score_hypernyms(stores: Stores, data: Path, split: str) -> None:
    for domain in DOMAINS:
        training, gold = hypernyms(data, domain, "training"), hypernyms(data, domain, split)
        terms, among = [term for term, _ in gold], vocabulary(data, domain)
        with stores.new() as store:
            alone = answers(store, terms, "broader", RANKS, among)
            load_pairs(store, [(term, own) for term, above in training for own in above])
            ours = answers(store, terms, "broader", RANKS, among)
        counts = Counter(own for _, above in training for own in above)
        commonest = {term: [own for own, _ in counts.most_common(RANKS)] for term in terms}
        print_row(
            f"hypernyms, MRR on SemEval {domain} ({split})",
            f"{mean_reciprocal_rank(ours, gold):.3f}",
            f"WordNet alone {mean_reciprocal_rank(alone, gold):.3f}; "
            f"the commonest hypernyms {mean_reciprocal_rank(commonest, gold):.3f}; "
            f"TaxoLLaMA, as published, {PUBLISHED[domain]}",
        )


def spelling(phrase: str) -> str:
    """The same for phrases that differ only by case, hyphens or a plural ending."""
    return re.sub(r"(?<=..)(ies|y|es|e|s)$", "", re.sub(r"[- ]", "", normalize(phrase)))


def synonym_mrr(found: dict[str, list[str]], gold: list[list[str]]) -> float:
    distinct = {
        term: [own for own in dict.fromkeys(map(spelling, others)) if own != spelling(term)]
        for term, others in found.items()
    }
    return mean_reciprocal_rank(distinct, [(row[0], set(map(spelling, row[1:]))) for row in gold])


def nearest(terms: Sequence[str], phrases: Sequence[str], count: int) -> dict[str, list[str]]:
    encode = default_encoder().encode
    order = np.argsort(-encode(terms) @ encode(phrases).T)[:, :count]
    return {term: [phrases[n] for n in row] for term, row in zip(terms, order, strict=True)}


def common_ngrams(folder: Path, least: int = 5) -> list[str]:
    counts = Counter()
    for file in sorted(folder.iterdir()):
        for run in re.split(r"[^\w\s-]|\n", gzip.decompress(file.read_bytes()).decode().lower()):
            words = run.split()
            for size in (1, 2, 3):
                counts.update(map(" ".join, zip(*(words[n:] for n in range(size)), strict=False)))
    return [ngram for ngram, count in counts.items() if count >= least]


def score_synonyms(stores: Stores, store: FeatureStore, data: Path) -> None:
    lines = (data / "text" / "craft-synonyms.tsv").read_text("utf-8").splitlines()
    gold = [line.split("\t") for line in lines]
    terms = [row[0] for row in gold]
    with stores.new() as wordnet:
        alone = answers(wordnet, terms, "synonym", RANKS)
    ngrams = nearest(terms, common_ngrams(data / "text" / "craft"), 3 * RANKS)
    print_row(
        "synonyms from raw text, MRR on CRAFT",
        f"{synonym_mrr(answers(store, terms, 'synonym', RANKS), gold):.3f}",
        f"WordNet alone {synonym_mrr(alone, gold):.3f}; "
        f"the encoder's nearest n-grams {synonym_mrr(ngrams, gold):.3f}",
    )


def time_growth(stores: Stores, data: Path, size: int) -> None:
    """Thesauri of medical phrases, each below its last word. No timed term is in either."""
    phrases = [own for own in vocabulary(data, "2A") if " " in own]
    phrases = np.random.default_rng(0).permutation(phrases).tolist()
    terms, known = phrases[: 2 * TIMED_TERMS], phrases[2 * TIMED_TERMS :]
    with stores.new() as small, stores.new() as large:
        times, sizes = {small: [], large: []}, []
        for store, count in ((small, size), (large, 10 * size)):
            # Endings are terms too, so fewer phrases are needed.
            labels, pairs = set(), []
            for phrase in known:
                if len(labels) < count:
                    pairs.append((phrase, phrase.split()[-1]))
                    labels.update(pairs[-1])
            load_pairs(store, pairs)
            sizes.append(len(labels))
            store.related("warming up")
        for term in terms:
            for store, own in times.items():
                own.append(timed(store.related, term)[1])
    few, many = map(statistics.median, times.values())
    print_row(
        f"time for an unseen term among {sizes[1]:,} terms",
        f"{duration(many)}, {many / few:.2f} times as long",
        f"among {sizes[0]:,} terms {duration(few)}",
    )


def related_seconds(store: FeatureStore) -> tuple[float, float, float]:
    """The median times for a corpus term's top 15: synonyms, all five relations, and the baseline.

    The baseline asks a cross-encoder about the encoder's nearest 50. Finding those is not timed.
    """
    store.index_related()
    phrases = store.terms(top=3000)["term"].tolist()
    terms = np.random.default_rng(0).permutation(phrases)[: 2 * TIMED_TERMS].tolist()
    store.related("warming up")
    synonyms, all_five = (
        statistics.median(timed(store.related, term, relation)[1] for term in half)
        for relation, half in (("synonym", terms[::2]), (None, terms[1::2]))
    )
    candidates = nearest(terms[:15], phrases, 50).items()
    asked = cross_encoder.ask([[(term, own) for own in others] for term, others in candidates])
    return synonyms, all_five, statistics.median(answer.seconds for answer in asked)


def time_speed(store: FeatureStore) -> None:
    synonyms, all_five, baseline = related_seconds(store)
    print_row(
        "time for a corpus term's top 15",
        f"{duration(synonyms)} for synonyms, {duration(all_five)} for all five relations",
        f"the encoder's nearest 50, ranked by a cross-encoder, {duration(baseline)}: "
        f"{baseline / synonyms:.0f} and {baseline / all_five:.0f} times as long",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--db", help="a server on which databases may be created")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of real data")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--split", choices=("test", "trial"), default="test", help="SemEval's")
    parser.add_argument("--parsed", type=Path, help="CRAFT's text as CoNLL-U, to save parsing it")
    parser.add_argument("--size", type=int, default=4000, help="terms in the smaller thesaurus")
    arguments = parser.parse_args()
    data, parts = arguments.data, set(arguments.only)
    with scratch_database(arguments.db) as url:
        print_setting(url)
        with FeatureStore(url) as store:
            store.load_wordnet(data / "wordnet")
        stores = Stores(arguments.db, url)
        print_table(("measure", "featurestore", "alternatives"))
        if "hypernyms" in parts:
            score_hypernyms(stores, data, arguments.split)
        if parts & {"synonyms", "speed"}:
            with stores.new() as store:
                store.load_corpus(arguments.parsed or data / "text" / "craft")
                store.index_related()
                if "synonyms" in parts:
                    score_synonyms(stores, store, data)
                if "speed" in parts:
                    time_speed(store)
        if "growth" in parts:
            time_growth(stores, data, arguments.size)


if __name__ == "__main__":
    main()
