-- What needs each source. A retired source is deleted once nothing does.

-- The model that NAME@production means, for each name that has one.
CREATE OR REPLACE VIEW engine.production AS
SELECT DISTINCT ON (p.name)
    p.name,
    p.model_id
FROM store.promotions AS p
WHERE p.undone_at IS NULL
ORDER BY p.name ASC, p.id DESC;

-- `kind` is snapshot, promoted model, model or set. A NULL source_id is a source that is gone.
CREATE OR REPLACE VIEW engine.source_needs AS
SELECT
    s.id AS source_id,
    'snapshot' AS kind,
    named.name
FROM store.snapshots AS named
CROSS JOIN LATERAL unnest(named.source_ids) AS listed (id)
LEFT JOIN store.sources AS s ON listed.id = s.id
UNION ALL
SELECT
    own.source_id,
    CASE WHEN p.model_id IS NULL THEN l.kind ELSE 'promoted model' END AS kind,
    v.name || '_v' || v.version AS name
FROM engine.lineages AS l
INNER JOIN engine.versions AS v ON l.kind = v.kind AND l.id = v.id
LEFT JOIN engine.production AS p ON l.kind = 'model' AND l.id = p.model_id
CROSS JOIN LATERAL engine.lineage_sources(l.sources) AS own;
