-- +goose Up
-- Every row of these has a copy that has been checked.
DROP TABLE IF EXISTS schema2_vouchers, schema2_ledger, schema2_settlements, schema2_adjustments, schema2_tickets;
