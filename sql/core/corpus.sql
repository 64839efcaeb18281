-- The corpus tables. Features read them only through these functions, which the planner inlines.

CREATE OR REPLACE FUNCTION engine.corpora()
RETURNS TABLE (source_id integer) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT s.id AS source_id FROM store.sources AS s WHERE s.kind = 'corpus';
END;

{% for table in ("sentences", "postings", "contexts", "context_vectors") %}
    CREATE OR REPLACE FUNCTION engine.corpus_{{ table }}()
    RETURNS SETOF store.{{ table }} LANGUAGE sql STABLE PARALLEL SAFE
    BEGIN ATOMIC
        SELECT * FROM store.{{ table }};
    END;
{% endfor %}
