"""SemEval-2018 task 9's files, and the mean reciprocal rank."""

import gzip
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from featurestore.text import normalize

DOMAINS = {"1A": "1A.english", "2A": "2A.medical"}
RANKS = 15


def hypernyms(data: Path, domain: str, split: str) -> list[tuple[str, list[str]]]:
    """Each term as the file spells it, with its hypernyms in normal form."""
    terms, gold = (
        (data / "hypernyms" / f"{DOMAINS[domain]}.{split}.{part}.txt").read_text("utf-8")
        for part in ("data", "gold")
    )
    return [
        (term.split("\t")[0], [normalize(own) for own in answers.split("\t") if own.strip()])
        for term, answers in zip(terms.splitlines(), gold.splitlines(), strict=True)
    ]


def vocabulary(data: Path, domain: str) -> list[str]:
    path = data / "hypernyms" / f"{DOMAINS[domain]}.vocabulary.txt.gz"
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def mean_reciprocal_rank(
    answers: Mapping[str, Sequence[str]], gold: Iterable[tuple[str, Collection[str]]]
) -> float:
    ranks = [
        next((1 / n for n, own in enumerate(answers.get(term, ())[:RANKS], 1) if own in right), 0)
        for term, right in gold
    ]
    return sum(ranks) / len(ranks)
