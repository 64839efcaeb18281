-- Reports on training sets. They read the summaries made with each set, and never its rows.

CREATE OR REPLACE VIEW engine.sets AS
SELECT
    t.id AS set_id,
    t.name AS set_name,
    t.version,
    NOT EXISTS (
        SELECT 1 FROM store.training_sets AS later
        WHERE later.name = t.name AND later.version > t.version
    ) AS is_latest
FROM store.training_sets AS t;

CREATE OR REPLACE VIEW reports.sets AS
SELECT
    {{ generate.set_columns }},
    t.created_at,
    t.row_count AS pairs,
    {% for split in ("train", "val", "test") %}
        coalesce((t.summary #>> '{rows,{{ split }}}')::bigint, 0) AS {{ split }}_pairs,
    {% endfor %}
    cardinality(t.columns) AS dense_features,
    (
        SELECT coalesce(max(v.position) + 1, 0) FROM store.vocabulary AS v WHERE v.set_id = t.id
    ) AS sparse_features,
    (t.summary ->> 'conflicting_pairs')::bigint AS conflicting_pairs,
    (t.summary #>> '{shared_pairs,train/test}')::bigint AS pairs_in_train_and_test,
    (t.summary #>> '{shared_words,train/test}')::bigint AS words_in_train_and_test,
    stale.because IS NOT NULL AS is_stale,
    stale.because AS stale_because,
    coalesce('stale: ' || stale.because, 'fresh') AS freshness
FROM engine.sets AS s
INNER JOIN store.training_sets AS t ON s.set_id = t.id
CROSS JOIN
    LATERAL (
        SELECT string_agg(r.reason, '; ' ORDER BY r.reason) AS because
        FROM engine.staleness AS r
        WHERE r.set_id = t.id
    ) AS stale;
CALL engine.describe(
    'reports.sets', 'Each version of each training set: its size, its overlaps and its staleness.',
    {{ generate.set_notes }},
    'created_at: When it was made.',
    'pairs: Its rows.',
    'train_pairs: Rows of the training split.',
    'val_pairs: Rows of the validation split.',
    'test_pairs: Rows of the test split.',
    'dense_features: Its dense columns.',
    'sparse_features: The size of its frozen vocabulary.',
    'conflicting_pairs: Distinct pairs with more than one label.',
    'pairs_in_train_and_test: Distinct pairs in both splits, in either order. NULL without both.',
    'words_in_train_and_test: Distinct words in both splits. NULL if it lacks either split.',
    'is_stale: Whether its sources or its features'' definitions have changed since.',
    'stale_because: What has changed.',
    'freshness: fresh, or stale with the reason.'
);

CREATE OR REPLACE VIEW reports.label_balance AS
SELECT
    {{ generate.set_columns }},
    l.split,
    l.label,
    l.pairs,
    l.pairs / sum(l.pairs::double precision) OVER (
        PARTITION BY {{ generate.set_columns }}, l.split
    ) AS share
FROM engine.sets AS s
INNER JOIN store.label_summaries AS l ON s.set_id = l.set_id;
CALL engine.describe(
    'reports.label_balance', 'The rows with each label, in each split of each set.',
    {{ generate.set_notes }},
    {{ generate.cell_notes }},
    'pairs: The rows.',
    'share: Their share of the split.'
);

CREATE OR REPLACE VIEW reports.telling_paths AS
SELECT
    {{ generate.set_columns }},
    l.label,
    p.rank,
    p.path,
    p.pairs,
    p.pairs / p.path_pairs::double precision AS share,
    p.score,
    p.example_x,
    p.example_y
FROM engine.sets AS s
INNER JOIN store.path_summaries AS p ON s.set_id = p.set_id
INNER JOIN store.label_summaries AS l
    ON p.set_id = l.set_id AND p.label_rank = l.label_rank AND l.split = 'train';
CALL engine.describe(
    'reports.telling_paths',
    'For each label, up to 25 paths that are most typical of it in the training split.',
    {{ generate.set_notes }},
    'label: The label.',
    'rank: 1 for the label''s highest score.',
    'path: The dependency path from x to y.',
    'pairs: Rows with this path and this label: at least 2.',
    'share: Their share of all rows with this path.',
    'score: Local mutual information: pairs times log2(share / the label''s share of the split).',
    'example_x: The x of one such row.',
    'example_y: Its y.'
);
