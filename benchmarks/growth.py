"""How the time of indexing terms, teaching, loading a thesaurus and labelling rules grows.

Run: python -m benchmarks.growth [--db SERVER_URL]

Each job runs on a tenth of its input and on all of it, in stores of their own.
"""

import argparse
import gzip
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import standard
from benchmarks.load_ppdb import write_ppdb
from benchmarks.measuring import duration, print_table, timed
from benchmarks.servers import scratch_database
from featurestore import FeatureStore
from featurestore.features.groups.embeddings import recent_vectors
from featurestore.relations import TEACHING_PAIRS

_THESAURUS_TERMS, _RULES = 50_000, 100_000
_JOBS = (
    "index the terms of the standard corpora",
    f"`teach` with those corpora, on {TEACHING_PAIRS:,} pairs",
    f"label {_RULES:,} generated rules",
    f"load and index a thesaurus of {_THESAURUS_TERMS:,} generated terms",
)


def seconds(server: str | None, data: Path, divisor: int) -> list[float]:
    """Each job's time, with the inputs divided by `divisor`."""
    lines = (data / "frequencies" / "count_1w.txt").read_text("utf-8").splitlines()
    words = [line.partition("\t")[0] for line in lines[:20_000]]
    recent_vectors.clear()
    with (
        tempfile.TemporaryDirectory() as name,
        scratch_database(server) as url,
        FeatureStore(url) as store,
    ):
        folder = Path(name)
        store.load_wordnet(data / "wordnet")
        store.load_corpus(_sample_corpora(data / "corpora", folder, divisor), name="corpora")
        times = [timed(store.index_terms)[1]]
        model, teaching = timed(store.teach, pairs=TEACHING_PAIRS // divisor)
        write_ppdb(folder / "rules", _RULES // divisor, words)
        store.load_ppdb(folder / "rules")
        times += [teaching, timed(model.predict_ppdb)[1]]
        _write_taxonomy(folder / "taxonomy.tsv", _THESAURUS_TERMS // divisor, words)
        return [*times, timed(store.load_thesaurus, folder / "taxonomy.tsv")[1]]


def _sample_corpora(corpora: Path, folder: Path, step: int) -> list[Path]:
    """Copies with one sentence in every `step`."""
    copies = []
    for file in sorted(corpora.glob("*.gz")):
        sentences = gzip.decompress(file.read_bytes()).strip().split(b"\n\n")
        copies.append(folder / file.stem)
        copies[-1].write_bytes(b"\n\n".join(sentences[::step]) + b"\n\n")
    return copies


def _write_taxonomy(path: Path, size: int, words: list[str]) -> None:
    """A tree of two-word terms, each with five children."""
    terms = [" ".join(pair) for pair in np.random.default_rng(0).choice(words, (size, 2))]
    rows = (f"{terms[n]}\t{terms[(n - 1) // 5]}\tbroader\n" for n in range(1, size))
    path.write_text("x\ty\trelation\n" + "".join(rows), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", help="a server on which databases may be created")
    parser.add_argument("--data", type=Path, default=standard.DATA, help="the folder of real data")
    arguments = parser.parse_args()
    # The first run pays for imports and compiling, which would flatter the ratios.
    _, tenths, wholes = (seconds(arguments.db, arguments.data, divisor) for divisor in (20, 10, 1))
    print_table(
        ("job", "a tenth", "all", "ratio"),
        (
            (job, duration(tenth), duration(whole), f"{whole / tenth:.1f}")
            for job, tenth, whole in zip(_JOBS, tenths, wholes, strict=True)
        ),
    )


if __name__ == "__main__":
    main()
