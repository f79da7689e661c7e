-- +goose Up
CREATE TABLE IF NOT EXISTS ledger (
  voucher_id      BIGINT         NOT NULL,
  seq             BIGINT         NOT NULL COMMENT 'given under the voucher''s row lock, so without holes',
  user_id         VARBINARY(128) NOT NULL,
  purchase_number INT            NOT NULL,
  order_id        BIGINT         NOT NULL,
  request_id      VARBINARY(128) NOT NULL,
  pay_value       BIGINT         NOT NULL,
  currency        VARBINARY(3)   NOT NULL,
  create_time     DATETIME(6)    NOT NULL,
  pay_deadline    DATETIME(6)    NOT NULL,
  restored        BOOLEAN        NOT NULL DEFAULT FALSE,
  PRIMARY KEY (voucher_id, seq),
  UNIQUE KEY by_purchase (voucher_id, user_id, purchase_number),
  UNIQUE KEY by_order (order_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
