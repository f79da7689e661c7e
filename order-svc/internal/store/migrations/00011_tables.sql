-- +goose Up
-- Schema 3, whole. A new database begins here.
-- Callers' ids are VARBINARY throughout: no collation may equate "a", "A" and "a ".
-- A voucher without variants is its own variant 0.

-- A purchase writes this row alone. Its price is in its terms, and what happens to it later is in its records.
CREATE TABLE IF NOT EXISTS orders (
  -- A copy of its ledger entry.
  voucher_id      BIGINT         NOT NULL,
  seq             BIGINT         NOT NULL,
  id              BIGINT         NOT NULL,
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
  metadata        VARBINARY(1056) NOT NULL DEFAULT '' COMMENT 'the shop''s names and values, each followed by the byte FF',
  -- Where it stands.
  status          TINYINT        NOT NULL DEFAULT 1 COMMENT 'as OrderStatus: 1 unpaid, 2 paid, 3 redeemed, 4 cancelled, 5 refunding, 6 refunded',
  cancel_reason   TINYINT        NOT NULL DEFAULT 0,
  returned_units  INT            NOT NULL DEFAULT 0 COMMENT 'given up, so that they no longer count toward its user''s limit',
  owes_unit       BOOLEAN        NOT NULL DEFAULT FALSE COMMENT 'the ledger is not known to have that figure',
  refunded_amount BIGINT         NULL COMMENT 'the sum of its refunds, by which an audit checks them',
  records         TINYINT        NOT NULL DEFAULT 0 COMMENT 'where it has rows: 1 payments, 2 codes, 4 redemptions, 8 refund_requests, 16 refunds, 32 replacements',
  version         INT            NOT NULL DEFAULT 1,
  event_time      DATETIME(6)    NULL COMMENT 'the change_time of the run that holds its latest change',
  update_time     DATETIME(6)    NULL COMMENT 'of its status; NULL until that has changed',
  sold_deadline_us BIGINT        NULL COMMENT 'the ledger entry has this, if deadline_us has been extended',
  late_store_time DATETIME(6)    NULL COMMENT 'set if it was stored seconds after its sale, since nobody could pay it before',
  PRIMARY KEY (voucher_id, seq),
  UNIQUE KEY by_id (id),
  UNIQUE KEY by_buyer (user_id, voucher_id, purchase_number),
  KEY by_time (create_us),
  KEY by_status (owes_unit, status, deadline_us)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- A copy of each version of a voucher's terms that an order was sold at. It is stored before that order.
CREATE TABLE IF NOT EXISTS terms (
  voucher_id         BIGINT       NOT NULL,
  terms_version      INT          NOT NULL,
  variant_id         SMALLINT     NOT NULL DEFAULT 0,
  unit_price         BIGINT       NOT NULL,
  currency           VARBINARY(3) NOT NULL,
  payment_not_needed BOOLEAN      NOT NULL DEFAULT FALSE,
  shop_id            BIGINT       NULL COMMENT 'this and the next three are NULL for orders of schema 1, until the job backfill has come',
  title              VARCHAR(255) NULL,
  rules              TEXT         NULL,
  unit_value         BIGINT       NULL,
  variant_name       VARCHAR(255) NOT NULL DEFAULT '',
  redeem_begin_time  DATETIME(6)  NULL COMMENT 'as last read; the window may have widened since',
  redeem_end_time    DATETIME(6)  NULL,
  PRIMARY KEY (voucher_id, terms_version, variant_id),
  KEY by_shop (shop_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The next six tables are an order's records. They are written under its row lock, and each names the version
-- of the order that first had it. So a reader who takes no lock can leave out what came after their reading.

-- One row for each reference. That of an unmatched payment is replaced when it is decided.
CREATE TABLE IF NOT EXISTS payments (
  voucher_id  BIGINT         NOT NULL,
  order_id    BIGINT         NOT NULL,
  version     INT            NOT NULL COMMENT '0 while it is unmatched',
  payment_ref VARBINARY(128) NOT NULL,
  state       TINYINT        NOT NULL COMMENT '1 it paid the order, 2 refused, 3 unmatched; 0 a tombstone, which only has a turn',
  pay_type    TINYINT        NOT NULL,
  amount      BIGINT         NULL COMMENT 'NULL if no sum is known, and it is then unmatched',
  currency    VARBINARY(3)   NOT NULL,
  discount    BIGINT         NOT NULL DEFAULT 0,
  surcharge   BIGINT         NOT NULL DEFAULT 0,
  refusal     VARBINARY(64)  NOT NULL DEFAULT '' COMMENT 'the reason that its caller got',
  cause       VARBINARY(64)  NOT NULL DEFAULT '' COMMENT 'why buying again was refused',
  create_time DATETIME(6)    NOT NULL COMMENT 'of its first call; for one that paid, when it did',
  turn        INT            NOT NULL DEFAULT 0 COMMENT 'of its claim; odd once that may have moved on',
  PRIMARY KEY (state, order_id, payment_ref),
  UNIQUE KEY by_ref (payment_ref)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS codes (
  voucher_id  BIGINT        NOT NULL,
  order_id    BIGINT        NOT NULL PRIMARY KEY,
  version     INT           NOT NULL,
  redeem_code VARBINARY(14) NOT NULL,
  UNIQUE KEY by_code (redeem_code)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS redemptions (
  voucher_id     BIGINT         NOT NULL,
  order_id       BIGINT         NOT NULL,
  version        INT            NOT NULL,
  request_id     VARBINARY(128) NOT NULL,
  quantity       INT            NOT NULL,
  create_time    DATETIME(6)    NULL COMMENT 'NULL for one that was undone in schema 2',
  undone_version INT            NOT NULL DEFAULT 0 COMMENT '0 while it stands',
  PRIMARY KEY (order_id, request_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS refund_requests (
  voucher_id BIGINT         NOT NULL,
  order_id   BIGINT         NOT NULL,
  version    INT            NOT NULL,
  number     INT            NOT NULL COMMENT '1, 2, 3; none but the last can be open',
  request_id VARBINARY(128) NOT NULL,
  reason     VARCHAR(500)   NOT NULL,
  quantity   INT            NOT NULL,
  for_all    BOOLEAN        NOT NULL DEFAULT TRUE COMMENT 'its caller named no quantity',
  PRIMARY KEY (order_id, number)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- Its id is its key. Only state, provider_ref and sent_time ever change.
CREATE TABLE IF NOT EXISTS refunds (
  voucher_id     BIGINT         NOT NULL,
  order_id       BIGINT         NOT NULL,
  version        INT            NOT NULL,
  payment_ref    VARBINARY(128) NOT NULL COMMENT 'empty if the order needed no payment',
  amount         BIGINT         NOT NULL,
  currency       VARBINARY(3)   NOT NULL,
  quantity       INT            NOT NULL DEFAULT 0,
  used_units     INT            NOT NULL DEFAULT 0 COMMENT 'the part of quantity that it took from the newest redemptions before it',
  origin         TINYINT        NOT NULL COMMENT 'as RefundOrigin; 0 for an order''s refund of schema 2',
  state          TINYINT        NOT NULL COMMENT 'as RefundState: 1 due, 2 sent, 3 untracked; 0 if the amount is 0',
  provider_ref   VARBINARY(128) NOT NULL DEFAULT '',
  create_time    DATETIME(6)    NOT NULL,
  sent_time      DATETIME(6)    NULL,
  -- As its caller asked for it.
  request_id     VARBINARY(128) NOT NULL DEFAULT '',
  reason         VARCHAR(500)   NOT NULL DEFAULT '',
  asked_quantity INT            NULL,
  asked_amount   BIGINT         NULL,
  keep_off_sale  BOOLEAN        NOT NULL DEFAULT FALSE,
  already_sent   BOOLEAN        NOT NULL DEFAULT FALSE,
  PRIMARY KEY (order_id, version),
  KEY by_time (create_time),
  KEY by_state (state, create_time),
  KEY by_voucher (voucher_id, create_time)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- An expired order that a late payment has bought again.
CREATE TABLE IF NOT EXISTS replacements (
  voucher_id     BIGINT NOT NULL,
  order_id       BIGINT NOT NULL PRIMARY KEY,
  version        INT    NOT NULL,
  replacement_id BIGINT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- An order of this voucher that falls due after begin_time does not expire before end_time.
CREATE TABLE IF NOT EXISTS extensions (
  voucher_id BIGINT      NOT NULL PRIMARY KEY,
  begin_time DATETIME(6) NOT NULL,
  end_time   DATETIME(6) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- One row.
CREATE TABLE IF NOT EXISTS heartbeat (
  singleton      TINYINT     NOT NULL PRIMARY KEY,
  beat_time      DATETIME(6) NULL COMMENT 'when orders were last known to be payable',
  outage_pending BOOLEAN     NOT NULL DEFAULT FALSE COMMENT 'the orders that are due soon are yet to get the last outage back'
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- One row. A replica moves it past a block of order ids before it uses any of them.
CREATE TABLE IF NOT EXISTS order_ids (
  singleton       TINYINT NOT NULL PRIMARY KEY,
  claimed_through BIGINT  NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The gaps in the heartbeat.
CREATE TABLE IF NOT EXISTS outages (
  end_time   DATETIME(6) NOT NULL PRIMARY KEY,
  begin_time DATETIME(6) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- A caller's change of an order holds its sale's row shared, and a recall takes it exclusively. The first of either makes the row.
CREATE TABLE IF NOT EXISTS sale_locks (
  voucher_id BIGINT  NOT NULL PRIMARY KEY,
  has_marks  BOOLEAN NOT NULL DEFAULT FALSE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS recall_marks (
  voucher_id BIGINT         NOT NULL,
  user_id    VARBINARY(128) NOT NULL COMMENT 'empty for the whole sale',
  cause      TINYINT        NOT NULL COMMENT 'as CancelReason: 3 lapsed, 4 sale cancelled, 5 revoked',
  request_id VARBINARY(128) NOT NULL,
  actor      VARBINARY(300) NOT NULL,
  already_sent BOOLEAN      NOT NULL DEFAULT FALSE,
  PRIMARY KEY (voucher_id, user_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS recall_sweeps (
  voucher_id    BIGINT         NOT NULL,
  digest        BINARY(32)     NOT NULL COMMENT 'of user_ids, so that a repeated call finds its sweep',
  user_ids      MEDIUMBLOB     NOT NULL COMMENT 'a sorted JSON array; null for the whole sale',
  cause         TINYINT        NOT NULL COMMENT 'as in recall_marks',
  already_sent  BOOLEAN        NOT NULL DEFAULT FALSE,
  request_id    VARBINARY(128) NOT NULL,
  actor         VARBINARY(300) NOT NULL,
  last_seq      BIGINT         NOT NULL DEFAULT -1 COMMENT 'where it ends; -1 until voucher-svc has stopped selling',
  swept_through BIGINT         NOT NULL DEFAULT 0,
  done          BOOLEAN        NOT NULL DEFAULT FALSE,
  PRIMARY KEY (voucher_id, digest, cause),
  KEY by_done (done)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- One row. Its lock is the feed's: events get their numbers under it.
CREATE TABLE IF NOT EXISTS feed (
  singleton         TINYINT     NOT NULL PRIMARY KEY,
  id                BIGINT      NOT NULL COMMENT 'random, to tell this feed''s cursors from another''s',
  published_through BIGINT      NOT NULL DEFAULT 0,
  publish_time      DATETIME(6) NULL COMMENT 'no later event is published before this',
  dropped_through   BIGINT      NOT NULL DEFAULT 0 COMMENT 'the last event that retention has removed',
  dropped_time      DATETIME(6) NULL COMMENT 'its publish_time',
  complete_time     DATETIME(6) NOT NULL COMMENT 'every change since has its event'
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- A run is events of one voucher and one type that came about together. A row for each event would slow the sale.
-- It commits here with its changes, and leaves once it has been published.
CREATE TABLE IF NOT EXISTS waiting_runs (
  id          BIGINT      NOT NULL AUTO_INCREMENT COMMENT 'each shard counts for itself',
  size        INT         NOT NULL,
  units       BIGINT      NOT NULL,
  voucher_id  BIGINT      NOT NULL,
  variant_id  SMALLINT    NOT NULL DEFAULT 0,
  type        TINYINT     NOT NULL,
  from_status TINYINT     NOT NULL,
  to_status   TINYINT     NOT NULL,
  last_seq    BIGINT      NOT NULL,
  change_time DATETIME(6) NOT NULL,
  changes     MEDIUMBLOB  NOT NULL,
  corrections BLOB        NULL,
  movement    BLOB        NULL COMMENT 'JSON: what its events add to a statement; NULL if nothing',
  PRIMARY KEY (id, voucher_id),
  KEY by_order (voucher_id, change_time)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The published runs.
CREATE TABLE IF NOT EXISTS event_runs (
  id           BIGINT      NOT NULL AUTO_INCREMENT PRIMARY KEY,
  number       BIGINT      NOT NULL COMMENT 'of its last event',
  size         INT         NOT NULL,
  units        BIGINT      NOT NULL DEFAULT 0 COMMENT 'of its orders together; 0 for PLACED',
  voucher_id   BIGINT      NOT NULL,
  type         TINYINT     NOT NULL COMMENT 'as OrderEventType',
  from_status  TINYINT     NOT NULL,
  to_status    TINYINT     NOT NULL,
  last_seq     BIGINT      NOT NULL COMMENT 'the highest seq of its orders',
  change_time  DATETIME(6) NULL COMMENT 'NULL for PLACED, whose orders are the size that end at last_seq',
  publish_time DATETIME(6) NULL,
  changes      MEDIUMBLOB  NULL COMMENT 'a JSON array with an object for each event; NULL for PLACED',
  corrections  BLOB        NULL COMMENT 'JSON: how far their money was and is from the list price; NULL if not at all',
  waiting_id   BIGINT      NOT NULL DEFAULT 0 COMMENT 'its id in waiting_runs, if it had one',
  variant_id   SMALLINT    NOT NULL DEFAULT 0 COMMENT '0 for PLACED, whose orders can be of several',
  KEY by_number (number),
  KEY by_publication (publish_time, number),
  KEY by_order (voucher_id, change_time, last_seq),
  KEY by_waiting_id (waiting_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS sale_stats (
  voucher_id BIGINT NOT NULL PRIMARY KEY,
  figures    MEDIUMBLOB NOT NULL COMMENT 'a JSON object of bounded size, changed only under the feed''s lock'
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- Sales with orders of schema 1, which kept no statistics and no terms. The job backfill empties this table.
CREATE TABLE IF NOT EXISTS uncounted_sales (
  voucher_id BIGINT NOT NULL PRIMARY KEY
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS refusal_counts (
  voucher_id BIGINT        NOT NULL,
  reason     VARBINARY(64) NOT NULL,
  calls      BIGINT        NOT NULL,
  PRIMARY KEY (voucher_id, reason)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS webhook_endpoints (
  id                VARBINARY(16) NOT NULL PRIMARY KEY COMMENT 'a digest of the URL, which is not stored',
  replays           INT           NOT NULL DEFAULT 0 COMMENT 'keeps a round that began before a replay from undoing it',
  sent_through      BIGINT        NOT NULL COMMENT 'its cursor: every event up to this number is delivered or set aside',
  missed            BIGINT        NOT NULL DEFAULT 0,
  gone              BOOLEAN       NOT NULL DEFAULT FALSE,
  failed_rounds     INT           NOT NULL DEFAULT 0,
  pause_end         DATETIME(6)   NULL,
  wake_after        BIGINT        NOT NULL DEFAULT 0 COMMENT 'unless 0, an event past this number ends the pause',
  last_failure      VARCHAR(255)  NOT NULL DEFAULT '',
  last_failure_time DATETIME(6)   NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The events that an endpoint refused while it took others.
CREATE TABLE IF NOT EXISTS webhook_retries (
  endpoint_id VARBINARY(16) NOT NULL,
  event_id    VARBINARY(32) NOT NULL,
  order_id    BIGINT        NOT NULL,
  body        BLOB          NOT NULL,
  attempts    INT           NOT NULL,
  given_up    BOOLEAN       NOT NULL,
  due_time    DATETIME(6)   NOT NULL COMMENT 'of the next attempt, or of its removal once it is given up',
  PRIMARY KEY (endpoint_id, event_id),
  KEY by_due (endpoint_id, given_up, due_time)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- On shards, a unique key holds on one shard only, so these two commit first. One server needs neither, and leaves them empty.

-- The voucher whose shard may write a reference's row in payments.
CREATE TABLE IF NOT EXISTS reference_claims (
  payment_ref VARBINARY(128) NOT NULL PRIMARY KEY,
  voucher_id  BIGINT         NOT NULL,
  turn        INT            NOT NULL COMMENT '2, 4, 6: it rises with each move'
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS code_claims (
  redeem_code VARBINARY(14) NOT NULL PRIMARY KEY
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- A copy of voucher-svc's keys, so that they work while it is down.
CREATE TABLE IF NOT EXISTS api_keys (
  digest      BINARY(32)   NOT NULL PRIMARY KEY,
  id          BIGINT       NOT NULL,
  name        VARCHAR(255) NOT NULL,
  role        TINYINT      NOT NULL,
  shop_id     BIGINT       NOT NULL,
  expire_time DATETIME(6)  NULL,
  revoke_time DATETIME(6)  NULL,
  version     BIGINT       NOT NULL,
  KEY by_version (version)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- An erasure that has begun. Its row goes when it is finished.
CREATE TABLE IF NOT EXISTS erasures (
  user_id  VARBINARY(128) NOT NULL PRIMARY KEY,
  alias    VARBINARY(128) NOT NULL,
  due_time DATETIME(6)    NOT NULL COMMENT 'of the job''s next attempt',
  KEY by_due (due_time)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- What the events of one voucher that were published together have moved. Statements add these up, so they are never removed.
CREATE TABLE IF NOT EXISTS movements (
  voucher_id      BIGINT      NOT NULL,
  publish_time    DATETIME(6) NOT NULL,
  number          BIGINT      NOT NULL COMMENT 'of the last of those events; below 0 for what schema 2 had stored',
  paid_amount     BIGINT      NOT NULL DEFAULT 0,
  paid_units      BIGINT      NOT NULL DEFAULT 0,
  refunded_amount BIGINT      NOT NULL DEFAULT 0,
  refunded_units  BIGINT      NOT NULL DEFAULT 0,
  redeemed_amount BIGINT      NOT NULL DEFAULT 0,
  redeemed_units  BIGINT      NOT NULL DEFAULT 0,
  PRIMARY KEY (voucher_id, publish_time, number),
  KEY by_time (publish_time)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
