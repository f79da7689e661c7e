-- +goose Up
-- A database that was copied has these three rows already.
INSERT INTO feed (singleton, id, complete_time)
VALUES (1, CAST(CONV(HEX(RANDOM_BYTES(7)), 16, 10) AS SIGNED) + 1, '1970-01-01')
ON DUPLICATE KEY UPDATE singleton = 1;

INSERT INTO heartbeat (singleton) VALUES (1) ON DUPLICATE KEY UPDATE singleton = 1;

INSERT INTO order_ids VALUES (1, 0) ON DUPLICATE KEY UPDATE singleton = 1;

-- Every row of these has a copy that has been checked.
DROP TABLE IF EXISTS schema2_orders, schema2_payments, schema2_terms, schema2_feed, schema2_recall_marks, schema2_recall_sweeps,
  schema2_webhook_retries;
