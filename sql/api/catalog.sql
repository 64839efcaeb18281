-- The catalog, and the descriptions of schemas and views.

CREATE OR REPLACE VIEW features.catalog AS
SELECT
    c.name,
    c.group_name AS "group",
    c.type,
    c.description,
    g.origin
FROM store.feature_columns AS c
INNER JOIN store.feature_groups AS g ON c.group_name = g.name
ORDER BY g.position, c.position;
COMMENT ON VIEW features.catalog IS 'Every dense feature, built in or your own.';
COMMENT ON COLUMN features.catalog.name IS 'The column''s name.';
COMMENT ON COLUMN features.catalog."group" IS 'The group that computes it.';
COMMENT ON COLUMN features.catalog.type IS 'Its SQL type.';
COMMENT ON COLUMN features.catalog.description IS 'What it measures.';
COMMENT ON COLUMN features.catalog.origin IS
'thesis (the columns of features.pair), builtin or user.';

COMMENT ON SCHEMA store IS 'The loaded data, and the records of training sets.';
COMMENT ON SCHEMA features IS 'Functions and views that compute features on demand.';
COMMENT ON SCHEMA training IS 'One view for each training set, and one for each of its versions.';
COMMENT ON SCHEMA reports IS 'Flat views for dashboards.';
COMMENT ON SCHEMA engine IS 'Internals, which may change with any upgrade.';
COMMENT ON TABLE store.alembic_version IS 'The format of the store''s tables, kept by Alembic.';
COMMENT ON COLUMN store.alembic_version.version_num IS 'The last migration that was applied.';

-- Comments on a view and on its columns. Each note is "column: text".
CREATE OR REPLACE PROCEDURE engine.describe(relation text, about text, VARIADIC notes text[])
LANGUAGE plpgsql AS $$
DECLARE
    note text;
BEGIN
    EXECUTE format('COMMENT ON VIEW %s IS %L', relation::regclass, about);
    FOREACH note IN ARRAY notes LOOP
        EXECUTE format(
            'COMMENT ON COLUMN %s.%I IS %L',
            relation::regclass, split_part(note, ': ', 1), substr(note, strpos(note, ': ') + 2)
        );
    END LOOP;
END
$$;
