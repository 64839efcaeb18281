-- What the dashboards need to know about their own filters, and to fit text on an axis.

-- A BI tool can only add "WHERE x IN ('Buy')" to a view, and no view can list every phrase. So the
-- explorer's views read the value back from the running statement, and give a row for it. The value
-- stays data: it is never put into SQL. The tool's own WHERE then checks what was read, so a
-- misreading can lose rows, but cannot show those of another pair.
-- The pattern also matches all other quoted text, so that it never matches inside any.
{% set quoted = "(?:[^']|'')*" %}
CREATE OR REPLACE FUNCTION reports.filter_value(column_name text)
RETURNS text LANGUAGE sql STABLE PARALLEL RESTRICTED
BEGIN ATOMIC
    SELECT replace(found.parts[2], '''''', '''') AS filter_value
    FROM
        regexp_matches(
            current_query(),
            $$"?(\w+)"?\s*(?:=|IN\s*\()\s*'({{ quoted }})'|'{{ quoted }}'|"[^"]*"$$,
            'gi'
        ) AS found (parts)
    WHERE found.parts[1] = column_name
    LIMIT 1;
END;
COMMENT ON FUNCTION reports.filter_value(text) IS
'The first quoted text that the running statement compares a column with, by = or IN. NULL if there
is none. A bound parameter is not seen.';

CREATE OR REPLACE VIEW reports.applied_filters AS
SELECT
    f.set_name,
    f.label,
    f.feature,
    CASE
        WHEN f.set_name IS NULL THEN 'No training set is applied. Choose one and press Apply.'
        WHEN latest.id IS NULL THEN format('There is no set named %s. Choose another.', f.set_name)
        ELSE concat_ws(
            ' ',
            format('%s, version %s.', f.set_name, latest.version),
            CASE
                WHEN f.label IS NULL THEN 'No label is applied.'
                WHEN f.label IN (
                    SELECT l.label FROM store.label_summaries AS l
                    WHERE l.set_id = latest.id AND l.split = 'train'
                ) THEN format('Label: %s.', f.label)
                ELSE format('It has no training pair labelled %s: choose another.', f.label)
            END,
            CASE
                WHEN f.feature IS NULL THEN 'No feature is applied.'
                WHEN f.feature = any(latest.columns)
                    THEN concat_ws(
                        ' ',
                        format('Feature: %s.', f.feature),
                        (SELECT c.description FROM features.catalog AS c WHERE c.name = f.feature)
                    )
                ELSE format('It has no feature %s: choose another.', f.feature)
            END
        )
    END AS showing
FROM (
    SELECT
        reports.filter_value('set_name') AS set_name,
        reports.filter_value('label') AS label,
        reports.filter_value('feature') AS feature
    LIMIT ALL
) AS f
LEFT JOIN
    LATERAL (
        SELECT
            t.id,
            t.version,
            t.columns
        FROM store.training_sets AS t
        WHERE t.name = f.set_name
        ORDER BY t.version DESC
        LIMIT 1
    ) AS latest
    ON TRUE;
CALL engine.describe(
    'reports.applied_filters', 'One row that says which filters the quality dashboard has applied.',
    'set_name: The text that the query compares this column with, if any.',
    'label: Likewise.',
    'feature: Likewise.',
    'showing: What the charts show, or why they are empty.'
);

CREATE OR REPLACE FUNCTION reports.axis_label(name text)
RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN length(name) <= 24 THEN name
    ELSE left(name, 9) || '…' || right(name, 9) || ' #' || to_hex(hashtext(name) & 65535)
END;
COMMENT ON FUNCTION reports.axis_label(text) IS
'A name cut to fit a chart''s axis. A cut name ends in a hash, so that two names stay apart.';
