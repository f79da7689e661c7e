-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS, and a migration must be harmless to repeat.
SET @change = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'version'),
  'DO 0',
  'ALTER TABLE orders
    ADD COLUMN version INT NOT NULL DEFAULT 1,
    ADD COLUMN event_time DATETIME(6) NULL COMMENT ''the change_time of the run that holds its latest change''');
PREPARE change_orders FROM @change;
EXECUTE change_orders;
DEALLOCATE PREPARE change_orders;
