-- The linear model's scores, in SQL.

-- As engine.enter_lineage, for a model. Checking a user's group reads tables and computes a sample,
-- so a query over many pairs does it once: settings remember the result, and the statement and the
-- state of the database that it holds for.
CREATE OR REPLACE FUNCTION engine.enter_model(model_id integer)
RETURNS void LANGUAGE plpgsql STABLE AS $$
DECLARE
    checked text := 'featurestore.checked_model_' || model_id;
    pin text := 'featurestore.sources_of_model_' || model_id;
    state text := concat_ws(
        ' ', statement_timestamp(), pg_current_snapshot(), pg_current_xact_id_if_assigned()
    );
BEGIN
    IF current_setting(checked, true) IS DISTINCT FROM state THEN
        PERFORM set_config(pin, engine.enter_lineage(
            format('%s_v%s was trained', m.name, m.version),
            'Refresh its set and train again, or pass allow_stale (--allow-stale).',
            m.groups, m.sources
        ), true)
        FROM store.models AS m WHERE m.id = model_id;
        PERFORM set_config(checked, state, true);
    END IF;
    PERFORM set_config('featurestore.snapshot', current_setting(pin), true);
END
$$;

-- A pair's features in a model's groups, by name.
CREATE OR REPLACE FUNCTION engine.model_values(
    model_id integer, x text, y text, tags_x text, tags_y text
)
RETURNS TABLE (name text, value double precision) LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
        SELECT v.name, v.value
        FROM store.models AS m
        CROSS JOIN LATERAL engine.named_values(
            x, y, tags_x, tags_y, ARRAY(SELECT jsonb_array_elements(m.groups) ->> 'name'),
            (m.settings ->> 'min_context_count')::integer
        ) AS v
        WHERE m.id = model_id;
END
$$;

CREATE OR REPLACE FUNCTION features.classify(
    model text, x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL,
    allow_stale boolean DEFAULT FALSE
)
RETURNS TABLE (label text, probability double precision, score double precision)
LANGUAGE plpgsql STABLE ROWS 5 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    chosen integer := engine.version_id('model', model);
    callers_snapshot text := coalesce(current_setting('featurestore.snapshot', true), '');
    labels text[];
    intercepts double precision[];
BEGIN
    SELECT m.labels, m.intercepts INTO labels, intercepts
    FROM store.models AS m WHERE m.id = chosen;
    IF intercepts IS NULL THEN
        RAISE USING MESSAGE = format(
            'Only a linear model of classes scores in SQL, and %L is not one. Train one with '
            '--model linear, or use `featurestore predict`.', model
        );
    END IF;
    IF allow_stale IS NOT TRUE THEN
        PERFORM engine.enter_model(chosen);
    END IF;
    RETURN QUERY
        WITH terms AS MATERIALIZED (
            SELECT v.value, (
                SELECT w.weights FROM store.model_weights AS w
                WHERE w.model_id = chosen AND w.feature = v.name
            ) AS weights
            FROM engine.model_values(chosen, x, y, tags_x, tags_y) AS v
        ),
        scores AS MATERIALIZED (
            SELECT n, intercepts[n] + (
                SELECT coalesce(sum(t.value * t.weights[n]), 0) FROM terms AS t
            ) AS z
            FROM generate_subscripts(labels, 1) AS n WHERE x IS NOT NULL AND y IS NOT NULL
        ),
        -- PostgreSQL's exp raises an error where it would underflow.
        odds AS (SELECT n, z, exp(greatest(z - max(z) OVER (), -700)) AS e FROM scores)
        SELECT labels[n], e / sum(e) OVER (), z FROM odds ORDER BY z DESC, n;
    PERFORM set_config('featurestore.snapshot', callers_snapshot, true);
END
$$;
COMMENT ON FUNCTION features.classify(text, text, text, text, text, boolean) IS
'A linear model''s probability and score for each label, likeliest first. It reads the model''s own
sources or, with allow_stale, those in force.';
