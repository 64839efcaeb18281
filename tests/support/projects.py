"""A small project on disk, with every kind of entry."""

from tests.support import stores
from tests.support.corpora import write

PROJECT = """
name = "small"

[sources.rules]
kind = "pivot"

[sources.news]
kind = "corpus"
paths = "news"

[sources.counts]
kind = "frequencies"
paths = ["counts.txt"]

[sources.words]
kind = "translations"
paths = "dictionaries"

[groups.shape]
python = "groups.py"

[groups.ends]
function = "ends"
sql = "ends.sql"
reads = []

[sets.seen]
pairs = "pairs.tsv"
groups = ["pattern", "ends"]

[sets.spelled]
pairs = "pairs.tsv"
groups = ["paraphrase", "shape"]

[models.seen]
kind = "linear"
ablation = "none"
"""
GROUPS = """
from featurestore import feature_group

@feature_group({"shape_length": (int, "The length of x.")})
def shape(pairs):
    return {"shape_length": pairs.x.str.len()}
"""
ENDS = """
CREATE OR REPLACE FUNCTION ends(x text, y text) RETURNS TABLE (same_end boolean)
LANGUAGE sql IMMUTABLE AS $$ SELECT x LIKE '%' || right(y, 2) $$;
"""


def write_project(folder):
    write(folder / "news", "monday.conllu", stores.corpus(10, 40))
    write(folder, "counts.txt", stores.counts(10))
    write(folder / "dictionaries", "en-de.txt", stores.dictionary(10))
    write(folder / "dictionaries", "en-nl.txt", stores.dictionary(11))
    write(folder, "groups.py", GROUPS)
    write(folder, "ends.sql", ENDS)
    stores.write_pairs(folder, "pairs.tsv", stores.rhymes()[1])
    return write(folder, "featurestore.toml", PROJECT)


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


def titles(changes):
    return [change.title for change in changes]
