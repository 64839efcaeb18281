"""Corpus tables as format 0001 wrote them, to test their migration."""

from collections import Counter, defaultdict

import psycopg

from tests.reference.corpus import MARKERS
from tests.reference.files import lines, normal_form

TABLES = ["words", "edge_labels", "analyses", "sentences", "postings", "contexts"]
TABLES += ["context_vectors", "paths"]
RECORD_PATHS = """
    INSERT INTO store.paths (x, y, source_id, path, sentences)
    SELECT x, y, found.* FROM unnest(%s::text[], %s::text[]) AS pair (x, y),
        engine.pair_pattern(x, y, true) AS p,
        unnest(p.path_sources, p.path_texts, p.path_sentences) AS found
"""


def old_sentences(path):
    """(form, head, label) for each token. A marker always joined the label of its own head."""
    for block in "\n".join(lines(path)).strip().split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n")]
        tokens = {int(row[0]): (row[1], int(row[6]), row[7].lower()) for row in rows}
        sentence = []
        for place, (form, head, relation) in tokens.items():
            marker = MARKERS.get(relation.partition(":")[0])
            cues = [at for at, token in tokens.items() if token[1:] == (place, marker)]
            cues += [at for at, (_, up, name) in tokens.items() if up in cues and name == "fixed"]
            words = [normal_form(tokens[cue][0]) for cue in sorted(cues)]
            sentence.append((form, head, "_".join([relation, *words])))
        yield sentence


def replace_corpora(url, files, pairs):
    """Make the files the runs of a store's first corpus, and record these pairs' paths."""
    words, labels = (defaultdict(lambda: len(words) + 1), defaultdict(lambda: len(labels) + 1))
    rows, summed = defaultdict(list), defaultdict(Counter)
    with psycopg.connect(url) as connection:
        [[source]] = connection.execute("SELECT min(id) FROM store.sources WHERE kind = 'corpus'")

        def add(table, **values):
            rows[table].append(values)
            return len(rows[table])

        for file in files:
            run = {"source_id": source, "segment": len(rows["sentences"]) + 1}
            places, contexts = defaultdict(list), defaultdict(Counter)
            for sentence in old_sentences(file):
                forms, heads, names = zip(*sentence, strict=True)
                word_ids = [words[normal_form(form)] for form in forms]
                label_ids = [labels[name] for name in names]
                analysis_ids = [
                    add("analyses", source_id=source, word_id=word, occurrences=1, form=form)
                    for word, form in zip(word_ids, forms, strict=True)
                ]
                arrays = {"word_ids": word_ids, "heads": list(heads), "label_ids": label_ids}
                number = add("sentences", source_id=source, analysis_ids=analysis_ids, **arrays)
                for word, head, label in zip(word_ids, heads, label_ids, strict=True):
                    places[word].append(number)
                    if head:
                        contexts[word][word_ids[head - 1] << 32 | label << 1 | 1] += 1
                        contexts[word_ids[head - 1]][word << 32 | label << 1] += 1
            for word, found in places.items():
                ids = sorted(set(found))
                add("postings", word_id=word, occurrences=len(found), sentence_ids=ids, **run)
            for word, counts in contexts.items():
                add("contexts", word_id=word, **arrays_of(counts), **run)
                summed[word] += counts
        for word, counts in summed.items():
            if kept := {key: count for key, count in counts.items() if count >= 3}:
                sums = {"total": sum(kept.values()), "squares": sum(n * n for n in kept.values())}
                add("context_vectors", word_id=word, **sums, **arrays_of(kept))
        rows["words"] = [{"word": word} for word in words]
        rows["edge_labels"] = [{"label": label} for label in labels]

        for table in TABLES:
            connection.execute(f"DELETE FROM store.{table}")
        for table, values in rows.items():
            if "word_id" not in values[0] or table == "analyses":
                values = [{"id": number, **row} for number, row in enumerate(values, 1)]
            statement = f"COPY store.{table} ({', '.join(values[0])}) FROM STDIN"
            with connection.cursor().copy(statement) as copy:
                for row in values:
                    copy.write_row(list(row.values()))
        connection.execute(RECORD_PATHS, [list(side) for side in zip(*pairs, strict=True)])


def arrays_of(counts):
    return {"keys": sorted(counts), "counts": [counts[key] for key in sorted(counts)]}
