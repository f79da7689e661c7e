-- +goose Up
-- Sales with orders of schema 1, which kept no statistics and no terms. The job backfill empties this table.
CREATE TABLE IF NOT EXISTS uncounted_sales (
  voucher_id BIGINT NOT NULL PRIMARY KEY
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

INSERT INTO uncounted_sales (voucher_id)
SELECT DISTINCT voucher_id FROM orders WHERE EXISTS (SELECT 1 FROM feed WHERE complete_time IS NULL)
ON DUPLICATE KEY UPDATE voucher_id = uncounted_sales.voucher_id;

UPDATE feed SET complete_time = NOW(6) WHERE complete_time IS NULL;

-- MySQL has no ADD COLUMN IF NOT EXISTS, and a migration must be harmless to repeat.
SET @change = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'refund_origin'),
  'DO 0',
  'ALTER TABLE orders
    ADD COLUMN refund_origin TINYINT NOT NULL DEFAULT 0 COMMENT ''as RefundOrigin'',
    ADD COLUMN late_store_time DATETIME(6) NULL COMMENT ''set if it was stored seconds after its sale, since nobody could pay it before''');
PREPARE change_orders FROM @change;
EXECUTE change_orders;
DEALLOCATE PREPARE change_orders;

-- By itself, since then neither this nor the new columns rebuild the table.
SET @change = IF(
  EXISTS (SELECT 1 FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name = 'orders' AND index_name = 'by_status'),
  'DO 0',
  'ALTER TABLE orders RENAME INDEX by_chore TO by_status');
PREPARE rename_index FROM @change;
EXECUTE rename_index;
DEALLOCATE PREPARE rename_index;

-- An order of this voucher that falls due after begin_time does not expire before end_time.
SET @change = IF(
  EXISTS (SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'extensions'),
  'DROP TABLE IF EXISTS reprieves',
  'RENAME TABLE reprieves TO extensions');
PREPARE rename_table FROM @change;
EXECUTE rename_table;
DEALLOCATE PREPARE rename_table;

-- One row.
CREATE TABLE IF NOT EXISTS heartbeat (
  singleton      TINYINT     NOT NULL PRIMARY KEY,
  beat_time      DATETIME(6) NULL COMMENT 'when orders were last known to be payable',
  outage_pending BOOLEAN     NOT NULL DEFAULT FALSE COMMENT 'the orders that are due soon are yet to get the last outage back'
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The stop for this upgrade is an outage. Earlier releases kept no heartbeat, so it counts from their last sign of life.
INSERT INTO heartbeat (singleton, beat_time)
SELECT 1, MAX(seen) FROM (SELECT publish_time AS seen FROM feed UNION ALL SELECT MAX(create_time) FROM orders) AS signs
ON DUPLICATE KEY UPDATE singleton = 1;

-- The gaps in the heartbeat.
CREATE TABLE IF NOT EXISTS outages (
  end_time   DATETIME(6) NOT NULL PRIMARY KEY,
  begin_time DATETIME(6) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
