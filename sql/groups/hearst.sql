-- The hearst group. The patterns are read off the words, since cues such as "other" hang off the
-- dependency path. As in the inclusion group, the batch is the definition.

-- Each pattern: whether the member comes first, and an expression for the token before the first
-- side, a "|", and the tokens between the sides. Each token is followed by a space.
{% set article = "((a|an|the) )?" %}
{% set earlier = "(([^ ]+ ){1,3}(, |and |or |, and |, or ))*" ~ article %}
{% set later = "(, ([^ ]+ ){1,3})*(, )?" %}
{% set patterns = [
    (false, "([|](, )?such as |^such [|]as )" ~ earlier),
    (true, "[|]" ~ later ~ "and ((many|some|several|all) )?other "),
    (true, "[|]" ~ later ~ "or ((any|some) )?other "),
    (false, "[|](, )?including " ~ earlier),
    (false, "[|](, )?especially " ~ earlier),
    (false, "[|](, )?like " ~ earlier),
    (true, "[|](is|was) an? ((kind|type|sort) of )?"),
] %}

-- A phrase and its regular plural, where they occur.
CREATE OR REPLACE FUNCTION engine.hearst_side(phrase text)
RETURNS TABLE (word_ids integer[], sentence_ids integer[]) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        found.word_ids,
        found.sentence_ids
    FROM
        unnest(ARRAY[
            phrase,
            CASE
                WHEN phrase COLLATE "C" ~ '(s|x|z|ch|sh)$' THEN phrase || 'es'
                WHEN phrase COLLATE "C" ~ '[^aeiou]y$' THEN left(phrase, -1) || 'ies'
                ELSE phrase || 's'
            END
        ]) AS spelling (form)
    CROSS JOIN LATERAL engine.pattern_side(spelling.form) AS found
    WHERE found.word_ids IS NOT NULL;
END;

-- What stands between each two occurrences that have a cue word between them.
CREATE OR REPLACE FUNCTION engine.hearst_gaps(
    x_words integer[], y_words integer[], among integer[], cues integer[]
)
RETURNS TABLE (sentence_id integer, x_first boolean, gap text) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        s.id,
        a.start < b.start,
        concat(
            (
                SELECT w.word || ' ' FROM store.words AS w
                WHERE w.id = s.word_ids[least(a.start, b.start) - 1]
            ),
            '|',
            array_to_string(array(
                SELECT (SELECT w.word || ' ' FROM store.words AS w WHERE w.id = token.id)
                FROM unnest(inside.ids) AS token (id)
            ), '')
        )
    FROM store.sentences AS s
    CROSS JOIN LATERAL engine.starts(s.word_ids, x_words) AS a
    CROSS JOIN LATERAL engine.starts(s.word_ids, y_words) AS b
    CROSS JOIN
        LATERAL (
            SELECT
                s.word_ids[a.start + cardinality(x_words):b.start - 1]
                || s.word_ids[b.start + cardinality(y_words):a.start - 1] AS ids
            LIMIT ALL
        ) AS inside
    WHERE s.id = any(among) AND cardinality(inside.ids) <= 10 AND inside.ids && cues
    LIMIT ALL;
END;

CREATE OR REPLACE FUNCTION engine.hearst_batch(xs text[], ys text[])
RETURNS TABLE (place bigint, {{ generate.declare("hearst") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH sides AS MATERIALIZED (
        SELECT
            listed.given,
            side.*
        FROM (SELECT DISTINCT unnest(xs || ys) AS given) AS listed
        CROSS JOIN LATERAL (SELECT engine.phrase(listed.given) AS phrase LIMIT ALL) AS normal
        CROSS JOIN LATERAL engine.hearst_side(normal.phrase) AS side
    ),

    cues AS MATERIALIZED (
        SELECT array_agg(w.id) AS ids
        FROM store.words AS w
        WHERE w.word IN ('as', 'other', 'including', 'especially', 'like', 'is', 'was')
    ),

    together AS MATERIALIZED (
        SELECT
            g.place,
            a.word_ids AS x_words,
            b.word_ids AS y_words,
            a.sentence_ids & b.sentence_ids AS among
        FROM unnest(xs, ys) WITH ORDINALITY AS g (x, y, place)
        INNER JOIN sides AS a ON g.x = a.given
        INNER JOIN sides AS b ON g.y = b.given
    ),

    gaps AS MATERIALIZED (
        SELECT
            t.place,
            found.*
        FROM together AS t
        CROSS JOIN
            LATERAL engine.hearst_gaps(
                t.x_words, t.y_words, t.among, (SELECT cues.ids FROM cues)
            ) AS found
        WHERE icount(t.among) > 0
    )

    SELECT
        g.place,
    {% for forward in (true, false) %}
    {% for member_first, expression in patterns %}
        count(DISTINCT gaps.sentence_id) FILTER (
            WHERE {{ "" if member_first == forward else "NOT " }}gaps.x_first
            AND gaps.gap COLLATE "C" ~ '{{ expression }}$'
        )::integer{{ "" if loop.last and not forward else "," }}
    {% endfor %}
    {% endfor %}
    FROM unnest(xs, ys) WITH ORDINALITY AS g (x, y, place)
    LEFT JOIN gaps ON g.place = gaps.place
    WHERE
        g.x IS NOT NULL AND g.y IS NOT NULL
        AND EXISTS (SELECT 1 FROM store.sources AS s WHERE s.kind = 'corpus')
    GROUP BY g.place;
END;

CREATE OR REPLACE FUNCTION features.hearst(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("hearst") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("hearst") }}
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN engine.hearst_batch(ARRAY[x], ARRAY[y]) AS hearst ON TRUE;
END;
{{ generate.comment_on_group("hearst") }};
