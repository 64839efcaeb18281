-- The inclusion group. A side costs far more than a pair, so the batch is the definition.

-- A word's contexts of positive PMI, in millionths, so that engine.shared_contexts can take them.
CREATE OR REPLACE FUNCTION engine.ppmi_side(form text, grand_total double precision)
RETURNS TABLE ({{ generate.declare_vector("ppmi_") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        array_agg(weighed.key),
        array_agg(weighed.weight::bigint),
        NULL::bigint[],
        NULL::bigint[],
        count(*)::integer,
        coalesce(sum(weighed.weight), 0),
        coalesce(sum(weighed.weight * weighed.weight), 0)
    FROM (
        SELECT
            own.key,
            round(1e6 * ln(own.count * grand_total / own.total / greatest(own.count, (
                SELECT other.total FROM store.context_vectors AS other
                WHERE other.word_id = (own.key >> 32)::integer
            )))) AS weight
        FROM (
            SELECT
                v.total,
                unnest(v.keys) AS key,
                unnest(v.counts) AS count
            FROM engine.distributional_side(form, 3) AS v
        ) AS own
        LIMIT ALL
    ) AS weighed
    WHERE weighed.weight > 0;
END;

CREATE OR REPLACE FUNCTION engine.inclusion_batch(xs text[], ys text[])
RETURNS TABLE (place bigint, {{ generate.declare("inclusion") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH phrases AS MATERIALIZED (
        SELECT
            listed.given,
            engine.stand_in(engine.phrase(listed.given)) AS stand_in,
            engine.rarest_word(engine.phrase(listed.given)) AS word
        FROM (SELECT DISTINCT unnest(xs || ys) AS given) AS listed
        WHERE EXISTS (SELECT 1 FROM store.sources AS s WHERE s.kind = 'corpus')
    ),

    everything AS MATERIALIZED (SELECT sum(v.total) AS total FROM store.context_vectors AS v),

    words AS MATERIALIZED (
        SELECT
            listed.word,
            w.*,
            ln(1 + f.frequency::double precision) AS log_frequency
        FROM (SELECT DISTINCT phrases.word FROM phrases) AS listed
        CROSS JOIN LATERAL engine.frequency(listed.word) AS f
        CROSS JOIN LATERAL engine.ppmi_side(listed.word, (SELECT e.total FROM everything AS e)) AS w
    ),

    sides AS MATERIALIZED (
        SELECT
            phrases.given,
            d.*,
            words.*
        FROM phrases
        INNER JOIN words ON phrases.word = words.word
        CROSS JOIN LATERAL engine.distributional_side(phrases.stand_in, 3) AS d
    )

    SELECT
        g.place,
        a.log_frequency,
        b.log_frequency,
        ln(1 + a.total),
        ln(1 + b.total),
        back.dist_weeds,
        back.dist_clarke,
        back.dist_balprec,
        -- Both directions of Clarke's measure have the same numerator.
        sqrt(engine.ratio(back.dist_clarke * b.total, a.total) * (1 - back.dist_clarke)),
        sqrt(back.dist_clarke * engine.ratio(a.total - round(back.dist_clarke * b.total), a.total)),
        ppmi.dist_cosine,
        ppmi.dist_lin,
        ppmi.dist_weeds,
        ppmi_back.dist_weeds,
        ppmi.dist_clarke,
        ppmi_back.dist_clarke
    FROM unnest(xs, ys) WITH ORDINALITY AS g (x, y, place)
    INNER JOIN sides AS a ON g.x = a.given
    INNER JOIN sides AS b ON g.y = b.given
    CROSS JOIN engine.distributional({{ generate.vectors("b.", "a.") }}) AS back
    CROSS JOIN engine.distributional({{ generate.vectors("a.ppmi_", "b.ppmi_") }}) AS ppmi
    CROSS JOIN engine.distributional({{ generate.vectors("b.ppmi_", "a.ppmi_") }}) AS ppmi_back;
END;

CREATE OR REPLACE FUNCTION features.inclusion(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("inclusion") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("inclusion") }}
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN engine.inclusion_batch(ARRAY[x], ARRAY[y]) AS inclusion ON TRUE;
END;
{{ generate.comment_on_group("inclusion") }};
