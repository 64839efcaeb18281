-- Reports on the store as a whole. Every column in reports is a plain scalar.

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
FROM engine.sources() AS s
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
    'kind: What it is, such as wordnet, corpus or translations.',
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
