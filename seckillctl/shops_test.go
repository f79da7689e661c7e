package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/seckill/seckill/internal/testenv"
)

func TestAShopUsesTheSameCommands(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	rival := op.json("voucher import", op.sheet("shop,"+saleHeading+"8,lunch,Rival,EUR,5,10,now,2090-01-01T00:00Z"))["voucher_id"].(string)
	made := op.json("key create --role admin --shop 7 --expire +1h --name", "=Ann; the owner")
	key := " --key " + made["secret"].(string)

	file := op.sheet(saleHeading + "lunch,'=Lunch,EUR,12.50,10,now,2090-01-01T00:00Z")
	id := op.json("voucher import"+key, file)["voucher_id"].(string)
	assert.Equal(t, "none", op.json("voucher import"+key, file)["action"])
	assert.Equal(t, "7", op.json("voucher get", id)["shop_id"])
	assert.NotContains(t, op.run("voucher export"+key), "Rival")
	assert.Contains(t, op.fail("voucher pause"+key, rival), "there is no voucher "+rival)

	order := op.json("order place --user bob --voucher", id).id()
	op.run("order pay --type card --ref charge", order)
	op.run("order redeem"+key, order)
	days := fmt.Sprintf(" --zone Asia/Kathmandu --from %s --through 2090-01-31", time.Now().AddDate(0, 0, -1).Format(time.DateOnly))
	testenv.Await(t, "the redemption is published", func() bool { return strings.Contains(op.run("events export"+key), "REDEEMED") })
	assert.Contains(t, op.run("events export"+key), "'keys[1] =Ann; the owner")
	assert.Regexp(t, `=Lunch +EUR +12.50 +1 +0.00 +0 +12.50 +1`, op.run("statement"+key+days))
	assert.Regexp(t, `7,'=Lunch,EUR,12.50,1,0.00,0,12.50,1,.*T00:00:00\+05:45,2090-02-01T00:00:00\+05:45,no\n$`,
		op.run("statement --csv"+key+days))
	book, err := excelize.OpenReader(strings.NewReader(op.run("statement --xlsx --shop 7" + days)))
	require.NoError(t, err)
	paid, _ := book.GetCellValue("Sheet1", "E2")
	assert.Equal(t, "12.5", paid)
	assert.Contains(t, op.run("statement --zone America/Santiago --from 2024-9-8 --through 2024-9-8"),
		"From 2024-09-08T01:00:00-03:00 until")

	assert.Contains(t, op.fail("erase --yes bob"+key), "needs a key of the whole installation")
	assert.Contains(t, op.fail("erase --yes bob"), "would lift this user's limit")
	op.run("voucher cancel --yes"+key, id)
	assert.Contains(t, op.fail("erase bob"), "nothing was changed")
	assert.Regexp(t, `Their orders now show erased-\w+`, op.run("erase --yes bob"))

	assert.Regexp(t, `1 +ADMIN +7 .*admin-keys\[0]`, op.run("key list"+key))
	assert.Regexp(t, `Revoked +2`, op.run("key revoke 1"))
	assert.Contains(t, op.fail("voucher list"+key), "has been revoked")
}
