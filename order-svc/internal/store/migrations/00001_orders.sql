-- +goose Up
-- Callers' ids are VARBINARY throughout: no collation may equate "a", "A" and "a ".
-- The columns up to pay_deadline are a copy of the order's ledger entry.
CREATE TABLE IF NOT EXISTS orders (
  voucher_id        BIGINT         NOT NULL,
  seq               BIGINT         NOT NULL,
  id                BIGINT         NOT NULL,
  user_id           VARBINARY(128) NOT NULL,
  purchase_number   INT            NOT NULL,
  request_id        VARBINARY(128) NOT NULL,
  pay_value         BIGINT         NOT NULL,
  currency          VARBINARY(3)   NOT NULL,
  create_time       DATETIME(6)    NOT NULL,
  pay_deadline      DATETIME(6)    NOT NULL,
  status            TINYINT        NOT NULL DEFAULT 1 COMMENT 'as OrderStatus: 1 unpaid, 2 paid, 3 redeemed, 4 cancelled, 5 refunding, 6 refunded',
  owes_unit         BOOLEAN        NOT NULL DEFAULT FALSE COMMENT 'dead, and its unit is not known to be back on sale',
  pay_type          TINYINT        NOT NULL DEFAULT 0,
  payment_ref       VARBINARY(128) NOT NULL DEFAULT '',
  redeem_code       VARBINARY(14)  NOT NULL DEFAULT '',
  redeem_request_id VARBINARY(128) NOT NULL DEFAULT '',
  cancel_reason     TINYINT        NOT NULL DEFAULT 0,
  refund_requests   BLOB           NULL COMMENT 'a JSON array of request ids, oldest first',
  refund_reason     VARCHAR(500)   NOT NULL DEFAULT '',
  pay_time          DATETIME(6)    NULL,
  use_time          DATETIME(6)    NULL,
  cancel_time       DATETIME(6)    NULL,
  refund_time       DATETIME(6)    NULL,
  update_time       DATETIME(6)    NULL COMMENT 'NULL until the first change',
  PRIMARY KEY (voucher_id, seq),
  UNIQUE KEY by_id (id),
  UNIQUE KEY by_buyer (user_id, voucher_id, purchase_number),
  KEY by_time (create_time),
  KEY by_chore (owes_unit, status, pay_deadline)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
