-- Whether a user's group still computes what it did: a hash of its SQL and tables, and a sample.

-- A hash of a user's SQL function. The empty search_path keeps its text the same.
CREATE OR REPLACE FUNCTION engine.function_version(signature text)
RETURNS text LANGUAGE sql STABLE SET search_path = ''
RETURN left(
    encode(sha256(convert_to(pg_get_functiondef(to_regprocedure(signature)), 'UTF8')), 'hex'), 12
);

-- The tokens of a function, of a view or, without an id, of the queries. Comments are left out,
-- and whatever is not quoted is in lower case.
CREATE OR REPLACE FUNCTION engine.sql_tokens(kind text, id oid, queries text)
RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    code text := CASE
        WHEN id IS NULL THEN queries
        WHEN kind = 'view' THEN pg_get_viewdef(id)
        WHEN kind = 'function' THEN (
            SELECT concat_ws(
                ' ', pg_get_function_arguments(p.oid), pg_get_function_result(p.oid),
                p.proisstrict, pg_get_function_sqlbody(p.oid), p.prosrc
            )
            FROM pg_proc AS p WHERE p.oid = id
        )
    END;
BEGIN
    RETURN ARRAY(
        SELECT CASE WHEN left(m[1], 1) IN ('''', '"') THEN m[1] ELSE lower(m[1]) END
        FROM regexp_matches(
            code, '''(?:[^'']|'''')*''|"(?:[^"]|"")*"|--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/|\w+|[^\s;]', 'g'
        ) AS m
        WHERE left(m[1], 2) NOT IN ('--', '/*')
    );
END
$$;

-- A hash of a table's rows, in the columns that the tokens name. Only 100,001 rows are read, so
-- all larger tables have one hash. The settings fix how values are written as text.
CREATE OR REPLACE FUNCTION engine.table_hash(relation regclass, tokens text[])
RETURNS text LANGUAGE plpgsql STABLE
SET timezone = 'UTC' SET datestyle = 'ISO' SET intervalstyle = 'postgres'
SET extra_float_digits = 1 SET bytea_output = 'hex' AS $$
DECLARE
    reads_all boolean := array_to_string(tokens, ' ') ~ '(select|\.|,) \*';
    hash text;
BEGIN
    EXECUTE format(
        'SELECT CASE WHEN count(*) > 100000 THEN ''large'' ELSE '
        'concat(count(*), '' '', sum(hashtextextended(r::text COLLATE "C", 0))) END '
        'FROM (SELECT ROW(%s) AS r FROM %s LIMIT 100001) AS t',
        (
            SELECT string_agg(quote_ident(a.attname), ', ' ORDER BY a.attname)
            FROM pg_attribute AS a
            WHERE a.attrelid = relation AND a.attnum > 0 AND NOT a.attisdropped
              AND (reads_all OR tokens && ARRAY[a.attname::text, '"' || a.attname || '"'] COLLATE "C")
        ),
        relation
    ) INTO hash;
    RETURN hash;
END
$$;

-- A group's SQL function, or a Python group's queries, and the user's functions, views and tables
-- that they name, directly or not. PostgreSQL records no dependencies for a function whose body is
-- a string, so the names are looked for in the text.
CREATE OR REPLACE FUNCTION engine.definition_parts(signature text, queries text)
RETURNS TABLE (part_kind text, part_id oid, tokens text[]) LANGUAGE plpgsql STABLE ROWS 10
SET search_path = '' SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY (
        WITH RECURSIVE schemas AS MATERIALIZED (
            SELECT n.oid, n.nspname::text AS name, n.nspname = 'public' OR n.oid = (
                SELECT p.pronamespace FROM pg_proc AS p WHERE p.oid = to_regprocedure(signature)
            ) AS is_searched
            FROM pg_namespace AS n
            WHERE n.nspname NOT IN ('information_schema', 'store', 'features', 'engine', 'training', 'reports')
              AND NOT starts_with(n.nspname, 'pg_')
        ),
        reached (kind, id) AS (
            SELECT 'function', to_regprocedure(signature)::oid
            UNION
            SELECT named.kind, named.id
            FROM reached AS r
            CROSS JOIN LATERAL (
                SELECT btrim(t, '"') AS name,
                       CASE WHEN lag(t) OVER w = '.' THEN btrim(lag(t, 2) OVER w, '"') END AS schema,
                       lag(t) OVER w IN ('from', 'join', 'only', ',', '.', '(') AS may_be_relation,
                       lead(t) OVER w = '(' AS is_called
                FROM unnest(engine.sql_tokens(r.kind, r.id, queries)) WITH ORDINALITY AS u (t, n)
                WINDOW w AS (ORDER BY n)
            ) AS token
            JOIN schemas AS s ON coalesce(s.name = token.schema, s.is_searched)
            CROSS JOIN LATERAL (
                SELECT 'function' AS kind, p.oid AS id FROM pg_proc AS p
                WHERE token.is_called AND p.proname = token.name::name AND p.pronamespace = s.oid
                UNION ALL
                -- With row security, a table's rows depend on who reads it.
                SELECT CASE c.relkind WHEN 'v' THEN 'view' ELSE 'table' END, c.oid
                FROM pg_class AS c
                WHERE token.may_be_relation AND c.relname = token.name::name
                  AND c.relnamespace = s.oid AND c.relkind IN ('r', 'p', 'm', 'v')
                  AND NOT c.relrowsecurity
                LIMIT ALL
            ) AS named
        )
        SELECT r.kind, r.id, engine.sql_tokens(r.kind, r.id, queries) FROM reached AS r
    );
END
$$;

-- A hash of those parts.
CREATE OR REPLACE FUNCTION engine.definition_hash(signature text, queries text)
RETURNS text LANGUAGE plpgsql STABLE
SET search_path = '' SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (
        WITH texts AS MATERIALIZED (SELECT * FROM engine.definition_parts(signature, queries)),
        parts (part) AS (
            SELECT array_to_string(t.tokens, ' ') FROM texts AS t
            UNION ALL
            SELECT r.part_id::regclass::text || ' '
                || engine.table_hash(r.part_id, ARRAY(SELECT unnest(t.tokens) FROM texts AS t))
            FROM texts AS r WHERE r.part_kind = 'table'
        )
        SELECT encode(sha256(convert_to(string_agg(part, ';' ORDER BY part COLLATE "C"), 'UTF8')), 'hex')
        FROM parts
    );
END
$$;

-- A table of the store in which a group would read rows of a source that is not in force, if any.
-- A group that names source_id is trusted to choose its sources.
CREATE OR REPLACE FUNCTION engine.unfiltered_table(signature text, queries text)
RETURNS text LANGUAGE plpgsql STABLE SET search_path = '' AS $$
DECLARE
    others integer[] := ARRAY(SELECT id FROM store.sources EXCEPT SELECT id FROM engine.sources());
    code text;
    name text;
    has_others boolean;
BEGIN
    IF others = '{}' THEN
        RETURN NULL;
    END IF;
    SELECT replace(string_agg(array_to_string(p.tokens, ' '), ' '), '"', '') INTO code
    FROM engine.definition_parts(signature, queries) AS p;
    FOR name IN
        SELECT c.relname FROM pg_class AS c JOIN pg_attribute AS a ON a.attrelid = c.oid
        WHERE c.relnamespace = 'store'::regnamespace AND c.relkind IN ('r', 'p')
          AND a.attname = 'source_id' AND code !~ '\msource_id\M'
          AND strpos(' ' || code || ' ', ' store . ' || c.relname || ' ') > 0
        ORDER BY 1
    LOOP
        EXECUTE format('SELECT EXISTS (SELECT FROM store.%I WHERE source_id = ANY($1))', name)
        INTO has_others USING others;
        IF has_others THEN
            RETURN 'store.' || name;
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;

-- What an SQL group gives for a list of [x, y, tags_x, tags_y]: an object for each pair.
CREATE OR REPLACE FUNCTION engine.sample_values(signature text, pairs jsonb)
RETURNS jsonb LANGUAGE plpgsql STABLE SET extra_float_digits = 1 AS $$
DECLARE
    found_values jsonb;
BEGIN
    EXECUTE (
        SELECT format(
            'SELECT jsonb_agg((SELECT to_jsonb(g.*) FROM (SELECT * FROM %s.%I(%s)) AS g) ORDER BY n) '
            'FROM jsonb_array_elements($1) WITH ORDINALITY AS sample (pair, n)',
            p.pronamespace::regnamespace, p.proname,
            concat('pair ->> 0, pair ->> 1', CASE p.pronargs WHEN 4 THEN ', pair ->> 2, pair ->> 3' END)
        )
        FROM pg_proc AS p WHERE p.oid = to_regprocedure(signature)
    ) INTO found_values USING pairs;
    RETURN found_values;
END
$$;

CREATE OR REPLACE FUNCTION engine.json_number(value text)
RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN CASE value WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE value::numeric END;

-- Whether a sample's values are as they were recorded. Another machine may round differently.
CREATE OR REPLACE FUNCTION engine.same_values(recorded jsonb, present jsonb)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT NOT EXISTS (
        SELECT
        FROM jsonb_array_elements(recorded) WITH ORDINALITY AS r (row_values, n),
            jsonb_each_text(r.row_values) AS v,
            engine.json_number(v.value) AS was,
            engine.json_number(present -> (n::integer - 1) ->> v.key) AS is_now
        WHERE was IS DISTINCT FROM is_now AND (abs(was - is_now) < 1e-7 + 1e-5 * abs(was)) IS NOT TRUE
    )
$$;

-- Whether a user's group still matches its evidence. `python_values` are a Python group's values
-- for the sample.
CREATE OR REPLACE FUNCTION engine.matches_evidence(
    signature text, evidence jsonb, python_values jsonb, same_sources boolean
)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF evidence ->> 'definition' IS NOT NULL THEN
        BEGIN
            IF evidence ->> 'definition' <> engine.definition_hash(signature, evidence ->> 'queries') THEN
                RETURN false;
            END IF;
        EXCEPTION WHEN insufficient_privilege THEN
            -- This role may not read the tables, so the sample decides.
        END;
    END IF;
    -- Other sources give other values, whether or not the group has changed.
    IF NOT same_sources OR (signature IS NULL AND python_values IS NULL) THEN
        RETURN true;
    END IF;
    RETURN engine.same_values(
        evidence -> 'values',
        coalesce(python_values, engine.sample_values(signature, evidence -> 'pairs'))
    );
EXCEPTION
    -- This role cannot compute the group at all, but may still list sets and models.
    WHEN insufficient_privilege OR read_only_sql_transaction THEN
        RETURN true;
    -- The function ran on these pairs before, and fails now.
    WHEN syntax_error_or_access_rule_violation OR data_exception OR cardinality_violation
        OR plpgsql_error OR invalid_schema_name OR object_not_in_prerequisite_state THEN
        RETURN false;
END
$$;
