-- Lets a function choose one plan for constant arguments and another for columns.

-- The time at which a call is evaluated. It is declared IMMUTABLE on purpose: the planner then
-- evaluates a call with constant arguments, and leaves any other call until the query runs.
CREATE OR REPLACE FUNCTION engine.evaluated_at(x text, y text, tags_x text, tags_y text)
RETURNS timestamptz LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1 AS $$
BEGIN
    RETURN clock_timestamp();
END
$$;

-- False while planning if all arguments are constants, since the left call is then evaluated first.
-- Otherwise it is true. A clock that is set back can mislead it, so it may only choose between
-- branches that give the same result. It is STABLE so that it is inlined, and not called.
CREATE OR REPLACE FUNCTION engine.varies(x text, y text, tags_x text, tags_y text)
RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
RETURN engine.evaluated_at(x, y, tags_x, tags_y) > engine.evaluated_at(NULL, NULL, NULL, NULL);
