-- The translation group. Most pairs share no translation, and comparing hashes shows that quickly.
-- Only if some hashes match are the translations counted, so a collision changes no value.

CREATE OR REPLACE FUNCTION engine.translation_side(english text)
RETURNS TABLE (digests integer[]) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT uniq(sort(array_agg(hashtext(t.translation)))) AS digests
    FROM store.translations AS t
    WHERE t.phrase = english AND {{ generate.in_force("t.source_id") }};
END;

{% set findings -%}
    {{ generate.declare("translation") }}, sparse_names text[], sparse_values double precision[]
{%- endset %}

-- A language in which the sides share nothing has no row in `s`. NULL here stands for 0.
CREATE OR REPLACE FUNCTION engine.shares(x text, y text, language_count integer)
RETURNS TABLE ({{ findings }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("translation") }}, translation.sparse_names, translation.sparse_values
    FROM (
        SELECT
            CASE
                WHEN count(s.language) = language_count
                    THEN min(s.share_x) FILTER (WHERE NOT s.pooled)
            END AS trans_xmin,
            max(s.share_x) FILTER (WHERE NOT s.pooled) AS trans_xmax,
            sum(s.share_x) FILTER (WHERE NOT s.pooled) / language_count AS trans_xmean,
            max(s.share_x) FILTER (WHERE s.pooled) AS trans_pooled_x,
            CASE
                WHEN count(s.language) = language_count
                    THEN min(s.share_y) FILTER (WHERE NOT s.pooled)
            END AS trans_ymin,
            max(s.share_y) FILTER (WHERE NOT s.pooled) AS trans_ymax,
            sum(s.share_y) FILTER (WHERE NOT s.pooled) / language_count AS trans_ymean,
            max(s.share_y) FILTER (WHERE s.pooled) AS trans_pooled_y,
            array_agg('trans_x=' || s.language) FILTER (WHERE NOT s.pooled)
            || array_agg('trans_y=' || s.language) FILTER (WHERE NOT s.pooled) AS sparse_names,
            array_agg(s.share_x) FILTER (WHERE NOT s.pooled)
            || array_agg(s.share_y) FILTER (WHERE NOT s.pooled) AS sparse_values
        FROM (
            SELECT
                strings.language,
                strings.language IS NULL AS pooled,
                count(*) FILTER (WHERE strings.of_x AND strings.of_y)
                / (count(*) FILTER (WHERE strings.of_x))::double precision AS share_x,
                count(*) FILTER (WHERE strings.of_x AND strings.of_y)
                / (count(*) FILTER (WHERE strings.of_y))::double precision AS share_y
            FROM (
                SELECT t.language, bool_or(t.phrase = x) AS of_x, bool_or(t.phrase = y) AS of_y
                FROM store.translations AS t
                WHERE t.phrase IN (x, y) AND {{ generate.in_force("t.source_id") }}
                GROUP BY t.translation, rollup (t.language)
            ) AS strings
            GROUP BY strings.language
            HAVING bool_or(strings.of_x AND strings.of_y)
            -- A fixed order of addition keeps the mean the same to the last bit.
            ORDER BY strings.language
        ) AS s
    ) AS translation;
END;

CREATE OR REPLACE FUNCTION engine.shares_apart(x text, y text, language_count integer)
RETURNS TABLE ({{ findings }}) LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10 ROWS 1
SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
BEGIN
    RETURN QUERY SELECT * FROM engine.shares(x, y, language_count);
END
$$;

CREATE OR REPLACE FUNCTION engine.language_count()
RETURNS integer LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1 AS $$
BEGIN
    RETURN (
        SELECT count(DISTINCT s.language) FROM engine.sources() AS s WHERE s.kind = 'translations'
    );
END
$$;

CREATE OR REPLACE FUNCTION engine.translation(
    x text, y text, x_digests integer[], y_digests integer[], in_batch boolean
)
RETURNS TABLE ({{ findings }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        {% for column in generate.columns("translation") %}
            coalesce(found.{{ column.name }}, 0) AS {{ column.name }},
        {% endfor %}
        found.sparse_names,
        found.sparse_values
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN LATERAL (
        SELECT s.*
        FROM (SELECT (SELECT engine.language_count()) AS languages LIMIT ALL) AS loaded
        CROSS JOIN engine.shares(x, y, loaded.languages) AS s
        WHERE in_batch AND x_digests && y_digests
        UNION ALL
        SELECT s.*
        FROM engine.shares_apart(x, y, (SELECT engine.language_count())) AS s
        WHERE NOT in_batch AND x_digests && y_digests
        LIMIT ALL
    ) AS found ON TRUE
    WHERE coalesce(x_digests, y_digests) IS NOT NULL OR {{ generate.has_source("translations") }}
    LIMIT ALL;
END;

CREATE OR REPLACE FUNCTION engine.pair_translation(x text, y text)
RETURNS TABLE ({{ findings }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT translation.*
    FROM engine.normal_pair(x, y, NULL, NULL) AS p
    LEFT JOIN (
        engine.translation_side(p.x) AS a
        CROSS JOIN engine.translation_side(p.y) AS b
        CROSS JOIN engine.translation(p.x, p.y, a.digests, b.digests, FALSE) AS translation
    ) ON p.complete;
END;

CREATE OR REPLACE FUNCTION features.translation(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("translation") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("translation") }} FROM engine.pair_translation(x, y) AS translation;
END;
{{ generate.comment_on_group("translation") }};
