-- The hearst group. Its patterns are matched against the words, since cues such as "other" are not
-- on the dependency path. One pair is computed as a batch of one.

-- Each pattern has a column, whether the member comes first, and a regular expression. That is
-- matched against the token before the first side, a "|", and the tokens between the sides. Each
-- token is followed by a space.
{% set article = "((a|an|the) )?" %}
{% set earlier = "(([^ ]+ ){1,3}(, |and |or |, and |, or ))*" ~ article %}
{% set later = "(, ([^ ]+ ){1,3})*(, )?" %}
{% set patterns = [
    ("hearst_such_as", false, "([|](, )?such as |^such [|]as )" ~ earlier),
    ("hearst_and_other", true, "[|]" ~ later ~ "and ((many|some|several|all) )?other "),
    ("hearst_or_other", true, "[|]" ~ later ~ "or ((any|some) )?other "),
    ("hearst_including", false, "[|](, )?including " ~ earlier),
    ("hearst_especially", false, "[|](, )?especially " ~ earlier),
    ("hearst_like", false, "[|](, )?like " ~ earlier),
    ("hearst_is_a", true, "[|](is|was) an? ((kind|type|sort) of )?"),
] %}

-- A row for each tokenisation of a phrase, and of its regular plural, that occurs.
CREATE OR REPLACE FUNCTION engine.hearst_side(phrase text)
RETURNS TABLE (word_ids integer[], sentence_ids integer[]) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        spelled.tokens AS word_ids,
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
    CROSS JOIN LATERAL engine.tokenisations(found.word_ids) AS spelled
    WHERE found.word_ids IS NOT NULL;
END;

-- What stands between each two occurrences that have a cue word between them.
CREATE OR REPLACE FUNCTION engine.hearst_gaps(
    x_words integer[], y_words integer[], among integer[], cues integer[]
)
RETURNS TABLE (sentence_id integer, x_first boolean, gap text) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        s.id AS sentence_id,
        a.start < b.start AS x_first,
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
        ) AS gap
    FROM engine.corpus_sentences() AS s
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
        hearst.place,
        {{ generate.select("hearst") }}
    FROM (
        SELECT
            {% for column, member_first, expression in patterns %}
                {% for direction, x_is_member in (("forward", true), ("reverse", false)) %}
                    count(DISTINCT gaps.sentence_id) FILTER (
                        WHERE gaps.x_first = {{ (member_first == x_is_member) | upper }}
                        AND gaps.gap COLLATE "C" ~ '{{ expression }}$'
                    )::integer AS {{ column }}_{{ direction }},
                {% endfor %}
            {% endfor %}
            g.place
        FROM unnest(xs, ys) WITH ORDINALITY AS g (x, y, place)
        LEFT JOIN gaps ON g.place = gaps.place
        WHERE g.x IS NOT NULL AND g.y IS NOT NULL AND {{ generate.has_source("corpus") }}
        GROUP BY g.place
    ) AS hearst;
END;

CREATE OR REPLACE FUNCTION features.hearst(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("hearst") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    {{ generate.without_jit("hearst") }}
    SELECT {{ generate.select("hearst") }}
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN engine.hearst_batch(ARRAY[x], ARRAY[y]) AS hearst ON TRUE
    LIMIT 1;
END;
{{ generate.comment_on_group("hearst") }};
