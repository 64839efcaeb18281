"""A tiny generated store, for the tests of training sets and of reliability."""

import random
from dataclasses import replace

from sqlalchemy import text
from typer.testing import CliRunner

from featurestore import FeatureStore, demo
from featurestore.cli import app
from featurestore.project.applying import apply
from featurestore.project.reading import read_project
from tests.support.corpora import conll, write

WORDS = [f"{first}{last}" for first in "bcdfgh" for last in ("at", "og", "en", "ull")]
# These two meet in one sentence only, along a path that no other pair has.
RARE_PAIR = ("quagga", "zebra")


def corpus(seed, size=300):
    rng = random.Random(seed)
    shapes = ["{}/2/nsubj {}/0/root {}/2/obj", "{}/0/root and/3/cc {}/1/conj {}/1/amod"]
    sentences = [rng.choice(shapes).format(*rng.sample(WORDS, 3)) for _ in range(size)]
    return conll(*sentences, "{}/0/root {}/1/vocative".format(*RARE_PAIR))


def counts(seed):
    rng = random.Random(seed)
    return "".join(f"{word}\t{rng.randrange(1, 1000)}\n" for word in WORDS)


def rules(seed, size=40):
    rng = random.Random(seed)
    line = "[NN] ||| {} ||| {} ||| PPDB2.0Score={:.3f} ||| 0-0 ||| Equivalence\n"
    return "".join(line.format(*rng.sample(WORDS, 2), 5 * rng.random()) for _ in range(size))


def dictionary(seed):
    rng = random.Random(seed)
    return "".join(f"{word}\twort{rng.randrange(12)}\n" for word in WORDS * 3)


def labelled_pairs(size, seed=0):
    rng = random.Random(seed)
    return [(*rng.sample(WORDS, 2), rng.choice(["yes", "no"])) for _ in range(size)]


def write_pairs(folder, name, pairs):
    return write(folder, name, "".join("\t".join(pair) + "\n" for pair in pairs))


def load_everything(url, folder):
    """Sources named corpus, counts, rules and german."""
    with FeatureStore(url) as store:
        store.load_corpus(write(folder, "corpus.conllu", corpus(0)))
        store.load_frequencies(write(folder, "counts.txt", counts(0)))
        store.load_ppdb(write(folder, "rules.txt", rules(0)), name="rules")
        store.load_translations(write(folder, "words.txt", dictionary(0)), "de", name="german")


def output(url, *arguments):
    """What a command prints. Its error is raised."""
    words = ["--db", url, *map(str, arguments)]
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def rhyme(x, y):
    """A label that a classifier can learn."""
    return "rhyme" if x[1:] == y[1:] else "alliteration" if x[0] == y[0] else "it's neither"


def rhymes():
    pairs = [(x, y, rhyme(x, y)) for x in WORDS for y in WORDS if x != y]
    random.Random(0).shuffle(pairs)
    return pairs[:240], pairs[240:280], pairs[280:400]


def run(store, query, **values):
    with store.database.begin() as connection:
        result = connection.execute(text(query), values)
        return result.all() if result.returns_rows else None


def build_quick_demo(store):
    """Apply the demo's file without its slow parts, which are the model and the term index."""
    project = read_project(demo.PROJECT, type(store))
    quick = [e for e in project.entries if e.section != "models" and e.name != "terms"]
    apply(store, replace(project, entries=quick))
