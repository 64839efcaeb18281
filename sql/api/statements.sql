-- What reviewers and thesauri state about pairs in normal form. A reviewer wins over a thesaurus.
CREATE OR REPLACE FUNCTION engine.statements(xs text[], ys text[])
RETURNS TABLE (place bigint, label text, author text) LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    -- Most stores have neither, and even an empty search costs a prediction time.
    IF {{ generate.has_source("thesaurus") }} OR EXISTS (SELECT 1 FROM store.reviews) THEN
        RETURN QUERY
        SELECT p.place, stated.label, stated.author
        FROM unnest(xs, ys) WITH ORDINALITY AS p (x, y, place)
        CROSS JOIN LATERAL (
            SELECT 1 AS precedence, d.label::text, 'the reviewer ' || d.reviewer AS author
            FROM features.decisions AS d
            WHERE d.x = p.x AND d.y = p.y
            UNION ALL
            SELECT 2, s.label, 'the thesaurus ' || s.source
            FROM features.stated(p.x, p.y) AS s
            WHERE {{ generate.has_source("thesaurus") }}
            ORDER BY precedence
            LIMIT 1
        ) AS stated
        WHERE p.x <> p.y;
    END IF;
END
$$;
