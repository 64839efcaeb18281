-- The paraphrase group. It has no sides: one index look-up finds a pair's rules.

CREATE OR REPLACE FUNCTION engine.paraphrase(phrase_x text, phrase_y text, tags_x text)
RETURNS TABLE ({{ generate.declare("paraphrase") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("paraphrase") }}
    FROM (
        SELECT
            engine.indicator(best.fingerprint IS NOT NULL) AS ppdb_found,
            best.*
        FROM (VALUES (1)) AS one (n)
        LEFT JOIN (
            SELECT ranked.*
            FROM (
                -- Every other feature, ppdb_NAME, is the best rule's column NAME.
                SELECT
                    r.fingerprint,
                    {{ generate.rule_features("r") }}
                FROM store.ppdb_rules AS r
                WHERE r.x = phrase_x AND r.y = phrase_y AND {{ generate.in_force("r.source_id") }}
                ORDER BY
                    r.derived ASC,
                    r.lhs = tags_x DESC,
                    r.ppdb2_score DESC NULLS LAST,
                    r.neglogp_y_given_x_lhs ASC NULLS LAST,
                    r.lhs ASC,
                    r.fingerprint ASC
                LIMIT 1
            ) AS ranked
            -- Most pairs have no rule, and this look-up is quicker than setting up the sort.
            WHERE
                EXISTS (SELECT 1 FROM store.ppdb_rules AS r WHERE r.x = phrase_x AND r.y = phrase_y)
            LIMIT ALL
        ) AS best ON TRUE
        WHERE {{ generate.has_source("ppdb") }}
    ) AS paraphrase
    LIMIT ALL;
END;

CREATE OR REPLACE FUNCTION features.paraphrase(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("paraphrase") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("paraphrase") }}
    FROM engine.normal_pair(x, y, tags_x, NULL) AS p
    LEFT JOIN engine.paraphrase(p.x, p.y, p.tags_x) AS paraphrase ON p.complete;
END;
{{ generate.comment_on_group("paraphrase") }};
