"""SimLex-999 from a corpus alone: the similarity group, dist_cosine and gensim's word2vec.

Usage: python -m benchmarks.similarity [--corpus FOLDER] [--gensim-python PYTHON] [--db SERVER_URL]

Parsing the default corpus takes several minutes. A folder of its parses in CoNLL-U loads in
seconds. Without --gensim-python, uv runs gensim in an environment of its own.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.measuring import duration, print_row
from benchmarks.servers import scratch_database
from benchmarks.standard import DATA
from featurestore import FeatureStore

IN_OWN_ENVIRONMENT = ["uv", "run", "--no-project", "--with", "gensim", "python"]
SHOWN = ("car", "king", "happy", "buy", "programming language")


def write_sentences(store: FeatureStore, file: Path) -> None:
    """The tokens that the store has, in lower case and without punctuation."""
    with store.engine.connect() as connection, file.open("w", encoding="utf-8") as lines:
        listed = connection.exec_driver_sql("SELECT id, word FROM store.words")
        words = {number: word for number, word in listed if any(map(str.isalnum, word))}
        for (ids,) in connection.exec_driver_sql(
            "SELECT word_ids FROM store.sentences ORDER BY id"
        ):
            print(" ".join(words[number] for number in ids if number in words), file=lines)


def word2vec(store: FeatureStore, pairs: list[list[str]], python: str | None) -> pd.Series[float]:
    with TemporaryDirectory() as folder:
        files = [Path(folder, "sentences.txt"), Path(folder, "pairs.json")]
        write_sentences(store, files[0])
        files[1].write_text(json.dumps(pairs))
        job = Path(__file__).with_name("word2vec_job.py")
        command = [*([python] if python else IN_OWN_ENVIRONMENT), *map(str, [job, *files])]
        cosines: list[float] = json.loads(subprocess.check_output(command))
    return pd.Series(cosines).astype(float)


def report(name: str, cosines: pd.Series[float], ratings: pd.Series[float]) -> float:
    """Print Spearman's correlations. A pair without a cosine gets the median, for every system."""
    filled = cosines.fillna(cosines.median())
    parts = (slice(None), slice(0, None, 2), slice(1, None, 2))
    scores = [filled[part].corr(ratings[part], method="spearman") for part in parts]
    print_row(name, *(f"{score:.3f}" for score in scores), f"{cosines.notna().mean():.1%}")
    return scores[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default=DATA / "text" / "wikipedia")
    parser.add_argument("--gensim-python")
    parser.add_argument("--db")
    arguments = parser.parse_args()
    simlex = pd.read_csv(next((DATA / "pairs" / "simlex").iterdir()), sep="\t")
    pairs, ratings = simlex[["word1", "word2"]].to_numpy().tolist(), simlex["SimLex999"]

    with scratch_database(arguments.db) as url, FeatureStore(url) as store:
        store.load_corpus(arguments.corpus)
        start = time.process_time()
        counts = store.index_terms().source.row_counts
        print(f"Indexed {counts} in {duration(time.process_time() - start)} of CPU time.")
        for word in SHOWN:
            found = store.database.fetch("SELECT neighbour FROM features.neighbours(%s)", [word])
            print(f"{word}: {', '.join(neighbour for (neighbour,) in found)}")
        values = store.features(pairs, columns=["sim_cosine", "dist_cosine"])
        print_row("Spearman", "all pairs", "odd pairs (tuned on)", "even pairs", "coverage")
        print_row(*["---"] * 5)
        ours = report("sim_cosine", values["sim_cosine"], ratings)
        report("dist_cosine", values["dist_cosine"], ratings)
        theirs = report("word2vec", word2vec(store, pairs, arguments.gensim_python), ratings)
    print(f"sim_cosine scores {ours / theirs:.2f} times word2vec.")


if __name__ == "__main__":
    main()
