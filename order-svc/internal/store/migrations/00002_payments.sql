-- +goose Up
-- As indexes of orders, these two keys would slow every purchase. Here they cost only at payment.
CREATE TABLE IF NOT EXISTS payments (
  payment_ref VARBINARY(128) NOT NULL PRIMARY KEY,
  redeem_code VARBINARY(14)  NOT NULL,
  order_id    BIGINT         NOT NULL,
  UNIQUE KEY by_code (redeem_code)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
