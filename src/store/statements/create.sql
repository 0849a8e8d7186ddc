-- Records requests that make a resource. Each record is a `Creation` of submit.rs. Nothing is written
-- for one whose name is taken, be it by another record of the same statement.
asked AS MATERIALIZED (
    SELECT ordinal, creation.*, jsonb_populate_record(NULL::resources, record->'row') AS r
    FROM records, jsonb_to_record(record) AS creation(
        operation_id uuid, created_at timestamptz, verb text, actor text, actor_name text, message text,
        action text, token text, changes jsonb, idempotency_key text, request_digest text, answer jsonb)
), inserted AS (
    INSERT INTO resources (
        kind, namespace, name, id, origin, generation,
        labels, annotations, spec, requests, credential, created_at)
    SELECT
        (r).kind, (r).namespace, (r).name, (r).id, 'api', 1,
        (r).labels, (r).annotations, coalesce((r).spec, 'null'), (r).requests, (r).credential, created_at
    FROM asked
    ON CONFLICT DO NOTHING
    RETURNING id
), written AS MATERIALIZED (
    SELECT * FROM asked WHERE (r).id IN (SELECT id FROM inserted)
), described AS (
    INSERT INTO operation_details (id, changes, actor_name)
    SELECT operation_id, changes, actor_name FROM written
    WHERE changes IS NOT NULL OR actor_name IS NOT NULL
), remembered AS (
    INSERT INTO idempotency_keys (actor, key, request_digest, answer)
    SELECT actor, idempotency_key, request_digest, answer FROM written
    WHERE idempotency_key IS NOT NULL
), opened AS (
    INSERT INTO operations (
        id, kind, namespace, name, resource_id, generation,
        verb, action, token, actor, message, created_at, updated_at)
    SELECT
        operation_id, (r).kind, (r).namespace, (r).name, (r).id, 1,
        verb, action, token, actor, message, created_at, created_at
    FROM written
)
SELECT ordinal FROM written
