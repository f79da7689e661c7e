-- +goose Up
-- Changed only under the voucher's row lock, together with its counts. A ticket's place is not stored.
CREATE TABLE IF NOT EXISTS tickets (
  voucher_id BIGINT         NOT NULL,
  ticket     BIGINT         NOT NULL,
  user_id    VARBINARY(128) NOT NULL,
  latest     BOOLEAN        NULL COMMENT 'TRUE, or NULL once its user has a later ticket',
  quantity   INT            NOT NULL,
  state      TINYINT        NOT NULL COMMENT 'as WaitlistState: 1 waiting, 2 offered, 3 left, 4 at the limit, 5 revoked',
  order_id   BIGINT         NOT NULL,
  join_time  DATETIME(6)    NOT NULL,
  PRIMARY KEY (voucher_id, ticket),
  UNIQUE KEY by_user (voucher_id, user_id, latest)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
