-- Names sort by bytes everywhere, so that keyset paging does not depend on the database's locale.

-- What is wanted, and what was last seen of it. A row is its own outbox entry: it is due while
-- generation is ahead of applied_generation.
CREATE TABLE resources (
    kind text COLLATE "C" NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    id text NOT NULL,
    -- The UID that the resource was last seen with.
    uid text,
    origin text NOT NULL CHECK (origin IN ('api', 'kubernetes')),
    generation bigint NOT NULL,
    applied_generation bigint NOT NULL DEFAULT 0,
    labels jsonb NOT NULL,
    annotations jsonb NOT NULL,
    spec jsonb NOT NULL,
    -- Actions that have not ended, from name to token.
    requests jsonb NOT NULL DEFAULT '{}',
    -- A kubeconfig or a Secret's values, encrypted.
    credential bytea,
    status jsonb,
    created_at timestamptz NOT NULL DEFAULT now(),
    deleted_at timestamptz,
    PRIMARY KEY (kind, namespace, name)
);
CREATE INDEX resources_due ON resources (kind) WHERE generation > applied_generation;

CREATE TABLE operations (
    id uuid PRIMARY KEY,
    kind text COLLATE "C" NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    resource_id text NOT NULL,
    generation bigint NOT NULL,
    verb text NOT NULL,
    -- The action, and its token, that status must acknowledge before the operation can end.
    action text,
    token text,
    actor text NOT NULL,
    state text NOT NULL DEFAULT 'Pending',
    message text NOT NULL,
    progress jsonb,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    finished_at timestamptz
);
CREATE INDEX operations_by_target ON operations (kind, namespace, name, id);
CREATE INDEX operations_by_namespace ON operations (namespace, id);
CREATE INDEX operations_open ON operations (kind, namespace, name) WHERE finished_at IS NULL;

CREATE TABLE idempotency_keys (
    actor text NOT NULL,
    key text NOT NULL,
    request_digest text NOT NULL,
    answer jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (actor, key)
);

CREATE TABLE events (
    id uuid PRIMARY KEY,
    kind text COLLATE "C" NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    type text NOT NULL,
    reason text NOT NULL,
    message text NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE INDEX events_by_target ON events (kind, namespace, name, id);
CREATE INDEX events_by_namespace ON events (namespace, id);

-- The change feed. Sequence values commit out of order, so a change is written without a revision,
-- and is given one after it has committed, by one publisher at a time. A cursor names a revision
-- and its nonce: after a database restore the revision may be used again, but the nonce is not.
CREATE TABLE changes (
    serial bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    revision bigint UNIQUE,
    nonce bigint NOT NULL DEFAULT floor(random() * 1e15),
    kind text COLLATE "C" NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    -- 'resources', 'operations' or 'events', and for the last two the row's id.
    source text NOT NULL,
    source_id uuid,
    created_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO changes (revision, kind, namespace, name, source) VALUES (0, '', '', '', '');

CREATE FUNCTION record_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        INSERT INTO changes (kind, namespace, name, source) VALUES (OLD.kind, OLD.namespace, OLD.name, TG_TABLE_NAME);
    ELSIF TG_TABLE_NAME = 'resources' THEN
        INSERT INTO changes (kind, namespace, name, source) VALUES (NEW.kind, NEW.namespace, NEW.name, TG_TABLE_NAME);
    ELSE
        INSERT INTO changes (kind, namespace, name, source, source_id) VALUES (NEW.kind, NEW.namespace, NEW.name, TG_TABLE_NAME, NEW.id);
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER added_or_removed AFTER INSERT OR DELETE ON resources FOR EACH ROW EXECUTE FUNCTION record_change();
CREATE TRIGGER changed AFTER UPDATE ON resources FOR EACH ROW
    WHEN ((OLD.id, OLD.origin, OLD.generation, OLD.labels, OLD.annotations, OLD.spec, OLD.status, OLD.deleted_at)
        IS DISTINCT FROM (NEW.id, NEW.origin, NEW.generation, NEW.labels, NEW.annotations, NEW.spec, NEW.status, NEW.deleted_at))
    EXECUTE FUNCTION record_change();
CREATE TRIGGER changed AFTER INSERT OR UPDATE ON operations FOR EACH ROW EXECUTE FUNCTION record_change();
CREATE TRIGGER added AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION record_change();

-- Numbers the changes that have committed, and wakes every listener. Returns how many there were.
CREATE FUNCTION publish_changes() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    published bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('tapestry.publish_changes'));
    UPDATE changes SET revision = numbered.revision
    FROM (
        SELECT serial, (SELECT max(revision) FROM changes) + row_number() OVER (ORDER BY serial) AS revision
        FROM changes WHERE revision IS NULL
    ) numbered
    WHERE changes.serial = numbered.serial;
    GET DIAGNOSTICS published = ROW_COUNT;
    IF published > 0 THEN
        NOTIFY tapestry;
    END IF;
    RETURN published;
END
$$;
