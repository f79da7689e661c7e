package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

func TestTheFirstSaleGoesAsItsPageSays(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/first-sale.md")
	require.NoError(t, err)
	op, _ := deploy(t)
	require.NoError(t, os.Symlink(testenv.ToolDir(t), filepath.Join(op.dir, "bin")))
	for range 2 {
		op.run("voucher create --title Sample --stock 100 --price 1 --end +1h")
	}

	var printed strings.Builder
	first := func(pattern string) string { return regexp.MustCompile(pattern).FindString(printed.String()) }
	for _, command := range regexp.MustCompile(`(?m)^bin/seckillctl .*`).FindAllString(string(page), -1) {
		shell := exec.CommandContext(t.Context(), "sh", "-c", command)
		shell.Dir, shell.Env = op.dir, []string{"ORDER_ID=" + first(`\d{16,}`), "REDEEM_CODE=" + first(`\b[0-9A-Z]{4}(-[0-9A-Z]{4}){2}\b`)}
		output, err := shell.CombinedOutput()
		require.NoError(t, err, "%s\n%s", command, output)
		printed.Write(output)
	}
	assert.Regexp(t, `(?is)unpaid.*paid.*redeemed.*\bOK +99\b`, printed.String())
}
