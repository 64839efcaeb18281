-- What the store knows about a word or a phrase, in words rather than ids.
{% set cut_off = generate.min_context_count %}

CREATE OR REPLACE FUNCTION features.counts(phrase text)
RETURNS TABLE (occurrences bigint, sentences bigint, contexts integer)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 1 SET jit = off
BEGIN ATOMIC
    SELECT
        count(*) AS occurrences,
        count(DISTINCT o.sentence_id) AS sentences,
        (
            SELECT v.size
            FROM engine.distributional_side(
                engine.stand_in(engine.phrase(phrase)), {{ cut_off }}
            ) AS v
        ) AS contexts
    FROM engine.lattice(engine.phrase(phrase), '') AS l
    CROSS JOIN LATERAL engine.lattice_occurrences(l.token_ids, l.starts, l.stops) AS o
    WHERE {{ generate.snapshot_is_readable }};
END;
COMMENT ON FUNCTION features.counts(text) IS
'How often a word or phrase occurs in the corpora, however they were tokenised, in how many
sentences, and how many contexts its vector has.';

CREATE OR REPLACE VIEW features.words AS
SELECT
    known.word,
    (SELECT f.frequency::double precision FROM engine.frequency(known.word) AS f) AS frequency,
    (SELECT c.occurrences::bigint FROM engine.corpus_count(known.word) AS c) AS occurrences,
    CASE
        WHEN engine.may_split(known.word)
            THEN (
                SELECT coalesce(cardinality(side.sentence_ids), 0)
                FROM engine.pattern_side(known.word) AS side
            )
        ELSE (
            SELECT coalesce(sum(cardinality(p.sentence_ids)), 0) FROM engine.corpus_postings() AS p
            WHERE p.word_id = known.id
        )
    END AS sentences,
    CASE
        WHEN engine.may_split(known.word) OR (SELECT engine.vector_state()) IS NULL
            THEN (SELECT v.size FROM engine.distributional_side(known.word, {{ cut_off }}) AS v)
        ELSE coalesce((
            SELECT cardinality(v.keys) FROM engine.corpus_context_vectors() AS v
            WHERE v.word_id = known.id
        ), 0)
    END AS contexts
FROM (
    SELECT
        w.word,
        w.id
    FROM store.words AS w
    WHERE EXISTS (SELECT 1 FROM engine.corpus_postings() AS p WHERE p.word_id = w.id)
    UNION ALL
    SELECT DISTINCT
        f.word,
        NULL::integer AS id
    FROM store.frequencies AS f
    WHERE
        {{ generate.in_force("f.source_id") }}
        AND NOT EXISTS (
            SELECT 1 FROM store.words AS w
            INNER JOIN engine.corpus_postings() AS p ON w.id = p.word_id
            WHERE w.word = f.word
        )
) AS known
WHERE {{ generate.snapshot_is_readable }};
CALL engine.describe(
    'features.words',
    'Each token of the corpora and word of the frequency lists. features.counts takes any phrase.',
    'word: The word, in normal form.',
    'frequency: Its sum over the frequency lists or, when none is loaded, its occurrences.',
    'occurrences: Its occurrences in the corpora, whole or split.',
    'sentences: The sentences of the corpora that hold it.',
    'contexts: Its distinct contexts that were seen at least {{ cut_off }} times.'
);

-- A key of store.contexts, spelled out. A part that a query ignores is not looked up.
CREATE OR REPLACE FUNCTION engine.context_parts(key bigint)
RETURNS TABLE (context text, relation text, role text, other_word text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        parts.relation || ':' || left(parts.role, 3) || ':' || parts.other_word AS context,
        parts.relation,
        parts.role,
        parts.other_word
    FROM (
        SELECT
            (
                SELECT l.label FROM store.edge_labels AS l
                WHERE l.id = ((key & 4294967295) >> 1)::integer
            ) AS relation,
            CASE WHEN key & 1 = 1 THEN 'dependent' ELSE 'governor' END AS role,
            (SELECT w.word FROM store.words AS w WHERE w.id = (key >> 32)::integer) AS other_word
    ) AS parts;
END;

CREATE OR REPLACE VIEW features.contexts AS
SELECT
    w.word,
    parts.context,
    parts.relation,
    parts.role,
    parts.other_word,
    c.count
FROM store.words AS w
CROSS JOIN LATERAL engine.split_word(w.word, 1) AS split
CROSS JOIN
    LATERAL (
        SELECT
            whole.key,
            whole.count
        FROM engine.contexts(w.id, 1) AS whole
        WHERE split.token_ids IS NULL
        UNION ALL
        SELECT
            unnest(split.keys) AS key,
            unnest(split.counts) AS count
    ) AS c
CROSS JOIN LATERAL engine.context_parts(c.key) AS parts
WHERE
    {{ generate.snapshot_is_readable }}
    AND EXISTS (SELECT 1 FROM engine.corpus_postings() AS p WHERE p.word_id = w.id);
CALL engine.describe(
    'features.contexts',
    'Each word''s dependency contexts, over all corpora. Filter on word, which has the index.',
    'word: The word, in normal form.',
    'context: The context''s name, such as obj:gov:coffee.',
    'relation: The edge''s label, such as obj or nmod_such_as.',
    'role: What the word is on that edge: governor or dependent.',
    'other_word: The word at the edge''s other end.',
    'count: Occurrences. The distributional features use the contexts with at least {{ cut_off }}.'
);

CREATE OR REPLACE FUNCTION features.phrase_contexts(phrase text)
RETURNS TABLE (context text, relation text, role text, other_word text, count bigint)
LANGUAGE sql STABLE PARALLEL SAFE SET jit = off
BEGIN ATOMIC
    SELECT
        parts.context,
        parts.relation,
        parts.role,
        parts.other_word,
        c.count
    FROM (
        SELECT
            unnest(v.keys || v.more_keys) AS key,
            unnest(v.counts || v.more_counts) AS count
        FROM engine.distributional_side(engine.stand_in(engine.phrase(phrase)), 1) AS v
    ) AS c
    CROSS JOIN LATERAL engine.context_parts(c.key) AS parts
    WHERE {{ generate.snapshot_is_readable }}
    ORDER BY c.count DESC, parts.context ASC;
END;
COMMENT ON FUNCTION features.phrase_contexts(text) IS
'As the view features.contexts, for any word or phrase, however the corpora were tokenised.';

CREATE OR REPLACE VIEW features.translations AS
SELECT
    t.phrase,
    t.language,
    t.translation,
    sum(t.count)::bigint AS count,
    max(t.p_foreign) AS probability
FROM store.translations AS t
WHERE {{ generate.snapshot_is_readable }} AND {{ generate.in_force("t.source_id") }}
GROUP BY t.phrase, t.language, t.translation;
CALL engine.describe(
    'features.translations', 'Each translation of an English phrase, once for all sources.',
    'phrase: English, in normal form.',
    'language: The foreign language.',
    'translation: Foreign, in normal form.',
    'count: How often it was extracted from bitext. NULL if no bitext has it.',
    'probability: The highest p(translation | phrase) that a phrase table gives.'
);

CREATE OR REPLACE VIEW features.paraphrases AS
SELECT
    r.x AS phrase,
    r.y AS paraphrase,
    r.lhs AS category,
    r.ppdb2_score AS score,
    r.neglogp_y_given_x AS cost,
    r.entailment,
    s.name AS source
FROM store.ppdb_rules AS r
INNER JOIN engine.sources() AS s ON r.source_id = s.id;
CALL engine.describe(
    'features.paraphrases', 'Each paraphrase rule of each source. store.ppdb_rules has more.',
    'phrase: The phrase that the rule rewrites, in normal form.',
    'paraphrase: What it becomes.',
    'category: The rule''s left-hand side, such as NN.',
    'score: PPDB 2.0''s ranking score. Higher is better.',
    'cost: -log p(paraphrase | phrase). Lower is better.',
    'entailment: The relation that PPDB 2.0 predicts.',
    'source: The source that holds the rule.'
);

CREATE OR REPLACE FUNCTION engine.senses(phrase text)
RETURNS TABLE (sense integer, synset_id integer) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        generate_series(1, cardinality(e.synset_ids)) AS sense,
        unnest(e.synset_ids) AS synset_id
    FROM engine.wordnet_entry(engine.phrase(phrase)) AS e
    WHERE {{ generate.snapshot_is_readable }};
END;

CREATE OR REPLACE FUNCTION features.senses(phrase text)
RETURNS TABLE (sense integer, synset text, pos text, category text, words text, definition text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        own.sense,
        s.name AS synset,
        s.pos,
        s.lexname AS category,
        array_to_string(s.lemmas, ', ') AS words,
        s.definition
    FROM engine.senses(phrase) AS own
    INNER JOIN store.synsets AS s ON own.synset_id = s.id
    WHERE {{ generate.in_force("s.source_id") }}
    ORDER BY own.sense;
END;
COMMENT ON FUNCTION features.senses(text) IS
'A phrase''s WordNet synsets, through its base forms: nouns, verbs, adjectives and then adverbs.';

CREATE OR REPLACE FUNCTION features.relatives(phrase text)
RETURNS TABLE (synset text, relation text, steps integer, relative text, relative_synset text)
LANGUAGE sql STABLE PARALLEL SAFE SET jit = off
BEGIN ATOMIC
    WITH RECURSIVE own AS (SELECT s.sense, s.synset_id FROM engine.senses(phrase) AS s),

    -- WordNet has cycles, so the walk stops well past its deepest chain.
    above (sense, target_id, steps) AS (
        SELECT
            own.sense,
            own.synset_id,
            0
        FROM own
        UNION
        SELECT
            above.sense,
            p.target_id,
            above.steps + 1
        FROM above
        INNER JOIN store.wordnet_pointers AS p ON above.target_id = p.synset_id
        WHERE p.pointer = 'hypernym' AND above.steps < 40 AND {{ generate.in_force("p.source_id") }}
    ),

    links (sense, relation, steps, target_id, target_lemma) AS (
        SELECT
            above.sense,
            CASE WHEN min(above.steps) = 0 THEN 'synonym' ELSE 'hypernym' END,
            min(above.steps),
            above.target_id,
            NULL
        FROM above
        GROUP BY above.sense, above.target_id
        UNION
        SELECT
            own.sense,
            p.pointer,
            1,
            p.target_id,
            p.target_lemma
        FROM own
        INNER JOIN store.wordnet_pointers AS p ON own.synset_id = p.synset_id
        WHERE p.pointer <> 'hypernym' AND {{ generate.in_force("p.source_id") }}
        UNION
        SELECT
            own.sense,
            'hyponym',
            1,
            p.synset_id,
            NULL
        FROM own
        INNER JOIN store.wordnet_pointers AS p ON own.synset_id = p.target_id
        WHERE p.pointer = 'hypernym' AND {{ generate.in_force("p.source_id") }}
    )

    SELECT
        (
            SELECT s.name FROM own INNER JOIN store.synsets AS s ON own.synset_id = s.id
            WHERE own.sense = links.sense AND {{ generate.in_force("s.source_id") }}
        ) AS synset,
        links.relation,
        links.steps,
        found.word AS relative,
        found.synset AS relative_synset
    FROM links
    CROSS JOIN
        LATERAL (
            SELECT DISTINCT
                s.name AS synset,
                coalesce(links.target_lemma, lemma.word) AS word
            FROM store.synsets AS s
            CROSS JOIN LATERAL unnest(s.lemmas) AS lemma (word)
            WHERE s.id = links.target_id AND {{ generate.in_force("s.source_id") }}
        ) AS found
    WHERE links.steps > 0 OR found.word <> engine.phrase(phrase)
    ORDER BY links.sense, links.steps, links.relation, found.synset, found.word COLLATE "C";
END;
COMMENT ON FUNCTION features.relatives(text) IS
'For each of a phrase''s synsets: its synonyms, its hypernyms at any distance, and the words one
step away by any other relation, such as hyponym, meronym or antonym.';
