-- Reports on each dense feature of a training set, from the set's summaries.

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
        g.name AS feature_group,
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

-- One column shows whether a group has evidence. In a set without it, any value is evidence.
CREATE OR REPLACE VIEW reports.coverage AS
SELECT
    {{ generate.set_columns }},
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
            coalesce(min(marker.evidence), 'has a value') AS evidence,
            coalesce(
                min(f.nonzero) FILTER (WHERE marker.when_nonzero),
                min(f.present - f.nonzero) FILTER (WHERE NOT marker.when_nonzero),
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
        ) AS marker (feature, when_nonzero, evidence) ON f.feature = marker.feature
        GROUP BY f.split, f.label, f.feature_group, f.pairs
    ) AS c;
CALL engine.describe(
    'reports.coverage', 'How many of a set''s pairs each group of features has evidence about.',
    {{ generate.set_notes }},
    {{ generate.cell_notes }},
    'feature_group: The group.',
    'evidence: What makes a pair covered, such as that its sides share a context.',
    'pairs: The rows with this split and label.',
    'covered: Those of them with that evidence.',
    'share: covered over pairs.'
);

CREATE OR REPLACE VIEW reports.feature_statistics AS
SELECT
    {{ generate.set_columns }},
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
    {{ generate.set_notes }},
    {{ generate.cell_notes }},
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
    {{ generate.set_columns }},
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
    {{ generate.set_notes }},
    {{ generate.cell_notes }},
    'feature_group: The feature''s group.',
    'feature: The column.',
    'bin_start: The lowest value of the bin. Bins are 0.05 wide below 1, and widen with size.',
    'bin_end: The start of the next. 0 has a bin of its own, which also ends at 0.',
    'bin: The bin, as text.',
    'pairs: The rows whose value is in the bin.',
    'share: Their share of this split and label''s values.'
);

-- Each feature's statistics over one split, or over all if chosen_split is NULL.
-- They are computed as numeric, so that squares cannot overflow.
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
        sums.total / nullif(sums.present, 0) AS mean,
        sums.within / nullif(sums.present, 0) AS variance_within,
        (sums.squares * sums.present - sums.total * sums.total)
        / nullif(sums.present * sums.present, 0) AS variance_between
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

{% set description -%}
    (SELECT c.description FROM store.feature_columns AS c WHERE c.name = t.feature) AS description
{%- endset %}

CREATE OR REPLACE VIEW reports.telling_features AS
SELECT
    {{ generate.set_columns }},
    t.feature_group,
    t.feature,
    coalesce(
        t.variance_between / nullif(t.variance_between + t.variance_within, 0)
        * t.present / t.pairs,
        0
    )::numeric(13, 12)::double precision AS explained,
    {{ description }}
FROM engine.sets AS s
CROSS JOIN LATERAL engine.feature_totals(s.set_id, 'train') AS t;
CALL engine.describe(
    'reports.telling_features', 'How well each feature separates the training split''s labels.',
    {{ generate.set_notes }},
    'feature_group: The feature''s group.',
    'feature: The column.',
    'explained: The share of its variance that lies between labels (eta squared), times the '
    'share of rows that have a value. From 0 to 1.',
    'description: What the feature measures.'
);

-- This is telling_features for two labels: the one named, and all the others as one.
CREATE OR REPLACE FUNCTION engine.label_features(chosen integer)
RETURNS TABLE (
    label text, feature_group text, feature text, explained double precision,
    mean_with_label double precision, mean_of_others double precision
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH totals AS MATERIALIZED (SELECT * FROM engine.feature_totals(chosen, 'train')),

    cells AS MATERIALIZED (SELECT * FROM engine.feature_cells(chosen) AS f WHERE f.split = 'train')

    SELECT
        own.label,
        t.feature_group,
        t.feature,
        coalesce(
            own.present * rest.present * (own.mean::numeric - rest.mean) ^ 2
            / nullif(t.present * t.pairs * (t.variance_between + t.variance_within), 0),
            0
        )::numeric(13, 12)::double precision AS explained,
        own.mean AS mean_with_label,
        round(rest.mean, 12)::double precision AS mean_of_others
    FROM totals AS t
    INNER JOIN cells AS own ON t.feature = own.feature
    CROSS JOIN
        LATERAL (
            SELECT
                t.present - own.present AS present,
                (t.mean * t.present - own.mean::numeric * own.present)
                / nullif(t.present - own.present, 0) AS mean
        ) AS rest;
END;

CREATE OR REPLACE VIEW reports.label_features AS
SELECT
    {{ generate.set_columns }},
    t.*,
    {{ description }}
FROM engine.sets AS s
CROSS JOIN LATERAL engine.label_features(s.set_id) AS t;
CALL engine.describe(
    'reports.label_features',
    'How well each feature separates one label from the others, in the training split.',
    {{ generate.set_notes }},
    'label: The label.',
    'feature_group: The feature''s group.',
    'feature: The column.',
    'explained: As in telling_features, with all other labels taken as one. From 0 to 1.',
    'mean_with_label: The feature''s mean in the rows with this label.',
    'mean_of_others: Its mean in the other rows.',
    'description: What the feature measures.'
);
