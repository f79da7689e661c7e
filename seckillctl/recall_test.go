package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestRevokingUsersAndCancellingASale(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	id := op.json("voucher create --title Concert --price 500 --end +1h --stock 10 --max-quantity 3").id()
	assert.Contains(t, op.run("order place --user 小明 --quantity 3 --voucher", id), "3 at 500 minor units")
	honest := op.json("order place --user a,b --quantity 2 --voucher", id).id()
	op.run("order pay --type card --ref charge", honest)
	assert.Contains(t, op.run("audit", id), "2, of 5 units")

	list := "\r\n 小明 \r\n小明\r\n"
	for i := range 1500 {
		list += fmt.Sprint("bot-", i, "\r\n")
	}
	asWindowsSaves, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(list)
	require.NoError(t, err)
	for name, content := range map[string]string{"ring.txt": asWindowsSaves, "gbk.txt": "ann\n\xd0\xa1\xc3\xf7", "empty.txt": "\n"} {
		require.NoError(t, os.WriteFile(filepath.Join(op.dir, name), []byte(content), 0o600))
	}
	assert.Contains(t, op.fail("order revoke --yes --users-file gbk.txt --voucher", id), "line 2 is not UTF-8")
	assert.Contains(t, op.fail("order revoke --yes --users-file empty.txt --voucher", id), "name the users")
	assert.Regexp(t, `(?s): 1501\..*UNPAID +1 +3 +1500 minor units +0 +cancelled`,
		op.run("order revoke --dry-run --users-file ring.txt --voucher", id))
	assert.Regexp(t, `(?s)PAID +1 +2 .*nothing was changed`, op.fail("order revoke a,b --voucher", id))
	op.run("order revoke --yes --users-file ring.txt --voucher", id)
	assert.Contains(t, op.fail("order place --user 小明 --voucher", id), "USER_BARRED")
	assert.Contains(t, op.fail("order place --user bot-1499 --voucher", id), "USER_BARRED")

	answer := func(text string) error {
		cmd := op.command("voucher cancel", id)
		cmd.Stdin = strings.NewReader(text)
		return cmd.Run()
	}
	assert.Contains(t, op.run("voucher cancel --dry-run", id), "Concert")
	require.Error(t, answer("no\n"))
	assert.Equal(t, "ORDER_STATUS_PAID", op.json("order get", honest)["status"])
	require.NoError(t, answer(" Yes\r\n"))
	assert.Equal(t, "ORDER_STATUS_REFUNDED", op.json("order get", honest)["status"])
	assert.Contains(t, op.run("voucher list --state cancelled"), "Concert")
}
