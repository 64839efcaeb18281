-- The thesis's six groups together: features.pair for any pair, features.pairs for stored ones.

{#
    Joins each group to the pairs in `p`, whose column `id` is unique. DISTINCT ON proves that a
    group adds no rows, so the planner drops the groups that a query ignores. The widest groups
    come last, since each join passes on all the columns before it.
#}
{% macro join_groups(each_without_jit) -%}
    {% for group in generate.thesis_by_width() %}
        LEFT JOIN LATERAL (
            SELECT DISTINCT ON (p.id) p.id, g.*
            {% if each_without_jit %}
            FROM (
                {{ generate.without_jit(group) }}
                SELECT * FROM features.{{ group }}(p.x, p.y, p.tags_x, p.tags_y)
                LIMIT 1
            ) AS g
            {% else %}
            FROM features.{{ group }}(p.x, p.y, p.tags_x, p.tags_y) AS g
            {% endif %}
        ) AS {{ group }} ON p.id = {{ group }}.id
    {%- endfor %}
{%- endmacro %}

-- For joins. It takes milliseconds to plan, and then little for each pair.
CREATE OR REPLACE FUNCTION engine.pair_inlined(x text, y text, tags_x text, tags_y text)
RETURNS TABLE ({{ generate.declare() }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM (
        {{ generate.without_jit() }}
        SELECT {{ generate.select() }}
        FROM (SELECT 1 AS id, x, y, tags_x, tags_y LIMIT ALL) AS p
        {{ join_groups(false) }}
    ) AS pair
    LIMIT 1;
END;

-- For one pair. A session plans it once, but each call sets up the whole plan again.
CREATE OR REPLACE FUNCTION engine.pair_cached(x text, y text, tags_x text, tags_y text)
RETURNS TABLE ({{ generate.declare() }}) LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 1
SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
BEGIN
    RETURN QUERY
    SELECT {{ generate.select() }}
    FROM
    {% for name in generate.thesis_by_width() %}
        features.{{ name }}(x, y, tags_x, tags_y) AS {{ name }}{{ ";" if loop.last else "," }}
    {% endfor %}
END
$$;

-- The two branches give the same row. For a pair of constants the planner drops the inlined one
-- without planning it. Otherwise LIMIT 1 stops before the cached one runs.
-- The body is a string, since parsing it is quicker than reading a stored tree of so many columns.
CREATE OR REPLACE FUNCTION features.pair(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare() }}) LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    -- A LIMIT on the union itself would keep the planner from dropping unused columns.
    SELECT * FROM (
        (
            SELECT *
            FROM (SELECT * FROM engine.pair_inlined(x, y, tags_x, tags_y) LIMIT ALL) AS inlined
            WHERE engine.varies(x, y, tags_x, tags_y)
            LIMIT ALL
        )
        UNION ALL
        SELECT * FROM engine.pair_cached(x, y, tags_x, tags_y)
    ) AS pair
    LIMIT 1
$$;
COMMENT ON FUNCTION features.pair(text, text, text, text) IS
'One row with the dense features of all six groups. features.catalog describes them.';

CREATE OR REPLACE VIEW features.pairs AS
SELECT
    p.id,
    p.x,
    p.y,
    p.tags_x,
    p.tags_y,
    {{ generate.select() }}
FROM store.pairs AS p
{{ join_groups(true) }};
COMMENT ON VIEW features.pairs IS
'Each pair in store.pairs with its dense features, computed when read.';
COMMENT ON COLUMN features.pairs.id IS 'The row of store.pairs.';
COMMENT ON COLUMN features.pairs.x IS 'The first phrase.';
COMMENT ON COLUMN features.pairs.y IS 'The second phrase.';
COMMENT ON COLUMN features.pairs.tags_x IS 'Penn tags of x, one for each word.';
COMMENT ON COLUMN features.pairs.tags_y IS 'Penn tags of y, one for each word.';
{{ generate.comment_on_columns("features.pairs") }};
