-- +goose Up
-- One row. Its lock is the feed's: events get their numbers under it.
CREATE TABLE IF NOT EXISTS feed (
  singleton       TINYINT     NOT NULL PRIMARY KEY,
  id              BIGINT      NOT NULL COMMENT 'random, to tell this feed''s cursors from another''s',
  last_number     BIGINT      NOT NULL DEFAULT 0,
  publish_time    DATETIME(6) NULL COMMENT 'of the last event',
  dropped_through BIGINT      NOT NULL DEFAULT 0 COMMENT 'the last event that retention has removed',
  dropped_time    DATETIME(6) NULL COMMENT 'its publish_time',
  complete_time   DATETIME(6) NULL COMMENT 'every change since has its event; NULL until an upgrade is completed'
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

INSERT INTO feed (singleton, id, complete_time)
SELECT 1, CAST(CONV(HEX(RANDOM_BYTES(7)), 16, 10) AS SIGNED) + 1, IF(EXISTS (SELECT 1 FROM orders), NULL, '1970-01-01')
ON DUPLICATE KEY UPDATE singleton = 1;

-- A run is events of one voucher and one type that came about together. A row for each event would slow the sale.
CREATE TABLE IF NOT EXISTS event_runs (
  id           BIGINT      NOT NULL AUTO_INCREMENT PRIMARY KEY,
  number       BIGINT      NOT NULL COMMENT 'of its last event; 0 until it is published',
  size         INT         NOT NULL,
  units        BIGINT      NOT NULL DEFAULT 0 COMMENT 'of its orders together; 0 for PLACED',
  voucher_id   BIGINT      NOT NULL,
  type         TINYINT     NOT NULL COMMENT 'as OrderEventType',
  from_status  TINYINT     NOT NULL,
  to_status    TINYINT     NOT NULL,
  last_seq     BIGINT      NOT NULL COMMENT 'the highest seq of its orders',
  change_time  DATETIME(6) NULL COMMENT 'NULL for PLACED, whose orders are the size that end at last_seq',
  publish_time DATETIME(6) NULL,
  changes      MEDIUMBLOB  NULL COMMENT 'a JSON array with an object for each event; NULL for PLACED',
  KEY by_number (number),
  KEY by_publication (publish_time, number),
  KEY by_order (voucher_id, change_time, last_seq)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
