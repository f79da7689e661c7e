package main

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRushAndAudit(t *testing.T) {
	t.Parallel()
	op, running := deploy(t)
	info := running.Info()

	// More than a page of orders, so that the comparison and the export must turn it.
	report := op.json("rush --stock 1010 --users 1050 --clicks 1 --callers 256 --retry --fail-on-error")
	voucher := report["voucher_id"].(string)
	assert.Equal(t, map[string]any{"OK": 1010.0, "SOLD_OUT": 40.0}, report["outcomes"])
	assert.Subset(t, report["replies"], map[string]any{"stored_orders": 1010.0})
	assert.Equal(t, true, report["promises_kept"])
	assert.Equal(t, 1+1010, strings.Count(op.run("order export --voucher", voucher), "\n"))
	assert.Contains(t, op.run("audit --voucher", voucher), "consistent")

	assert.Contains(t, op.fail("rush --voucher 999999"), "NOT_FOUND")
	assert.Contains(t, op.fail("rush --users 2 --voucher", voucher, "--key", info.Keys.Viewer), "every call failed")

	db, err := sql.Open("mysql", info.VoucherDSN)
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "UPDATE vouchers SET total_stock = total_stock + 1")
	require.NoError(t, err)
	assert.Regexp(t, `(?s)NOT CONSISTENT.*STOCK_MISMATCH`, op.fail("audit", voucher))
	assert.Contains(t, op.fail("rush --users 2 --json --voucher", voucher), `"promises_kept":false`)
}

func TestRushWaitsWhenToldTo(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t, "--rate-limit=1")

	report := op.json("rush --stock 5 --users 2 --clicks 3 --retry --fail-on-error")

	assert.Equal(t, map[string]any{"OK": 2.0, "ALREADY_ORDERED": 4.0}, report["outcomes"])
	assert.Positive(t, report["waits"])
}
