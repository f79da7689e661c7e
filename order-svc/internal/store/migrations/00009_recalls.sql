-- +goose Up
-- A caller's change of an order holds its sale's row shared, and a recall takes it exclusively. The first of either makes the row.
CREATE TABLE IF NOT EXISTS sales (
  voucher_id BIGINT  NOT NULL PRIMARY KEY,
  has_marks  BOOLEAN NOT NULL DEFAULT FALSE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS recall_marks (
  voucher_id BIGINT         NOT NULL,
  user_id    VARBINARY(128) NOT NULL COMMENT 'empty for the whole sale',
  request_id VARBINARY(128) NOT NULL,
  actor      VARBINARY(64)  NOT NULL,
  PRIMARY KEY (voucher_id, user_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS recall_sweeps (
  voucher_id BIGINT         NOT NULL,
  digest     BINARY(32)     NOT NULL COMMENT 'of user_ids, so that a repeated call finds its sweep',
  user_ids   MEDIUMBLOB     NOT NULL COMMENT 'a sorted JSON array; null for the whole sale',
  request_id VARBINARY(128) NOT NULL,
  actor      VARBINARY(64)  NOT NULL,
  last_seq   BIGINT         NOT NULL DEFAULT -1 COMMENT 'where it ends; -1 until voucher-svc has stopped selling',
  swept_seq  BIGINT         NOT NULL DEFAULT 0,
  done       BOOLEAN        NOT NULL DEFAULT FALSE,
  PRIMARY KEY (voucher_id, digest),
  KEY by_done (done)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
