-- Reports on pairs: the stored ones, and any pair that is typed into the pair explorer.

{% set pair_notes %}'x: The first phrase. Filter on x or y, since rows are computed when read.',
    'y: The second phrase.'{% endset %}
{% set context_notes %}'context: A context of both, such as obj:gov:coffee.',
    'count_x: How often x has it.',
    'count_y: How often y has it.'{% endset %}
{% set relations -%}
    {% for name in generate.wordnet_relations() %}
        CASE WHEN f.wn_{{ name }}_any = 1 THEN '{{ name }}' END{{ "" if loop.last else "," }}
    {% endfor %}
{%- endset %}
{% set main_features -%}
    concat_ws(', ', {{ relations }}) AS wordnet,
    f.dist_cosine AS cosine,
    f.dist_lin AS lin,
    f.dist_intersection AS shared_contexts,
    f.pat_sentences AS sentences,
    f.pat_paths AS paths,
    f.ppdb_found AS paraphrase,
    f.trans_pooled_x AS shared_translations
{%- endset %}
{% set main_feature_notes -%}
    'wordnet: The WordNet relations that hold in any part of speech. Empty without WordNet.',
    'cosine: The cosine of their vectors of contexts.',
    'lin: Lin''s similarity of those vectors.',
    'shared_contexts: The contexts that they share.',
    'sentences: The sentences that hold both.',
    'paths: The distinct dependency paths that join them.',
    'paraphrase: 1 if a rule rewrites x as y.',
    'shared_translations: The share of x''s translations that y has too.'
{%- endset %}

CREATE OR REPLACE VIEW reports.pairs AS
SELECT
    f.x,
    f.y,
    {{ main_features }}
FROM features.pairs AS f;
CALL engine.describe(
    'reports.pairs', 'Each pair in store.pairs at a glance. features.pairs has every feature.',
    {{ pair_notes }},
    {{ main_feature_notes }}
);

CREATE OR REPLACE VIEW reports.pair_sentences AS
SELECT
    p.x,
    p.y,
    s.path,
    s.source,
    s.sentence
FROM (SELECT DISTINCT pairs.x, pairs.y FROM store.pairs) AS p
CROSS JOIN LATERAL features.path_sentences(p.x, p.y) AS s;
CALL engine.describe(
    'reports.pair_sentences', 'The sentences behind the paths of each pair in store.pairs.',
    {{ pair_notes }},
    'path: A dependency path from x to y.',
    'source: The corpus.',
    'sentence: A sentence in which that path joins them.'
);

CREATE OR REPLACE VIEW reports.pair_contexts AS
SELECT
    p.x,
    p.y,
    c.context,
    c.count_x,
    c.count_y
FROM (SELECT DISTINCT pairs.x, pairs.y FROM store.pairs) AS p
CROSS JOIN LATERAL features.shared_contexts(p.x, p.y) AS c;
CALL engine.describe(
    'reports.pair_contexts', 'The contexts that each pair in store.pairs shares.',
    {{ pair_notes }},
    {{ context_notes }}
);

{% set typed_notes %}'x: Any phrase, as the query compares this column with it: x = ''Buy''.',
    'y: Likewise. If the query gives none, each phrase that is stored with x, on either side.'
{%- endset %}
{% set listed_sentences = 200 %}

-- The pairs that the running query asks for. There is always a row, which may lack x or y.
CREATE OR REPLACE VIEW engine.explored_pairs AS
SELECT
    typed.x,
    coalesce(typed.y, partner.phrase COLLATE "default") AS y
FROM (
    SELECT
        reports.filter_value('x') AS x,
        reports.filter_value('y') AS y
    LIMIT ALL
) AS typed
LEFT JOIN
    LATERAL (
        SELECT p.y AS phrase FROM store.pairs AS p WHERE p.x = features.normal_form(typed.x)
        UNION
        SELECT p.x AS phrase FROM store.pairs AS p WHERE p.y = features.normal_form(typed.x)
    ) AS partner
    ON typed.y IS NULL;

CREATE OR REPLACE VIEW reports.explorer_pairs AS
SELECT
    p.x,
    p.y,
    {{ main_features }},
    CASE
        WHEN p.x IS NULL THEN 'No X is applied. Type or choose one, then press Apply.'
        WHEN p.y IS NULL THEN 'No stored pair has this X. Type any Y, then press Apply.'
        WHEN f.pat_sentences IS NULL THEN 'No corpus is loaded, so there are no sentences.'
        WHEN f.pat_x_unseen = 1 AND f.pat_y_unseen = 1 THEN 'Neither occurs in the corpora.'
        WHEN f.pat_x_unseen = 1 THEN 'X does not occur in the corpora.'
        WHEN f.pat_y_unseen = 1 THEN 'Y does not occur in the corpora.'
        WHEN f.pat_sentences = 0 THEN 'They never occur in the same sentence.'
        WHEN f.pat_sentences > {{ listed_sentences }}
            THEN 'Only {{ listed_sentences }} of the sentences are listed.'
        WHEN f.pat_paths = 0 THEN 'They occur together, but too far apart for a path.'
        ELSE ''
    END AS note
FROM engine.explored_pairs AS p
CROSS JOIN LATERAL features.pair(p.x, p.y) AS f;
CALL engine.describe(
    'reports.explorer_pairs', 'Any pair at a glance, for the pair explorer.',
    {{ typed_notes }},
    {{ main_feature_notes }},
    'note: Why the pair has no paths or sentences to list, or what to do next.'
);

CREATE OR REPLACE VIEW reports.explorer_paths AS
SELECT
    p.x,
    p.y,
    found.path,
    found.sentences
FROM engine.explored_pairs AS p
CROSS JOIN LATERAL features.paths(p.x, p.y) AS found;
CALL engine.describe(
    'reports.explorer_paths', 'The dependency paths of any pair, for the pair explorer.',
    {{ typed_notes }},
    'path: A dependency path from x to y.',
    'sentences: The sentences in which it joins them.'
);

CREATE OR REPLACE VIEW reports.explorer_contexts AS
SELECT
    p.x,
    p.y,
    c.context,
    c.count_x,
    c.count_y,
    least(c.count_x, c.count_y) AS count_both
FROM engine.explored_pairs AS p
CROSS JOIN LATERAL features.shared_contexts(p.x, p.y) AS c;
CALL engine.describe(
    'reports.explorer_contexts', 'The contexts that any pair shares, for the pair explorer.',
    {{ typed_notes }},
    {{ context_notes }},
    'count_both: The lower of those counts.'
);

-- The sentences that pat_sentences counts, unlike features.path_sentences, which needs a path.
CREATE OR REPLACE FUNCTION engine.shared_sentences(x text, y text, at_most integer)
RETURNS TABLE (paths text, source text, sentence text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 5 SET jit = off
BEGIN ATOMIC
    SELECT
        (
            SELECT string_agg(DISTINCT named.path, '; ' ORDER BY named.path)
            FROM jsonb_array_elements(found.routes) AS listed (route)
            CROSS JOIN
                LATERAL engine.path_text(
                    array(SELECT jsonb_array_elements_text(listed.route)::integer)
                ) AS named
        ) AS paths,
        shown.source,
        shown.sentence
    FROM (
        SELECT
            r.sentence_id,
            jsonb_agg(r.route) FILTER (WHERE r.route IS NOT NULL) AS routes
        FROM engine.normal_pair(x, y, NULL, NULL) AS p
        CROSS JOIN LATERAL engine.pattern_side(p.x) AS a
        CROSS JOIN LATERAL engine.pattern_side(p.y) AS b
        CROSS JOIN LATERAL (SELECT a.sentence_ids & b.sentence_ids AS ids LIMIT ALL) AS shared
        CROSS JOIN
            LATERAL (SELECT * FROM engine.routes(a.word_ids, b.word_ids, shared.ids) LIMIT ALL) AS r
        GROUP BY r.sentence_id
        ORDER BY count(r.route) = 0, r.sentence_id
        LIMIT at_most
    ) AS found
    CROSS JOIN LATERAL engine.sentence(found.sentence_id) AS shown;
END;

CREATE OR REPLACE VIEW reports.explorer_sentences AS
SELECT
    p.x,
    p.y,
    s.paths IS NOT NULL AS has_path,
    coalesce(s.paths, '(too far apart)') AS path,
    s.source,
    s.sentence
FROM engine.explored_pairs AS p
CROSS JOIN LATERAL engine.shared_sentences(p.x, p.y, {{ listed_sentences }}) AS s;
CALL engine.describe(
    'reports.explorer_sentences',
    'Up to {{ listed_sentences }} sentences that hold both sides of a pair, for the pair explorer.',
    {{ typed_notes }},
    'has_path: Whether a path joins them here. Such sentences are the first to be listed.',
    'path: The dependency paths from x to y in this sentence.',
    'source: The corpus.',
    'sentence: The sentence.'
);
