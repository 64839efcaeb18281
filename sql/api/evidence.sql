-- The evidence behind the features: sentences, shared contexts and the pairs of a path.
-- These turn JIT off, because compiling them would take longer than running them.
{% set cut_off = generate.min_context_count %}

CREATE OR REPLACE FUNCTION engine.sentence(sentence_id integer)
RETURNS TABLE (source text, sentence text) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        (SELECT origin.name FROM store.sources AS origin WHERE origin.id = s.source_id) AS source,
        (
            SELECT
                string_agg(
                    (SELECT a.form FROM store.analyses AS a WHERE a.id = token.id), ' '
                    ORDER BY token.place
                )
            FROM unnest(s.analysis_ids) WITH ORDINALITY AS token (id, place)
        ) AS sentence
    FROM engine.corpus_sentences() AS s
    WHERE s.id = sentence_id;
END;

CREATE OR REPLACE FUNCTION features.sentences(phrase text, at_most integer DEFAULT 100)
RETURNS TABLE (source text, sentence text) LANGUAGE sql STABLE PARALLEL SAFE SET jit = off
BEGIN ATOMIC
    SELECT
        shown.source,
        shown.sentence
    FROM (
        -- One sentence at a time, so that the limit stops the search.
        SELECT candidate.id
        FROM (
            SELECT
                side.word_ids,
                unnest(sort(side.sentence_ids)) AS id
            FROM engine.pattern_side(engine.phrase(phrase)) AS side
        ) AS candidate
        WHERE (
            SELECT count(*) > 0
            FROM engine.corpus_sentences() AS s
            CROSS JOIN LATERAL engine.tokenisations(candidate.word_ids) AS spelled
            CROSS JOIN LATERAL engine.starts(s.word_ids, spelled.tokens)
            WHERE s.id = candidate.id
        )
        LIMIT at_most
    ) AS found
    CROSS JOIN LATERAL engine.sentence(found.id) AS shown
    WHERE {{ generate.snapshot_is_readable }}
    ORDER BY found.id;
END;
COMMENT ON FUNCTION features.sentences(text, integer) IS
'The first sentences of the corpora that hold a phrase. An at_most of NULL gives them all.';

CREATE OR REPLACE FUNCTION features.path_sentences(x text, y text)
RETURNS TABLE (path text, source text, sentence text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 5 SET jit = off
BEGIN ATOMIC
    SELECT
        named.path,
        shown.source,
        shown.sentence
    FROM (
        SELECT DISTINCT
            r.route,
            r.sentence_id
        FROM engine.normal_pair(x, y, NULL, NULL) AS p
        CROSS JOIN LATERAL engine.pattern_side(p.x) AS a
        CROSS JOIN LATERAL engine.pattern_side(p.y) AS b
        CROSS JOIN LATERAL (SELECT a.sentence_ids & b.sentence_ids AS ids LIMIT ALL) AS shared
        CROSS JOIN
            LATERAL (SELECT * FROM engine.routes(a.word_ids, b.word_ids, shared.ids) LIMIT ALL) AS r
        WHERE r.route IS NOT NULL
    ) AS found
    CROSS JOIN LATERAL engine.path_text(found.route) AS named
    CROSS JOIN LATERAL engine.sentence(found.sentence_id) AS shown
    WHERE {{ generate.snapshot_is_readable }}
    ORDER BY
        count(*) OVER (PARTITION BY found.route) DESC,
        named.path COLLATE "C" ASC,
        found.sentence_id ASC;
END;
COMMENT ON FUNCTION features.path_sentences(text, text) IS
'The sentences behind each dependency path from x to y, with the commonest path first.';

CREATE OR REPLACE FUNCTION engine.vector(given text)
RETURNS TABLE (stand_in text, {{ generate.declare_vector() }})
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        p.stand_in,
        v.*
    FROM (SELECT engine.stand_in(engine.phrase(given)) AS stand_in LIMIT ALL) AS p
    CROSS JOIN LATERAL engine.distributional_side(p.stand_in, {{ cut_off }}) AS v
    WHERE {{ generate.snapshot_is_readable }}
    LIMIT ALL;
END;

CREATE OR REPLACE FUNCTION features.shared_contexts(x text, y text)
RETURNS TABLE (
    context text, relation text, role text, other_word text, count_x bigint, count_y bigint
)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 SET jit = off
BEGIN ATOMIC
    SELECT
        parts.context,
        parts.relation,
        parts.role,
        parts.other_word,
        c.x_count::bigint AS count_x,
        c.y_count::bigint AS count_y
    FROM engine.vector(x) AS a
    CROSS JOIN engine.vector(y) AS b
    CROSS JOIN LATERAL engine.shared_contexts({{ generate.vectors("a.", "b.") }}) AS c
    CROSS JOIN LATERAL engine.context_parts(c.key) AS parts
    ORDER BY least(c.x_count, c.y_count) DESC, parts.context ASC;
END;
COMMENT ON FUNCTION features.shared_contexts(text, text) IS
'The contexts that the distributional features find in both x and y, best attested first.';

-- A path as the edges that lead up to its top from X, those from Y, and the words on the way.
-- Labels and words that the store lacks become -1, which matches nothing.
CREATE OR REPLACE FUNCTION engine.parse_path(
    path text, OUT x_labels integer[], OUT x_words integer[],
    OUT y_labels integer[], OUT y_words integer[]
)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    edge constant text := ' (<[^ ]+<|>[^ ]+>) ';
    normal text := features.normal_form(path);
    nodes text[] := regexp_split_to_array(normal, edge);
    edges text[] := ARRAY(SELECT m[1] FROM regexp_matches(normal, edge, 'g') AS m);
    size integer := cardinality(edges);
    arrows text := (SELECT string_agg(left(e, 1), '') FROM unnest(edges) AS e);
    rise integer := length(rtrim(arrows, '>'));
    labels integer[];
    words integer[];
BEGIN
    IF size NOT BETWEEN 1 AND 4 OR nodes[1] <> 'x' OR nodes[size + 1] <> 'y' OR arrows !~ '^<*>*$'
    THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%L is no path.', left(path, 80)),
            HINT = 'Write up to 4 edges from X to Y, with < before >: X <nsubj< chased >obj> Y.';
    END IF;
    FOR n IN 1..size LOOP
        labels[n] := coalesce((
            SELECT l.id FROM store.edge_labels AS l
            WHERE l.label = substr(edges[n], 2, length(edges[n]) - 2)
        ), -1);
        words[n] := CASE
            WHEN n < size
                THEN coalesce((SELECT w.id FROM store.words AS w WHERE w.word = nodes[n + 1]), -1)
        END;
    END LOOP;
    x_labels := labels[1:rise];
    x_words := words[1:rise];
    y_labels := ARRAY(SELECT labels[n] FROM generate_series(size, rise + 1, -1) AS n);
    y_words := ARRAY(SELECT words[n - 1] FROM generate_series(size, rise + 1, -1) AS n);
END
$$;

-- The tokens from which these labels, through these words, lead up. A NULL word is any word.
CREATE OR REPLACE FUNCTION engine.climbs(
    word_ids integer[], heads smallint[], label_ids integer[],
    labels integer[], words integer[]
)
RETURNS TABLE (start integer, below_top integer, top integer) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        chain.up[1] AS start,
        chain.up[cardinality(labels)] AS below_top,
        chain.up[cardinality(labels) + 1] AS top
    FROM (
        SELECT
            ARRAY[
                t.i, heads[t.i], heads[heads[t.i]], heads[heads[heads[t.i]]],
                heads[heads[heads[heads[t.i]]]]
            ] AS up
        FROM (SELECT unnest(array_positions(label_ids, labels[1])) AS i) AS t
        LIMIT ALL
    ) AS chain
    WHERE
        cardinality(labels) > 0
        {% for n in (2, 3, 4) %}
            AND (labels[{{ n }}] IS NULL OR label_ids[chain.up[{{ n }}]] = labels[{{ n }}])
            AND (words[{{ n - 1 }}] IS NULL OR word_ids[chain.up[{{ n }}]] = words[{{ n - 1 }}])
        {% endfor %}
        AND chain.up[cardinality(labels) + 1] > 0;
END;

CREATE OR REPLACE FUNCTION features.path_pairs(path text)
RETURNS TABLE (x text, y text, sentences integer) LANGUAGE sql STABLE PARALLEL SAFE SET jit = off
BEGIN ATOMIC
    SELECT
        (SELECT w.word FROM store.words AS w WHERE w.id = joined.x_id) AS x,
        (SELECT w.word FROM store.words AS w WHERE w.id = joined.y_id) AS y,
        joined.sentences
    FROM engine.parse_path(path) AS p
    CROSS JOIN
        LATERAL (
            SELECT
                s.word_ids[coalesce(a.start, b.top)] AS x_id,
                s.word_ids[coalesce(b.start, a.top)] AS y_id,
                count(DISTINCT s.id)::integer AS sentences
            FROM engine.corpus_sentences() AS s
            -- A side without edges is the top itself.
            LEFT JOIN LATERAL engine.climbs(
                s.word_ids, s.heads, s.label_ids, p.x_labels, p.x_words
            ) AS a ON cardinality(p.x_labels) > 0
            LEFT JOIN LATERAL engine.climbs(
                s.word_ids, s.heads, s.label_ids, p.y_labels, p.y_words
            ) AS b ON cardinality(p.y_labels) > 0
            WHERE
                coalesce(p.x_labels[1], p.y_labels[1]) = any(s.label_ids)
                AND coalesce(coalesce(p.x_words[1], p.y_words[1]) = any(s.word_ids), TRUE)
                AND CASE
                    WHEN cardinality(p.x_labels) = 0 THEN b.top IS NOT NULL
                    WHEN cardinality(p.y_labels) = 0 THEN a.top IS NOT NULL
                    ELSE a.top = b.top AND a.below_top <> b.below_top
                END
            GROUP BY x_id, y_id
        ) AS joined
    WHERE {{ generate.snapshot_is_readable }}
    ORDER BY joined.sentences DESC, x ASC, y ASC;
END;
COMMENT ON FUNCTION features.path_pairs(text) IS
'The pairs of words that a dependency path joins anywhere in the corpora, commonest first.
X >nmod_such_as> Y finds hypernyms.';
