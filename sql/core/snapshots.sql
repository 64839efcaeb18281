-- The sources in force. The setting featurestore.snapshot chooses them:
--
--   unset or ''           the current state: every source that is not retired
--   'june'                a named snapshot
--   '2027-06-30 12:00'    the sources that were current at that time
--   '{1,4,7}'             these rows of store.sources. Sets and models pin their sources this way
--
-- A query filters a table with the template function generate.in_force, which calls
-- engine.source_ids once for the statement.

-- The ids of a snapshot's sources, including any that have been deleted.
CREATE OR REPLACE FUNCTION engine.snapshot_ids(snapshot text)
RETURNS integer[] LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    ids integer[];
BEGIN
    IF starts_with(snapshot, '{') THEN
        RETURN snapshot::integer[];
    END IF;
    SELECT s.source_ids INTO ids FROM store.snapshots AS s WHERE s.name = snapshot;
    IF FOUND THEN
        RETURN ids;
    END IF;
    IF snapshot ~ '^[0-9]{4}-' THEN
        RETURN ARRAY(
            SELECT s.id
            FROM (
                SELECT id, loaded_at, retired_at FROM store.sources
                UNION ALL
                SELECT id, loaded_at, retired_at FROM store.deleted_sources
            ) AS s
            WHERE tstzrange(s.loaded_at, greatest(s.loaded_at, coalesce(s.retired_at, 'infinity')))
                @> snapshot::timestamptz
            ORDER BY s.id
        );
    END IF;
    RAISE no_data_found USING MESSAGE = format(
        'There is no snapshot named %L. Snapshots: %s.', left(snapshot, 60),
        coalesce(
            (SELECT string_agg(s.name, ', ' ORDER BY s.name) FROM store.snapshots AS s),
            'none yet. `featurestore snapshots create NAME` makes one'
        )
    );
END
$$;

CREATE OR REPLACE FUNCTION engine.refuse_snapshot(snapshot text, ids integer[])
RETURNS void LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RAISE USING MESSAGE = format(
        '%s cannot be read: %s been deleted. Choose another snapshot, or make one from the '
        'sources that `featurestore sources` lists.',
        CASE WHEN starts_with(snapshot, '{') THEN 'This snapshot'
            ELSE format('The snapshot %L', snapshot) END,
        coalesce((
            SELECT format(
                CASE count(*) WHEN 1 THEN 'its source %s has' ELSE 'its sources %s have' END,
                string_agg('"' || d.name || '"', ', ' ORDER BY d.id)
            )
            FROM store.deleted_sources AS d WHERE d.id = ANY(ids) HAVING count(*) > 0
        ), 'one of its sources has')
    );
END
$$;

-- The ids of the sources in force, in no order: those of one kind, or else all.
CREATE OR REPLACE FUNCTION engine.source_ids(wanted_kind text DEFAULT NULL)
RETURNS integer[] LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1 AS $$
DECLARE
    snapshot text := current_setting('featurestore.snapshot', true);
    ids integer[];
    found_ids integer[];
    found_count bigint;
BEGIN
    IF coalesce(snapshot, '') = '' THEN
        RETURN ARRAY(
            SELECT s.id FROM store.sources AS s
            WHERE s.retired_at IS NULL AND (wanted_kind IS NULL OR s.kind = wanted_kind)
        );
    END IF;
    ids := engine.snapshot_ids(snapshot);
    SELECT array_agg(s.id) FILTER (WHERE wanted_kind IS NULL OR s.kind = wanted_kind), count(*)
    INTO found_ids, found_count
    FROM store.sources AS s WHERE s.id = ANY(ids);
    IF found_count < cardinality(ids) THEN
        PERFORM engine.refuse_snapshot(snapshot, ids);
    END IF;
    RETURN coalesce(found_ids, '{}');
END
$$;

CREATE OR REPLACE FUNCTION engine.sources()
RETURNS SETOF store.sources LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM store.sources AS s WHERE {{ generate.in_force("s.id") }};
END;
