-- Reports on trained models.

{% set model_columns = "m.model, m.model_version, m.set_name, m.version, m.is_latest" %}
{% set model_notes %}'model: The model''s name.',
    'model_version: Its version, from 1.',
    'set_name: The set that it was trained on.',
    'version: That set''s version.',
    'is_latest: Whether that is still the set''s highest version.',
    'split: test, val, or holdout: a part of train, for a set without val.',
    'is_headline: Whether this is that version''s newest model, on test if it was scored there.'
{%- endset %}
{% macro headline(table) %}r.split,
    m.is_newest AND r.split = (
        SELECT scored.split FROM store.{{ table }} AS scored
        WHERE scored.model_id = m.model_id
        ORDER BY array_position('{test,val}'::text[], scored.split)
        LIMIT 1
    ) AS is_headline{% endmacro %}

CREATE OR REPLACE VIEW engine.models AS
SELECT
    m.id AS model_id,
    m.name AS model,
    m.version AS model_version,
    m.kind,
    m.created_at,
    m.set_name,
    m.set_version AS version,
    coalesce(s.is_latest, FALSE) AS is_latest,
    m.set_id IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM store.models AS later WHERE later.set_id = m.set_id AND later.id > m.id
    ) AS is_newest
FROM store.models AS m
LEFT JOIN engine.sets AS s ON m.set_id = s.set_id;

CREATE OR REPLACE VIEW reports.model_scores AS
SELECT
    {{ model_columns }},
    {{ headline("model_scores") }},
    m.kind,
    m.created_at,
    r.pairs,
    r.accuracy,
    r.weighted_f1,
    r.macro_f1
FROM engine.models AS m
INNER JOIN (
    SELECT
        c.model_id,
        c.split,
        sum(c.support)::bigint AS pairs,
        engine.ratio(sum(c.recall * c.support), sum(c.support)) AS accuracy,
        engine.ratio(sum(c.f1 * c.support), sum(c.support)) AS weighted_f1,
        avg(c.f1) FILTER (WHERE c.support > 0) AS macro_f1
    FROM store.model_scores AS c
    GROUP BY c.model_id, c.split
) AS r ON m.model_id = r.model_id;
CALL engine.describe(
    'reports.model_scores', 'Each model''s scores on each split.',
    {{ model_notes }},
    'kind: The kind of model.',
    'created_at: When it was trained.',
    'pairs: The pairs that it was scored on.',
    'accuracy: The share that it got right.',
    'weighted_f1: The mean F1 of the labels, weighted by their pairs.',
    'macro_f1: The plain mean F1 of the split''s labels.'
);

CREATE OR REPLACE VIEW reports.model_subset_scores AS
SELECT
    {{ model_columns }},
    {{ headline("model_subset_scores") }},
    r.subset,
    r.pairs,
    r.metric,
    r.score
FROM engine.models AS m
INNER JOIN store.model_subset_scores AS r ON m.model_id = r.model_id;
CALL engine.describe(
    'reports.model_subset_scores', 'Each model''s score on all pairs, and on those new to it.',
    {{ model_notes }},
    'subset: all; unstated, in no thesaurus or review; '
    'new_pairs, not in training in either order; or new_words, with no word from it.',
    'pairs: The pairs that it was scored on.',
    'metric: weighted_f1, or spearman for a graded model.',
    'score: The value of that metric.'
);

CREATE OR REPLACE VIEW reports.model_label_scores AS
SELECT
    {{ model_columns }},
    {{ headline("model_scores") }},
    r.label,
    r.support AS pairs,
    r.precision,
    r.recall,
    r.f1
FROM engine.models AS m
INNER JOIN store.model_scores AS r ON m.model_id = r.model_id;
CALL engine.describe(
    'reports.model_label_scores', 'How well each model finds each label.',
    {{ model_notes }},
    'label: The label.',
    'pairs: The split''s pairs with this label.',
    'precision: The share of the model''s predictions of it that are right.',
    'recall: The share of its pairs that the model found.',
    'f1: The harmonic mean of precision and recall.'
);

CREATE OR REPLACE VIEW reports.model_confusions AS
SELECT
    {{ model_columns }},
    {{ headline("model_scores") }},
    r.label,
    r.predicted,
    r.pairs
FROM engine.models AS m
INNER JOIN store.model_confusions AS r ON m.model_id = r.model_id;
CALL engine.describe(
    'reports.model_confusions', 'The cells of each model''s confusion matrix, empty ones too.',
    {{ model_notes }},
    'label: The true label.',
    'predicted: The model''s label.',
    'pairs: The pairs with this label and this prediction.'
);

CREATE OR REPLACE VIEW reports.model_ablations AS
SELECT
    {{ model_columns }},
    {{ headline("model_ablations") }},
    r.group_name AS feature_group,
    r.weighted_f1,
    r.change
FROM engine.models AS m
INNER JOIN store.model_ablations AS r ON m.model_id = r.model_id;
CALL engine.describe(
    'reports.model_ablations', 'What each group of features adds to a model.',
    {{ model_notes }},
    'feature_group: The group that was left out of training, or else shuffled.',
    'weighted_f1: Weighted F1 without it. NULL for a graded model.',
    'change: The score without the group, minus the score with it. Below 0 if the group helps.'
);
