-- +goose Up
-- An order of this voucher that falls due after begin_time does not expire before end_time.
CREATE TABLE IF NOT EXISTS reprieves (
  voucher_id BIGINT      NOT NULL PRIMARY KEY,
  begin_time DATETIME(6) NOT NULL,
  end_time   DATETIME(6) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
