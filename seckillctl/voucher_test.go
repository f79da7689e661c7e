package main

import (
	"bufio"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVoucherCommands(t *testing.T) {
	t.Parallel()
	op, running := deploy(t)

	t.Run("create and update set just what is given", func(t *testing.T) {
		op := operator{t, op.dir}
		created := op.json(`voucher create --stock 010 --price 500 --value 900 --currency cny --shop 7 --external-ref sku-1
			--begin 2099-11-11T20:00:00+08:00 --end 2099-11-12T00:00Z --per-user-limit 2 --payment-window 1d
			--subtitle Weekdays --rules None --title`, `火锅 "half price"`)
		assert.Equal(t, object{
			"id": created.id(), "shop_id": "7", "title": `火锅 "half price"`, "subtitle": "Weekdays", "rules": "None",
			"variants":  []any{},
			"pay_value": "500", "actual_value": "900", "currency": "CNY", "external_ref": "sku-1",
			"total_stock": "10", "remaining_stock": "10", "per_user_limit": 2.0, "max_quantity": 1.0, "payment_window": "86400s",
			"begin_time": "2099-11-11T12:00:00Z", "end_time": "2099-11-12T00:00:00Z",
			"admission": "ADMISSION_FIRST_COME", "draw_source": "", "waitlist_limit": 0.0, "waiting_count": "0", "reserved_stock": "0",
			"served_position": "0", "draw_held": false, "refund_on_lapse": false,
			"payment_not_needed": false, "terms_version": 0.0, "paused": false, "hidden": false, "state": "VOUCHER_STATE_NOT_STARTED",
		}, created)

		op.run("voucher update --price 0 --subtitle= --end 2099-11-13T00:00Z", created.id())
		created["pay_value"], created["subtitle"], created["end_time"] = "0", "", "2099-11-13T00:00:00Z"
		assert.Equal(t, created, op.json("voucher get", created.id()))
	})

	t.Run("likely slips are warned of", func(t *testing.T) {
		op := operator{t, op.dir}
		create := "voucher create --title T --stock 5 --begin +1h --end +2h "
		update := "voucher update " + op.json(create+"--price 5").id()
		assert.Contains(t, op.fail(create), "write --price 0 for a free one")
		for _, command := range []string{create + "--price 0", update} {
			assert.Contains(t, op.notes(command+" --currency EUO"), `warning: --currency "EUO"`)
			assert.Contains(t, op.notes(command+" --per-user-limit 0"), "warning: --per-user-limit 0")
			for _, code := range []string{" eur", "ZWG", ""} {
				assert.Empty(t, op.notes(command, "--currency="+code))
			}
		}
	})

	t.Run("a repeat is told of its relative times", func(t *testing.T) {
		op := operator{t, op.dir}
		relative := "voucher create --title T --stock 5 --price 1 --begin now --end +2h --request-id relative"
		id := op.json(relative).id()
		assert.Regexp(t, `(?s)REQUEST_ID_REUSED: .* voucher `+id+` .*\(--begin now, --end \+2h\)`, op.fail(relative))

		exact := "voucher create --title T --price 1 --end 2099-01-01T00:00Z --request-id exact --stock"
		assert.Equal(t, op.json(exact, "5").id(), op.json(exact, "5").id())
		assert.NotContains(t, op.fail(exact, "6"), "from now")
	})

	t.Run("the advice after an unknown outcome can be followed twice", func(t *testing.T) {
		op := operator{t, op.dir}
		create := "voucher create --title T --stock 5 --price 1 --begin +1h --end +2h "
		_, advice, found := strings.Cut(op.fail(create+"--timeout 1ns"), "repeat it with ")
		require.True(t, found)
		repeat := create + strings.ReplaceAll(advice, `"`, "")
		assert.Equal(t, op.json(repeat).id(), op.json(repeat).id())
	})

	t.Run("switches and stock", func(t *testing.T) {
		op := operator{t, op.dir}
		id := op.openSale("10")
		assert.Regexp(t, `State +PAUSED\n`, op.run("voucher pause", id))
		assert.Regexp(t, `State +PAUSED \(hidden\)\n`, op.run("voucher hide", id))
		assert.Regexp(t, `State +ON_SALE \(hidden\)\n`, op.run("voucher resume", id))
		assert.Regexp(t, `State +ON_SALE\n`, op.run("voucher show", id))

		for range 2 {
			assert.Contains(t, op.run("voucher adjust --delta -3 --request-id once", id), "7 of 7")
		}
		assert.Contains(t, op.fail("voucher adjust --delta -8", id), "error: INSUFFICIENT_STOCK: ")
		assert.Regexp(t, `-3 +once`, op.run("audit", id))
	})

	t.Run("list pages, filters and escapes", func(t *testing.T) {
		op := operator{t, op.dir}
		op.run("voucher create --price 0 --shop 9 --stock 0 --end +1h --title", "older\x1b[2J")
		op.run("voucher create --price 0 --shop 9 --stock 1 --end +1h --title newer")

		first, hint, err := op.try("voucher list --shop 9 --page-size 1")
		require.NoError(t, err)
		assert.Contains(t, first, "newer")
		_, nextPage, _ := strings.Cut(hint, "add ")
		second := op.run("voucher list --shop 9 " + nextPage)
		assert.Contains(t, second, `older\x1b[2J`)
		assert.Equal(t, second, op.run("voucher list --shop 9 --state sold-out"))
	})

	t.Run("watch outlives a replica", func(t *testing.T) {
		op := operator{t, op.dir}
		id := op.openSale("10")
		watch := op.command("voucher watch", id)
		stdout, err := watch.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, watch.Start())
		defer time.AfterFunc(time.Minute, func() { _ = watch.Process.Kill() }).Stop()
		lines := bufio.NewScanner(stdout)
		readUntil(t, lines, "10 of 10 left, closes in ")

		require.NoError(t, running.Kill("voucher-svc-1"))
		assert.Regexp(t, `(?s)UNAVAILABLE: .*repeat it with --request-id="\w+"`, op.fail("voucher adjust --delta 5", id))
		require.NoError(t, running.Revive(t.Context(), "voucher-svc-1"))
		op.run("voucher adjust --delta 5", id)
		readUntil(t, lines, "15 of 15 left")

		require.NoError(t, watch.Process.Signal(syscall.SIGINT))
		assert.NoError(t, watch.Wait())
		assert.Contains(t, op.fail("voucher watch 999999"), "NOT_FOUND: ")
	})
}

// readUntil returns the lines up to the first that contains want.
func readUntil(t *testing.T, lines *bufio.Scanner, want string) (read []string) {
	t.Helper()
	for lines.Scan() {
		read = append(read, lines.Text())
		if strings.Contains(lines.Text(), want) {
			return read
		}
	}
	require.Failf(t, "the output ended", "want %q after:\n%s", want, strings.Join(read, "\n"))
	return nil
}
