"""WordNet finds phrases inflected on any word, and each of its tables has source_id in its key.

The index and the exception lists were never stored, so they are recovered from the terms. The
loader's own code then derives the terms, entries and taxonomy again. A later change to the columns
of those three tables must move that step into its own migration.

A source's files also get the hashes that recognise an edited copy.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_KEYS = {
    "synsets": "id",
    "wordnet_pointers": "id",
    "wordnet_entries": "id",
    "wordnet_taxonomy": "entry_id",
    "wordnet_terms": "term",
}
# No query filters on these columns, and their statistics took most of ANALYZE's time.
_WITHOUT_STATISTICS = {
    "synsets": "lemmas definition",
    "wordnet_entries": "synset_ids x_keys y_keys",
    "wordnet_taxonomy": "senses ancestor_ids ancestor_places whole_ids form_ids gloss_ids",
}
# The rules that made the stored terms: a suffix, and the base form's ending that it replaces.
_SUFFIX_RULES = {
    "n": "s: ses:s ves:f xes:x zes:z ches:ch shes:sh men:man ies:y",
    "v": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "a": "er: est: er:e est:e",
    "r": "",
}
_REPLACED_FUNCTIONS = ("engine.wordnet_entry(text)", "engine.unmatched(text[], text[], text[])")
_EMPTY_CALLERS = sa.text("""
    SELECT DISTINCT format(
        'CREATE OR REPLACE FUNCTION %s.%I(%s) RETURNS %s LANGUAGE plpgsql AS ''BEGIN END''',
        p.pronamespace::regnamespace, p.proname,
        pg_get_function_arguments(p.oid), pg_get_function_result(p.oid)
    )
    FROM pg_depend AS d JOIN pg_proc AS p ON d.classid = 'pg_proc'::regclass AND d.objid = p.oid
    WHERE d.refobjid = to_regprocedure(:function)
        AND p.pronamespace::regnamespace::text || '.' || p.proname
            IN ('engine.taxonomy_side', 'features.overlap', 'features.alignment')
""")

# Each lemma's synsets, in one part of speech.
Senses = dict[str, list[int]]


def upgrade() -> None:
    # What tells an edited file from another file of the same name. Earlier loads have neither.
    op.execute("ALTER TABLE store.source_files ADD folder_hash text, ADD line_hashes bigint[]")
    _retire_functions()
    for table, columns in _WITHOUT_STATISTICS.items():
        for column in columns.split():
            op.execute(f"ALTER TABLE store.{table} ALTER {column} SET STATISTICS 0")
    source_id = op.get_bind().scalar(sa.text("SELECT source_id FROM store.synsets LIMIT 1"))
    for table in _KEYS:
        op.drop_constraint(f"{table}_pkey", table, schema="store")
    if source_id is not None:
        _derive_again(source_id)
    for table, key in _KEYS.items():
        op.create_primary_key(f"{table}_pkey", table, [key, "source_id"], schema="store")
        if source_id is not None:
            op.execute(f"ANALYZE store.{table}")


def _retire_functions() -> None:
    """Empty our callers of two functions, so that those can go. Reapplying sql/ restores them."""
    connection = op.get_bind()
    for function in _REPLACED_FUNCTIONS:
        for statement in connection.scalars(_EMPTY_CALLERS, {"function": function}).all():
            connection.exec_driver_sql(statement)
        op.execute(f"DROP FUNCTION IF EXISTS {function}")
    if connection.scalar(sa.text("SELECT to_regproc('engine.wordnet_verdict')")):
        op.execute("ALTER FUNCTION engine.wordnet_verdict RENAME TO wordnet_relations")


def _derive_again(source_id: int) -> None:
    import pyarrow as pa

    from featurestore.db.binary_copy import copy_binary
    from featurestore.readers.wordnet import WordNet
    from featurestore.sources.wordnet.entries import derived_tables

    synsets = _rows("SELECT pos, lemmas, definition FROM store.synsets ORDER BY id")
    pointers = _rows(
        "SELECT synset_id, target_id, pointer, target_lemma FROM store.wordnet_pointers"
    )
    senses, exceptions = _recover(synsets)
    index = [(lemma, pos, ids) for pos in senses for lemma, ids in senses[pos].items()]
    text, number = pa.string(), pa.int64()

    def table(rows: list[Any], **types: pa.DataType) -> pa.Table:
        return pa.table([[row[at] for row in rows] for at in range(len(types))], pa.schema(types))

    wordnet = WordNet(
        table(synsets, pos=text, lemmas=pa.list_(text), definition=text),
        table(pointers, synset_id=number, target_id=number, pointer=text, target_lemma=text),
        table(index, lemma=text, pos=text, synset_ids=pa.list_(number)),
        exceptions,
    )
    op.execute("TRUNCATE store.wordnet_terms, store.wordnet_entries, store.wordnet_taxonomy")
    for name, rows in derived_tables(wordnet):
        source_ids = pa.repeat(source_id, rows.num_rows)
        copy_binary(op.get_bind(), name, rows.append_column("source_id", source_ids))


def _rows(query: str) -> list[Any]:
    return [tuple(row) for row in op.get_bind().execute(sa.text(query))]


def _recover(synsets: list[Any]) -> tuple[dict[str, Senses], dict[str, dict[str, list[str]]]]:
    """By part of speech, an index and an exception list that give the stored terms."""
    # form_ids number the words in the order in which the synsets first have them.
    words = list(dict.fromkeys(chain.from_iterable(lemmas for _, lemmas, _ in synsets)))
    entries = {
        entry_id: (synset_ids, {words[form] for form in form_ids if form < len(words)})
        for entry_id, synset_ids, form_ids in _rows(
            "SELECT e.id, e.synset_ids, t.form_ids FROM store.wordnet_entries AS e "
            "JOIN store.wordnet_taxonomy AS t ON t.entry_id = e.id"
        )
    }
    terms = _rows("SELECT replace(term, '_', ' '), entry_id FROM store.wordnet_terms")
    stored = {term: entries[entry_id] for term, entry_id in terms}

    # A lemma's own synsets come first among its entry's, in the order of its senses.
    senses: dict[str, Senses] = {pos: {} for pos in _SUFFIX_RULES}
    for word in words:
        for synset_id in stored.get(word, ((), ()))[0]:
            pos, lemmas, _ = synsets[synset_id]
            if word in lemmas:
                senses[pos].setdefault(word, []).append(synset_id)

    regular = {pos: _regular_forms(senses[pos], pos) for pos in senses}
    exceptions: dict[str, dict[str, list[str]]] = {pos: {} for pos in senses}
    for term in dict.fromkeys(chain(stored, *regular.values())):
        synset_ids, forms = stored.get(term, ([], set()))
        found: dict[str, list[int]] = {}
        for synset_id in synset_ids:
            found.setdefault(synsets[synset_id][0], []).append(synset_id)
        explained = {
            pos: bases
            for pos in senses
            if forms.issuperset(bases := regular[pos].get(term, ()))
            and _synsets_of(bases, senses[pos]) == found.get(pos, [])
        }
        unexplained = forms.difference(*explained.values())
        for pos in [pos for pos in senses if pos not in explained]:
            bases = _base_forms(term, forms, unexplained, senses[pos], found.get(pos, []))
            exceptions[pos][term] = explained[pos] = bases
            unexplained -= set(bases)
        # What is left has no synset of its own, as programme beside program. Most are verbs.
        for pos in "vnar" if unexplained else ():
            needed = forms.difference(*(explained[other] for other in explained if other != pos))
            bases = _base_forms(term, forms, needed, senses[pos], found.get(pos, []))
            if unexplained.intersection(bases):
                exceptions[pos][term] = explained[pos] = bases
                unexplained -= set(bases)
    return senses, exceptions


def _regular_forms(senses: Senses, pos: str) -> dict[str, list[str]]:
    """The base forms that each spelling would have without exceptions."""
    forms = defaultdict(list, {lemma: [lemma] for lemma in senses})
    for suffix, ending in (rule.split(":") for rule in _SUFFIX_RULES[pos].split()):
        for lemma in senses:
            if lemma.endswith(ending):
                forms[lemma.removesuffix(ending) + suffix].append(lemma)
    return forms


def _synsets_of(forms: Iterable[str], senses: Senses) -> list[int]:
    return list(dict.fromkeys(synset_id for form in forms for synset_id in senses[form]))


def _base_forms(
    term: str, forms: set[str], needed: set[str], senses: Senses, synset_ids: list[int]
) -> list[str]:
    """The term, the needed forms and as few others as give these synsets, in their order."""
    waiting = sorted(f for f in forms if f in senses and set(senses[f]) <= set(synset_ids))
    chosen: list[str] = []

    def rank(form: str) -> tuple[bool, bool, bool]:
        listed = _synsets_of([*chosen, form], senses)
        return listed != synset_ids[: len(listed)], form != term, form not in needed

    while waiting:
        form = min(waiting, key=rank)
        waiting.remove(form)
        if form in {term, *needed} or set(senses[form]) - set(_synsets_of(chosen, senses)):
            chosen.append(form)
    return chosen
