-- The inclusion group. A side costs far more than a pair, so one pair is a batch of one.
{% set cut_off = generate.min_context_count %}

-- A word's contexts of positive PMI, in millionths, so that engine.shared_contexts can take them.
CREATE OR REPLACE FUNCTION engine.ppmi_side(form text, grand_total double precision)
RETURNS TABLE ({{ generate.declare_vector("ppmi_") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        array_agg(weighted.key) AS ppmi_keys,
        array_agg(weighted.weight::bigint) AS ppmi_counts,
        NULL::bigint[] AS ppmi_more_keys,
        NULL::bigint[] AS ppmi_more_counts,
        count(*)::integer AS ppmi_size,
        coalesce(sum(weighted.weight), 0) AS ppmi_total,
        coalesce(sum(weighted.weight * weighted.weight), 0) AS ppmi_squares
    FROM (
        SELECT
            own.key,
            round(1e6 * ln(own.count * grand_total / own.total / greatest(
                own.count,
                CASE
                    WHEN own.state IS NULL THEN engine.summed_total((own.key >> 32)::integer)
                    ELSE (
                        SELECT other.total FROM store.context_vectors AS other
                        WHERE
                            other.word_id = (own.key >> 32)::integer
                            AND other.until > own.state AND other.since <= own.state
                    )
                END
            ))) AS weight
        FROM (
            SELECT
                v.total,
                (SELECT engine.vector_state()) AS state,
                -- A single word has only one of the two parts, so these are in order.
                unnest(v.keys || v.more_keys) AS key,
                unnest(v.counts || v.more_counts) AS count
            FROM engine.distributional_side(form, {{ cut_off }}) AS v
        ) AS own
        LIMIT ALL
    ) AS weighted
    WHERE weighted.weight > 0;
END;

CREATE OR REPLACE FUNCTION engine.inclusion_batch(xs text[], ys text[])
RETURNS TABLE (place bigint, {{ generate.declare("inclusion") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH phrases AS MATERIALIZED (
        SELECT
            listed.given,
            engine.stand_in(normal.phrase) AS stand_in,
            CASE
                WHEN strpos(normal.phrase, ' ') = 0 THEN normal.phrase
                ELSE engine.rarest_word(normal.phrase)
            END AS word
        FROM (SELECT DISTINCT unnest(xs || ys) AS given) AS listed
        CROSS JOIN LATERAL (SELECT engine.phrase(listed.given) AS phrase LIMIT ALL) AS normal
        WHERE {{ generate.has_source("corpus") }}
    ),

    words AS MATERIALIZED (
        SELECT
            listed.word,
            w.*,
            ln(1 + f.frequency::double precision) AS log_frequency
        -- A subquery as an argument would keep engine.ppmi_side from being inlined.
        FROM (SELECT DISTINCT phrases.word, (SELECT engine.grand_total()) AS total FROM phrases)
            AS listed
        CROSS JOIN LATERAL engine.frequency(listed.word) AS f
        CROSS JOIN LATERAL engine.ppmi_side(listed.word, listed.total) AS w
    ),

    sides AS MATERIALIZED (
        SELECT
            phrases.given,
            d.*,
            words.*
        FROM phrases
        INNER JOIN words ON phrases.word = words.word
        CROSS JOIN LATERAL engine.distributional_side(phrases.stand_in, {{ cut_off }}) AS d
    )

    SELECT
        inclusion.place,
        {{ generate.select("inclusion") }}
    FROM (
        SELECT
            g.place,
            a.log_frequency AS inc_log_frequency_x,
            b.log_frequency AS inc_log_frequency_y,
            ln(1 + a.total) AS inc_log_count_x,
            ln(1 + b.total) AS inc_log_count_y,
            back.dist_weeds AS inc_weeds_reverse,
            back.dist_clarke AS inc_clarke_reverse,
            back.dist_balprec AS inc_balprec_reverse,
            -- Both directions of Clarke's measure have the same numerator.
            sqrt(engine.ratio(back.dist_clarke * b.total, a.total) * (1 - back.dist_clarke))
                AS inc_invcl,
            sqrt(
                back.dist_clarke
                * engine.ratio(a.total - round(back.dist_clarke * b.total), a.total)
            ) AS inc_invcl_reverse,
            ppmi.dist_cosine AS inc_ppmi_cosine,
            ppmi.dist_lin AS inc_ppmi_lin,
            ppmi.dist_weeds AS inc_ppmi_weeds,
            ppmi_back.dist_weeds AS inc_ppmi_weeds_reverse,
            ppmi.dist_clarke AS inc_ppmi_clarke,
            ppmi_back.dist_clarke AS inc_ppmi_clarke_reverse
        FROM unnest(xs, ys) WITH ORDINALITY AS g (x, y, place)
        INNER JOIN sides AS a ON g.x = a.given
        INNER JOIN sides AS b ON g.y = b.given
        CROSS JOIN engine.distributional({{ generate.vectors("b.", "a.") }}) AS back
        CROSS JOIN engine.shared_sums({{ generate.vectors("a.ppmi_", "b.ppmi_") }}) AS s
        CROSS JOIN
            engine.vector_measures(
                a.ppmi_size, a.ppmi_total, a.ppmi_squares,
                b.ppmi_size, b.ppmi_total, b.ppmi_squares,
                s.shared, s.x_sum, s.y_sum, s.product, s.smaller
            ) AS ppmi
        CROSS JOIN
            engine.vector_measures(
                b.ppmi_size, b.ppmi_total, b.ppmi_squares,
                a.ppmi_size, a.ppmi_total, a.ppmi_squares,
                s.shared, s.y_sum, s.x_sum, s.product, s.smaller
            ) AS ppmi_back
    ) AS inclusion;
END;

CREATE OR REPLACE FUNCTION features.inclusion(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("inclusion") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    {{ generate.without_jit("inclusion") }}
    SELECT {{ generate.select("inclusion") }}
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN engine.inclusion_batch(ARRAY[x], ARRAY[y]) AS inclusion ON TRUE
    LIMIT 1;
END;
{{ generate.comment_on_group("inclusion") }};
