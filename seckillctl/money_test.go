package main

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachRefundIsExportedUntilItIsConfirmed(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	sale := op.json("voucher create --title Tea --price 1000 --currency EUR --end +1h --stock 9 --max-quantity 3 --refund-on-lapse").id()
	placed := op.json("order place --user ann --quantity 3 --metadata cart=7;8 --metadata note=a=b --voucher", sale)
	assert.Equal(t, map[string]any{"cart": "7;8", "note": "a=b"}, placed["metadata"])
	id := placed.id()
	due := func() [][]string {
		rows, err := csv.NewReader(strings.NewReader(op.run("refund export --state due --voucher", sale))).ReadAll()
		require.NoError(t, err)
		return rows[1:]
	}

	assert.Contains(t, op.fail("order pay --type card --ref =1+1 --amount 1", id), "listed as unmatched")
	assert.Regexp(t, id+` +1 +EUR +CARD .* =1\+1`, op.run("payment list"))
	assert.Contains(t, op.run("payment refuse '=1+1"), "seckillctl refund confirm "+id+"-2")
	assert.Regexp(t, `Amount paid +2700`, op.run("order pay --type card --ref charge --discount 400 --surcharge 100", id))
	assert.Contains(t, op.fail("order redeem --quantity 0", id), "at least 1")
	assert.Regexp(t, `Units unused +2`, op.run("order redeem --quantity 1", id))
	assert.Contains(t, op.notes("order refund issue --quantity 1", id), "Send 900 minor units of EUR back to payment charge")

	rows := due()
	require.Len(t, rows, 2)
	assert.Equal(t, []string{"'" + id + "-2", "'" + id, sale, "'=1+1", "1", "EUR", "0", "PAYMENT_REFUSED", "DUE"}, rows[0][:9])
	assert.Equal(t, "re_1", op.json("refund confirm --provider-ref re_1", rows[0][0])["provider_ref"])
	assert.Contains(t, op.fail("refund confirm --all"), "needs --state")
	assert.Contains(t, op.notes("refund confirm --all --state due --before -1h"), "confirm: 0")
	assert.Regexp(t, `(?s)900 minor units EUR.*nothing was changed`, op.fail("refund confirm --all --state due"))
	op.run("refund confirm --all --state due --yes")

	assert.Contains(t, op.run("voucher cancel --yes", sale), "seckillctl refund export --state due --voucher "+sale)
	rows = due()
	require.Len(t, rows, 1, "what was sent before is not listed again")
	assert.Equal(t, []string{"900", "EUR", "1", "SALE_CANCELLED"}, rows[0][4:8])
	assert.Len(t, strings.Split(strings.TrimSpace(op.run("refund list --order", id)), "\n"), 4)

	free := op.json("voucher create --title Gift --price 2000 --end +1h --stock 1 --payment-not-needed").id()
	op.run("order place --user bo --voucher", free)
	assert.Contains(t, op.run("voucher cancel --yes", free), "No refund is due")
}
