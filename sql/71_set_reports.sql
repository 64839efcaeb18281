-- Reports on training sets. They read the summaries made with each set, and never its rows.

{% set set_columns = "s.set_name, s.version, s.is_latest" %}
{% set set_notes %}'set_name: The training set.',
    'version: Its version, from 1.',
    'is_latest: Whether that is the set''s highest version.'{% endset %}
{% set cell_notes %}'split: train, val, test or unused.',
    'label: The label. Past the 24 commonest, labels are pooled as (other labels).'{% endset %}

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
    {{ set_columns }},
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
    stale.because AS stale_because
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
    {{ set_notes }},
    'created_at: When it was made.',
    'pairs: Its rows.',
    'train_pairs: Rows of the training split.',
    'val_pairs: Rows of the validation split.',
    'test_pairs: Rows of the test split.',
    'dense_features: Its dense columns.',
    'sparse_features: The size of its frozen vocabulary.',
    'conflicting_pairs: Distinct pairs with more than one label.',
    'pairs_in_train_and_test: Distinct pairs in both splits. NULL if it lacks either split.',
    'words_in_train_and_test: Distinct words in both splits. NULL if it lacks either split.',
    'is_stale: Whether its sources or its features'' definitions have changed since.',
    'stale_because: What has changed.'
);

CREATE OR REPLACE VIEW reports.label_balance AS
SELECT
    {{ set_columns }},
    l.split,
    l.label,
    l.pairs,
    l.pairs / sum(l.pairs::double precision) OVER (
        PARTITION BY {{ set_columns }}, l.split
    ) AS share
FROM engine.sets AS s
INNER JOIN store.label_summaries AS l ON s.set_id = l.set_id;
CALL engine.describe(
    'reports.label_balance', 'The rows with each label, in each split of each set.',
    {{ set_notes }},
    {{ cell_notes }},
    'pairs: The rows.',
    'share: Their share of the split.'
);

-- A set's summaries of features, with their labels and groups.
CREATE OR REPLACE FUNCTION engine.feature_cells(chosen integer)
RETURNS TABLE (
    feature_group text, feature text, split text, label text, pairs bigint, present bigint,
    nonzero bigint, mean double precision, variance double precision,
    minimum double precision, maximum double precision,
    bin_starts double precision[], bin_ends double precision[], bin_counts bigint[]
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        g.name,
        f.feature,
        f.split,
        l.label,
        l.pairs,
        f.present,
        f.nonzero,
        f.mean,
        f.variance,
        f.minimum,
        f.maximum,
        f.bin_starts,
        f.bin_ends,
        f.bin_counts
    FROM store.feature_summaries AS f
    INNER JOIN store.label_summaries AS l
        ON f.set_id = l.set_id AND f.split = l.split AND f.label_rank = l.label_rank
    INNER JOIN (
        SELECT
            member.name,
            unnest(member.columns) AS feature
        FROM store.training_set_groups AS member
        WHERE member.set_id = chosen
    ) AS g ON f.feature = g.feature
    WHERE f.set_id = chosen;
END;

-- Where a set lacks the column that shows a group's evidence, any value counts.
CREATE OR REPLACE VIEW reports.coverage AS
SELECT
    {{ set_columns }},
    c.split,
    c.label,
    c.feature_group,
    c.evidence,
    c.pairs,
    c.covered,
    c.covered / c.pairs::double precision AS share
FROM engine.sets AS s
CROSS JOIN
    LATERAL (
        SELECT
            f.split,
            f.label,
            f.feature_group,
            f.pairs,
            coalesce(min(witness.evidence), 'has a value') AS evidence,
            coalesce(
                min(f.nonzero) FILTER (WHERE witness.when_nonzero),
                min(f.present - f.nonzero) FILTER (WHERE NOT witness.when_nonzero),
                max(f.present)
            ) AS covered
        FROM engine.feature_cells(s.set_id) AS f
        LEFT JOIN (
            VALUES
            ('wn_oov_any', FALSE, 'both sides are in WordNet'),
            ('dist_intersection', TRUE, 'share a context'),
            ('pat_paths', TRUE, 'are joined by a path'),
            ('ppdb_found', TRUE, 'have a rule'),
            ('trans_pooled_x', TRUE, 'share a translation')
        ) AS witness (feature, when_nonzero, evidence) ON f.feature = witness.feature
        GROUP BY f.split, f.label, f.feature_group, f.pairs
    ) AS c;
CALL engine.describe(
    'reports.coverage', 'How many of a set''s pairs each group of features has evidence about.',
    {{ set_notes }},
    {{ cell_notes }},
    'feature_group: The group.',
    'evidence: What makes a pair covered, such as that its sides share a context.',
    'pairs: The rows with this split and label.',
    'covered: Those of them with that evidence.',
    'share: covered over pairs.'
);

CREATE OR REPLACE VIEW reports.feature_statistics AS
SELECT
    {{ set_columns }},
    f.split,
    f.label,
    f.feature_group,
    f.feature,
    f.pairs,
    f.pairs - f.present AS missing,
    f.nonzero,
    f.mean,
    sqrt(f.variance) AS deviation,
    f.minimum,
    f.maximum
FROM engine.sets AS s
CROSS JOIN LATERAL engine.feature_cells(s.set_id) AS f;
CALL engine.describe(
    'reports.feature_statistics', 'Each dense feature''s values, by split and label.',
    {{ set_notes }},
    {{ cell_notes }},
    'feature_group: The feature''s group.',
    'feature: The column.',
    'pairs: The rows with this split and label.',
    'missing: Those whose value is NULL, infinite or NaN. The statistics leave them out.',
    'nonzero: Those with a value other than 0.',
    'mean: The mean.',
    'deviation: The population standard deviation.',
    'minimum: The lowest value.',
    'maximum: The highest value.'
);

CREATE OR REPLACE VIEW reports.feature_histograms AS
SELECT
    {{ set_columns }},
    f.split,
    f.label,
    f.feature_group,
    f.feature,
    b.bin_start,
    b.bin_end,
    CASE
        WHEN b.bin_start = b.bin_end THEN '0'
        ELSE b.bin_start::text || ' to ' || b.bin_end::text
    END AS bin,
    b.pairs,
    b.pairs / f.present::double precision AS share
FROM engine.sets AS s
CROSS JOIN LATERAL engine.feature_cells(s.set_id) AS f
CROSS JOIN LATERAL unnest(f.bin_starts, f.bin_ends, f.bin_counts) AS b (bin_start, bin_end, pairs);
CALL engine.describe(
    'reports.feature_histograms',
    'Each dense feature''s occupied bins, by split and label. All sets use the same bins.',
    {{ set_notes }},
    {{ cell_notes }},
    'feature_group: The feature''s group.',
    'feature: The column.',
    'bin_start: The lowest value of the bin. Bins are 0.05 wide below 1, and widen with size.',
    'bin_end: The start of the next. 0 has a bin of its own, which also ends at 0.',
    'bin: The bin, as text.',
    'pairs: The rows whose value is in the bin.',
    'share: Their share of this split and label''s values.'
);

-- Each feature over one split or, with NULL, over all. In numeric, so that no square overflows.
CREATE OR REPLACE FUNCTION engine.feature_totals(chosen integer, chosen_split text)
RETURNS TABLE (
    feature_group text, feature text, pairs numeric, present numeric,
    mean numeric, variance_within numeric, variance_between numeric
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        sums.feature_group,
        sums.feature,
        sums.pairs,
        sums.present,
        sums.total / nullif(sums.present, 0),
        sums.within / nullif(sums.present, 0),
        (sums.squares * sums.present - sums.total * sums.total)
        / nullif(sums.present * sums.present, 0)
    FROM (
        SELECT
            f.feature_group,
            f.feature,
            sum(f.pairs) AS pairs,
            sum(f.present) AS present,
            sum(f.present * f.mean::numeric) AS total,
            sum(f.present * f.mean::numeric * f.mean::numeric) AS squares,
            sum(f.present * f.variance::numeric) AS within
        FROM engine.feature_cells(chosen) AS f
        WHERE chosen_split IS NULL OR f.split = chosen_split
        GROUP BY f.feature_group, f.feature
    ) AS sums;
END;

CREATE OR REPLACE VIEW reports.telling_features AS
SELECT
    {{ set_columns }},
    t.feature_group,
    t.feature,
    coalesce(
        t.variance_between / nullif(t.variance_between + t.variance_within, 0)
        * t.present / t.pairs,
        0
    )::numeric(13, 12)::double precision AS explained
FROM engine.sets AS s
CROSS JOIN LATERAL engine.feature_totals(s.set_id, 'train') AS t;
CALL engine.describe(
    'reports.telling_features', 'How well each feature separates the training split''s labels.',
    {{ set_notes }},
    'feature_group: The feature''s group.',
    'feature: The column.',
    'explained: The share of its variance that lies between labels (eta squared), times the '
    'share of rows that have a value. From 0 to 1.'
);

CREATE OR REPLACE VIEW reports.telling_paths AS
SELECT
    {{ set_columns }},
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
    'For each label, up to 25 paths that say most for it in the training split.',
    {{ set_notes }},
    'label: The label.',
    'rank: 1 for the label''s highest score.',
    'path: The dependency path from x to y.',
    'pairs: Rows with this path and this label: at least 2.',
    'share: Their share of all rows with this path.',
    'score: Local mutual information: pairs times log2(share / the label''s share of the split).',
    'example_x: The x of one such row.',
    'example_y: Its y.'
);

-- How the features that two samples both have differ. Missing values count as one more bin.
CREATE OR REPLACE FUNCTION engine.drift(
    set_a integer, split_a text, set_b integer, split_b text
)
RETURNS TABLE (
    feature_group text, feature text, mean_before double precision, mean_after double precision,
    missing_before double precision, missing_after double precision, distance double precision
)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 150 SET jit = off
BEGIN ATOMIC
    WITH totals AS MATERIALIZED (
        SELECT
            side.*,
            t.*,
            side.sign / t.pairs::double precision AS weight
        FROM (VALUES (-1, set_a, split_a), (1, set_b, split_b)) AS side (sign, set_id, split)
        CROSS JOIN LATERAL engine.feature_totals(side.set_id, side.split) AS t
    )

    SELECT
        min(t.feature_group),
        t.feature,
        min(t.mean::double precision) FILTER (WHERE t.sign < 0),
        min(t.mean::double precision) FILTER (WHERE t.sign > 0),
        min((1 - t.present / t.pairs)::double precision) FILTER (WHERE t.sign < 0),
        min((1 - t.present / t.pairs)::double precision) FILTER (WHERE t.sign > 0),
        round(
            (coalesce(min(bins.gap), 0) + abs(sum(t.sign * t.present / t.pairs))) / 2, 12
        )::double precision
    FROM totals AS t
    LEFT JOIN (
        SELECT
            gaps.feature,
            sum(abs(gaps.gap))::numeric AS gap
        FROM (
            SELECT
                side.feature,
                sum(b.pairs * side.weight) AS gap
            FROM totals AS side
            CROSS JOIN
                LATERAL (
                    SELECT
                        unnest(f.bin_starts) AS low,
                        unnest(f.bin_ends) AS high,
                        unnest(f.bin_counts) AS pairs
                    FROM store.feature_summaries AS f
                    WHERE
                        f.set_id = side.set_id AND f.feature = side.feature
                        AND (side.split IS NULL OR side.split = f.split)
                ) AS b
            GROUP BY side.feature, b.low, b.high
        ) AS gaps
        GROUP BY gaps.feature
    ) AS bins ON t.feature = bins.feature
    GROUP BY t.feature
    HAVING count(*) = 2;
END;

{% macro drift_notes(before, after) %}'feature_group: The feature''s group.',
    'feature: The column.',
    'mean_before: Its mean in {{ before }}.',
    'mean_after: Its mean in {{ after }}.',
    'missing_before: The share of rows without a value in {{ before }}.',
    'missing_after: That share in {{ after }}.',
    'distance: The total variation distance of the two histograms, with missing values as a bin: '
    '0 if they are alike, 1 if they are disjoint.'{% endmacro %}

CREATE OR REPLACE VIEW reports.split_drift AS
SELECT
    {{ set_columns }},
    other.split,
    d.*
FROM engine.sets AS s
CROSS JOIN (VALUES ('val'), ('test')) AS other (split)
CROSS JOIN LATERAL engine.drift(s.set_id, 'train', s.set_id, other.split) AS d;
CALL engine.describe(
    'reports.split_drift', 'How each feature differs between the training split and another.',
    {{ set_notes }},
    'split: val or test.',
    {{ drift_notes("the training split", "this split") }}
);

CREATE OR REPLACE VIEW reports.version_drift AS
SELECT
    {{ set_columns }},
    previous.version AS previous_version,
    d.*
FROM engine.sets AS s
CROSS JOIN
    LATERAL (
        SELECT
            t.id,
            t.version
        FROM store.training_sets AS t
        WHERE t.name = s.set_name AND t.version < s.version
        ORDER BY t.version DESC
        LIMIT 1
    ) AS previous
CROSS JOIN LATERAL engine.drift(previous.id, NULL, s.set_id, NULL) AS d;
CALL engine.describe(
    'reports.version_drift', 'How each feature differs between a version and the one before it.',
    {{ set_notes }},
    'previous_version: The highest earlier version that is still kept.',
    {{ drift_notes("the previous version", "this version") }}
);
