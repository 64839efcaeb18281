-- One pair's values in any choice of groups. A session plans each group once, and keeps the plan.

-- The dense values of built-in SQL groups, in the order of `chosen` and then of their TOML files.
-- One array is quicker to send and to read than a row of many columns.
CREATE OR REPLACE FUNCTION engine.dense_values(
    x text, y text, tags_x text, tags_y text, chosen text[], min_count integer
)
RETURNS double precision[] LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
DECLARE
    group_name text;
    own double precision[];
    result double precision[] := '{}';
BEGIN
    FOREACH group_name IN ARRAY chosen LOOP
        -- Only a batch takes another cut-off for contexts.
        IF group_name = 'distributional' AND min_count <> {{ generate.min_context_count }} THEN
            SELECT {{ generate.as_array("distributional") }} INTO own
            FROM engine.batch(
                ARRAY[x], ARRAY[y], NULL, NULL, '{distributional}', '{}', min_count
            ) AS distributional;
        {% for group in generate.sql_groups() %}
        ELSIF group_name = '{{ group }}' THEN
            SELECT {{ generate.as_array(group) }} INTO own
            FROM features.{{ group }}(x, y, tags_x, tags_y) AS {{ group }};
        {% endfor %}
        ELSE
            RAISE 'There is no built-in SQL group named %.', group_name;
        END IF;
        result := result || own;
    END LOOP;
    RETURN result;
END
$$;

-- The sparse features of the chosen groups.
CREATE OR REPLACE FUNCTION engine.sparse(x text, y text, tags_x text, tags_y text, chosen text[])
RETURNS TABLE (name text, value double precision) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        unnest(
            engine.lexical_indicators(
                engine.stand_in(p.x), engine.stand_in(p.y), p.tags_x, p.tags_y
            )
        ) AS name,
        1::double precision AS value
    FROM engine.normal_pair(x, y, tags_x, tags_y) AS p
    WHERE 'lexical' = any(chosen) AND p.complete
    UNION ALL
    SELECT 'path=' || p.path AS name, 1::double precision AS value
    FROM features.paths(x, y) AS p
    WHERE 'pattern' = any(chosen)
    UNION ALL
    SELECT unnest(t.sparse_names) AS name, unnest(t.sparse_values) AS value
    FROM engine.pair_translation(x, y) AS t
    WHERE 'translation' = any(chosen);
END;

-- The same, under a plan that the session keeps.
CREATE OR REPLACE FUNCTION engine.sparse_values(
    x text, y text, tags_x text, tags_y text, chosen text[]
)
RETURNS TABLE (name text, value double precision) LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10
SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
BEGIN
    RETURN QUERY SELECT * FROM engine.sparse(x, y, tags_x, tags_y, chosen);
END
$$;

CREATE OR REPLACE FUNCTION features.sparse(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE (name text, value double precision) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT s.name, s.value
    FROM engine.sparse(x, y, tags_x, tags_y, '{lexical,pattern,translation}') AS s;
END;
COMMENT ON FUNCTION features.sparse(text, text, text, text) IS
'A pair''s sparse features that are not 0: words, tags, paths and shares by language.';

-- The dense and sparse features that are neither 0 nor NULL, by name. The groups may be users' own.
CREATE OR REPLACE FUNCTION engine.named_values(
    x text, y text, tags_x text, tags_y text, chosen text[], min_count integer
)
RETURNS TABLE (name text, value double precision) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET jit = off SET extra_float_digits = 1
AS $$
DECLARE
    listed record;
    own jsonb;
BEGIN
    RETURN QUERY SELECT * FROM engine.sparse_values(x, y, tags_x, tags_y, chosen);
    FOR listed IN
        SELECT wanted.name, g.origin, g.function
        FROM unnest(chosen) AS wanted (name)
        LEFT JOIN store.feature_groups AS g ON wanted.name = g.name
    LOOP
        IF listed.origin <> 'user' AND listed.function IS NOT NULL THEN
            RETURN QUERY
                SELECT c.name::text COLLATE "default", d.value
                FROM unnest(
                    engine.dense_values(x, y, tags_x, tags_y, ARRAY[listed.name], min_count)
                ) WITH ORDINALITY AS d (value, place)
                INNER JOIN store.feature_columns AS c
                    ON c.group_name = listed.name AND c.position = d.place - 1
                WHERE d.value <> 0;
        ELSIF to_regprocedure(listed.function) IS NOT NULL THEN
            EXECUTE (
                SELECT format(
                    'SELECT to_jsonb(g) FROM (SELECT * FROM %s.%I(%s)) AS g',
                    p.pronamespace::regnamespace, p.proname,
                    CASE p.pronargs WHEN 2 THEN '$1, $2' ELSE '$1, $2, $3, $4' END
                )
                FROM pg_proc AS p WHERE p.oid = to_regprocedure(listed.function)
            ) INTO own USING x, y, tags_x, tags_y;
            RETURN QUERY
                SELECT d.key, CASE d.value WHEN 'true' THEN 1 ELSE d.value::double precision END
                FROM jsonb_each(own) AS d
                WHERE jsonb_typeof(d.value) IN ('number', 'boolean')
                    AND d.value NOT IN ('0', 'false');
        ELSE
            RAISE USING MESSAGE = format(
                'The model reads the group %L, which has no SQL function. Use `featurestore '
                'predict`, or train it --without that group.', listed.name
            );
        END IF;
    END LOOP;
END
$$;
