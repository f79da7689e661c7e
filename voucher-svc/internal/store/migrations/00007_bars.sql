-- +goose Up
-- The users who may not buy a voucher. Read only if the voucher has_bars, and under its row lock.
CREATE TABLE IF NOT EXISTS bars (
  voucher_id BIGINT         NOT NULL,
  user_id    VARBINARY(128) NOT NULL,
  PRIMARY KEY (voucher_id, user_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
