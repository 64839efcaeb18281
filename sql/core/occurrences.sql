-- Where a phrase occurs in the corpora, however they were tokenised. Postings narrow the search to
-- a few sentences, and the sentences' own tokens decide.

CREATE OR REPLACE AGGREGATE engine.concatenate (anycompatiblearray)(
    sfunc = array_cat, stype = anycompatiblearray, parallel = safe
);

-- The sentences that hold a token. Always one row, of NULLs if no corpus has it.
CREATE OR REPLACE FUNCTION engine.word_sentences(form text)
RETURNS TABLE (word_id integer, sentence_ids integer[]) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        min(p.word_id) AS word_id,
        engine.concatenate(p.sentence_ids) AS sentence_ids
    FROM engine.corpus_postings() AS p
    WHERE p.word_id = (SELECT w.id FROM store.words AS w WHERE w.word = form);
END;

-- The positions in a sentence at which a series of tokens begins.
CREATE OR REPLACE FUNCTION engine.starts(sentence integer[], phrase integer[])
RETURNS TABLE (start integer) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT first_word.start
    FROM (SELECT unnest(array_positions(sentence, phrase[1])) AS start) AS first_word
    WHERE
        cardinality(phrase) = 1
        OR sentence[first_word.start:first_word.start + cardinality(phrase) - 1] = phrase;
END;

-- PL/pgSQL finds names on the caller's search_path, where intarray's operator may not be.
CREATE OR REPLACE FUNCTION engine.common_ids(ids integer[], other_ids integer[])
RETURNS integer[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ids & other_ids;

-- The sentences that may spell out a lattice: those with a token for each of its rarer pieces.
-- Its callers set plan_cache_mode, so that its queries are planned once.
CREATE OR REPLACE FUNCTION engine.candidate_sentences(
    token_ids integer[], starts integer[], stops integer[]
)
RETURNS integer[] LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    posting record;
    -- The sentences and occurrences of the current piece's postings so far.
    listed integer [];
    counted bigint := 0;
    candidates integer [];
BEGIN
    -- A long array is only fetched once it is used.
    FOR posting IN
        SELECT
            p.sentence_ids,
            p.occurrences,
            sum(p.occurrences) OVER (PARTITION BY token.place)::bigint AS piece_occurrences
        FROM (
            SELECT t.id, generate_series(t.start + 1, t.stop) AS place
            FROM (SELECT unnest(token_ids), unnest(starts), unnest(stops)) AS t (id, start, stop)
        ) AS token
        CROSS JOIN LATERAL (
            SELECT own.sentence_ids, own.occurrences FROM engine.corpus_postings() AS own
            WHERE own.word_id = token.id
            LIMIT ALL
        ) AS p
        ORDER BY piece_occurrences, token.place
    LOOP
        -- Reading one sentence too many costs about as much as reading 300 ids.
        EXIT WHEN posting.piece_occurrences > 300::bigint * cardinality(candidates);
        listed := listed || posting.sentence_ids;
        counted := counted + posting.occurrences;
        IF counted = posting.piece_occurrences THEN
            candidates := coalesce(engine.common_ids(candidates, listed), listed);
            listed := NULL;
            counted := 0;
        END IF;
    END LOOP;
    RETURN candidates;
END
$$;

-- Each run of adjacent tokens that spells out a lattice. It follows each sentence token by token,
-- because a long phrase has too many possible tokenisations to try them all.
CREATE OR REPLACE FUNCTION engine.lattice_occurrences(
    token_ids integer[], starts integer[], stops integer[]
)
RETURNS TABLE (sentence_id integer, start integer, tokens integer[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 ROWS 10
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    candidates integer [] := engine.candidate_sentences(token_ids, starts, stops);
    first_tokens integer [] := token_ids[1:cardinality(array_positions(starts, 0))];
    last_piece integer := (SELECT max(stop) FROM unnest(stops) AS stop);
    steps bigint [] := ARRAY(
        SELECT t.start::bigint << 32 | t.id FROM unnest(starts, token_ids) AS t (start, id)
    );
BEGIN
    RETURN QUERY
    WITH RECURSIVE walk AS (
        SELECT
            s.id,
            opening.place,
            s.word_ids[opening.place:opening.place + last_piece - 1] AS ahead,
            1 AS size,
            stops[opening.step] AS piece
        FROM store.sentences AS s
        CROSS JOIN LATERAL (
            SELECT n.step, unnest(array_positions(s.word_ids, first_tokens[n.step])) AS place
            FROM (SELECT generate_subscripts(first_tokens, 1) AS step) AS n
        ) AS opening
        WHERE s.id = ANY(candidates)
        UNION ALL
        SELECT
            w.id, w.place, w.ahead, w.size + 1,
            stops[array_position(steps, w.piece::bigint << 32 | w.ahead[w.size + 1])]
        FROM walk AS w
        WHERE w.piece < last_piece
    )
    SELECT w.id, w.place, w.ahead[1:w.size] FROM walk AS w WHERE w.piece = last_piece;
END
$$;

-- The occurrences of a word other than as one equal token, which the postings already count.
CREATE OR REPLACE FUNCTION engine.split_occurrences(form text)
RETURNS TABLE (sentence_id integer, start integer, tokens integer[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 ROWS 10 AS $$
DECLARE
    lattice record := engine.lattice(form, form);
BEGIN
    IF lattice.token_ids IS NOT NULL THEN
        RETURN QUERY
        SELECT * FROM engine.lattice_occurrences(lattice.token_ids, lattice.starts, lattice.stops);
    END IF;
END
$$;

-- A phrase's tokenisations in the corpora, with a 0 between each two, and sentences that include
-- all those that hold it. Both are NULL if it never occurs.
CREATE OR REPLACE FUNCTION engine.phrase_sentences(
    phrase text, OUT word_ids integer[], OUT sentence_ids integer[]
)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_hashagg = off AS $$
DECLARE
    lattice record := engine.lattice(phrase, '');
    candidates integer [];
BEGIN
    IF lattice.token_ids IS NULL THEN
        RETURN;
    ELSIF lattice.starts[2:] = trim_array(lattice.stops, 1) THEN
        -- There is only one tokenisation, so the search can stop at its first occurrence.
        candidates := engine.candidate_sentences(lattice.token_ids, lattice.starts, lattice.stops);
        IF candidates = '{}' THEN
            RETURN;
        ELSIF EXISTS (
            SELECT FROM store.sentences AS s
            CROSS JOIN LATERAL engine.starts(s.word_ids, lattice.token_ids)
            WHERE s.id = ANY(candidates)
        ) THEN
            word_ids := lattice.token_ids;
            sentence_ids := candidates;
        END IF;
    ELSE
        SELECT (engine.concatenate(DISTINCT 0 || o.tokens))[2:], array_agg(DISTINCT o.sentence_id)
        INTO word_ids, sentence_ids
        FROM engine.lattice_occurrences(lattice.token_ids, lattice.starts, lattice.stops) AS o;
    END IF;
END
$$;

-- The same, with a short cut for a word that is always one token. Always one row.
CREATE OR REPLACE FUNCTION engine.pattern_side(phrase text)
RETURNS TABLE (word_ids integer[], sentence_ids integer[]) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        CASE WHEN w.word_id IS NOT NULL THEN ARRAY[w.word_id] END AS word_ids,
        w.sentence_ids
    FROM engine.word_sentences(phrase) AS w
    WHERE engine.is_one_token(phrase)
    UNION ALL
    SELECT
        p.word_ids,
        p.sentence_ids
    FROM engine.phrase_sentences(phrase) AS p
    WHERE NOT engine.is_one_token(phrase)
    LIMIT 1;
END;

-- A row for each tokenisation in a side's word_ids.
CREATE OR REPLACE FUNCTION engine.tokenisations(word_ids integer[])
RETURNS TABLE (tokens integer[]) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT word_ids[bounds.first:bounds.past - 1] AS tokens
    FROM (
        SELECT
            unnest(array_positions(array_prepend(0, word_ids), 0)) AS first,
            unnest(array_positions(array_append(word_ids, 0), 0)) AS past
    ) AS bounds
    LIMIT ALL;
END;
