-- +goose Up
CREATE TABLE IF NOT EXISTS adjustments (
  id          BIGINT         NOT NULL AUTO_INCREMENT PRIMARY KEY,
  request_id  VARBINARY(128) NOT NULL,
  voucher_id  BIGINT         NOT NULL,
  delta       BIGINT         NOT NULL,
  create_time DATETIME(6)    NOT NULL,
  UNIQUE KEY by_request (request_id),
  KEY by_voucher (voucher_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
