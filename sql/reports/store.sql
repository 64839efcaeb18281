-- Reports on the store as a whole, and on its pairs. Every column in reports is a plain scalar.

CREATE OR REPLACE VIEW reports.sources AS
SELECT
    s.name AS source,
    s.kind,
    s.language,
    s.derived,
    s.licence,
    s.loaded_at,
    (SELECT count(*) FROM store.source_files AS f WHERE f.source_id = s.id) AS files,
    main.unit,
    main.size
FROM store.sources AS s
LEFT JOIN
    LATERAL (
        SELECT
            c.key AS unit,
            c.value::numeric::double precision AS size
        FROM jsonb_each_text(s.row_counts) AS c
        ORDER BY
            array_position('{trees,tokens,synsets,words,rules,translations}'::text[], c.key), c.key
        LIMIT 1
    ) AS main
    ON TRUE;
CALL engine.describe(
    'reports.sources', 'Each loaded source, with its size.',
    'source: Its name.',
    'kind: wordnet, corpus, frequencies, ppdb, translations or treebank.',
    'language: The foreign language of translations.',
    'derived: Whether it was computed from other sources.',
    'licence: The data''s licence, where one was given.',
    'loaded_at: When it loaded.',
    'files: The files that it was read from.',
    'unit: What its size counts, such as tokens.',
    'size: How many of those it holds.'
);

CREATE OR REPLACE VIEW reports.storage AS
SELECT
    coalesce(t.name || '_v' || t.version, c.relname::text) COLLATE "default" AS name,
    CASE WHEN t.id IS NULL THEN 'table' ELSE 'training set' END AS kind,
    pg_total_relation_size(c.oid) / 1e6::double precision AS megabytes
FROM pg_catalog.pg_class AS c
INNER JOIN pg_catalog.pg_namespace AS n ON c.relnamespace = n.oid
LEFT JOIN store.training_sets AS t ON n.nspname = 'engine' AND c.relname = 'set_' || t.id
WHERE c.relkind = 'r' AND (n.nspname = 'store' OR t.id IS NOT NULL);
CALL engine.describe(
    'reports.storage', 'The disk space of each table of the store, and of each version of a set.',
    'name: The table in the store schema, or the set and its version.',
    'kind: table or training set.',
    'megabytes: Millions of bytes, indexes included.'
);

{% set pair_notes %}'x: The first phrase. Filter on x or y, since rows are computed when read.',
    'y: The second phrase.'{% endset %}

CREATE OR REPLACE VIEW reports.pairs AS
SELECT
    p.x,
    p.y,
    concat_ws(
        ', ',
        {% for name in generate.wordnet_relations() %}
            CASE WHEN p.wn_{{ name }}_any = 1 THEN '{{ name }}' END{{ "" if loop.last else "," }}
        {% endfor %}
    ) AS wordnet,
    p.dist_cosine AS cosine,
    p.dist_lin AS lin,
    p.dist_intersection AS shared_contexts,
    p.pat_sentences AS sentences,
    p.pat_paths AS paths,
    p.ppdb_found AS paraphrase,
    p.trans_pooled_x AS shared_translations
FROM features.pairs AS p;
CALL engine.describe(
    'reports.pairs', 'Each pair in store.pairs at a glance. features.pairs has every feature.',
    {{ pair_notes }},
    'wordnet: The WordNet relations that hold in any part of speech. Empty without WordNet.',
    'cosine: The cosine of their vectors of contexts.',
    'lin: Lin''s similarity of those vectors.',
    'shared_contexts: The contexts that they share.',
    'sentences: The sentences that hold both.',
    'paths: The distinct dependency paths that join them.',
    'paraphrase: 1 if a rule rewrites x as y.',
    'shared_translations: The share of x''s translations that y has too.'
);

CREATE OR REPLACE VIEW reports.pair_sentences AS
SELECT
    p.x,
    p.y,
    s.path,
    s.source,
    s.sentence
FROM (SELECT DISTINCT pairs.x, pairs.y FROM store.pairs) AS p
CROSS JOIN LATERAL features.path_sentences(p.x, p.y) AS s;
CALL engine.describe(
    'reports.pair_sentences', 'The sentences behind the paths of each pair in store.pairs.',
    {{ pair_notes }},
    'path: A dependency path from x to y.',
    'source: The corpus.',
    'sentence: A sentence in which that path joins them.'
);

CREATE OR REPLACE VIEW reports.pair_contexts AS
SELECT
    p.x,
    p.y,
    c.context,
    c.count_x,
    c.count_y
FROM (SELECT DISTINCT pairs.x, pairs.y FROM store.pairs) AS p
CROSS JOIN LATERAL features.shared_contexts(p.x, p.y) AS c;
CALL engine.describe(
    'reports.pair_contexts', 'The contexts that each pair in store.pairs shares.',
    {{ pair_notes }},
    'context: A context of both, such as obj:gov:coffee.',
    'count_x: Its sightings with x.',
    'count_y: Its sightings with y.'
);
