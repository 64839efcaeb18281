-- The taxonomy group. An ancestor's place is sense << 16 | depth << 8 | steps: see
-- featurestore/sources/wordnet/taxonomy.py.

CREATE OR REPLACE FUNCTION engine.wordnet_entry(phrase text)
RETURNS TABLE (entry_id integer) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT t.entry_id FROM store.wordnet_terms AS t WHERE t.term = replace(phrase, ' ', '_');
END;

-- Always one row, with empty arrays for a phrase that WordNet lacks.
CREATE OR REPLACE FUNCTION engine.taxonomy_side(phrase text)
RETURNS TABLE (
    senses smallint[], depth integer, ancestor_ids integer[], places integer[],
    whole_ids integer[], form_ids integer[], gloss_ids integer[]
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        coalesce(t.senses, '{0,0,0,0}'),
        t.ancestor_places[array_position(
            t.ancestor_ids,
            (SELECT e.synset_ids[1] FROM store.wordnet_entries AS e WHERE e.id = t.entry_id)
        )] >> 8 & 255,
        t.ancestor_ids || '{}'::integer[],
        t.ancestor_places || '{}'::integer[],
        t.whole_ids || '{}'::integer[],
        t.form_ids || '{}'::integer[],
        t.gloss_ids || '{}'::integer[]
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN store.wordnet_taxonomy AS t
        ON t.entry_id = (SELECT found.entry_id FROM engine.wordnet_entry(phrase) AS found)
    LIMIT ALL;
END;

CREATE OR REPLACE FUNCTION engine.common_hypernyms(
    x_ids integer[], y_ids integer[], x_places integer[], y_places integer[]
)
RETURNS TABLE (
    x_steps integer, y_steps integer, depth integer, x_sense integer, y_sense integer,
    wu_palmer double precision
)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        place.of_x & 255,
        place.of_y & 255,
        place.of_x >> 8 & 255,
        (place.of_x >> 16) + 1,
        (place.of_y >> 16) + 1,
        engine.ratio(
            2 * (place.of_x >> 8 & 255),
            2 * (place.of_x >> 8 & 255) + (place.of_x & 255) + (place.of_y & 255)
        )
    FROM (
        SELECT
            x_places[width_bucket(common.id, x_ids)] AS of_x,
            y_places[width_bucket(common.id, y_ids)] AS of_y
        FROM (SELECT unnest(x_ids & y_ids) AS id) AS common
        LIMIT ALL
    ) AS place;
END;

CREATE OR REPLACE FUNCTION features.taxonomy(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("taxonomy") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT taxonomy.*
    FROM engine.normal_pair(x, y, NULL, NULL) AS p
    LEFT JOIN LATERAL (
        SELECT
            common.nearest[3] AS tax_steps_x,
            common.nearest[4] AS tax_steps_y,
            -common.nearest[2] AS tax_depth,
            common.nearest[5] AS tax_sense_x,
            common.nearest[6] AS tax_sense_y,
            coalesce(common.wu_palmer, 0) AS tax_wu_palmer,
            coalesce(common.wu_palmer_first, 0) AS tax_wu_palmer_first,
            engine.indicator(coalesce(common.siblings, FALSE)) AS tax_siblings,
            common.forward_steps,
            common.reverse_steps,
            engine.indicator(icount(a.ancestor_ids & b.whole_ids) > 0) AS tax_x_has_part,
            engine.indicator(icount(b.ancestor_ids & a.whole_ids) > 0) AS tax_y_has_part,
            a.depth AS tax_depth_x,
            b.depth AS tax_depth_y,
            {% for side in "ab" %}
                {% for scope in (1, 2, 3, 4) %}
                    {{ side }}.senses[{{ scope }}] AS {{ side }}{{ scope }},
                {% endfor %}
            {% endfor %}
            gloss.shared,
            engine.ratio(
                gloss.shared, icount(a.gloss_ids) + icount(b.gloss_ids) - gloss.shared
            ) AS tax_gloss_overlap,
            engine.indicator(icount(a.gloss_ids & b.form_ids) > 0) AS tax_y_defines_x,
            engine.indicator(icount(b.gloss_ids & a.form_ids) > 0) AS tax_x_defines_y
        FROM engine.taxonomy_side(p.x) AS a
        CROSS JOIN engine.taxonomy_side(p.y) AS b
        CROSS JOIN LATERAL (SELECT icount(a.gloss_ids & b.gloss_ids) AS shared LIMIT ALL) AS gloss
        CROSS JOIN
            LATERAL (
                SELECT
                    min(ARRAY[
                        c.x_steps + c.y_steps, -c.depth, c.x_steps, c.y_steps, c.x_sense, c.y_sense
                    ]) AS nearest,
                    max(c.wu_palmer) AS wu_palmer,
                    max(c.wu_palmer) FILTER (WHERE c.x_sense = 1 AND c.y_sense = 1)
                        AS wu_palmer_first,
                    bool_or(c.x_steps = 1 AND c.y_steps = 1) AS siblings,
                    min(c.x_steps) FILTER (WHERE c.y_steps = 0) AS forward_steps,
                    min(c.y_steps) FILTER (WHERE c.x_steps = 0) AS reverse_steps
                FROM
                    engine.common_hypernyms(a.ancestor_ids, b.ancestor_ids, a.places, b.places) AS c
            ) AS common
        WHERE EXISTS (SELECT 1 FROM store.sources AS s WHERE s.kind = 'wordnet')
        LIMIT ALL
    ) AS taxonomy ON p.complete;
END;
{{ generate.comment_on_group("taxonomy") }};
