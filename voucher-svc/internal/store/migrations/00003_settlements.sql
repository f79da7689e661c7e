-- +goose Up
-- Apart from vouchers, so that the reconciler never waits for a hot or blocked row.
CREATE TABLE IF NOT EXISTS settlements (
  voucher_id  BIGINT NOT NULL PRIMARY KEY,
  settled_seq BIGINT NOT NULL DEFAULT 0 COMMENT 'every ledger entry up to here has its order'
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
