-- The corpus tables, with only the rows of the corpora in force. The planner inlines these.
-- A sentence whose id came from engine.corpus_postings can be read from store.sentences directly.

{% for table in ("sentences", "postings", "contexts") %}
    CREATE OR REPLACE FUNCTION engine.corpus_{{ table }}()
    RETURNS SETOF store.{{ table }} LANGUAGE sql STABLE PARALLEL SAFE
    BEGIN ATOMIC
        SELECT * FROM store.{{ table }} AS t WHERE {{ generate.in_force("t.source_id") }};
    END;
{% endfor %}

-- The row of store.vector_states that sums the corpora in force. NULL if their sums are not
-- stored, and must be computed from store.contexts. Rows that are still current end at the
-- largest integer, so the number before it finds them without a query.
CREATE OR REPLACE FUNCTION engine.vector_state()
RETURNS integer LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1 AS $$
BEGIN
    IF engine.is_current_state() THEN
        RETURN 2147483646;
    END IF;
    RETURN (
        SELECT s.id FROM store.vector_states AS s
        WHERE s.corpus_ids = ARRAY(
            SELECT c.id FROM store.sources AS c
            WHERE c.kind = 'corpus'
                AND array_position((SELECT engine.listed_sources()), c.id) IS NOT NULL
            ORDER BY c.id
        )
        LIMIT 1
    );
END
$$;

-- The stored vectors of the corpora in force. There are none if engine.vector_state is NULL.
CREATE OR REPLACE FUNCTION engine.corpus_context_vectors()
RETURNS SETOF store.context_vectors LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM store.context_vectors AS v
    WHERE v.until > (SELECT engine.vector_state()) AND v.since <= (SELECT engine.vector_state());
END;
