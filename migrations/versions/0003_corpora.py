"""Relabel conjuncts and respell brackets in the corpora.

Format 0001 added a cc word to the label of its head, and kept escapes such as -LRB- in all but
trees. This rewrites the sentences that are affected, and then patches what is counted from them.
The rules are copied here, so that later changes to the loader cannot alter this step.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

import psycopg
from alembic import op

revision = "0003"
down_revision = "0002"

Connection = psycopg.Connection[Any]

_MARKED_BY = {"nmod": "case", "obl": "case", "conj": "cc", "advcl": "mark", "acl": "mark"}
_ESCAPES = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}
_ESCAPES |= {r"\/": "/", r"\*": "*"}
_ESCAPE = r"-[lr][rsc]b-|\\[/*]"

_WORK_TABLES = """
    CREATE TEMP TABLE merged_words (old_id integer PRIMARY KEY, new_id integer);
    CREATE TEMP TABLE new_sentences (id integer, word_ids integer[], label_ids integer[]);
"""
_CANDIDATES = """
    SELECT id, word_ids, heads, label_ids FROM store.sentences
    WHERE id > %s AND (%s = ANY(label_ids) OR word_ids && %s::integer[]) ORDER BY id LIMIT 5000
"""
# Each changed edge takes 1 from its two old contexts, and adds 1 to its two new ones.
_PATCH_CONTEXTS = """
    CREATE TEMP TABLE changes AS
    WITH runs AS MATERIALIZED (
        SELECT ARRAY(SELECT DISTINCT segment FROM store.postings ORDER BY 1) AS starts
    )
    SELECT c.word_id, runs.starts[width_bucket(s.id, runs.starts)] AS segment, s.source_id,
        c.other::bigint << 32 | (c.label::bigint << 1) | c.is_dependent AS key, c.count
    FROM runs, new_sentences AS n JOIN store.sentences AS s USING (id),
        LATERAL (
            SELECT i FROM (SELECT generate_subscripts(s.heads, 1) AS i) AS token
            WHERE s.heads[i] > 0 AND (s.label_ids[i], s.word_ids[i], s.word_ids[s.heads[i]])
                <> (n.label_ids[i], n.word_ids[i], n.word_ids[s.heads[i]])
        ) AS edge,
        LATERAL (
            VALUES (s.word_ids[i], s.word_ids[s.heads[i]], s.label_ids[i], 1, -1),
                (s.word_ids[s.heads[i]], s.word_ids[i], s.label_ids[i], 0, -1),
                (n.word_ids[i], n.word_ids[s.heads[i]], n.label_ids[i], 1, 1),
                (n.word_ids[s.heads[i]], n.word_ids[i], n.label_ids[i], 0, 1)
        ) AS c (word_id, other, label, is_dependent, count);

    CREATE TEMP TABLE new_contexts AS
    SELECT word_id, segment, source_id, patched.*
    FROM (
        SELECT word_id, segment, source_id, array_agg(key) AS keys, array_agg(count) AS counts
        FROM changes GROUP BY 1, 2, 3
    ) AS change
    LEFT JOIN store.contexts AS old USING (word_id, segment, source_id),
    LATERAL (
        SELECT array_agg(key ORDER BY key) AS keys, array_agg(count ORDER BY key) AS counts
        FROM (
            SELECT key, sum(count)::bigint AS count
            FROM unnest(old.keys || change.keys, old.counts || change.counts::bigint[])
                AS entry (key, count)
            GROUP BY key HAVING sum(count) > 0
        ) AS summed
    ) AS patched;
    DELETE FROM store.contexts
    WHERE (word_id, segment) IN (SELECT word_id, segment FROM new_contexts);
    INSERT INTO store.contexts (word_id, segment, source_id, keys, counts)
    SELECT * FROM new_contexts WHERE keys IS NOT NULL;

    DELETE FROM store.context_vectors WHERE word_id IN (SELECT word_id FROM new_contexts);
    INSERT INTO store.context_vectors (word_id, total, squares, keys, counts)
    SELECT word.word_id, vector.*
    FROM (SELECT DISTINCT word_id FROM new_contexts) AS word, LATERAL (
        SELECT sum(count::float8), sum(count::float8 * count),
            array_agg(key ORDER BY key) AS keys, array_agg(count ORDER BY key)
        FROM (
            SELECT key, sum(count)::bigint AS count
            FROM (
                SELECT unnest(keys) AS key, unnest(counts) AS count
                FROM store.contexts WHERE word_id = word.word_id
            ) AS entry
            GROUP BY key HAVING sum(count) >= 3
        ) AS summed
    ) AS vector
    WHERE vector.keys IS NOT NULL;

    UPDATE store.sentences AS s SET word_ids = n.word_ids, label_ids = n.label_ids
    FROM new_sentences AS n WHERE s.id = n.id;
"""
_MERGE_WORDS = """
    CREATE TEMP TABLE new_postings AS
    SELECT coalesce(new_id, word_id) AS word_id, segment, source_id,
        (sum(occurrences) FILTER (WHERE place = 1))::bigint AS occurrences,
        array_agg(DISTINCT sentence_id ORDER BY sentence_id) AS sentence_ids
    FROM store.postings LEFT JOIN merged_words ON word_id = old_id,
        unnest(sentence_ids) WITH ORDINALITY AS listed (sentence_id, place)
    WHERE word_id IN (SELECT unnest(ARRAY[old_id, new_id]) FROM merged_words)
    GROUP BY 1, 2, 3;
    DELETE FROM store.postings
    WHERE word_id IN (SELECT unnest(ARRAY[old_id, new_id]) FROM merged_words);
    INSERT INTO store.postings (word_id, segment, source_id, occurrences, sentence_ids)
    TABLE new_postings;
    UPDATE store.analyses SET word_id = new_id FROM merged_words WHERE word_id = old_id;
    DELETE FROM store.words WHERE id IN (SELECT old_id FROM merged_words);
"""
# store.paths records what materializing found. The functions of format 0001 are still installed,
# and find the new paths, unless a side has a word that a tokeniser may split. The records of such
# pairs are left for the next materializing to write.
_RENEW_PATHS = r"""
    DELETE FROM store.paths
    WHERE x || ' ' || y ~ '[^ ][!-/:-@[-^`{-~\u00a1-\u00bf\u00d7\u00f7\u2010-\u22ff]'
        '|[!-/:-@[-^`{-~\u00a1-\u00bf\u00d7\u00f7\u2010-\u22ff][^ ]'
        '|[0-9]([ap]m|[mk]g|ml|[mckn]m|ft|lbs?|oz|mph|[kmgt]b|[kmg]?hz)( |$)'
        '|(^| )(cannot|(gon|wan)na|(got|haf|out)ta|(lem|gim)me|dunno|im|ive|(you|they)re|thats'
        '|(ai|are|ca|could|did|do|does|had|has|have|is|should|was|were|wo|would)nt)( |$)';
    CREATE TEMP TABLE old_paths AS
    SELECT DISTINCT x, y, source_id FROM store.paths
    WHERE path ~ '[<>]conj|-[lr][rsc]b-|\\[/*]'
        OR (x || y ~ '[][(){}/*]' AND EXISTS (TABLE merged_words));
    DELETE FROM store.paths WHERE (x, y, source_id) IN (TABLE old_paths);
"""
_FIND_PATHS = """
    SET LOCAL featurestore.max_shared_sentences = 2147483647;
    INSERT INTO store.paths (x, y, source_id, path, sentences)
    SELECT x, y, found.*
    FROM (SELECT x, y, array_agg(source_id) AS sources FROM old_paths GROUP BY x, y) AS pair,
        engine.pair_pattern(x, y, true) AS p,
        unnest(p.path_sources, p.path_texts, p.path_sentences) AS found (source_id, path, sentences)
    WHERE found.source_id = ANY(pair.sources);
    SET LOCAL featurestore.max_shared_sentences TO DEFAULT;
"""
_CLEAN_UP = """
    DROP TABLE merged_words, new_sentences, changes, new_contexts, new_postings, old_paths
"""


def upgrade() -> None:
    connection = op.get_bind().connection.driver_connection
    assert isinstance(connection, psycopg.Connection)
    if not connection.execute("SELECT 1 FROM store.sentences LIMIT 1").fetchone():
        return
    # PostgreSQL hashes a bigint by XOR of its halves, under which context keys collide.
    connection.execute("SET LOCAL enable_hashagg = off; SET LOCAL jit = off")
    connection.execute("SET LOCAL standard_conforming_strings = on")
    connection.execute(_WORK_TABLES)
    _find_new_sentences(connection)
    connection.execute("ANALYZE merged_words, new_sentences")
    connection.execute(_PATCH_CONTEXTS)
    connection.execute("SET LOCAL enable_hashagg TO DEFAULT")
    connection.execute(_MERGE_WORDS)
    _respell_analyses(connection)
    connection.execute(_RENEW_PATHS)
    if connection.execute("SELECT 1 FROM old_paths LIMIT 1").fetchone():
        connection.execute(_FIND_PATHS)
    connection.execute(_CLEAN_UP)


def _unescape(text: str) -> str:
    return re.sub(_ESCAPE, lambda match: _ESCAPES[match[0].lower()], text, flags=re.I | re.A)


def _respell_analyses(connection: Connection) -> None:
    rows = connection.execute(
        "SELECT id, form, lemma FROM store.analyses WHERE form ~* %s OR lemma ~ %s", [_ESCAPE] * 2
    )
    connection.cursor().executemany(
        "UPDATE store.analyses SET form = %s, lemma = %s WHERE id = %s",
        [(_unescape(form), lemma and _unescape(lemma), key) for key, form, lemma in rows],
    )


def _respell_words(connection: Connection) -> dict[int, int]:
    """Rename each escaped word, or note that it merges with another. Returns their new ids."""
    new_ids = {}
    escaped = connection.execute("SELECT id, word FROM store.words WHERE word ~ %s", [_ESCAPE])
    for old_id, word in escaped.fetchall():
        plain = _unescape(word)
        twin = connection.execute("SELECT id FROM store.words WHERE word = %s", [plain]).fetchone()
        if twin:
            connection.execute("INSERT INTO merged_words VALUES (%s, %s)", [old_id, twin[0]])
        else:
            connection.execute("UPDATE store.words SET word = %s WHERE id = %s", [plain, old_id])
        new_ids[old_id] = twin[0] if twin else old_id
    return new_ids


def _find_new_sentences(connection: Connection) -> None:
    """Fill new_sentences with the words and labels of each sentence that changes."""
    labels: dict[int, str] = dict(connection.execute("SELECT id, label FROM store.edge_labels"))
    label_ids = {label: key for key, label in labels.items()}
    escaped = connection.execute("SELECT id, word FROM store.words WHERE word ~ %s", [_ESCAPE])
    old_spellings: dict[int, str] = dict(escaped.fetchall())
    new_ids = _respell_words(connection)

    @cache
    def old_spelling(word_id: int) -> str:
        query = "SELECT word FROM store.words WHERE id = %s"
        return old_spellings.get(word_id) or connection.execute(query, [word_id]).fetchall()[0][0]

    def label_id(label: str) -> int:
        if label not in label_ids:
            [[label_ids[label]]] = connection.execute(
                "INSERT INTO store.edge_labels (id, label) "
                "SELECT max(id) + 1, %s FROM store.edge_labels RETURNING id",
                [label],
            )
        return label_ids[label]

    last, wanted = 0, [label_ids.get("cc", 0), list(new_ids)]
    while rows := connection.execute(_CANDIDATES, [last, *wanted], binary=True).fetchall():
        last, changed = rows[-1][0], []
        for sentence_id, words, heads, old_labels in rows:
            names = [labels[label] for label in old_labels]
            new_labels = old_labels.copy()
            for token, relation, old, new in _marked(names, [head - 1 for head in heads]):
                if old != new or any(words[marker] in new_ids for marker in old):
                    suffix = "".join(f"_{old_spelling(words[marker])}" for marker in old)
                    added = [_unescape(old_spelling(words[marker])) for marker in new]
                    name = names[token].removesuffix(suffix)
                    if name.partition(":")[0] == relation:
                        new_labels[token] = label_id("_".join([name, *added]))
            new_words = [new_ids.get(word, word) for word in words]
            if new_labels != old_labels or new_words != words:
                changed.append((sentence_id, new_words, new_labels))
        with connection.cursor().copy("COPY new_sentences FROM STDIN (FORMAT binary)") as copy:
            copy.set_types(["int4", "int4[]", "int4[]"])
            for row in changed:
                copy.write_row(row)


def _marked(labels: list[str], heads: list[int]) -> Iterator[tuple[int, str, list[int], list[int]]]:
    """Each token that has markers: its relation, its markers in format 0001, and its new ones."""
    relations = [label.partition("_")[0].partition(":")[0] for label in labels]
    children = defaultdict(list)
    for token, head in enumerate(heads):
        if head >= 0:
            children[head].append(token)
    old: dict[int, list[int]] = defaultdict(list)
    new: dict[int, list[int]] = defaultdict(list)
    for token, (label, head) in enumerate(zip(labels, heads, strict=True)):
        if label not in ("case", "mark", "cc") or head < 0:
            continue
        markers = [token, *(child for child in children[token] if labels[child] == "fixed")]
        owner = head
        if label == "cc" and head < token:
            later = (child for child in children[head] + children[heads[head]] if child > token)
            owner = next((child for child in later if relations[child] == "conj"), -1)
        for found, marked in ((old, head), (new, owner)):
            if marked >= 0 and _MARKED_BY.get(relations[marked]) == label:
                found[marked] += markers
    for token in sorted(old.keys() | new.keys()):
        yield token, relations[token], sorted(old[token]), sorted(new[token])
