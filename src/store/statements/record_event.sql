-- Records events. Each record is an `EventRecord` of history.rs. One that is there already stays as it is.
inserted AS (
    INSERT INTO events (id, kind, namespace, name, type, reason, message, created_at)
    SELECT id, kind, namespace, name, type, reason, message, created_at
    FROM records, jsonb_populate_record(NULL::events, record)
    ON CONFLICT DO NOTHING
)
SELECT ordinal FROM records
