"""The distributional and pattern groups."""

from collections import Counter, defaultdict
from itertools import product
from math import sqrt
from typing import NamedTuple

from tests.reference.lexical import ratio

MARKERS = {"nmod": "case", "obl": "case", "conj": "cc", "advcl": "mark", "acl": "mark"}
MIN_SIGHTINGS = 3
MAX_PATH_NODES = 5
DISTRIBUTIONAL_COLUMNS = [
    f"dist_{name}"
    for name in [
        "numx",
        "numy",
        "diff",
        "intersection",
        "jaccard",
        "cosine",
        "lin",
        "weeds",
        "clarke",
        "balprec",
    ]
]
PATTERN_COLUMNS = [
    f"pat_{name}" for name in ["x_unseen", "y_unseen", "never_together", "sentences", "paths"]
]


class Vector(NamedTuple):
    counts: dict[int, int]
    total: int
    norm: float


def edge_labels(sentence):
    words, heads, relations = sentence
    children = defaultdict(list)
    for position, head in enumerate(heads):
        children[head].append(position)
    labels = []
    for position, relation in enumerate(relations):
        marker = MARKERS.get(relation.partition(":")[0])
        if marker:
            cues = [child for child in children[position] if relations[child] == marker]
            cues += [part for cue in cues for part in children[cue] if relations[part] == "fixed"]
            relation = "_".join([relation, *(words[cue] for cue in sorted(cues))])
        labels.append(relation)
    return labels


class Corpus:
    """Sentences with an index by word, and each word's counted contexts."""

    def __init__(self, sentences):
        self.sentences = []
        self.places = defaultdict(list)
        sightings = Counter()
        for number, sentence in enumerate(sentences):
            words, heads, labels = sentence.words, sentence.heads, edge_labels(sentence)
            self.sentences.append((words, heads, labels))
            for position, (word, head, label) in enumerate(zip(words, heads, labels, strict=True)):
                self.places[word].append((number, position))
                if head >= 0:
                    sightings[words[head], label, "gov", word] += 1
                    sightings[word, label, "dep", words[head]] += 1
        # Contexts are numbered, because a tuple is hashed anew at each look-up.
        numbers = {}
        self.contexts = defaultdict(dict)
        for (word, *context), count in sightings.items():
            if count >= MIN_SIGHTINGS:
                self.contexts[word][numbers.setdefault(tuple(context), len(numbers))] = count
        self.other_word = [word for _, _, word in numbers]

    def count(self, word):
        return len(self.places.get(word, ()))

    def vector(self, phrase):
        words = phrase.split()
        if len(words) == 1:
            counts = self.contexts.get(phrase, {})
        else:
            counts = Counter()
            for word in set(words):
                counts.update(self.contexts.get(word, {}))
            counts = {key: n for key, n in counts.items() if self.other_word[key] not in words}
        return Vector(counts, sum(counts.values()), sqrt(sum(n * n for n in counts.values())))

    def occurrences(self, phrase):
        """For each sentence that has the phrase, the ranges of positions where it does."""
        words = phrase.split()
        rarest = min(range(len(words)), key=lambda at: self.count(words[at]))
        found = {}
        for number, position in self.places.get(words[rarest], ()):
            start = position - rarest
            end = start + len(words)
            if len(words) == 1 or (start >= 0 and self.sentences[number][0][start:end] == words):
                found.setdefault(number, []).append(range(start, end))
        return found

    def paths(self, x, y):
        """From two results of `occurrences`: the sentences with both, and with each path."""
        together, counts = 0, {}
        for number in x.keys() & y.keys():
            apart = [
                (a, b)
                for a, b in product(x[number], y[number])
                if a.stop <= b.start or b.stop <= a.start
            ]
            together += bool(apart)
            found = {path for a, b in apart for path in paths_between(self.sentences[number], a, b)}
            for path in found:
                counts[path] = counts.get(path, 0) + 1
        return together, counts


def ancestry(heads, position):
    """A word and its governors, as far up as a path can reach."""
    chain = [position]
    while heads[chain[-1]] >= 0 and len(chain) < MAX_PATH_NODES:
        chain.append(heads[chain[-1]])
    return chain


def paths_between(sentence, x, y):
    words, heads, labels = sentence
    for start, end in product(x, y):
        above_x, above_y = ancestry(heads, start), ancestry(heads, end)
        top = next((node for node in above_x if node in above_y), None)
        if top is None:
            continue
        up, down = above_x[: above_x.index(top)], above_y[: above_y.index(top)][::-1]
        inner = [*up, top, *down][1:-1]
        if len(inner) + 2 > MAX_PATH_NODES or any(node in x or node in y for node in inner):
            continue
        arrows = [f"<{labels[node]}<" for node in up] + [f">{labels[node]}>" for node in down]
        nodes = [*(words[node] for node in inner), "Y"]
        yield "X" + "".join(f" {arrow} {node}" for arrow, node in zip(arrows, nodes, strict=True))


def distributional_features(x, y):
    shared = [(x.counts[key], y.counts[key]) for key in x.counts.keys() & y.counts.keys()]
    shared_x = shared_y = least = dot = 0
    for a, b in shared:
        shared_x += a
        shared_y += b
        least += min(a, b)
        dot += a * b
    lin = ratio(shared_x + shared_y, x.total + y.total)
    weeds = ratio(shared_x, x.total)
    return {
        "dist_numx": len(x.counts),
        "dist_numy": len(y.counts),
        "dist_diff": len(x.counts) - len(y.counts),
        "dist_intersection": len(shared),
        "dist_jaccard": ratio(len(shared), len(x.counts) + len(y.counts) - len(shared)),
        "dist_cosine": ratio(dot, x.norm * y.norm),
        "dist_lin": lin,
        "dist_weeds": weeds,
        "dist_clarke": ratio(least, x.total),
        "dist_balprec": sqrt(lin * weeds),
    }


def pattern_features(x, y, together, paths):
    return {
        "pat_x_unseen": int(not x),
        "pat_y_unseen": int(not y),
        "pat_never_together": int(bool(x and y) and not together),
        "pat_sentences": together,
        "pat_paths": len(paths),
    }
