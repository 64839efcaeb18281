-- Reports that compare two splits or two versions of a training set, from their summaries.

-- Compares the features that two samples have in common. A NULL split means the whole set.
-- The distance is half the sum of the differences between the shares of each bin, where missing
-- values are one more bin. Sample a has a negative sign, so that a sum gives a difference.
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
        min(t.feature_group) AS feature_group,
        t.feature,
        min(t.mean::double precision) FILTER (WHERE t.sign < 0) AS mean_before,
        min(t.mean::double precision) FILTER (WHERE t.sign > 0) AS mean_after,
        min((1 - t.present / t.pairs)::double precision) FILTER (WHERE t.sign < 0)
            AS missing_before,
        min((1 - t.present / t.pairs)::double precision) FILTER (WHERE t.sign > 0)
            AS missing_after,
        round(
            (coalesce(min(bins.gap), 0) + abs(sum(t.sign * t.present / t.pairs))) / 2, 12
        )::double precision AS distance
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
    {{ generate.set_columns }},
    other.split,
    d.*
FROM engine.sets AS s
CROSS JOIN (VALUES ('val'), ('test')) AS other (split)
CROSS JOIN LATERAL engine.drift(s.set_id, 'train', s.set_id, other.split) AS d;
CALL engine.describe(
    'reports.split_drift', 'How each feature differs between the training split and another.',
    {{ generate.set_notes }},
    'split: val or test.',
    {{ drift_notes("the training split", "this split") }}
);

CREATE OR REPLACE VIEW reports.version_drift AS
SELECT
    {{ generate.set_columns }},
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
    {{ generate.set_notes }},
    'previous_version: The highest earlier version that is still kept.',
    {{ drift_notes("the previous version", "this version") }}
);
