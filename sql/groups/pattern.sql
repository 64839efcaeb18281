-- The pattern group. Postings narrow a pair down to the sentences that hold all its words, and
-- paths are then read off those sentences' arrays of heads.

CREATE OR REPLACE AGGREGATE engine.concatenate (anycompatiblearray)(
    sfunc = array_cat, stype = anycompatiblearray, parallel = safe
);

-- Always one row, of NULLs for a word that no corpus has.
CREATE OR REPLACE FUNCTION engine.word_sentences(form text)
RETURNS TABLE (word_id integer, sentence_ids integer[]) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        min(p.word_id),
        engine.concatenate(p.sentence_ids)
    FROM store.postings AS p
    WHERE p.word_id = (SELECT w.id FROM store.words AS w WHERE w.word = form);
END;

-- Where a phrase's words stand side by side in a sentence.
CREATE OR REPLACE FUNCTION engine.starts(sentence integer[], phrase integer[])
RETURNS TABLE (start integer) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT first_word.start
    FROM (SELECT unnest(array_positions(sentence, phrase[1])) AS start) AS first_word
    WHERE
        cardinality(phrase) = 1
        OR sentence[first_word.start:first_word.start + cardinality(phrase) - 1] = phrase;
END;

-- Sentences among which are all that have a phrase, or NULLs if it never occurs.
CREATE OR REPLACE FUNCTION engine.phrase_sentences(
    phrase text, OUT word_ids integer[], OUT sentence_ids integer[]
)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    word record;
    ids integer [] := array_fill(0, ARRAY[engine.word_count(phrase)]);
    candidates integer [];
BEGIN
    FOR word IN
        SELECT w.form, w.place::integer, known.word_id AS id, known.occurrences
        FROM string_to_table(phrase, ' ') WITH ORDINALITY AS w (form, place)
        CROSS JOIN LATERAL engine.corpus_count(w.form) AS known
        ORDER BY known.occurrences NULLS FIRST
    LOOP
        IF word.id IS NULL THEN
            RETURN;
        END IF;
        ids[word.place] := word.id;
        -- Reading one sentence too many costs about as much as reading a thousand ids.
        CONTINUE WHEN word.occurrences > 1000::bigint * icount(candidates);
        SELECT coalesce(candidates & s.sentence_ids, s.sentence_ids) INTO candidates
        FROM engine.word_sentences(word.form) AS s;
    END LOOP;
    IF EXISTS (
        SELECT FROM store.sentences AS s CROSS JOIN LATERAL engine.starts(s.word_ids, ids)
        WHERE s.id = ANY(candidates)
    ) THEN
        word_ids := ids;
        sentence_ids := candidates;
    END IF;
END
$$;

-- Always one row, of NULLs for a phrase that never occurs.
CREATE OR REPLACE FUNCTION engine.pattern_side(phrase text)
RETURNS TABLE (word_ids integer[], sentence_ids integer[]) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        CASE WHEN w.word_id IS NOT NULL THEN ARRAY[w.word_id] END,
        w.sentence_ids
    FROM engine.word_sentences(phrase) AS w
    WHERE strpos(phrase, ' ') = 0
    UNION ALL
    SELECT
        p.word_ids,
        p.sentence_ids
    FROM engine.phrase_sentences(phrase) AS p
    WHERE strpos(phrase, ' ') > 0
    LIMIT 1;
END;

-- A row for each word of an occurrence of x with each word of a separate occurrence of y.
-- The route between them is NULL if it breaks the rules for a path. Otherwise it holds the number
-- of edges that lead up, the labels of 4 edges and the words of 3 inner nodes, padded with NULL.
CREATE OR REPLACE FUNCTION engine.routes(x_words integer[], y_words integer[], among integer[])
RETURNS TABLE (source_id integer, sentence_id integer, route integer[])
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        s.source_id,
        s.id,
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
        END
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
        )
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

-- What the sentences that hold a pair's words say about it. On request, its paths in each source.
CREATE OR REPLACE FUNCTION engine.meetings(
    x_words integer[], y_words integer[], among integer[], with_paths boolean
)
RETURNS TABLE ({{ findings }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        (sum(r.sentences) FILTER (WHERE r.is_total))::integer,
        count(DISTINCT r.route)::integer,
        array_agg(r.source_id) FILTER (WHERE with_paths AND r.route IS NOT NULL),
        array_agg((SELECT t.path FROM engine.path_text(r.route) AS t))
        FILTER (WHERE with_paths AND r.route IS NOT NULL),
        array_agg(r.sentences) FILTER (WHERE with_paths AND r.route IS NOT NULL)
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

CREATE OR REPLACE FUNCTION engine.pattern(
    x_words integer[], y_words integer[], x_sentences integer[], y_sentences integer[],
    with_paths boolean, in_batch boolean
)
RETURNS TABLE (
    {{ generate.declare("pattern") }},
    path_sources integer[], path_texts text[], path_sentences integer[]
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        engine.indicator(x_words IS NULL),
        engine.indicator(y_words IS NULL),
        engine.indicator(shared.ids IS NOT NULL AND coalesce(found.sentences, 0) = 0),
        coalesce(found.sentences, 0),
        coalesce(found.paths, 0),
        found.path_sources,
        found.path_texts,
        found.path_sentences
    FROM (SELECT x_sentences & y_sentences AS ids LIMIT ALL) AS shared
    LEFT JOIN LATERAL (
        SELECT t.*
        FROM engine.meetings(x_words, y_words, shared.ids, with_paths) AS t
        WHERE in_batch AND icount(shared.ids) > 0
        UNION ALL
        SELECT t.*
        FROM engine.meetings_apart(x_words, y_words, shared.ids, with_paths) AS t
        WHERE NOT in_batch AND icount(shared.ids) > 0
        LIMIT ALL
    ) AS found ON TRUE
    WHERE EXISTS (SELECT 1 FROM store.sources AS s WHERE s.kind = 'corpus')
    LIMIT ALL;
END;

CREATE OR REPLACE FUNCTION engine.pair_pattern(x text, y text, with_paths boolean)
RETURNS TABLE (
    {{ generate.declare("pattern") }},
    path_sources integer[], path_texts text[], path_sentences integer[]
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT pattern.*
    FROM engine.normal_pair(x, y, NULL, NULL) AS p
    LEFT JOIN (
        engine.pattern_side(p.x) AS a
        CROSS JOIN engine.pattern_side(p.y) AS b
        CROSS JOIN engine.pattern(
            a.word_ids, b.word_ids, a.sentence_ids, b.sentence_ids, with_paths, FALSE
        ) AS pattern
    ) ON p.complete;
END;

CREATE OR REPLACE FUNCTION features.pattern(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("pattern") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("pattern") }} FROM engine.pair_pattern(x, y, FALSE) AS pattern;
END;
{{ generate.comment_on_group("pattern") }};

CREATE OR REPLACE FUNCTION features.paths(x text, y text)
RETURNS TABLE (path text, sentences integer) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        found.path,
        sum(found.sentences)::integer
    FROM (
        SELECT
            unnest(p.path_texts) COLLATE "C" AS path,
            unnest(p.path_sentences) AS sentences
        FROM engine.pair_pattern(x, y, TRUE) AS p
    ) AS found
    GROUP BY found.path
    ORDER BY sum(found.sentences) DESC, found.path ASC;
END;
COMMENT ON FUNCTION features.paths(text, text) IS
'The dependency paths from x to y, commonest first, with the number of sentences that have each.';
