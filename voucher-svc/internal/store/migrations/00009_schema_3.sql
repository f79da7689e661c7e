-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS, and a migration must be harmless to repeat.

-- These columns follow from the others, and exist for their indexes. None changes with an ordinary purchase.
SET @change = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'vouchers' AND column_name = 'close_time'),
  'DO 0',
  'ALTER TABLE vouchers
    ADD COLUMN close_time DATETIME(6) AS (IF(redeem_end_time < end_time, redeem_end_time, end_time)) STORED,
    ADD COLUMN open_state TINYINT AS (CASE WHEN cancelled THEN 6 WHEN paused THEN 4 WHEN admission = 3 AND draw_time IS NULL THEN 1
      WHEN remaining_stock <= wanted_units THEN 3 ELSE 2 END) STORED COMMENT ''its VoucherState between begin_time and close_time'',
    ADD COLUMN has_offers BOOLEAN AS (waiting > 0 AND remaining_stock > 0 AND NOT paused AND NOT cancelled
      AND (admission <> 3 OR draw_time IS NOT NULL)) STORED COMMENT ''to make between begin_time and close_time'',
    ADD COLUMN draw_due_time DATETIME(6) AS (IF(admission = 3 AND draw_time IS NULL AND LENGTH(draw_source) = 0 AND NOT cancelled,
      begin_time, NULL)) STORED COMMENT ''of a draw that is yet to hold itself'',
    ADD KEY by_state (open_state, close_time),
    ADD KEY by_offers (has_offers, close_time),
    ADD KEY by_draw_due (draw_due_time),
    DROP KEY by_admission');
PREPARE change_vouchers FROM @change;
EXECUTE change_vouchers;
DEALLOCATE PREPARE change_vouchers;

SET @change = IF(
  EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'tickets' AND column_name = 'rejoins'),
  'DO 0',
  'ALTER TABLE tickets ADD COLUMN rejoins INT NOT NULL DEFAULT 0 COMMENT ''how often its user has left this queue and come back''');
PREPARE change_tickets FROM @change;
EXECUTE change_tickets;
DEALLOCATE PREPARE change_tickets;
