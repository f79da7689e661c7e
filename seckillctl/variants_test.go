package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/internal/drand/drandtest"
	"github.com/seckill/seckill/internal/testenv"
)

func TestCommandsTakeVariants(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	id := op.json("voucher create --title Shoes --price 500 --end +1h --admission waitlist --variant 9=1 --variant", "9,5 = 2@600").id()
	assert.Contains(t, op.fail("voucher variant add", id, "9=4"), "is a duplicate")
	op.run("voucher variant add", id, "10=4", "11=1")
	op.run("voucher variant update --name 10W --price 700", id, "10")
	op.run("voucher variant remove", id, "11")
	assert.Regexp(t, `(?s)Stock left +8 of 8.*3 +ON_SALE +5 of 5 +0 +700 +10W`, op.run("voucher adjust --delta 1 --variant 10w", id))

	assert.Contains(t, op.fail("order place --user ann --voucher", id), "VARIANT_REQUIRED")
	assert.Contains(t, op.fail("order place --user ann --variant 12 --voucher", id), `no variant "12"; it has ["9" "9,5" "10W"]`)
	first := op.json("order place --user ann --variant 9 --voucher", id).id()
	assert.Regexp(t, `Variant +9,5\nPrice +600`, op.run("order place --user bob --variant-id 2 --voucher", id))
	assert.NotContains(t, op.run("order list --variant 9 --voucher", id), "bob")
	assert.Contains(t, op.run("order export --voucher", id), `,2,"'9,5"`)
	op.run("waitlist join --user cy --variant 9 --voucher", id)
	op.run("waitlist join --user =dan --variant 9 --voucher", id)
	op.run("order cancel", first)
	testenv.Await(t, "cy has an offer", func() bool { return strings.Contains(op.run("waitlist export --voucher", id), "UNPAID") })
	assert.Regexp(t, `,1,'9,1,,'cy,1,[^,]+,OFFERED,'\d+,UNPAID,\n.*,2,,'=dan,1,[^,]+,WAITING,,,\n`, op.run("waitlist export --voucher", id))
	assert.Regexp(t, `3 +5 +5 +0 +0 +10W`, op.run("audit", id))

	rushed := op.json("voucher create --title Rush --price 1 --end +1h --variant S=5 --variant M=9 --variant L=2").id()
	assert.Equal(t, true, op.json("rush --users 100 --callers 16 --retry --voucher", rushed)["promises_kept"])
}

func TestRowsThatDifferInVariantAreOneVoucher(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	const heading, first = "ref,title,currency,size,variant_ref,price,stock,begin,end\n",
		"run,Runner,EUR,42,r42,99,5,2090-01-01T10:00Z,2090-02-01T10:00Z\n"
	var tooMany strings.Builder
	for i := range 200 {
		fmt.Fprintf(&tooMany, "run,,,s%d,,,1\n", i)
	}
	for rows, want := range map[string]string{
		"run,Walker,,43,,,1": "row 3, column B (title): differs from row 2",
		"run,,,４２ ,,,1":      "row 3, column D (variant): \"４２\" is a duplicate of the variant in row 2",
		"run,,,43,,,":        "row 3, column G (stock): is required",
		"run,,,,,,1":         "names the same voucher as row 2",
		"run,,,43,,,1\nrun,,," + strings.Repeat("x", 300) + ",,,1": "row 4, column D (variant): it ",
		tooMany.String(): "row 202, column D (variant): is one too many",
	} {
		assert.Contains(t, op.fail("voucher import", op.sheet(heading+first+rows)), want)
	}
	assert.Empty(t, op.allVouchers())

	file := op.sheet(heading + first + "run,Ｒunner,EUR,43,r43,89,3\nrun,,,44,,,0")
	id := op.json("voucher import", file)["voucher_id"].(string)
	assert.Regexp(t, `(?s)8 of 8\nPrice +8900.* 9900 +r42 +42\n.* 8900 +r43 +43\n.*0 of 0 +0 +9900 +44`, op.run("voucher get", id))
	assert.Equal(t, "none", op.json("voucher import", file)["action"])
	assert.Equal(t, "none", op.json("voucher import", op.sheet(op.run("voucher export")))["action"])
	assert.Equal(t, "none", op.json("voucher import", op.sheet(op.run("voucher export --xlsx")))["action"])

	changes := op.sheet("ref,variant,variant_ref,price,stock\nrun,EU 43,r43,95,\nrun,44,,,7\nrun,45,,120,1")
	assert.Regexp(t, `(?s)variant of "EU 43" +43 → EU 43.*stock of "44" +0 → 7`, op.run("voucher import", changes))
	assert.Regexp(t, `(?s)16 of 16\nPrice +9500.*3 of 3 +0 +9500 +r43 +EU 43.* 12000 +45`, op.run("voucher get", id))
	op.run("voucher update --begin +0s", id)
	assert.Contains(t, op.fail("voucher import", op.sheet("ref,variant,stock\nrun,44,9")), "--change-live-stock")
	op.run("audit", id)
}

func TestVerifyingADrawChecksItsBeacon(t *testing.T) {
	t.Parallel()
	op := operator{t, t.TempDir()}
	verify := "draw verify --voucher 7 --variant-id 2 --entrants 9 --seed " + strings.Repeat("5e", 32) +
		" --commitment 8414cd6b08e92be7f34132d9f8fabaa0cf0f072bab807b434e7ff02efc918a1e"
	signed := verify + " --beacon-signature " + drandtest.Signature + " --beacon-round"
	assert.Equal(t, op.json(verify, "--public-value", drandtest.Randomness), op.json(signed, "42"))
	assert.Contains(t, op.fail(signed, "43"), "is not that of round 43")
	assert.Contains(t, op.fail(signed, "42", "--public-value", "00"), "is NOT that of round 42")
}
