-- +goose Up
-- A copy of each version of a voucher's terms that an order was sold at.
CREATE TABLE IF NOT EXISTS terms (
  voucher_id        BIGINT       NOT NULL,
  terms_version     INT          NOT NULL,
  shop_id           BIGINT       NOT NULL,
  title             VARCHAR(255) NOT NULL,
  rules             TEXT         NOT NULL,
  actual_value      BIGINT       NOT NULL,
  redeem_begin_time DATETIME(6)  NULL COMMENT 'as last read; the window may have widened since',
  redeem_end_time   DATETIME(6)  NULL,
  PRIMARY KEY (voucher_id, terms_version)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
