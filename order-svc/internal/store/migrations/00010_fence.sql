-- +goose Up
-- The change to schema 3 begins here, in one statement. Each of the earlier releases' writes first names a table
-- that is renamed here, and that comes back, if at all, without a column which that write needs.
-- So from now on a replica of an earlier release can commit nothing.
SET @change = IF(
  EXISTS (SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'schema2_orders'),
  'DO 0',
  'RENAME TABLE
    orders TO schema2_orders,
    payments TO schema2_payments,
    terms TO schema2_terms,
    feed TO schema2_feed,
    recall_marks TO schema2_recall_marks,
    recall_sweeps TO schema2_recall_sweeps,
    webhook_retries TO schema2_webhook_retries,
    reprieves TO extensions,
    sales TO sale_locks,
    sale_refusals TO refusal_counts,
    webhooks TO webhook_endpoints');
PREPARE fence FROM @change;
EXECUTE fence;
DEALLOCATE PREPARE fence;

-- These tables are not copied. MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'event_runs' AND column_name = 'corrections'),
  'DO 0',
  'ALTER TABLE event_runs ADD COLUMN corrections BLOB NULL, ADD COLUMN waiting_id BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN variant_id SMALLINT NOT NULL DEFAULT 0, ADD KEY by_waiting_id (waiting_id)');
PREPARE widen FROM @change;
EXECUTE widen;
DEALLOCATE PREPARE widen;

ALTER TABLE sale_stats MODIFY figures MEDIUMBLOB NOT NULL;
