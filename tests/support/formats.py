"""A small store as each format version wrote it, to be opened by every later version.

Before a release that has new migrations, keep its format with:
python -m tests.support.formats SERVER_URL
"""

import gzip
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from featurestore import FeatureStore
from featurestore.db.database import sibling_url
from featurestore.db.server.binaries import client_program
from featurestore.installation import known_revisions
from tests.support import stores
from tests.support.corpora import write
from tests.support.databases import contents, fill, run
from tests.support.servers import drop_database
from tests.support.wordnets import write_wordnet

MODELS = ("ensemble", "linear")
TRAIN, TEST = stores.labelled_pairs(40), stores.labelled_pairs(10, seed=1)
TREE = "(S (NP (DT the) (NN bat)) (VP (VBD saw) (NP (DT a) (NN cat))))"
OWN_GROUP = """
    CREATE FUNCTION public.gap(x text, y text) RETURNS TABLE (gap integer)
    BEGIN ATOMIC SELECT length(x) - length(y); END
"""


def fill_with_every_kind(url, folder):
    fill(url, folder)
    run(url, OWN_GROUP)
    with FeatureStore(url) as store:
        store.load_corpus(write(folder, "corpus.conllu", stores.corpus(0)), name="corpus-2")
        store.load_frequencies(write(folder, "counts.txt", stores.counts(0)), name="counts-2")
        store.load_ppdb(write(folder, "rules.txt", stores.rules(0)), name="rules")
        words = write(folder, "words.txt", stores.dictionary(0))
        store.load_translations(words, "de", name="german")
        store.load_wordnet(write_wordnet(folder / "wordnet", 0))
        store.load_treebank(write(folder, "trees.mrg", TREE))
        store.pivot()
        store.add_sql_group("public.gap")
        store.materialize("taught", TRAIN, test=TEST, groups="thesis,gap")


def add_later_kinds(url, folder):
    """What format 0001 could not hold."""
    with FeatureStore(url) as store:
        header = "x,y,relation\n"
        store.load_thesaurus(write(folder, "ours.csv", f"{header}bat,cat,broader\n"), index=False)
        store.load_vectors(write(folder, "vectors.txt", "bat 1 0 0\ncat 0.6 0.8 0\n"))
        store.index_terms()
        store.create_snapshot("june")
        later = write(folder, "ours.csv", f"{header}bat,cat,synonym\n")
        store.load_thesaurus(later, replace="ours", index=False)
        store.decide("bog", "dog", "opposite", reviewer="Ana")
        project = '[sets.applied]\npairs = "applied.tsv"\ngroups = "lexical"\n'
        stores.write_pairs(folder, "applied.tsv", TEST)
        store.apply(write(folder, "featurestore.toml", project))


def later_contents(url, folder):
    with FeatureStore(url) as store:
        stated = "SELECT relation FROM features.stated('bat', 'cat')"
        return [
            [state.database.fetch(stated) for state in (store, store.at("june"))],
            run(url, "SELECT * FROM features.vectors('bat', 'cat')"),
            run(url, "SELECT term, count FROM features.terms ORDER BY term"),
            [decision[:5] for decision in store.decisions()],
            list(store.plan(folder / "featurestore.toml")),
        ]


def train_models(url):
    [(last_pair,)] = run(url, "SELECT max(id) FROM store.pairs")
    # A narrow network and few trees keep the file small.
    with (
        FeatureStore(url) as store,
        patch("featurestore.classifier.estimators.network._HIDDEN", 4),
        patch("featurestore.classifier.estimators.trees._ROUNDS", 5),
    ):
        for kind in MODELS:
            store.train("taught", kind=kind, name=kind, without="embedding", ablation="none")
        store.promote("linear_v1")
        store.teach(pairs=500)
        store.relate_all(limit=3)
    run(url, f"DELETE FROM store.embeddings; DELETE FROM store.pairs WHERE id > {last_pair}")


def contents_of_every_kind(url):
    with FeatureStore(url) as store:
        again = store.training_set("taught").transform(TEST, allow_stale=True)
    return [
        *contents(url),
        again.to_csv(),
        run(url, "SELECT * FROM training.taught_v1 ORDER BY row_id"),
        run(url, "SELECT * FROM store.ppdb_rules ORDER BY x, y, fingerprint, source_id"),
        run(url, "SELECT * FROM features.pcfg ORDER BY 1, 2"),
        run(url, "SELECT * FROM features.taxonomy('bat', 'cat')"),
    ]


def kept_file(revision):
    return Path(__file__).parents[1] / "db" / "kept" / f"{revision}.sql.gz"


def kept_revisions():
    return [revision for revision in known_revisions() if kept_file(revision).exists()]


def dump(url):
    """Plain pg_dump, less the lines that tie its output to one version of psql or the server."""
    script = subprocess.check_output([client_program("pg_dump"), "--no-owner", url])
    return re.sub(rb"(?m)^(SET transaction_timeout|\\restrict|\\unrestrict) .*\n", b"", script)


def load(url, script):
    psql = [client_program("psql", 15), "-Xq1", "-v", "ON_ERROR_STOP=1", "-f", "-", url]
    subprocess.run(psql, input=script, stdout=subprocess.DEVNULL, check=True)


def keep(server_url):
    url = sibling_url(server_url, "featurestore_format")
    try:
        with tempfile.TemporaryDirectory() as folder:
            fill_with_every_kind(url, Path(folder))
            add_later_kinds(url, Path(folder))
        train_models(url)
        file = kept_file(known_revisions()[-1])
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(gzip.compress(dump(url), mtime=0))
    finally:
        drop_database(server_url, "featurestore_format")


if __name__ == "__main__":
    keep(sys.argv[1])
