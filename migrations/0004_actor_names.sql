-- A dump from before this migration can be restored over it, so each statement can run twice.

-- What the actor's token called the person. The subject stays the identity.
ALTER TABLE operation_details ADD COLUMN IF NOT EXISTS actor_name text;
ALTER TABLE audit_entries ADD COLUMN IF NOT EXISTS actor_name text;
