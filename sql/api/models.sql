-- Models by name, whether the store still matches them, and the linear model's scores.

-- The version that a name like bless_v2 gives, or else the latest.
CREATE OR REPLACE FUNCTION engine.model_id(model text)
RETURNS integer LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    found_id integer := (
        SELECT m.id FROM store.models AS m
        WHERE model IN (m.name, m.name || '_v' || m.version)
        ORDER BY m.version DESC LIMIT 1
    );
BEGIN
    IF found_id IS NULL THEN
        RAISE no_data_found USING MESSAGE = format(
            'There is no model named %L. Models: %s.', left(model, 60),
            (
                SELECT coalesce(
                    string_agg(m.name || '_v' || m.version, ', ' ORDER BY m.name, m.version),
                    'none yet. `featurestore train` makes one'
                )
                FROM store.models AS m
            )
        );
    END IF;
    RETURN found_id;
END
$$;

-- Why a model's features may differ from those that it was trained on. As for training sets,
-- sources compare by content.
CREATE OR REPLACE FUNCTION engine.model_changes(model_id integer)
RETURNS text[] LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH used_groups AS (
        SELECT g.*
        FROM store.models AS m
        CROSS JOIN jsonb_to_recordset(m.groups) AS g (name text, version text, reads text[])
        WHERE m.id = model_id
    ),

    used AS (
        SELECT s.*
        FROM store.models AS m
        CROSS JOIN
            jsonb_to_recordset(m.sources)
                AS s (
                    name text, kind text, language text, checksum text, settings jsonb
                )
        WHERE m.id = model_id
    ),

    loaded AS (
        SELECT s.*
        FROM store.sources AS s
        WHERE s.kind IN (SELECT unnest(used_groups.reads) FROM used_groups)
    ),

    changes AS (
        SELECT
            format(
                'the %s source "%s" was %s', coalesce(used.kind, loaded.kind),
                coalesce(used.name, loaded.name),
                CASE WHEN used.name IS NULL THEN 'loaded' ELSE 'unloaded' END
            ) AS reason
        FROM used
        FULL JOIN loaded
            ON
                used.kind = loaded.kind AND used.checksum = loaded.checksum
                AND used.settings = loaded.settings
                AND used.language IS NOT DISTINCT FROM loaded.language
        WHERE used.name IS NULL OR loaded.name IS NULL
        UNION ALL
        SELECT
            format(
                'the group "%s" was %s', used_groups.name,
                CASE WHEN present.version IS NULL THEN 'removed' ELSE 'redefined' END
            ) AS reason
        FROM used_groups
        LEFT JOIN engine.group_versions AS present ON used_groups.name = present.name
        WHERE used_groups.version IS DISTINCT FROM present.version
    )

    SELECT coalesce(array_agg(changes.reason ORDER BY changes.reason), '{}') FROM changes;
END;

CREATE OR REPLACE FUNCTION engine.check_model(model_id integer)
RETURNS void LANGUAGE plpgsql STABLE AS $$
DECLARE
    changes text[] := engine.model_changes(model_id);
BEGIN
    IF cardinality(changes) > 0 THEN
        RAISE USING MESSAGE = format(
            'Since %s was trained, %s. New values would not match it. Refresh its set and train '
            'again, or pass allow_stale (--allow-stale).',
            (SELECT m.name || '_v' || m.version FROM store.models AS m WHERE m.id = model_id),
            array_to_string(changes, ', and ')
        );
    END IF;
END
$$;

-- A pair's features in a model's groups, by name. The thesis's come with the sparse ones.
CREATE OR REPLACE FUNCTION engine.model_values(
    model_id integer, x text, y text, tags_x text, tags_y text
)
RETURNS TABLE (name text, value double precision) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off SET extra_float_digits = 1 AS $$
DECLARE
    min_count integer;
    chosen text[];
    dense jsonb;
    more jsonb;
    other record;
BEGIN
    SELECT m.settings ->> 'min_context_count',
           ARRAY(SELECT jsonb_array_elements(m.groups) ->> 'name')
    INTO min_count, chosen
    FROM store.models AS m WHERE m.id = model_id;

    SELECT to_jsonb(b) INTO dense
    FROM engine.batch(
        ARRAY[x], ARRAY[y], ARRAY[tags_x], ARRAY[tags_y], chosen,
        ARRAY(SELECT unnest(chosen) INTERSECT VALUES ('lexical'), ('pattern'), ('translation')),
        min_count
    ) AS b;
    RETURN QUERY
        SELECT s.name, s.value::double precision
        FROM ROWS FROM (
            jsonb_array_elements_text(nullif(dense -> 'sparse_names', 'null')),
            jsonb_array_elements_text(nullif(dense -> 'sparse_values', 'null'))
        ) AS s (name, value);

    FOR other IN
        SELECT listed.name, p.pronamespace::regnamespace AS schema, p.proname, p.pronargs
        FROM unnest(chosen) AS listed (name)
        LEFT JOIN store.feature_groups AS g ON g.name = listed.name
        LEFT JOIN pg_proc AS p ON p.oid = to_regprocedure(
            CASE g.origin
                WHEN 'user' THEN g.function
                WHEN 'builtin' THEN format('features.%I(text, text, text, text)', g.name)
            END
        )
        WHERE g.origin IS DISTINCT FROM 'thesis'
    LOOP
        IF other.proname IS NULL THEN
            RAISE USING MESSAGE = format(
                'The model reads the group %L, which has no SQL function. Use `featurestore '
                'predict`, or train it --without that group.', other.name
            );
        END IF;
        EXECUTE format(
            'SELECT to_jsonb(g) FROM (SELECT * FROM %s.%I(%s)) AS g', other.schema, other.proname,
            CASE other.pronargs WHEN 2 THEN '$1, $2' ELSE '$1, $2, $3, $4' END
        ) INTO more USING x, y, tags_x, tags_y;
        dense := dense || coalesce(more, '{}');
    END LOOP;
    RETURN QUERY
        SELECT d.key, CASE jsonb_typeof(d.value)
            WHEN 'boolean' THEN d.value::boolean::integer ELSE d.value::double precision
        END
        FROM jsonb_each(dense) AS d
        WHERE jsonb_typeof(d.value) IN ('number', 'boolean') AND d.value NOT IN ('0', 'false');
END
$$;

CREATE OR REPLACE FUNCTION features.classify(
    model text, x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL,
    allow_stale boolean DEFAULT FALSE
)
RETURNS TABLE (label text, probability double precision, score double precision)
LANGUAGE plpgsql STABLE ROWS 5 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    chosen integer := engine.model_id(model);
    labels text[];
    intercepts double precision[];
BEGIN
    SELECT m.labels, m.intercepts INTO labels, intercepts
    FROM store.models AS m WHERE m.id = chosen;
    IF intercepts IS NULL THEN
        RAISE USING MESSAGE = format(
            'Only a linear model scores in SQL, and %L is an ensemble. Train one with --model '
            'linear, or use `featurestore predict`.', model
        );
    END IF;
    IF allow_stale IS NOT TRUE THEN
        PERFORM engine.check_model(chosen);
    END IF;
    IF x IS NULL OR y IS NULL THEN
        RETURN;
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
            FROM generate_subscripts(labels, 1) AS n
        ),
        -- PostgreSQL's exp raises an error where it would underflow.
        odds AS (SELECT n, z, exp(greatest(z - max(z) OVER (), -700)) AS e FROM scores)
        SELECT labels[n], e / sum(e) OVER (), z FROM odds ORDER BY z DESC, n;
END
$$;
COMMENT ON FUNCTION features.classify(text, text, text, text, text, boolean) IS
'A linear model''s probability and score for each label, likeliest first.';
