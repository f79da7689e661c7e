package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/teststack"
	"github.com/seckill/seckill/pkg/stack"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// operator runs the real seckillctl in a directory of its own.
type operator struct {
	t   *testing.T
	dir string
}

// deploy returns an operator whose directory has a stack in the default place.
func deploy(t *testing.T, orderArgs ...string) (operator, *stack.Stack) {
	t.Helper()
	op := operator{t, t.TempDir()}
	return op, teststack.Start(t, stack.Config{
		Dir: filepath.Join(op.dir, ".seckill"), BinDir: testenv.ToolDir(t), OrderReplicas: 2, OrderArgs: orderArgs,
	})
}

// command splits words at spaces, and takes each of more as one argument.
func (op operator) command(words string, more ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(testenv.ToolDir(op.t), "seckillctl"), append(strings.Fields(words), more...)...)
	cmd.Dir = op.dir
	// The developer's own settings could point at a real deployment.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "SECKILL_") })
	return cmd
}

func (op operator) try(words string, more ...string) (stdout, stderr string, err error) {
	var notes bytes.Buffer
	cmd := op.command(words, more...)
	cmd.Stderr = &notes
	printed, err := cmd.Output()
	return string(printed), notes.String(), err
}

// run returns what a command that must succeed prints.
func (op operator) run(words string, more ...string) string {
	op.t.Helper()
	stdout, stderr, err := op.try(words, more...)
	require.NoError(op.t, err, "%s\n%s%s", words, stdout, stderr)
	return stdout
}

// notes returns what a command that must succeed writes to standard error.
func (op operator) notes(words string, more ...string) string {
	op.t.Helper()
	_, stderr, err := op.try(words, more...)
	require.NoError(op.t, err, "%s\n%s", words, stderr)
	return stderr
}

// fail returns all that a command that must fail prints.
func (op operator) fail(words string, more ...string) string {
	op.t.Helper()
	stdout, stderr, err := op.try(words, more...)
	require.Error(op.t, err, "%s\n%s", words, stdout)
	return stdout + stderr
}

// object is a command's JSON output.
type object map[string]any

func (o object) id() string { return o["id"].(string) }

func (op operator) json(words string, more ...string) object {
	op.t.Helper()
	var printed object
	require.NoError(op.t, json.Unmarshal([]byte(op.run(words, append(more, "--json")...)), &printed))
	return printed
}

func (op operator) openSale(stock string) (voucherID string) {
	op.t.Helper()
	return op.json("voucher create --title Lunch --price 500 --end +1h --stock", stock).id()
}

func TestMistakesThatNeedNoServer(t *testing.T) {
	t.Parallel()
	op := operator{t, t.TempDir()}
	for words, want := range map[string]string{
		"voucher list": "no stack is running in .seckill; start one with `seckillctl up`",
		"token alice":  "no stack is running",
		"audit":        "give one voucher's id",
		"--json rush":  "flags follow their command",

		"audit 1 --order-addrs 127.0.0.1:1":                      "needs --key",
		"audit 1 --order-addrs 127.0.0.1:1 --dir .":              "both --dir and addresses",
		"audit 1 --order-addrs 127.0.0.1:1 --key “quoted”":       "not printable ASCII",
		"audit 1 --order-addrs 127.0.0.1:1 --key k --tls-ca nil": "load the TLS files",
		"audit 1 --order-addrs http://127.0.0.1:1 --key k":       "--order-addrs: \"http://127.0.0.1:1\" is not an address",
		"audit 1 --voucher-addrs 127.0.0.1:1 --key k":            "also needs --order-addrs",

		"order place --voucher 1 --user \xd0\xa1\xc3\xf7": "is not UTF-8",
		"rush --users 20000000 --clicks 2":                "at most 20000000",
		"rush --callers 0":                                "--callers must be",
		"rush --rate NaN":                                 "--rate must be",
		"events export --separator pipe":                  "not one of comma, semicolon, tab",
		"events list --type bought":                       "not one of placed, paid",
		"webhook listen --secret hunter2":                 "--secret must begin with whsec_",
		"up --order-replicas 0":                           "from 1 to 10",
	} {
		assert.Contains(t, op.fail(words), want)
	}
	assert.Contains(t, op.run("--version"), "seckillctl ")
}
