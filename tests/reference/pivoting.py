"""Phrase extraction and pivoting, computed straight from their definitions."""

from collections import Counter, defaultdict
from itertools import product


def relative_frequencies(counts):
    """(e, f) to p(f|e) and p(e|f)."""
    english, foreign = Counter(), Counter()
    for (e, f), count in counts.items():
        english[e] += count
        foreign[f] += count
    return {(e, f): (count / english[e], count / foreign[f]) for (e, f), count in counts.items()}


def brute_force(tables):
    """(x, y) to p(y|x), given a table of (e, f) to p(f|e) and p(e|f) for each language."""
    languages = Counter(e for table in tables for e in {e for e, _ in table})
    total = defaultdict(float)
    for table in tables:
        for (x, f), (p_f, _) in table.items():
            for (y, g), (_, p_y) in table.items():
                if f == g and x != y:
                    total[x, y] += p_f * p_y / languages[x]
    return dict(total)


def consistent_pairs(first, second, links, max_words):
    """The definition, tried on every two spans."""

    def spans(words):
        ends = range(len(words) + 1)
        return [range(i, j) for i, j in product(ends, ends) if 0 < j - i <= max_words]

    candidates = spans(second)
    for one in spans(first):
        reached = {j for i, j in links if i in one}
        if reached and max(reached) - min(reached) < max_words:
            for two in (span for span in candidates if min(reached) in span):
                if all((i in one) == (j in two) for i, j in links):
                    yield " ".join(first[i] for i in one), " ".join(second[j] for j in two)
