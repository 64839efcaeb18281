"""Raw text to a loaded corpus, against spaCy's stock pipeline only parsing it on every core.

Run: python -m benchmarks.load_text [--db SERVER_URL] [--files 40]
"""

import argparse
from pathlib import Path

from benchmarks.measuring import print_row, print_table, timed
from benchmarks.servers import scratch_database
from benchmarks.standard import DATA
from featurestore import FeatureStore
from featurestore.downloads.spacy_model import default_model
from featurestore.parallel.workers import core_count
from featurestore.readers.corpus.plain_text import read_passages
from featurestore.readers.files import Reading

_STORED = """
    SELECT t.head, a.form, a.lemma, a.universal_tag, a.tag
    FROM store.sentences AS s
    CROSS JOIN unnest(s.heads, s.analysis_ids) WITH ORDINALITY AS t (head, analysis_id, place)
    JOIN store.analyses AS a ON a.id = t.analysis_id
    ORDER BY s.id, t.place
"""


def parse_with_spacy(files: list[Path], exclude: list[str]) -> list:
    import spacy

    texts = [passage.text for file in files for passage in read_passages(file, Reading(), True)]
    pipeline = spacy.load(default_model(), exclude=exclude)
    return list(pipeline.pipe(texts, n_process=core_count(), batch_size=64))


def agreement(documents: list, stored: list) -> float:
    """The share of tokens with the same head, form, lemma and tags."""
    theirs = [
        (
            0 if token.head.i == token.i else token.head.i - sentence.start + 1,
            *(token.text, token.lemma_.lower(), token.pos_, token.tag_),
        )
        for document in documents
        for sentence in document.sents
        for token in sentence
    ]
    return sum(tuple(a) == b for a, b in zip(stored, theirs, strict=True)) / len(theirs)


def articles(data: Path, count: int) -> list[Path]:
    return sorted((data / "text" / "craft").iterdir())[:count]


def load(server_url: str | None, files: list[Path]) -> tuple[list, float]:
    """The stored tokens, and the seconds that loading took."""
    default_model()
    with scratch_database(server_url) as url, FeatureStore(url) as store:
        _, seconds = timed(store.load_corpus, files)
        return store.database.fetch(_STORED), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", help="a server on which databases may be created")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--files", type=int, default=40, help="how many of CRAFT's articles")
    arguments = parser.parse_args()
    files = articles(arguments.data, arguments.files)
    stored, ours = load(arguments.db, files)
    print_table(("baseline", "its tokens a second", "ours", "ratio", "tokens that agree"))
    for name, exclude in (("stock", []), ("without named entities", ["ner"])):
        documents, seconds = timed(parse_with_spacy, files, exclude)
        rates = (f"{len(stored) / taken:,.0f}" for taken in (seconds, ours))
        print_row(name, *rates, f"{seconds / ours:.2f}×", f"{agreement(documents, stored):.3%}")


if __name__ == "__main__":
    main()
