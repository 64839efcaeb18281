"""All six groups for a pair, from files held in memory."""

from collections import Counter, defaultdict
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer

from tests.reference import corpus, files, lexicons, wordnet
from tests.reference.lexical import lexical_features

NO_TRANSLATIONS = frozenset()


class Side(NamedTuple):
    """Everything that depends on one phrase alone. What has no source is None."""

    text: str
    stand_in: str
    wordnet: dict | None
    vector: corpus.Vector | None
    occurrences: dict | None
    translations: list[set] | None


class Features(NamedTuple):
    dense: dict[str, float | None]
    sparse: dict[str, float]
    paths: dict[str, int]


def normal_tags(tags):
    return " ".join(tags.upper().split()) if tags else ""


class Reference:
    """Computes each pair from scratch, unless `remember` was given its phrases.

    `translations` is a list of (language, path); the other arguments are lists of paths.
    """

    def __init__(self, wordnet=None, corpora=(), frequencies=(), ppdb=(), translations=()):
        self.wordnet = files.read_wordnet(wordnet) if wordnet else None
        sentences = (sentence for path in corpora for sentence in files.read_sentences(path))
        self.corpus = corpus.Corpus(sentences) if corpora else None
        self.frequencies = Counter() if frequencies else None
        for path in frequencies:
            for word, count in files.read_frequencies(path):
                self.frequencies[word] += count
        self.rules = defaultdict(list) if ppdb else None
        for path in ppdb:
            for rule in files.read_rules(path):
                self.rules[rule.x, rule.y].append(rule)
        self.dictionaries = {}
        for language, path in translations:
            dictionary = self.dictionaries.setdefault(language, defaultdict(set))
            for english, foreign in files.read_dictionary(path):
                dictionary[english].add(foreign)
        self._remembered = {}

    def remember(self, pairs):
        """Keep every per-phrase result of these pairs in memory."""
        for phrase in {phrase for pair in pairs for phrase in pair[:2]}:
            self._remembered[phrase] = self._side(phrase)

    def forget(self):
        self._remembered.clear()

    def features(self, x, y, tags_x=None, tags_y=None):
        x, y = self._side(x), self._side(y)
        tags_x, tags_y = normal_tags(tags_x), normal_tags(tags_y)
        dense = lexical_features(x.text, y.text, tags_x, tags_y)
        sparse = {
            f"words={x.stand_in}": 1,
            f"words={y.stand_in}": 1,
            f"words_x={x.stand_in}": 1,
            f"words_y={y.stand_in}": 1,
        }
        if tags_x:
            sparse[f"tags_x={tags_x}"] = 1
        if tags_y:
            sparse[f"tags_y={tags_y}"] = 1

        if self.wordnet is None:
            dense.update(dict.fromkeys(wordnet.COLUMNS))
        else:
            dense.update(wordnet.wordnet_features(x.wordnet, y.wordnet))

        paths = {}
        if self.corpus is None:
            dense.update(dict.fromkeys(corpus.DISTRIBUTIONAL_COLUMNS + corpus.PATTERN_COLUMNS))
        else:
            together, paths = self.corpus.paths(x.occurrences, y.occurrences)
            dense.update(corpus.distributional_features(x.vector, y.vector))
            dense.update(corpus.pattern_features(x.occurrences, y.occurrences, together, paths))
            sparse.update((f"path={path}", 1) for path in paths)

        if self.rules is None:
            dense.update(dict.fromkeys(lexicons.PARAPHRASE_COLUMNS))
        else:
            dense.update(lexicons.paraphrase_features(self.rules.get((x.text, y.text)), tags_x))

        if not self.dictionaries:
            dense.update(dict.fromkeys(lexicons.TRANSLATION_COLUMNS))
        else:
            shares = lexicons.translation_shares(x.translations, y.translations)
            dense.update(lexicons.translation_features(*shares))
            for language, share_x, share_y in zip(self.dictionaries, *shares, strict=False):
                if share_x:
                    sparse[f"trans_x={language}"] = share_x
                    sparse[f"trans_y={language}"] = share_y
        return Features(dense, sparse, paths)

    def vocabulary(self, training_pairs, min_pairs=5):
        """The sparse names that a training split freezes, sorted."""
        names, joined = set(), defaultdict(set)
        for pair in training_pairs:
            for name in self.features(*pair).sparse:
                if name.startswith("path="):
                    joined[name].add((files.normal_form(pair[0]), files.normal_form(pair[1])))
                else:
                    names.add(name)
        return sorted(names | {name for name, pairs in joined.items() if len(pairs) >= min_pairs})

    def matrix(self, pairs, names):
        """A SciPy matrix with the named dense and sparse columns, in which NULL is 0."""
        vectorizer = DictVectorizer(sort=False).fit([dict.fromkeys(names, 1)])
        rows = (self.features(*pair) for pair in pairs)
        return vectorizer.transform(
            {name: value for name, value in (row.dense | row.sparse).items() if value}
            for row in rows
        )

    def _side(self, phrase):
        if phrase in self._remembered:
            return self._remembered[phrase]
        text = files.normal_form(phrase)
        words = text.split()
        stand_in = text if len(words) <= 3 else min(words, key=self._frequency)
        translations = [
            entries.get(text, NO_TRANSLATIONS) for entries in self.dictionaries.values()
        ]
        return Side(
            text,
            stand_in,
            None if self.wordnet is None else wordnet.look_up(self.wordnet, text),
            self.corpus and self.corpus.vector(stand_in),
            self.corpus and self.corpus.occurrences(text),
            [*translations, set().union(*translations)],
        )

    def _frequency(self, word):
        if self.frequencies is not None:
            return self.frequencies[word]
        return self.corpus.count(word) if self.corpus else 0


def standard_files(data):
    """The standard store's files in the folder of real data, as arguments for Reference."""
    dictionaries = sorted((data / "translations").iterdir())
    return {
        "wordnet": data / "wordnet",
        "corpora": sorted((data / "corpora").iterdir()),
        "frequencies": [data / "frequencies" / "count_1w.txt"],
        "ppdb": sorted((data / "ppdb").iterdir()),
        "translations": [(path.name.split(".")[0].split("-")[1], path) for path in dictionaries],
    }


def standard_reference(data):
    return Reference(**standard_files(data))
