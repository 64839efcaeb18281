"""Corpora to load, and a store's corpus tables in terms that do not depend on ids."""

from collections import Counter

from hypothesis import strategies as st


def conll(*sentences):
    """CoNLL-U for sentences such as "dogs/2/nsubj bark/0/root"."""
    blocks = []
    for sentence in sentences:
        tokens = [token.rsplit("/", 2) for token in sentence.split(" ")]
        blocks += [
            f"{number}\t{form}\t_\t_\t_\t_\t{head}\t{relation}\t_\t_\n"
            for number, (form, head, relation) in enumerate(tokens, 1)
        ]
        blocks.append("\n")
    return "".join(blocks)


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@st.composite
def sentences(draw):
    """Any forest, over so few words and relations that contexts recur."""
    order = draw(st.permutations(range(1, draw(st.integers(1, 6)) + 1)))
    heads = {at: draw(st.sampled_from([*order[:place], 0])) for place, at in enumerate(order)}
    words = st.sampled_from(["a", "A", "b", "of", "é", "é"])
    relations = st.sampled_from(["nmod", "case", "fixed", "OBL:x", "conj", "cc", "cc:preconj"])
    return " ".join(f"{draw(words)}/{heads[at]}/{draw(relations)}" for at in sorted(order))


def query(store, sql):
    with store.engine.connect() as connection:
        return [tuple(row) for row in connection.exec_driver_sql(sql)]


def stored_sentences(store):
    """Each sentence as (word, head, label) triples, in order."""
    words = dict(query(store, "SELECT id, word FROM store.words"))
    labels = dict(query(store, "SELECT id, label FROM store.edge_labels"))
    rows = query(store, "SELECT word_ids, heads, label_ids FROM store.sentences ORDER BY id")
    return [
        [(words[word], head, labels[label]) for word, head, label in zip(*row, strict=True)]
        for row in rows
    ]


def stored_contexts(store, table):
    """Counts by (word, label, gov or dep, other word)."""
    words = dict(query(store, "SELECT id, word FROM store.words"))
    labels = dict(query(store, "SELECT id, label FROM store.edge_labels"))
    found = Counter()
    for word, keys, counts in query(store, f"SELECT word_id, keys, counts FROM store.{table}"):
        assert keys
        assert keys == sorted(set(keys))
        for key, count in zip(keys, counts, strict=True):
            label, side = labels[(key & 0xFFFFFFFF) >> 1], "dep" if key & 1 else "gov"
            found[words[word], label, side, words[key >> 32]] += count
    return dict(found)
