-- What training sets were made from, against what the store holds now.

-- A user's SQL function is its own version. The empty search_path keeps its text the same.
CREATE OR REPLACE FUNCTION engine.function_version(signature text)
RETURNS text LANGUAGE sql STABLE SET search_path = ''
RETURN left(
    encode(sha256(convert_to(pg_get_functiondef(to_regprocedure(signature)), 'UTF8')), 'hex'), 12
);

CREATE OR REPLACE VIEW engine.group_versions AS
SELECT
    g.name,
    CASE
        WHEN g.origin = 'user' AND g.function IS NOT NULL THEN engine.function_version(g.function)
        ELSE g.version
    END AS version
FROM store.feature_groups AS g;

-- Why a set's values may differ from those computed now. A fresh set has no rows here.
-- Sources compare by content, so unloading one and loading it again changes nothing.
CREATE OR REPLACE VIEW engine.staleness AS
SELECT
    used.set_id,
    format('the %s source "%s" was unloaded', used.kind, used.name) AS reason
FROM store.training_set_sources AS used
WHERE
    NOT EXISTS (
        SELECT 1
        FROM store.sources AS s
        WHERE
            (s.kind, s.language, s.checksum, s.settings)
            IS NOT DISTINCT FROM (used.kind, used.language, used.checksum, used.settings)
    )
UNION ALL
SELECT
    t.id AS set_id,
    format('the %s source "%s" was loaded', s.kind, s.name) AS reason
FROM store.training_sets AS t
CROSS JOIN store.sources AS s
WHERE
    EXISTS (
        SELECT 1 FROM store.training_set_groups AS g
        WHERE g.set_id = t.id AND s.kind = any(g.reads)
    )
    AND NOT EXISTS (
        SELECT 1
        FROM store.training_set_sources AS used
        WHERE
            used.set_id = t.id
            AND (s.kind, s.language, s.checksum, s.settings)
            IS NOT DISTINCT FROM (used.kind, used.language, used.checksum, used.settings)
    )
UNION ALL
SELECT
    g.set_id,
    format(
        'the group "%s" was %s', g.name,
        CASE WHEN present.version IS NULL THEN 'removed' ELSE 'redefined' END
    ) AS reason
FROM store.training_set_groups AS g
LEFT JOIN engine.group_versions AS present ON g.name = present.name
WHERE g.version IS DISTINCT FROM present.version;

CREATE OR REPLACE FUNCTION engine.refuse_change()
RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'A training set never changes.' USING HINT = 'Materialize a new version instead.';
END
$$;
