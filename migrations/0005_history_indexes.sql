-- A dump from before this migration can be restored over it, so each statement can run twice.

-- The earlier release writes beside this. Taken one by one, the locks could deadlock after much work.
LOCK TABLE resources, operations, events, changes IN SHARE MODE;

-- With these, a filter that matches little reads little, however long the history is.
CREATE INDEX IF NOT EXISTS operations_by_name ON operations (name, id);
CREATE INDEX IF NOT EXISTS operations_by_actor ON operations (actor, id);
-- Nearly all operations succeed, so the newest of those are found without an index.
CREATE INDEX IF NOT EXISTS operations_by_state ON operations (state, id) WHERE state <> 'Succeeded';
CREATE INDEX IF NOT EXISTS events_by_name ON events (name, id);
CREATE INDEX IF NOT EXISTS events_by_time ON events (created_at);
-- Only a statement that repeats the second condition can use this, so none does by mistake.
CREATE INDEX IF NOT EXISTS changes_by_namespace ON changes (namespace, revision)
    WHERE revision IS NOT NULL AND namespace <> '';

-- As before, but row by row. A join that was planned while the table was small read all of it each time.
CREATE OR REPLACE FUNCTION publish_changes() RETURNS bigint LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE
    latest bigint;
    unpublished bigint[];
    one bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('tapestry.publish_changes'));
    SELECT revision INTO latest FROM changes WHERE revision IS NOT NULL ORDER BY revision DESC LIMIT 1;
    -- OFFSET keeps the order from being taken from the primary key, which has every row.
    SELECT array_agg(serial ORDER BY serial) INTO unpublished
    FROM (SELECT serial FROM changes WHERE revision IS NULL OFFSET 0) found;
    IF unpublished IS NULL THEN
        RETURN 0;
    END IF;

    FOREACH one IN ARRAY unpublished LOOP
        latest := latest + 1;
        UPDATE changes SET revision = latest WHERE serial = one;
    END LOOP;
    NOTIFY tapestry;
    RETURN cardinality(unpublished);
END
$$;
