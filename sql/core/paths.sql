-- The dependency paths between two sides, found by following the heads of their shared sentences.

-- A row for each token of an occurrence of x with each token of a separate occurrence of y.
-- The route between them is NULL if it breaks the rules for a path. Otherwise it holds the number
-- of edges that lead up, the labels of 4 edges and the words of 3 inner nodes, padded with NULL.
CREATE OR REPLACE FUNCTION engine.token_routes(
    x_words integer[], y_words integer[], among integer[]
)
RETURNS TABLE (source_id integer, sentence_id integer, route integer[])
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        s.source_id,
        s.id AS sentence_id,
        CASE
            WHEN
                cardinality(walk.dependents) BETWEEN 1 AND 4
                AND NOT int4range(a.start, a.start + cardinality(x_words)) @> any(walk.inside)
                AND NOT int4range(b.start, b.start + cardinality(y_words)) @> any(walk.inside)
                THEN ARRAY[
                    meeting.rise,
                    s.label_ids[walk.dependents[1]], s.label_ids[walk.dependents[2]],
                    s.label_ids[walk.dependents[3]], s.label_ids[walk.dependents[4]],
                    s.word_ids[walk.inside[1]], s.word_ids[walk.inside[2]],
                    s.word_ids[walk.inside[3]]
                ]
        END AS route
    FROM store.sentences AS s
    CROSS JOIN LATERAL engine.starts(s.word_ids, x_words) AS a
    CROSS JOIN LATERAL engine.starts(s.word_ids, y_words) AS b
    CROSS JOIN LATERAL (SELECT generate_series(a.start, a.start + icount(x_words) - 1) AS i) AS x
    CROSS JOIN LATERAL (SELECT generate_series(b.start, b.start + icount(y_words) - 1) AS j) AS y
    CROSS JOIN
        LATERAL (
            -- Each word with the four nodes above it. Above a root come 0 and then NULL.
            SELECT
                ARRAY[
                    x.i, s.heads[x.i], s.heads[s.heads[x.i]],
                    s.heads[s.heads[s.heads[x.i]]], s.heads[s.heads[s.heads[s.heads[x.i]]]]
                ] AS up,
                ARRAY[
                    s.heads[s.heads[s.heads[s.heads[y.j]]]], s.heads[s.heads[s.heads[y.j]]],
                    s.heads[s.heads[y.j]], s.heads[y.j], y.j
                ] AS down
            LIMIT ALL
        ) AS chain
    CROSS JOIN
        LATERAL (
            SELECT
                CASE
                    {% for n in range(5) %}
                        WHEN nullif(chain.up[{{ n + 1 }}], 0) = any(chain.down) THEN {{ n }}
                    {% endfor %}
                END AS rise
            LIMIT ALL
        ) AS meeting
    CROSS JOIN
        LATERAL (
            SELECT
                chain.down[array_position(chain.down, chain.up[meeting.rise + 1]) + 1:5] AS descent
            LIMIT ALL
        ) AS rest
    CROSS JOIN
        LATERAL (
            SELECT
                chain.up[1:meeting.rise] || rest.descent AS dependents,
                (chain.up[2:meeting.rise + 1] || rest.descent)[
                    1:meeting.rise + cardinality(rest.descent) - 1
                ] AS inside
            LIMIT ALL
        ) AS walk
    WHERE
        s.id = any(among)
        AND (a.start + icount(x_words) <= b.start OR b.start + icount(y_words) <= a.start);
END;

-- The same for two sides, in each of their tokenisations.
CREATE OR REPLACE FUNCTION engine.routes(x_words integer[], y_words integer[], among integer[])
RETURNS TABLE (source_id integer, sentence_id integer, route integer[])
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        r.source_id,
        r.sentence_id,
        r.route
    FROM engine.tokenisations(x_words) AS a
    CROSS JOIN engine.tokenisations(y_words) AS b
    CROSS JOIN
        LATERAL (SELECT * FROM engine.token_routes(a.tokens, b.tokens, among) LIMIT ALL) AS r;
END;

-- A route as text, such as X <nsubj< chased >obj> Y.
CREATE OR REPLACE FUNCTION engine.path_text(route integer[])
RETURNS TABLE (path text) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        'X ' || string_agg(
            concat(
                step.arrow,
                (SELECT l.label FROM store.edge_labels AS l WHERE l.id = route[1 + step.n]),
                step.arrow,
                ' ',
                coalesce((SELECT w.word FROM store.words AS w WHERE w.id = route[5 + step.n]), 'Y')
            ),
            ' '
        ) AS path
    FROM (
        SELECT
            edge.n,
            CASE WHEN edge.n <= route[1] THEN '<' ELSE '>' END AS arrow
        FROM (SELECT generate_series(1, 4) AS n) AS edge
        WHERE route[1 + edge.n] IS NOT NULL
    ) AS step;
END;

{% set findings -%}
    sentences integer, paths integer,
    path_sources integer[], path_texts text[], path_sentences integer[]
{%- endset %}

-- A pair's time grows with the sentences that hold its words, so their number is bounded.
CREATE OR REPLACE FUNCTION engine.within_bound(sentences integer, word_ids integer[])
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1 AS $$
DECLARE
    setting CONSTANT text := 'featurestore.max_shared_sentences';
    bound bigint := coalesce(nullif(current_setting(setting, true), ''), '2000000');
BEGIN
    IF sentences > bound THEN
        RAISE 'The words % share % sentences, and a pair''s paths are sought in at most %.',
            (
                SELECT string_agg(quote_literal(word), ', ' ORDER BY word)
                FROM store.words WHERE id = ANY(word_ids)
            ),
            sentences, bound
        USING HINT = format(
            'Leave out the pair or the pattern group, or raise the bound: in SQL, SET %s = %s; '
            'elsewhere, export PGOPTIONS=''-c %1$s=%2$s''.', setting, sentences
        );
    END IF;
    RETURN true;
END
$$;

-- Counts a pair's sentences and distinct paths. It can also list the paths of each source.
CREATE OR REPLACE FUNCTION engine.meetings(
    x_words integer[], y_words integer[], among integer[], with_paths boolean
)
RETURNS TABLE ({{ findings }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        (sum(r.sentences) FILTER (WHERE r.is_total))::integer AS sentences,
        count(DISTINCT r.route)::integer AS paths,
        array_agg(r.source_id) FILTER (WHERE with_paths AND r.route IS NOT NULL) AS path_sources,
        array_agg((SELECT t.path FROM engine.path_text(r.route) AS t))
        FILTER (WHERE with_paths AND r.route IS NOT NULL) AS path_texts,
        array_agg(r.sentences) FILTER (WHERE with_paths AND r.route IS NOT NULL) AS path_sentences
    FROM (
        SELECT
            e.source_id,
            e.route,
            count(DISTINCT e.sentence_id)::integer AS sentences,
            grouping(e.route) = 1 AS is_total
        FROM engine.routes(x_words, y_words, among) AS e
        WHERE engine.within_bound(icount(among), x_words || y_words)
        GROUP BY e.source_id, rollup (e.route)
    ) AS r;
END;

-- The same outside the caller's plan, since most single pairs share no sentence.
CREATE OR REPLACE FUNCTION engine.meetings_apart(
    x_words integer[], y_words integer[], among integer[], with_paths boolean
)
RETURNS TABLE ({{ findings }}) LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10 ROWS 1
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_memoize = off
AS $$
BEGIN
    RETURN QUERY SELECT * FROM engine.meetings(x_words, y_words, among, with_paths);
END
$$;
