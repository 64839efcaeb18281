-- The translation group. Most pairs share no translation, which their sides' digests show at once.
-- A match of digests only leads to the exact count, so a collision changes no value.

CREATE OR REPLACE FUNCTION engine.translation_side(english text)
RETURNS TABLE (digests integer[]) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT uniq(sort(array_agg(hashtext(t.translation))))
    FROM store.translations AS t
    WHERE t.phrase = english;
END;

CREATE OR REPLACE FUNCTION engine.translation_shares(
    x text, y text, language_count integer,
    {% for column in generate.columns("translation") %}OUT {{ column.name }} {{ column.type }},
    {% endfor %}
    OUT sparse_names text[], OUT sparse_values double precision[]
)
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10
SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
BEGIN
    SELECT
        {% for side in "xy" %}
            -- A language in which the sides share nothing has no row, and counts as 0.
            CASE
                WHEN count(language) = language_count
                    THEN min(share_{{ side }}) FILTER (WHERE language IS NOT NULL)
            END,
            max(share_{{ side }}) FILTER (WHERE language IS NOT NULL),
            sum(share_{{ side }}) FILTER (WHERE language IS NOT NULL) / language_count,
            max(share_{{ side }}) FILTER (WHERE language IS NULL),
        {% endfor %}
        array_agg('trans_x=' || language) FILTER (WHERE language IS NOT NULL)
        || array_agg('trans_y=' || language) FILTER (WHERE language IS NOT NULL),
        array_agg(share_x) FILTER (WHERE language IS NOT NULL)
        || array_agg(share_y) FILTER (WHERE language IS NOT NULL)
    INTO
        {% for column in generate.columns("translation") %}{{ column.name }}, {% endfor %}
        sparse_names, sparse_values
    FROM (
        -- The row whose language is NULL pools all languages.
        SELECT
            language,
            count(*) FILTER (WHERE of_x AND of_y)
            / (count(*) FILTER (WHERE of_x))::double precision AS share_x,
            count(*) FILTER (WHERE of_x AND of_y)
            / (count(*) FILTER (WHERE of_y))::double precision AS share_y
        FROM (
            SELECT t.language, bool_or(t.phrase = x) AS of_x, bool_or(t.phrase = y) AS of_y
            FROM store.translations AS t
            WHERE t.phrase IN (x, y)
            GROUP BY t.translation, ROLLUP (t.language)
        ) AS strings
        GROUP BY language
        HAVING bool_or(of_x AND of_y)
        -- A fixed order of addition keeps the mean the same to the last bit.
        ORDER BY language
    ) AS shares;
END
$$;

CREATE OR REPLACE FUNCTION engine.translation(
    x text, y text, x_digests integer[], y_digests integer[]
)
RETURNS TABLE (
    {{ generate.declare("translation") }},
    sparse_names text[], sparse_values double precision[]
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        {% for column in generate.columns("translation") %}coalesce(found.{{ column.name }}, 0),
        {% endfor %}
        found.sparse_names,
        found.sparse_values
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN (
        SELECT shares.*
        FROM
            engine.translation_shares(x, y, (
                SELECT count(DISTINCT s.language)::integer
                FROM store.sources AS s
                WHERE s.kind = 'translations'
            )) AS shares
        WHERE x_digests && y_digests
        LIMIT ALL
    ) AS found ON TRUE
    WHERE EXISTS (SELECT 1 FROM store.sources AS s WHERE s.kind = 'translations')
    LIMIT ALL;
END;

CREATE OR REPLACE FUNCTION features.translation(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("translation") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("translation") }}
    FROM engine.normal_pair(x, y, NULL, NULL) AS p
    LEFT JOIN (
        engine.translation_side(p.x) AS a
        CROSS JOIN engine.translation_side(p.y) AS b
        CROSS JOIN engine.translation(p.x, p.y, a.digests, b.digests) AS translation
    ) ON p.complete;
END;
{{ generate.comment_on_group("translation") }};
