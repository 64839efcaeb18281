-- What is good or bad about a training set, in sentences. Each check gives at most one row.

{% set this_set = "r.set_name = s.set_name AND r.version = s.version" %}
{% set few_pairs = 10 %}

-- The SET clause and MATERIALIZED keep this apart from the caller's plan. Merged into it, the
-- checks can crash PostgreSQL 18, whose planner removes the repeated joins to store.training_sets.
CREATE OR REPLACE FUNCTION engine.findings(chosen integer)
RETURNS TABLE (place integer, topic text, status text, finding text)
LANGUAGE sql STABLE ROWS 7 SET jit = off
BEGIN ATOMIC
    WITH s AS MATERIALIZED (
        SELECT
            r.*,
            t.settings -> 'recipe' AS recipe
        FROM reports.sets AS r
        INNER JOIN store.training_sets AS t ON r.set_name = t.name AND r.version = t.version
        WHERE t.id = chosen
    )

    SELECT found.*
    FROM s
    CROSS JOIN
        LATERAL (
            SELECT
                1 AS place,
                'freshness' AS topic,
                CASE WHEN s.is_stale THEN 'check' ELSE 'good' END AS status,
                coalesce(
                    'Since the set was made, ' || s.stale_because || '. Refresh it for new values.',
                    'Its sources and features have not changed since the set was made.'
                ) AS finding

            UNION ALL
            SELECT
                2 AS place,
                'overlap' AS topic,
                CASE WHEN s.pairs_in_train_and_test = 0 THEN 'good' ELSE 'check' END AS status,
                CASE
                    WHEN s.pairs_in_train_and_test IS NULL
                        THEN 'The set lacks a train or a test split, so it gives no test score.'
                    WHEN s.pairs_in_train_and_test > 0
                        THEN format(
                            'Pairs in both train and test: %s. They make test scores too high.',
                            s.pairs_in_train_and_test
                        )
                    ELSE format(
                        'No test pair is also in train. Words that the two splits share: %s.',
                        s.words_in_train_and_test
                    )
                END AS finding

            UNION ALL
            SELECT
                3 AS place,
                'conflicts' AS topic,
                CASE WHEN s.conflicting_pairs > 0 THEN 'check' ELSE 'good' END AS status,
                coalesce(
                    'Pairs with more than one label: ' || nullif(s.conflicting_pairs, 0)
                    || '. No model can get all of their rows right.',
                    'No pair has more than one label.'
                ) AS finding

            UNION ALL
            SELECT
                4 AS place,
                'labels' AS topic,
                CASE
                    WHEN bool_or(l.label = '(other labels)') THEN 'note'
                    WHEN count(*) = 1 OR min(l.pairs) < {{ few_pairs }} THEN 'check'
                    ELSE 'good'
                END AS status,
                CASE
                    WHEN bool_or(l.label = '(other labels)')
                        THEN 'There are many labels, as with ratings. Charts pool the rare ones.'
                    WHEN count(*) = 1 THEN 'The training pairs have no two labels to tell apart.'
                    ELSE format(
                        'Training pairs of the rarest label: %s. A label needs at least %s.',
                        min(l.pairs), {{ few_pairs }}
                    )
                END AS finding
            FROM store.label_summaries AS l
            WHERE l.set_id = chosen AND l.split = 'train'
            HAVING count(*) > 0

            UNION ALL
            SELECT
                5 AS place,
                'coverage' AS topic,
                CASE WHEN bool_or(g.is_thin) THEN 'check' ELSE 'good' END AS status,
                coalesce(
                    'These groups have evidence about under 5% of the pairs: '
                    || string_agg(g.name, ', ' ORDER BY g.name) FILTER (WHERE g.is_thin)
                    || '. Load more of the sources that they read.',
                    'Every group has evidence about at least 5% of the pairs.'
                ) AS finding
            FROM (
                SELECT
                    r.feature_group AS name,
                    sum(r.covered) < 0.05 * sum(r.pairs) AS is_thin
                FROM reports.coverage AS r
                WHERE {{ this_set }}
                GROUP BY r.feature_group
            ) AS g

            UNION ALL
            SELECT
                6 AS place,
                'paths' AS topic,
                'note' AS status,
                CASE
                    WHEN NOT EXISTS (
                        SELECT 1 FROM store.training_set_groups AS g
                        WHERE g.set_id = chosen AND g.name = 'pattern'
                    ) THEN 'The set was made without the pattern group, so it has no paths.'
                    WHEN
                        s.recipe ->> 'columns' IS NOT NULL
                        AND coalesce(s.recipe ->> 'groups', '') !~ '\m(pattern|thesis)\M'
                        THEN 'The set has only columns of the pattern group, and no paths to rank.'
                    WHEN NOT EXISTS (
                        SELECT 1 FROM store.training_set_sources AS used
                        WHERE used.set_id = chosen AND used.kind = 'corpus'
                    ) THEN 'The set was made with no corpus loaded, so it has no paths to rank.'
                    ELSE 'No path joins enough training pairs of one label to be typical of it.'
                END AS finding
            WHERE NOT EXISTS (SELECT 1 FROM store.path_summaries AS p WHERE p.set_id = chosen)

            UNION ALL
            SELECT
                7 AS place,
                'model' AS topic,
                CASE WHEN m.accuracy > m.baseline THEN 'good' ELSE 'check' END AS status,
                format(
                    '%s_v%s is right on %s%% of %s %s pairs. '
                    'Always giving the commonest label gets %s%%.',
                    m.model, m.model_version, round(100 * m.accuracy), m.pairs, m.split,
                    round(100 * m.baseline)
                ) AS finding
            FROM (
                SELECT
                    r.model,
                    r.model_version,
                    r.split,
                    sum(r.pairs) AS pairs,
                    engine.ratio(sum(r.recall * r.pairs), sum(r.pairs)) AS accuracy,
                    engine.ratio(max(r.pairs), sum(r.pairs)) AS baseline
                FROM reports.model_label_scores AS r
                WHERE {{ this_set }} AND r.is_headline
                GROUP BY r.model, r.model_version, r.split
            ) AS m

            UNION ALL
            (
                SELECT
                    7 AS place,
                    'model' AS topic,
                    -- Twice the standard error of a correlation between unrelated values.
                    CASE WHEN r.score * sqrt(r.pairs) > 2 THEN 'good' ELSE 'check' END AS status,
                    format(
                        '%s_v%s predicts ratings, so it has no F1 or confusions. Its Spearman '
                        'correlation on %s %s pairs is %s, where 0 is chance and 1 is perfect.',
                        r.model, r.model_version, r.pairs, r.split,
                        coalesce(round(r.score::numeric, 2)::text, 'undefined')
                    ) AS finding
                FROM reports.model_subset_scores AS r
                WHERE
                    {{ this_set }} AND r.is_headline AND r.metric = 'spearman' AND r.subset = 'all'
            )

            UNION ALL
            SELECT
                7 AS place,
                'model' AS topic,
                'note' AS status,
                'No model has been trained on this version.' AS finding
            WHERE NOT EXISTS (SELECT 1 FROM store.models AS m WHERE m.set_id = chosen)
        ) AS found;
END;

CREATE OR REPLACE VIEW reports.findings AS
SELECT
    {{ generate.set_columns }},
    found.*
FROM engine.sets AS s
CROSS JOIN LATERAL engine.findings(s.set_id) AS found;
CALL engine.describe(
    'reports.findings', 'What is good about each version of each set, and what to check.',
    {{ generate.set_notes }},
    'place: The order in which to read them.',
    'topic: freshness, overlap, conflicts, labels, coverage, paths or model.',
    'status: good, check, or note for a fact that is neither.',
    'finding: What was found, in a sentence or two.'
);
