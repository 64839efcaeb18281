"""Tables of pairs: x, y, and what y is to x."""

from pathlib import Path

from featurestore.errors import FeatureStoreError, InputError, excerpt
from featurestore.readers.files import Reading
from featurestore.readers.pairs.columns import name_key, unescape_formulas
from featurestore.readers.pairs.files import read_pair_file
from featurestore.readers.pairs.roles import FileFormat, listing
from featurestore.readers.thesauri.concepts import RELATION_OF_LABEL, Thesaurus

# The columns of an exported lexicon, whose cells are escaped for spreadsheets.
EXPORTED_COLUMNS = ("x", "y", "relation", "score")
_OTHER_NAMES = {
    "synonym": "synonyms syn same sameas use usefor uf altlabel",
    "broader": "broaderterm bt hypernym hyper isa parent subclassof",
    "narrower": "narrowerterm nt hyponym hypo child",
    "opposite": "antonym ant",
    "related": "relatedterm rt seealso partof haspart meronym holonym",
    "unrelated": "",
}
_RELATIONS = {
    name_key(name): relation
    for label, relation in RELATION_OF_LABEL.items()
    for name in (relation, label, f"skos:{relation}", *_OTHER_NAMES[relation].split())
}
_EXPECTED = listing(list(RELATION_OF_LABEL.values()), "or")


def relation_named(name: str) -> str | None:
    """The relation that a name such as BT, hypernym or forward stands for."""
    return _RELATIONS.get(name_key(name))


def checked_relation(name: str) -> str:
    if relation := relation_named(name):
        return relation
    raise FeatureStoreError(f"--relation is {_EXPECTED}, not {excerpt(name)}.")


def read_table(
    path: Path,
    reading: Reading,
    thesaurus: Thesaurus,
    form: FileFormat,
    default: str | None,
    *,
    exported: bool,
) -> str:
    """Add a table's pairs, and say how it was read. Rows without a relation get `default`."""
    file = read_pair_file(path, form)
    pairs = file.table
    if not default and pairs["label"].null_count == len(pairs):
        problem = (
            "found no column of relations. Say what the second term is to the first with "
            f"--relation: {_EXPECTED}"
        )
        raise InputError(path, None, problem)
    relations = {name: relation_named(name) for name in pairs["label"].unique().to_pylist() if name}
    sides = [unescape_formulas(pairs[side]) if exported else pairs[side] for side in "xy"]
    columns = (column.to_pylist() for column in (*sides, pairs["label"], pairs["line"]))
    for x, y, name, line in zip(*columns, strict=True):
        relation = relations[name] if name else default
        if not (x and y):
            reading.reject(path, line, f"expected two terms, found {excerpt(x or y)} alone")
        elif relation:
            thesaurus.link(thesaurus.bare_term(x), relation, thesaurus.bare_term(y))
        else:
            problem = (
                f"expected the relation {_EXPECTED}, found {excerpt(name) if name else 'none'}. "
                "If the columns are in another order, give it, as in --columns x,label,y"
            )
            reading.reject(path, line, problem)
    return f"a table of pairs: {file.reading}"
