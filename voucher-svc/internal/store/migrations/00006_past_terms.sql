-- +goose Up
-- The versions before a voucher's present one.
CREATE TABLE IF NOT EXISTS past_terms (
  voucher_id    BIGINT       NOT NULL,
  terms_version INT          NOT NULL,
  title         VARCHAR(255) NOT NULL,
  rules         TEXT         NOT NULL,
  actual_value  BIGINT       NOT NULL,
  PRIMARY KEY (voucher_id, terms_version)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
