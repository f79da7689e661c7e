package main

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOrderCommands(t *testing.T) {
	t.Parallel()
	op, running := deploy(t)

	t.Run("from purchase to till", func(t *testing.T) {
		op := operator{t, op.dir}
		place := "order place --voucher " + op.openSale("1")
		id := op.json(place + " --user alice --request-id first").id()
		assert.Equal(t, id, op.json(place+" --user alice --request-id first").id())
		assert.Contains(t, op.fail(place+" --user alice"), "error: ALREADY_ORDERED: ")
		assert.Contains(t, op.fail(place+" --user bob"), "error: SOLD_OUT: ")

		assert.Contains(t, op.fail("order pay --type card --ref p1 --amount 0", id), "AMOUNT_MISMATCH")
		paid := op.json("order pay --type WeChat --ref p1 --amount 500", id)
		assert.Equal(t, "PAY_TYPE_WECHAT", paid["pay_type"])
		assert.Regexp(t, `Status +REDEEMED`, op.run("order redeem --code", paid["redeem_code"].(string)))
		assert.Contains(t, op.fail("order redeem", id), "WRONG_ORDER_STATUS")
		assert.Regexp(t, id+` +\d+ +REDEEMED +500 .* alice\n`, op.run("order list --user alice --status redeemed --since -1h"))
		assert.NotContains(t, op.run("order list --before -1h"), id)
	})

	t.Run("a late payment and a wrong scan", func(t *testing.T) {
		op := operator{t, op.dir}
		sale := op.openSale("2")
		op.run("voucher update --payment-window 1ms --redeem-begin +1h", sale)
		late := op.json("order place --user dee --voucher", sale).id()
		op.run("voucher update --payment-window 1h", sale)
		assert.Contains(t, op.fail("order pay --type card --ref late --reacquire --user eve", late), "WRONG_USER")
		paid := op.json("order pay --type card --ref late --reacquire --user dee", late)
		id, code := paid.id(), paid["redeem_code"].(string)
		assert.Regexp(t, `Replaces +`+late, op.run("order get --ref late"))
		assert.Contains(t, op.run("order history", late), "by "+id)

		assert.Contains(t, op.run("order get --code", code), "Valid from")
		assert.Contains(t, op.fail("order redeem", id), "NOT_YET_VALID")
		assert.NotContains(t, op.run("voucher update --redeem-begin none", sale), "Valid from")
		assert.Contains(t, op.fail("order redeem --shop 99", id), "WRONG_SHOP")
		op.run("order redeem --request-id wrong", id)
		assert.Contains(t, op.notes("order redeem --request-id wrong", id), "already")
		assert.Regexp(t, `Status +PAID`, op.run("order undo-redeem", id))
		assert.Contains(t, op.fail("order undo-redeem", id), "no redemption to undo")
		assert.Regexp(t, `Status +REFUNDED`, op.run("order refund issue --reason chargeback", id))

		unpaid := op.json("order place --user eve --voucher", sale).id()
		assert.Regexp(t, `Status +UNPAID`, op.run("order extend --until +2h", unpaid))
		assert.Contains(t, op.run("order extend --until +3h --voucher", sale), "Orders extended: 1")
	})

	t.Run("refunds", func(t *testing.T) {
		op := operator{t, op.dir}
		id := op.json("order place --user bob --voucher", op.openSale("1")).id()
		op.run("order pay --type card --ref p2", id)
		assert.Contains(t, op.fail("order refund approve", id), "nobody has asked for a refund")

		assert.Regexp(t, `Refund reason +cold`, op.run("order refund request --reason cold --request-id first", id))
		assert.Regexp(t, `Status +PAID`, op.run("order refund deny", id))
		assert.Regexp(t, `Status +REFUNDING`, op.run("order refund request", id))
		assert.Contains(t, op.fail("order refund approve --request-id first", id), "REFUND_ALREADY_DECIDED")
		assert.Regexp(t, `Status +REFUNDED`, op.run("order refund approve", id))
	})

	t.Run("a token acts as its buyer", func(t *testing.T) {
		op := operator{t, op.dir}
		asBuyer := " --order-addrs " + running.Info().OrderAddrs[1] + " --key " + op.run("token 小明")
		order := op.json("order place --voucher " + op.openSale("1") + asBuyer)
		assert.Equal(t, "小明", order["user_id"])
		assert.Contains(t, op.fail("order pay --type card --ref p3"+asBuyer, order.id()), "PERMISSION_DENIED")
		assert.Regexp(t, `Cancel reason +BUYER`, op.run("order cancel"+asBuyer, order.id()))
		assert.Contains(t, op.fail("token", strings.Repeat("x", 129)), "1 to 128 bytes")
	})

	t.Run("a voucher without orders is told from none", func(t *testing.T) {
		op := operator{t, op.dir}
		unsold := op.openSale("1")
		ordersOnly := " --order-addrs " + running.Info().OrderAddrs[0] + " --key " + running.Info().Keys.Viewer
		for _, command := range []string{"order export --bom", "order export --json", "order list"} {
			assert.Equal(t, "seckillctl: error: NOT_FOUND: there is no voucher 99999\n", op.fail(command+" --voucher 99999"))
			assert.NotContains(t, op.notes(command+" --voucher", unsold), "warning")
			assert.Regexp(t, "warning: .*voucher 99999 may not exist.*--voucher-addrs", op.notes(command+" --voucher 99999"+ordersOnly))
		}
		assert.Regexp(t, "^\ufefforder_id,.*\n$", op.run("order export --bom --voucher", unsold))
	})

	t.Run("export keeps text as text", func(t *testing.T) {
		op := operator{t, op.dir}
		voucher := op.openSale("10")
		want := map[string]string{}
		for user, cell := range map[string]string{"007": "'007", "=1+1": "'=1+1", `a,"b"; @c`: `'a,"b";' @c`, "x\n-2": `'x\n-2`} {
			want["'"+op.json("order place --voucher", voucher, "--user="+user).id()] = cell
		}

		exported, hasBOM := strings.CutPrefix(op.run("order export --bom --voucher", voucher), "\ufeff")
		rows, err := csv.NewReader(strings.NewReader(exported)).ReadAll()

		require.NoError(t, err)
		assert.True(t, hasBOM)
		assert.Equal(t, []string{"order_id", "voucher_id", "user_id"}, rows[0][:3])
		got := map[string]string{}
		for _, row := range rows[1:] {
			got[row[0]] = row[2]
		}
		assert.Equal(t, want, got)
		assert.Contains(t, op.run("order get", rows[1][0]), "UNPAID")
	})
}
