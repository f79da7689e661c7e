-- +goose Up
-- Sales with orders of schema 1, which kept no statistics and no terms. The job backfill empties this table.
CREATE TABLE IF NOT EXISTS uncounted_sales (
  voucher_id BIGINT NOT NULL PRIMARY KEY
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

INSERT INTO uncounted_sales (voucher_id)
SELECT DISTINCT voucher_id FROM orders WHERE EXISTS (SELECT 1 FROM feed WHERE complete_time IS NULL)
ON DUPLICATE KEY UPDATE voucher_id = uncounted_sales.voucher_id;

UPDATE feed SET complete_time = NOW(6) WHERE complete_time IS NULL;
