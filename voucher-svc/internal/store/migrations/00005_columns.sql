-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS, and a migration must be harmless to repeat.
SET @change = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'vouchers' AND column_name = 'terms_version'),
  'DO 0',
  'ALTER TABLE vouchers
    ADD COLUMN terms_version INT NOT NULL DEFAULT 0,
    ADD COLUMN payment_not_needed BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN redeem_begin_time DATETIME(6) NULL,
    ADD COLUMN redeem_end_time DATETIME(6) NULL,
    ADD COLUMN max_quantity INT NOT NULL DEFAULT 1,
    ADD COLUMN cancelled BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN has_bars BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN admission TINYINT NOT NULL DEFAULT 1 COMMENT ''as Admission: 1 first come, 2 waiting list, 3 draw'',
    ADD COLUMN offer_window_ns BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN waitlist_limit INT NOT NULL DEFAULT 0,
    ADD COLUMN draw_source VARCHAR(255) NOT NULL DEFAULT '''',
    ADD COLUMN draw_seed VARBINARY(64) NOT NULL DEFAULT '''' COMMENT ''secret until draw_time'',
    ADD COLUMN draw_value VARCHAR(1024) NOT NULL DEFAULT '''',
    ADD COLUMN draw_time DATETIME(6) NULL,
    ADD COLUMN waiting BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN wanted_units BIGINT NOT NULL DEFAULT 0 COMMENT ''by those who wait; a purchase takes only what is left beyond them'',
    ADD COLUMN last_ticket BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN entrants BIGINT NOT NULL DEFAULT 0 COMMENT ''the tickets up to this are in the draw'',
    ADD COLUMN served_place BIGINT NOT NULL DEFAULT 0,
    ADD KEY by_admission (admission, end_time)');
PREPARE change_vouchers FROM @change;
EXECUTE change_vouchers;
DEALLOCATE PREPARE change_vouchers;

SET @change = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'ledger' AND column_name = 'terms_version'),
  'DO 0',
  'ALTER TABLE ledger
    ADD COLUMN terms_version INT NOT NULL DEFAULT 0,
    ADD COLUMN payment_not_needed BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN quantity INT NOT NULL DEFAULT 1');
PREPARE change_ledger FROM @change;
EXECUTE change_ledger;
DEALLOCATE PREPARE change_ledger;
