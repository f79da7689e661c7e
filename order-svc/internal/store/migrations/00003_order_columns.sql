-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS, and a migration must be harmless to repeat.
SET @change = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'version'),
  'DO 0',
  'ALTER TABLE orders
    ADD COLUMN version INT NOT NULL DEFAULT 1,
    ADD COLUMN event_time DATETIME(6) NULL COMMENT ''the change_time of the run that holds its latest change'',
    ADD COLUMN quantity INT NOT NULL DEFAULT 1,
    ADD COLUMN terms_version INT NOT NULL DEFAULT 0,
    ADD COLUMN payment_not_needed BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN sold_deadline DATETIME(6) NULL COMMENT ''the ledger entry has this, if pay_deadline has been extended'',
    ADD COLUMN replacement_id BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN refused_payments BLOB NULL COMMENT ''a JSON array of objects, oldest first'',
    ADD COLUMN undone_redemptions BLOB NULL COMMENT ''a JSON array of request ids, oldest first''');
PREPARE change_orders FROM @change;
EXECUTE change_orders;
DEALLOCATE PREPARE change_orders;
