-- +goose Up
CREATE TABLE IF NOT EXISTS sale_stats (
  voucher_id BIGINT NOT NULL PRIMARY KEY,
  figures    BLOB   NOT NULL COMMENT 'a JSON object of bounded size, changed only under the feed''s lock'
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS sale_refusals (
  voucher_id BIGINT        NOT NULL,
  reason     VARBINARY(64) NOT NULL,
  calls      BIGINT        NOT NULL,
  PRIMARY KEY (voucher_id, reason)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
