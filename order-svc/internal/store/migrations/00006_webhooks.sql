-- +goose Up
CREATE TABLE IF NOT EXISTS webhooks (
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
  webhook_id VARBINARY(16) NOT NULL,
  event_id   VARBINARY(32) NOT NULL,
  order_id   BIGINT        NOT NULL,
  body       BLOB          NOT NULL,
  attempts   INT           NOT NULL,
  given_up   BOOLEAN       NOT NULL,
  due_time   DATETIME(6)   NOT NULL COMMENT 'of the next attempt, or of its removal once it is given up',
  PRIMARY KEY (webhook_id, event_id),
  KEY by_due (webhook_id, given_up, due_time)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
