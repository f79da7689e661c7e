-- +goose Up
-- Schema 3, whole. A new database begins here.
-- Callers' ids are VARBINARY throughout: no collation may equate "a", "A" and "a ".
-- A voucher without variants is its own variant 0.

-- On shards, a unique key holds on one shard only. So a request id has a row in one of these two, which commits first.

-- It gives a voucher its id.
CREATE TABLE IF NOT EXISTS creation_claims (
  voucher_id      BIGINT         NOT NULL AUTO_INCREMENT PRIMARY KEY,
  request_id      VARBINARY(128) NULL,
  request_shop_id BIGINT         NOT NULL DEFAULT 0 COMMENT 'whose request_id it is; 0 for the installation''s',
  UNIQUE KEY by_request (request_id, request_shop_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS adjustment_claims (
  request_id      VARBINARY(128) NOT NULL,
  request_shop_id BIGINT         NOT NULL DEFAULT 0,
  voucher_id      BIGINT         NOT NULL,
  PRIMARY KEY (request_id, request_shop_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- What decides a purchase, and the counts that it changes. Every change of a voucher holds this row's lock,
-- and every batch of purchases rewrites it. So it has no text.
CREATE TABLE IF NOT EXISTS vouchers (
  id                BIGINT      NOT NULL PRIMARY KEY,
  shop_id           BIGINT      NOT NULL,
  begin_time        DATETIME(6) NOT NULL,
  end_time          DATETIME(6) NOT NULL,
  redeem_end_time   DATETIME(6) NULL,
  per_user_limit    INT         NOT NULL,
  max_quantity      INT         NOT NULL DEFAULT 1,
  payment_window_ns BIGINT      NOT NULL,
  terms_version     INT         NOT NULL DEFAULT 0,
  admission         TINYINT     NOT NULL DEFAULT 1 COMMENT 'as Admission: 1 first come, 2 waiting list, 3 draw',
  draw_needs_value  BOOLEAN     NOT NULL DEFAULT FALSE COMMENT 'from its draw_source or its beacon',
  draw_beacon       TINYINT     NOT NULL DEFAULT 1 COMMENT '1 off, 2 on',
  draw_time         DATETIME(6) NULL,
  paused            BOOLEAN     NOT NULL DEFAULT FALSE,
  hidden            BOOLEAN     NOT NULL DEFAULT FALSE,
  cancelled         BOOLEAN     NOT NULL DEFAULT FALSE,
  has_bars          BOOLEAN     NOT NULL DEFAULT FALSE,
  refund_on_lapse   BOOLEAN     NOT NULL DEFAULT FALSE,
  lapse             TINYINT     NOT NULL DEFAULT 0 COMMENT '1 declared, and so final; 2 order-svc has its sweep',
  variant_count     SMALLINT    NOT NULL DEFAULT 0,

  -- With variants, the counts are their sums.
  initial_stock     BIGINT      NOT NULL DEFAULT 0,
  total_stock       BIGINT      NOT NULL,
  remaining_stock   BIGINT      NOT NULL,
  last_seq          BIGINT      NOT NULL DEFAULT 0 COMMENT 'the newest ledger entry',
  unsettled         BOOLEAN     NOT NULL DEFAULT FALSE COMMENT 'set by a sale, cleared once its orders exist',
  waiting           BIGINT      NOT NULL DEFAULT 0,
  wanted_units      BIGINT      NOT NULL DEFAULT 0 COMMENT 'by those who wait; a purchase takes only what is left beyond them',
  last_ticket       BIGINT      NOT NULL DEFAULT 0,
  entrants          BIGINT      NOT NULL DEFAULT 0 COMMENT 'the tickets up to this are in the draw',
  served_place      BIGINT      NOT NULL DEFAULT 0,

  -- These exist for their indexes. None changes with an ordinary purchase.
  close_time        DATETIME(6) AS (IF(redeem_end_time < end_time, redeem_end_time, end_time)) STORED,
  open_state        TINYINT     AS (CASE WHEN cancelled THEN 6 WHEN paused THEN 4 WHEN admission = 3 AND draw_time IS NULL THEN 1
    WHEN remaining_stock <= wanted_units THEN 3 ELSE 2 END) STORED COMMENT 'its VoucherState between begin_time and close_time',
  has_offers        BOOLEAN     AS (wanted_units > 0 AND remaining_stock > 0 AND NOT paused AND NOT cancelled
    AND (admission <> 3 OR draw_time IS NOT NULL)) STORED COMMENT 'to make between begin_time and close_time',
  draw_due_time     DATETIME(6) AS (IF(admission = 3 AND draw_time IS NULL AND NOT draw_needs_value AND NOT cancelled,
    begin_time, NULL)) STORED COMMENT 'of a draw that is yet to hold itself',
  beacon_close_time DATETIME(6) AS (IF(draw_beacon = 2 AND draw_time IS NULL AND NOT cancelled, begin_time, NULL)) STORED
    COMMENT 'when the entries close of a draw that awaits its beacon',
  lapse_due_time    DATETIME(6) AS (IF(refund_on_lapse AND lapse < 2 AND last_seq > 0, redeem_end_time, NULL)) STORED,
  KEY by_shop (shop_id),
  KEY by_unsettled (unsettled),
  KEY by_state (open_state, close_time),
  KEY by_offers (has_offers, close_time),
  KEY by_draw_due (draw_due_time),
  KEY by_beacon (beacon_close_time),
  KEY by_lapse_due (lapse_due_time),
  CONSTRAINT never_oversold CHECK (remaining_stock >= 0)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The rest of a voucher, which no purchase reads.
CREATE TABLE IF NOT EXISTS descriptions (
  voucher_id         BIGINT         NOT NULL PRIMARY KEY,
  request_digest     BINARY(32)     NOT NULL COMMENT 'tells a retry from a reused request_id',
  title              VARCHAR(255)   NOT NULL,
  subtitle           VARCHAR(255)   NOT NULL,
  rules              TEXT           NOT NULL,
  external_ref       VARCHAR(255)   NOT NULL,
  pay_value          BIGINT         NOT NULL COMMENT 'this, currency and payment_not_needed are fixed by the first sale',
  currency           VARBINARY(3)   NOT NULL,
  payment_not_needed BOOLEAN        NOT NULL DEFAULT FALSE,
  actual_value       BIGINT         NOT NULL,
  last_variant_id    SMALLINT       NOT NULL DEFAULT 0,
  redeem_begin_time  DATETIME(6)    NULL,
  offer_window_ns    BIGINT         NOT NULL DEFAULT 0,
  waitlist_limit     INT            NOT NULL DEFAULT 0,
  draw_source        VARCHAR(255)   NOT NULL DEFAULT '',
  draw_seed          VARBINARY(64)  NOT NULL DEFAULT '' COMMENT 'secret until draw_time',
  draw_value         VARCHAR(1024)  NOT NULL DEFAULT '',
  beacon_signature   VARBINARY(96)  NOT NULL DEFAULT '' COMMENT 'in hex'
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The versions before a voucher's present one.
CREATE TABLE IF NOT EXISTS past_terms (
  voucher_id    BIGINT       NOT NULL,
  terms_version INT          NOT NULL,
  title         VARCHAR(255) NOT NULL,
  rules         TEXT         NOT NULL,
  actual_value  BIGINT       NOT NULL,
  PRIMARY KEY (voucher_id, terms_version)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS ledger (
  voucher_id      BIGINT         NOT NULL,
  seq             BIGINT         NOT NULL COMMENT 'given under the voucher''s row lock, so without holes',
  order_id        BIGINT         NOT NULL COMMENT 'order-svc keeps it unique',
  user_id         VARBINARY(128) NOT NULL,
  purchase_number INT            NOT NULL,
  request_id      VARBINARY(128) NOT NULL,
  create_us       BIGINT         NOT NULL COMMENT 'microseconds since 1970, which cost a purchase less than a DATETIME',
  deadline_us     BIGINT         NOT NULL COMMENT 'to pay',
  quantity        INT            NOT NULL DEFAULT 1,
  terms_version   INT            NOT NULL DEFAULT 0,
  variant_id      SMALLINT       NOT NULL DEFAULT 0,
  origin          TINYINT        NOT NULL DEFAULT 0 COMMENT 'as Origin: 0 purchase, 1 waiting list, 2 draw, 3 replacement',
  origin_id       BIGINT         NOT NULL DEFAULT 0 COMMENT 'the ticket, or the order that it replaces',
  returned_units  INT            NOT NULL DEFAULT 0 COMMENT 'back on sale',
  metadata        VARBINARY(1056) NOT NULL DEFAULT '' COMMENT 'the shop''s names and values, each followed by the byte FF',
  PRIMARY KEY (voucher_id, seq),
  UNIQUE KEY by_purchase (voucher_id, user_id, purchase_number)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- Apart from vouchers, so that the reconciler never waits for a hot or blocked row.
CREATE TABLE IF NOT EXISTS settlements (
  voucher_id      BIGINT NOT NULL PRIMARY KEY,
  settled_through BIGINT NOT NULL DEFAULT 0 COMMENT 'every ledger entry up to here has its order'
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS adjustments (
  voucher_id      BIGINT         NOT NULL,
  request_id      VARBINARY(128) NOT NULL,
  request_shop_id BIGINT         NOT NULL DEFAULT 0,
  variant_id      SMALLINT       NOT NULL DEFAULT 0,
  delta           BIGINT         NOT NULL,
  create_time     DATETIME(6)    NOT NULL,
  PRIMARY KEY (voucher_id, request_id, request_shop_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- Changed only under the voucher's row lock, together with its counts. A ticket's place is not stored.
CREATE TABLE IF NOT EXISTS tickets (
  voucher_id BIGINT         NOT NULL,
  variant_id SMALLINT       NOT NULL DEFAULT 0,
  ticket     BIGINT         NOT NULL,
  user_id    VARBINARY(128) NOT NULL,
  latest     BOOLEAN        NULL COMMENT 'TRUE, or NULL once its user has a later ticket',
  quantity   INT            NOT NULL,
  state      TINYINT        NOT NULL COMMENT 'as WaitlistState: 1 waiting, 2 offered, 3 left, 4 at the limit, 5 revoked',
  order_id   BIGINT         NOT NULL,
  join_time  DATETIME(6)    NOT NULL,
  rejoins    INT            NOT NULL DEFAULT 0 COMMENT 'how often its user has left this queue and come back',
  PRIMARY KEY (voucher_id, ticket, variant_id),
  UNIQUE KEY by_user (voucher_id, user_id, latest)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The users who may not buy a voucher. Read only if the voucher has_bars, and under its row lock.
CREATE TABLE IF NOT EXISTS bars (
  voucher_id BIGINT         NOT NULL,
  user_id    VARBINARY(128) NOT NULL,
  PRIMARY KEY (voucher_id, user_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The sizes of a voucher, from 1. They change under its row lock, and its own counts are their sums.
CREATE TABLE IF NOT EXISTS variants (
  voucher_id      BIGINT       NOT NULL,
  variant_id      SMALLINT     NOT NULL,
  position        SMALLINT     NOT NULL COMMENT 'in the list that buyers see',
  name            VARCHAR(255) NOT NULL,
  external_ref    VARCHAR(255) NOT NULL,
  pay_value       BIGINT       NOT NULL,
  initial_stock   BIGINT       NOT NULL,
  total_stock     BIGINT       NOT NULL,
  remaining_stock BIGINT       NOT NULL,
  waiting         BIGINT       NOT NULL DEFAULT 0,
  wanted_units    BIGINT       NOT NULL DEFAULT 0,
  last_ticket     BIGINT       NOT NULL DEFAULT 0,
  entrants        BIGINT       NOT NULL DEFAULT 0,
  served_place    BIGINT       NOT NULL DEFAULT 0,
  was_sold        BOOLEAN      NOT NULL DEFAULT FALSE,
  PRIMARY KEY (voucher_id, variant_id),
  CONSTRAINT no_variant_oversold CHECK (remaining_stock >= 0)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- What each variant that had been sold was called in a version of past_terms.
CREATE TABLE IF NOT EXISTS past_names (
  voucher_id    BIGINT       NOT NULL,
  terms_version INT          NOT NULL,
  variant_id    SMALLINT     NOT NULL,
  name          VARCHAR(255) NOT NULL,
  PRIMARY KEY (voucher_id, terms_version, variant_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- One row, once there is a key. Its lock makes the keys' changes commit in the order of their versions.
CREATE TABLE IF NOT EXISTS key_version (
  singleton TINYINT NOT NULL PRIMARY KEY,
  version   BIGINT  NOT NULL COMMENT 'at least the time in microseconds, so that it also rises past a restored backup'
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS api_keys (
  id              BIGINT         NOT NULL AUTO_INCREMENT PRIMARY KEY,
  digest          BINARY(32)     NOT NULL COMMENT 'of the secret, which is not stored',
  name            VARCHAR(255)   NOT NULL,
  role            TINYINT        NOT NULL,
  shop_id         BIGINT         NOT NULL COMMENT '0 for the whole installation',
  request_id      VARBINARY(128) NULL,
  request_shop_id BIGINT         NOT NULL,
  creator         VARBINARY(300) NOT NULL,
  create_time     DATETIME(6)    NOT NULL,
  expire_time     DATETIME(6)    NULL,
  revoke_time     DATETIME(6)    NULL,
  version         BIGINT         NOT NULL COMMENT 'of all keys together, at this one''s last change',
  UNIQUE KEY by_digest (digest),
  UNIQUE KEY by_request (request_id, request_shop_id),
  UNIQUE KEY by_version (version),
  KEY by_shop (shop_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
