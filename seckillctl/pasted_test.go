package main

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatAnExportWritesCanBePastedBack(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	revoke := func(id, list string) string {
		return op.run("order revoke --dry-run --voucher "+id, "--users-file", op.sheet(list))
	}

	t.Run("a column of ids", func(t *testing.T) {
		id := op.openSale("10")
		for _, user := range []string{"bot-1", `CORP\nancy`, `a,"b";=c`, "'tis", "o'", " two\nlines ", "007"} {
			op.run("order place --voucher "+id, "--user="+user)
		}
		rows, err := csv.NewReader(strings.NewReader(op.run("order export --voucher", id))).ReadAll()
		require.NoError(t, err)
		var cut strings.Builder
		column := csv.NewWriter(&cut)
		for i, row := range rows {
			require.NoError(t, column.Write(row[2:3]))
			if i > 0 {
				assert.Contains(t, op.run("order list", "--user="+row[2]), row[0][1:], row[2])
			}
		}
		column.Flush()
		assert.Regexp(t, `(?s): 7\..*UNPAID +7 `, revoke(id, cut.String()))
		for _, spelling := range []string{`"bot-1"`, "'bot-1'", `"bot-1",`, "“bot-1”", "bot-1\u200b", "'tis", "'o'"} {
			assert.Regexp(t, `UNPAID +1 `, revoke(id, spelling), spelling)
		}
		op.run("order revoke --yes 'bot-1 --voucher", id)
		assert.Contains(t, op.fail("order place --user bot-1 --voucher", id), "USER_BARRED")
	})

	t.Run("a payment's reference", func(t *testing.T) {
		order := op.json("order place --user ann --voucher", op.openSale("1")).id()
		op.run("order pay --type card --ref 007", order)
		assert.Equal(t, order, op.json("order get --ref '007").id())
	})

	t.Run("an id that two buyers could have", func(t *testing.T) {
		id := op.openSale("10")
		op.run("order place --user 'eve --voucher", id)
		op.run("order place --user eve --voucher", id)
		assert.Contains(t, op.fail("order revoke --yes 'eve --voucher", id), `can be the buyer "'eve" or "eve"`)
		op.run("order revoke --yes ''eve --voucher", id)
		assert.Contains(t, op.run("order list --user 'eve"), "CANCELLED")
		assert.Contains(t, op.run("order list --user eve"), "UNPAID")
		assert.Contains(t, op.fail("order revoke --voucher "+id, "--users-file", op.sheet("a\n1.38001E+10")),
			"line 2: \"1.38001E+10\" may have")
	})

	t.Run("a list of unknown", func(t *testing.T) {
		const warning = "none of these users has an order or a place"
		assert.Contains(t, op.notes("order revoke --dry-run a b --voucher", op.openSale("1")), warning)
		id := op.json("voucher create --title T --price 1 --stock 0 --end +1h --admission waitlist").id()
		op.run("waitlist join --user waiter --voucher", id)
		assert.NotContains(t, op.notes("order revoke --dry-run a waiter z --voucher", id), warning)
		assert.Contains(t, op.run("order revoke --yes a z --voucher", id), "no order to revoke")
	})
}
