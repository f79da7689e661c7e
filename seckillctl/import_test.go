package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

const (
	saleHeading = "external_ref,title,currency,price,stock,begin,end\n"
	farFuture   = "2090-11-11T20:00Z,2090-11-12T20:00Z\n"
)

// sheet saves a file, and returns its path.
func (op operator) sheet(content string) string {
	op.t.Helper()
	path := filepath.Join(op.t.TempDir(), "sheet")
	require.NoError(op.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (op operator) allVouchers() string { return op.run("voucher export --json") }

func manySales(count int) string {
	rows := []string{saleHeading}
	for i := range count {
		rows = append(rows, fmt.Sprintf("sale-%d,Sale %[1]d,EUR,19.99,100,%s", i, farFuture))
	}
	return strings.Join(rows, "")
}

func TestImportCreatesThenUpdates(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	season := op.sheet("Autumn\r\n\r\nExternal " +
		"Ref;TITLE;Price;Stock;Begin;End;Hidden;Rules;Notes\r\n;;\r\nlunch;Lunch;19,99;1.500;11.11.2090 " +
		"20:00;12.11.2090 24:00;WAHR;Weekdays;ask Ann\r\n")
	const flags = "voucher import --zone +08:00 --currency eur --ignore notes"
	assert.Regexp(t, `row 5: create "lunch"\n(.*\n)*  price +19.99\n`, op.run(flags, season, "--dry-run"))
	assert.Empty(t, op.allVouchers())

	id := op.json(flags, season)["voucher_id"].(string)
	assert.Subset(t, op.json("voucher get", id), object{
		"title": "Lunch", "pay_value": "1999", "currency": "EUR", "total_stock": "1500", "hidden": true, "rules": "Weekdays",
		"begin_time": "2090-11-11T12:00:00Z", "end_time": "2090-11-12T16:00:00Z",
	})
	before := op.allVouchers()
	assert.Contains(t, op.notes(flags, season), "Created: 0, updated: 0, unchanged: 1")

	edit := op.sheet("ref,price,stock,hidden,rules\nlunch,25,900,,\n")
	assert.Regexp(t, `price +19.99 → 25.00\n +stock +1500 → 900\n +rules +Weekdays → \(nothing\)\n$`,
		op.run("voucher import --dry-run", edit))
	assert.Equal(t, before, op.allVouchers())
	op.run("voucher import", edit)
	assert.Subset(t, op.json("voucher get", id), object{
		"title": "Lunch", "pay_value": "2500", "total_stock": "900", "hidden": true, "rules": "",
	})

	// The same change of stock again, and then another from the same total.
	for _, stock := range []string{"1500", "900", "1500", "700"} {
		op.run("voucher import", op.sheet("ref,stock\nlunch,"+stock))
		assert.Equal(t, stock, op.json("voucher get", id)["total_stock"])
	}
}

func TestImportReportsEveryMistakeAndChangesNothing(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	create := func(ref string) string {
		return op.json("voucher create --title Lunch --price 500 --currency EUR --stock 5 --end +1h --external-ref", ref).id()
	}
	sold, live, twin, otherTwin := create("sold"), create("live"), create("twin"), create("twin")
	op.run("order place --user alice --voucher", sold)
	before := op.allVouchers()

	mistakes := op.sheet("ref,title,currency,price,stock,begin,end,limit,begn\n" +
		"good,Good,EUR,1,1," + farFuture +
		"good,Again,EUR,1,1," + farFuture +
		"twin,Twin\n" +
		",Nameless\n" +
		"limits,Limits,EUR,1,2000000000,2090-11-11T20:00Z,2090-11-10T20:00Z,20000\n" +
		"typos,Typos,EUR,,\x1b[2J,03/04/2090 10:00,2090-11-12T20:00Z,0,,stray\n" +
		"sold,Renamed,,6\n" +
		"live,,,,9\n")
	printed := op.fail("voucher import", mistakes)
	for _, want := range []string{
		`row 1, column I: "begn" is no known column`,
		`row 3, column A (external_ref): "good" names the same voucher as row 2`,
		`row 4, column A (external_ref): "twin" belongs to the vouchers [` + twin + " " + otherTwin + "]",
		"row 5, column A (external_ref): is required",
		"row 6, column E (stock): it must be at most 1000000000",
		"row 6, column G (end): it must be after begin_time",
		"row 6, column H (per_user_limit): it must be at most 10000",
		"row 7, column D (price): is required",
		`row 7, column E (stock): "\x1b[2J" is not a number`,
		`row 7, column F (begin): "03/04/2090 10:00" is ambiguous`,
		"row 7, column H (per_user_limit): 0 does not mean no limit",
		`row 7, column J: "stray" has no heading`,
		"row 8, column D (price): pay_value, currency and payment_not_needed cannot change",
		"row 9, column E (stock): it is 5 now; the sale has begun",
		"mistakes to mend: 14",
	} {
		assert.Contains(t, printed, want)
	}
	assert.Contains(t, op.fail("voucher import --change-live-stock", op.sheet("ref,stock\nlive,9\nsold,0")),
		"row 3, column B (stock): cannot withdraw 5 units")
	assert.Contains(t, op.fail("voucher import", op.sheet("ref,voucher_id\nsold,"+live)), `"sold" belongs to voucher `+sold)
	assert.Equal(t, before, op.allVouchers())

	op.run("voucher import --change-live-stock", op.sheet("ref,stock\nlive,9"))
	assert.Equal(t, "9", op.json("voucher get", live)["total_stock"])
}

func TestImportsAtOnceDoTheWorkOnce(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	const sales = 40
	for _, stock := range []string{"100", "150"} {
		season := op.sheet(strings.ReplaceAll(manySales(sales), ",100,", ","+stock+","))
		var imports errgroup.Group
		for range 3 {
			imports.Go(op.command("voucher import", season).Run)
		}
		require.NoError(t, imports.Wait())
		assert.Equal(t, sales, strings.Count(op.allVouchers(), `"total_stock":"`+stock+`"`))
	}
}

func TestARefCanBeRenamedAndUsedAgain(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	for i, title := range []string{"Lunch", "Lunch", "Dinner"} {
		id := op.json("voucher import", op.sheet(saleHeading+"meal,"+title+",EUR,5,10,"+farFuture))["voucher_id"].(string)
		assert.Subset(t, op.json("voucher get", id), object{"external_ref": "meal", "title": title})
		op.run("voucher import", op.sheet(fmt.Sprintf("ref,voucher_id\nold-%d,%s", i, id)))
	}
	assert.Equal(t, 3, strings.Count(op.allVouchers(), `"external_ref":"old-`))
}

func TestAnExportImportsUnchanged(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	for _, flags := range [][]string{
		{"--title==1+1", "--price=500", "--rules=One\r\nTwo, -5%;'three' C:\\new \x1b[2J _x000D_ "},
		{"--title=@Ann's", "--external-ref=007", "--currency=KWD", "--price=1234", "--shop=1234567890123456789", "--rules=One\nTwo"},
		{
			"--title='Tis", "--external-ref=twin", "--currency=EUO", "--price=1",
			"--begin=2080-01-01T00:00:00.123456Z", "--payment-window=1h0.5s",
		},
		{
			"--title=#REF!", "--external-ref=twin", "--currency=EUR", "--price=9223372036854775807", "--paused",
			"--redeem-end=2091-01-01T00:00:00Z",
		},
		{"--title=+火锅", "--external-ref= 12345678901234567890 ", "--currency=JPY", "--price=1200", "--payment-not-needed"},
	} {
		op.run("voucher create --stock 5 --end 2090-01-01T00:00:00Z", flags...)
	}
	for _, flags := range []string{"", "--separator semicolon --decimal comma --bom --zone Asia/Kolkata", "--xlsx"} {
		assert.Contains(t, op.notes("voucher import", op.sheet(op.run("voucher export "+flags))),
			"Created: 0, updated: 0, unchanged: 5", flags)
	}
	exported := op.run("voucher export")
	assert.Contains(t, exported, ",'=1+1,")
	assert.NotContains(t, exported, "\x1b")
	assert.Regexp(t, `^external_ref,.*\n'007,.*,'1234567890123456789,'One\\nTwo,,,\n$`, op.run("voucher export --shop 1234567890123456789"))
}
