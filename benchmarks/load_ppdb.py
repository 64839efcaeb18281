"""Loading PPDB, beside a Python loop that only splits each line into a dict of floats.

    python -m benchmarks.load_ppdb [--db SERVER_URL] [--rules 1000000]

The load's time includes the checksum, the index, the commit and VACUUM ANALYZE. Imports and
Numba's one-off compilation come before the clock starts.
"""

import argparse
import math
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.servers import scratch_database
from featurestore import FeatureStore

_BATCH = 20_000
_SYLLABLES = [first + vowel for first in "bcdfghklmnprstvw" for vowel in "aeiou"]
_LABELS = ["Independent", "Equivalence", "ForwardEntailment", "ReverseEntailment", "OtherRelated"]
_LEFT_SIDES = ["[NN]", "[NP]", "[VP]", "[JJ]", "[VBD]", "[PP]", "[S/NP]", "[NP/NN]", "[X]"]
_ALIGNMENTS = ["0-0", "0-0 1-1", "0-0 0-1", "0-0 1-1 2-2", "0-1 1-0", "0-0 1-2 2-1 2-3"]
_CONDITIONS = "LHS|e1 LHS|e2 e1|LHS e1|e2 e1|e2,LHS e2|LHS e2|e1 e2|e1,LHS"
# PPDB 2.0's keys in its order, each with a range and a number of decimals like the real ones.
_KEYS = {
    "PPDB2.0Score": (1, 6, 5),
    "PPDB1.0Score": (2, 30, 6),
    **{f"-logp({condition})": (0, 17, 5) for condition in _CONDITIONS.split()},
    "AGigaSim": (0, 1, 5),
    "Abstract": (0, 0, 0),
    "Adjacent": (0, 0, 0),
    "CharCountDiff": (-9, 12, 0),
    "CharLogCR": (-1, 1.5, 5),
    "ContainsX": (0, 0, 0),
    "Equivalence": (0, 1, 6),
    "Exclusion": (0, 0.1, 6),
    "GlueRule": (0, 0, 0),
    "GoogleNgramSim": (0, 1, 5),
    "Identity": (0, 0, 0),
    "Independent": (0, 1, 6),
    "Lex(e1|e2)": (4, 64, 5),
    "Lex(e2|e1)": (4, 64, 5),
    "Lexical": (1, 1, 0),
    "LogCount": (0, 4, 5),
    "MVLSASim": None,
    "Monotonic": (1, 1, 0),
    "OtherRelated": (0, 1, 6),
    "PhrasePenalty": (1, 1, 0),
    "RarityPenalty": (0, 0.4, 5),
    "ForwardEntailment": (0, 1, 6),
    "SourceTerminalsButNoTarget": (0, 0, 0),
    "SourceWords": (1, 4, 0),
    "TargetComplexity": (0, 1, 5),
    "TargetFormality": (0, 1, 5),
    "TargetTerminalsButNoSource": (0, 0, 0),
    "TargetWords": (1, 4, 0),
    "UnalignedSource": (0, 0, 0),
    "UnalignedTarget": (0, 1, 0),
    "WordCountDiff": (-2, 2, 0),
    "WordLenDiff": (-4, 4, 5),
    "WordLogCR": (-1, 1, 5),
}


def write_ppdb(path: Path, rules: int, words: list[str] | None = None, seed: int = 0) -> None:
    """Write made-up rules in PPDB 2.0's layout, in no order, with words drawn by Zipf's law."""
    random = np.random.default_rng(seed)
    vocabulary = pa.array(words or [_word(rank) for rank in range(int(200 * math.sqrt(rules)))])
    items = [_items(key, spread, random) for key, spread in _KEYS.items()]

    def draw(choices: pa.Array | list[str], count: int) -> pa.Array:
        return pa.array(choices).take(random.integers(len(choices), size=count))

    def phrases(count: int) -> pa.Array:
        offsets = np.append(0, np.cumsum(random.choice([1, 2, 2, 3, 3, 4], count)))
        ranks = (len(vocabulary) ** random.random(offsets[-1])).astype(int) - 1
        return pc.binary_join(pa.ListArray.from_arrays(offsets, vocabulary.take(ranks)), " ")

    with path.open("wb") as file:
        for start in range(0, rules, _BATCH):
            count = min(_BATCH, rules - start)
            features = pc.binary_join_element_wise(*(draw(pool, count) for pool in items), " ")
            fields = [draw(_LEFT_SIDES, count), phrases(count), phrases(count), features]
            fields += [draw(_ALIGNMENTS, count), draw([f"{label}\n" for label in _LABELS], count)]
            lines = pc.binary_join_element_wise(*fields, " ||| ")
            file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])


def _word(rank: int) -> str:
    rest, last = divmod(rank, len(_SYLLABLES))
    return (_word(rest) if rest else "") + _SYLLABLES[last]


def _items(key: str, spread: tuple[float, float, int] | None, random) -> pa.Array:
    if spread is None:
        return pa.array([f"{key}=NA"])
    low, high, decimals = spread
    # A real line has one of the two directions.
    keys = [key, key.replace("Forward", "Reverse")] * 2500
    values = random.uniform(low, high, len(keys))
    return pa.array(
        [f"{key}={value:.{decimals}f}" for key, value in zip(keys, values, strict=True)]
    )


def split_in_python(path: Path) -> tuple[int, float]:
    """The baseline. It returns the number of lines and the sum of one feature, as a check."""
    lines, total = 0, 0.0
    with path.open(encoding="utf-8") as file:
        for line in file:
            features = {}
            for item in line.split(" ||| ")[3].split(" "):
                key, _, value = item.partition("=")
                if value != "NA":
                    features[key] = float(value)
            lines += 1
            total += features["-logp(e2|e1)"]
    return lines, total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--db", help="a server on which a database may be created")
    parser.add_argument("--rules", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rules.txt")
        write_ppdb(path, 10)
        with scratch_database(arguments.db) as url, FeatureStore(url) as store:
            store.load_ppdb(path)
        write_ppdb(path, arguments.rules)

        start, cpu = time.perf_counter(), time.process_time()
        lines, total = split_in_python(path)
        baseline, baseline_cpu = time.perf_counter() - start, time.process_time() - cpu

        with scratch_database(arguments.db) as url, FeatureStore(url) as store:
            start, cpu = time.perf_counter(), time.process_time()
            store.load_ppdb(path)
            ours, our_cpu = time.perf_counter() - start, time.process_time() - cpu
            with store.engine.connect() as connection:
                stored, stored_total, disk = connection.exec_driver_sql(
                    "SELECT count(*), sum(neglogp_y_given_x), "
                    "pg_total_relation_size('store.ppdb_rules') FROM store.ppdb_rules"
                ).one()
        if stored != lines or not math.isclose(total, stored_total):
            raise SystemExit(f"The results differ: {lines, total} and {stored, stored_total}")

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{lines:,} rules, {path.stat().st_size / 1e6:,.0f} MB; {disk / 1e6:,.0f} MB stored")
        for name, wall, used in (("baseline", baseline, baseline_cpu), ("load", ours, our_cpu)):
            print(f"{name:9}{wall:7.2f} s {lines / wall:9,.0f} lines/s  (client CPU {used:.2f} s)")
        print(f"ratio    {baseline / ours:7.2f}x; the client's peak memory was {peak:,.0f} MB")


if __name__ == "__main__":
    main()
