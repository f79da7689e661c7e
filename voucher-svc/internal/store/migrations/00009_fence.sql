-- +goose Up
-- The change to schema 3 begins here, in one statement. Each of the earlier releases' writes first names a table
-- that is renamed here, and that comes back, if at all, without a column which that write needs.
-- So from now on a replica of an earlier release can commit nothing.
SET @change = IF(
  EXISTS (SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'schema2_vouchers'),
  'DO 0',
  'RENAME TABLE
    vouchers TO schema2_vouchers,
    ledger TO schema2_ledger,
    settlements TO schema2_settlements,
    adjustments TO schema2_adjustments,
    tickets TO schema2_tickets');
PREPARE fence FROM @change;
EXECUTE fence;
DEALLOCATE PREPARE fence;
