package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARefBelongsToItsShop(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	lunch := func(shop string) string { return shop + ",lunch,Lunch of " + shop + ",EUR,5,10," + farFuture }
	create := func(shop string) string {
		return op.json("voucher import", op.sheet("shop,"+saleHeading+lunch(shop)))["voucher_id"].(string)
	}
	seven := create("7")
	assert.Equal(t, seven, op.json("voucher import", op.sheet("ref,price\nlunch,6"))["voucher_id"], "the only shop with the ref")

	eight, none := create("8"), create("0")
	assert.Subset(t, op.json("voucher get", seven), object{"shop_id": "7", "title": "Lunch of 7"})
	assert.Subset(t, op.json("voucher get", eight), object{"shop_id": "8", "title": "Lunch of 8"})
	assert.Contains(t, op.notes("voucher import", op.sheet(op.run("voucher export"))), "Created: 0, updated: 0, unchanged: 3")

	for content, want := range map[string]string{
		"ref,price\nlunch,7":                                "say which with a shop or a voucher_id",
		"ref,shop,voucher_id\n,8," + seven:                  `"lunch" belongs to voucher ` + eight,
		"ref,shop,voucher_id\n,9," + seven + "\n,9," + none: "names the same voucher as row 2",
		"shop," + saleHeading + lunch("9") + lunch("9"):     "names the same voucher as row 2",
		"shop,ref,title\n7,dinner,Dinner of 7\n,dinner,Dinner of whom?": `row 3, column A (shop): is required, ` +
			`since another shop's row has "dinner"`,
	} {
		assert.Contains(t, op.fail("voucher import", op.sheet(content)), want)
	}

	op.run("voucher import", op.sheet("ref,shop,voucher_id\nlunch,9,"+seven))
	assert.Equal(t, "9", op.json("voucher get", seven)["shop_id"])
	assert.NotContains(t, []string{"", seven}, create("7"), "the voucher that moved has left its ref free")
}

func TestASaleOpensAtOnceOnlyIfItsRowSaysNow(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	lunch := func(begin string) string {
		return op.sheet(saleHeading + "lunch,Lunch,EUR,5,10," + begin + ",2090-11-12T20:00Z")
	}
	for _, file := range []string{lunch(""), op.sheet("ref,title,price,stock,end\nlunch,Lunch,0,10,2090-11-12T20:00Z")} {
		assert.Regexp(t, `begin\)?: is required for a new voucher; write a time, or now`, op.fail("voucher import", file))
	}
	assert.Regexp(t, `begin +now\n`, op.run("voucher import --dry-run", lunch("Now")))
	id := op.json("voucher import", lunch("Now"))["voucher_id"].(string)
	assert.Equal(t, "VOUCHER_STATE_ON_SALE", op.json("voucher get", id)["state"])
	assert.Equal(t, "none", op.json("voucher import", lunch("now"))["action"])

	op.run("voucher import", lunch("2090-11-11T20:00Z"))
	assert.Equal(t, "none", op.json("voucher import", lunch(""))["action"])
	op.run("voucher import", lunch("now"))
	assert.Equal(t, "VOUCHER_STATE_ON_SALE", op.json("voucher get", id)["state"])
}

func TestImportReadsANumberInTheLightOfItsFile(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	const check = "voucher import --dry-run --currency EUR "
	// file takes the separator of cells for all of it.
	file := func(separator, heading, cells string) string {
		start := "ref,title,begin,end,\nlunch,Lunch," + strings.TrimSpace(farFuture) + ","
		return op.sheet(strings.Replace(strings.ReplaceAll(start, ",", separator), "\n", heading+"\n", 1) + cells)
	}
	for path, want := range map[string]string{
		file(",", "price,stock", "19.99,25.000"):       `"25.000" is ambiguous`,
		file(",", "price,stock", "19.99,1.500"):        `"1.500" is ambiguous`,
		file(";", "price;stock", "19,99;25,000"):       `"25,000" is ambiguous`,
		file(",", "stock,price,rules", "5,19,99,"):     "row 2, column H: the row has more cells than the heading",
		file(",", "stock,price,rules,,", "5,19,99,,,"): "the row has more cells than the heading",
		file(",", "stock,Price ($)", "5,19.99"):        `its heading has "$"`,
		file(",", "stock,Price %", "5,50"):             "is no known column",
	} {
		assert.Contains(t, op.fail(check, path), want)
	}
	for path, flags := range map[string]string{
		file(";", "price;stock", "19,99;25.000"):      "",
		file(",", "price,stock", `"19,99",25.000`):    "",
		file(",", "Price (€),stock", `20,"25,000"`):   "",
		file(";", "price;stock", "20;25.000"):         "",
		file(",", "price,stock", `19.99,"25,000"`):    "",
		file(",", "price,stock", "19.99,25000.000,,"): "--ignore G",
	} {
		assert.Regexp(t, `stock +25000\n`, op.run(check+flags, path))
	}
}
