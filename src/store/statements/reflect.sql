-- Records what the bridge has observed. Each record is a `ReflectionRecord` of reflection.rs. Nothing
-- is written for one whose row is no longer as it was read.
asked AS MATERIALIZED (
    SELECT ordinal, reflection.*, jsonb_populate_record(NULL::resources, record->'row') AS r
    FROM records, jsonb_to_record(record) AS reflection(
        kind text COLLATE "C", namespace text COLLATE "C", name text COLLATE "C",
        read_id text, read_generation bigint, is_gone boolean, outcomes jsonb)
), locked AS MATERIALIZED (
    SELECT asked.* FROM asked, LATERAL (
        SELECT FROM resources stored
        WHERE (stored.kind, stored.namespace, stored.name) = (asked.kind, asked.namespace, asked.name)
            AND (stored.id, stored.generation) = (read_id, read_generation)
        FOR UPDATE
    ) unchanged
), upserted AS (
    INSERT INTO resources (
        kind, namespace, name, id, uid, origin, generation, applied_generation,
        labels, annotations, spec, requests, credential, status, created_at, deleted_at)
    SELECT
        kind, namespace, name, (r).id, (r).uid, (r).origin, (r).generation, (r).applied_generation,
        (r).labels, (r).annotations, coalesce((r).spec, 'null'), (r).requests, (r).credential,
        (r).status, (r).created_at, (r).deleted_at
    FROM (SELECT * FROM locked UNION ALL SELECT * FROM asked WHERE read_id IS NULL) allowed
    WHERE (r).id IS NOT NULL
    ON CONFLICT (kind, namespace, name) DO UPDATE
    SET id = excluded.id, uid = excluded.uid, origin = excluded.origin,
        generation = excluded.generation, applied_generation = excluded.applied_generation,
        labels = excluded.labels, annotations = excluded.annotations, spec = excluded.spec,
        requests = excluded.requests, credential = excluded.credential, status = excluded.status,
        created_at = excluded.created_at, deleted_at = excluded.deleted_at
    -- A missing row cannot be locked, so a request may have inserted one since. That one must stay.
    WHERE (excluded.kind, excluded.namespace, excluded.name) IN (SELECT kind, namespace, name FROM locked)
    RETURNING kind, namespace, name
), deleted AS (
    DELETE FROM resources
    WHERE EXISTS (SELECT FROM locked WHERE is_gone)
        AND (kind, namespace, name) IN (SELECT kind, namespace, name FROM locked WHERE is_gone)
), outcomes AS MATERIALIZED (
    SELECT outcome.* FROM jsonb_to_recordset(
        (SELECT jsonb_path_query_array(jsonb_agg(outcomes), '$[*][*]') FROM locked)
    ) AS outcome(id uuid, state text, message text, progress jsonb, is_final boolean)
), judged AS (
    -- An operation that has ended is never changed.
    UPDATE operations
    SET state = outcomes.state,
        message = outcomes.message,
        progress = outcomes.progress,
        updated_at = now(),
        finished_at = CASE WHEN is_final THEN now() END
    FROM outcomes
    -- The array leads Postgres to the primary key. It would otherwise read all open operations, and
    -- so would a plain `IS NULL`.
    WHERE operations.id = ANY(ARRAY(SELECT id FROM outcomes))
        AND operations.id = outcomes.id
        AND (finished_at IS NULL) IS TRUE
)
SELECT ordinal FROM locked
UNION ALL
SELECT ordinal FROM asked WHERE read_id IS NULL AND (kind, namespace, name) IN (SELECT * FROM upserted)
