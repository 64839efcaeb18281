"""The distributional and pattern groups."""

from collections import Counter, defaultdict
from itertools import product
from math import sqrt
from typing import NamedTuple

from tests.reference.lexical import ratio
from tests.reference.tokens import spellings, tokenisations, unescaped

MARKERS = {"nmod": "case", "obl": "case", "conj": "cc", "advcl": "mark", "acl": "mark"}
MIN_COUNT = 3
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


def introduced(sentence, children, cue):
    """The token whose label a case, mark or cc word may join."""
    _, heads, relations = sentence
    head = heads[cue]
    if relations[cue] != "cc" or cue < head or head < 0:
        return head
    for governor in (head, heads[head]):
        for child in children[governor] if governor >= 0 else ():
            if child > cue and relations[child].partition(":")[0] == "conj":
                return child
    return -1


def edge_labels(sentence):
    words, heads, relations = sentence
    children, cues = defaultdict(list), defaultdict(list)
    for position, head in enumerate(heads):
        children[head].append(position)
    for position, relation in enumerate(relations):
        if relation in ("case", "mark", "cc"):
            owner = introduced(sentence, children, position)
            if owner >= 0 and MARKERS.get(relations[owner].partition(":")[0]) == relation:
                fixed = [part for part in children[position] if relations[part] == "fixed"]
                cues[owner] += [position, *fixed]
    return [
        "_".join([relation, *(words[cue] for cue in sorted(cues.get(position, ())))])
        for position, relation in enumerate(relations)
    ]


class Corpus:
    """Sentences with an index by word, and each word's counted contexts."""

    def __init__(self, sentences):
        self.sentences = []
        self.places = defaultdict(list)
        seen = Counter()
        for number, sentence in enumerate(sentences):
            words, heads, labels = sentence.words, sentence.heads, edge_labels(sentence)
            self.sentences.append((words, heads, labels))
            for position, (word, head, label) in enumerate(zip(words, heads, labels, strict=True)):
                self.places[word].append((number, position))
                if head >= 0:
                    seen[words[head], label, "gov", word] += 1
                    seen[word, label, "dep", words[head]] += 1
        self._numbers, self.other_word = {}, []
        self.contexts = defaultdict(dict)
        for (word, *context), count in seen.items():
            if count >= MIN_COUNT:
                self.contexts[word][self._number(*context)] = count

    def _number(self, label, role, other):
        """Contexts are numbered, because a tuple is hashed anew at each look-up."""
        number = self._numbers.setdefault((label, role, other), len(self._numbers))
        if number == len(self.other_word):
            self.other_word.append(other)
        return number

    def count(self, word):
        if len(ways := tokenisations(word)) == 1:
            return len(self.places.get(ways[0][0], ()))
        return sum(map(len, self.occurrences(word).values()))

    def word_contexts(self, word):
        """A word's contexts, and the tokens that spell it anywhere."""
        if len(ways := tokenisations(word)) == 1:
            return self.contexts.get(ways[0][0], {}), set(ways[0])
        counts, tokens = Counter(), {word}
        for number, spans in self.occurrences(word).items():
            words, heads, labels = self.sentences[number]
            for span in spans:
                tokens.update(words[span.start : span.stop])
                for position, head in enumerate(heads):
                    if position in span and head not in span and head >= 0:
                        counts[self._number(labels[position], "dep", words[head])] += 1
                    elif head in span and position not in span:
                        counts[self._number(labels[position], "gov", words[position])] += 1
        return {key: n for key, n in counts.items() if n >= MIN_COUNT}, tokens

    def vector(self, phrase):
        words = unescaped(phrase).split()
        if len(words) == 1:
            counts, _ = self.word_contexts(words[0])
        else:
            counts, own = Counter(), set()
            for contexts, tokens in map(self.word_contexts, set(words)):
                counts.update(contexts)
                own |= tokens
            counts = {key: n for key, n in counts.items() if self.other_word[key] not in own}
        return Vector(counts, sum(counts.values()), sqrt(sum(n * n for n in counts.values())))

    def occurrences(self, phrase):
        """For each sentence that has the phrase, the ranges of positions where it does."""
        found = {}
        for tokens in spellings(phrase):
            rarest = min(range(len(tokens)), key=lambda at: len(self.places.get(tokens[at], ())))
            for number, position in self.places.get(tokens[rarest], ()):
                start = position - rarest
                end = start + len(tokens)
                words = self.sentences[number][0]
                if len(tokens) == 1 or (start >= 0 and words[start:end] == tokens):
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
