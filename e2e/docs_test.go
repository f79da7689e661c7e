package e2e

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

var (
	shellBlock  = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	callCommand = regexp.MustCompile(`(?m)^(?:grp)?curl(?:.*\\\n)*.*`)
	// The example has a test of its own.
	toExampleShop = regexp.MustCompile(`localhost:300[01]/`)
)

func pagesOfTheDocs(t *testing.T) (pages []string) {
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../docs/*/*.md"} {
		pages = append(pages, must(filepath.Glob(pattern))(t)...)
	}
	return pages
}

// A page's commands run in order, on a stack like that of `make run`. Variables such as $ORDER_ID
// have the last such value that a command printed.
func TestGrpcurlAndCurlCommandsOfTheDocs(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("grpcurl")
	require.NoError(t, err, "this test needs grpcurl on PATH; `make test` installs it")
	for _, page := range pagesOfTheDocs(t) {
		var commands []string
		for _, block := range shellBlock.FindAllStringSubmatch(string(must(os.ReadFile(page))(t)), -1) {
			commands = append(commands, callCommand.FindAllString(block[1], -1)...)
		}
		commands = slices.DeleteFunc(commands, toExampleShop.MatchString)
		if name := filepath.Base(page); len(commands) > 0 || name == "README.md" || name == "integration.md" ||
			name == "http.md" || name == "hmdp.md" {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				require.NotEmpty(t, commands)
				runCommands(t, commands)
			})
		}
	}
}

func runCommands(t *testing.T, commands []string) {
	s := harness.Start(t, stack.Config{Gateway: true, GatewayArgs: []string{"--hmdp"}})
	s.NewVoucher(t, &voucherv1.Voucher{ShopId: 1, TotalStock: 100, PayValue: 8000})
	// Waits until the services are connected.
	harness.RequireReason(t, reason.NotFound, failure(s.Backend.Retrying().Place(t.Context(), 99, "nobody", "click")))
	info := s.Info()
	addrs := strings.NewReplacer("localhost:50051", info.VoucherAddrs[0], "localhost:50061", info.OrderAddrs[0],
		"localhost:50080", info.GatewayAddr)
	env := append(os.Environ(), "ADMIN_KEY="+info.Keys.Admin, "BACKEND_KEY="+info.Keys.Backend, "TOKEN="+s.Token(t, "1010"))
	for _, command := range commands {
		require.Regexp(t, "localhost:500(51|61|80)", command)
		output := runCommand(t, addrs.Replace(command), env)
		require.NotRegexp(t, `"error(Msg)?":`, string(output), command)
		var reply struct {
			Voucher, Refund struct{ ID string }
			Order           struct {
				ID   string
				Code string `json:"redeem_code"`
			}
		}
		_ = json.Unmarshal(output, &reply) // a stream's first message is cut short
		for name, value := range map[string]string{
			"VOUCHER_ID": reply.Voucher.ID, "ORDER_ID": reply.Order.ID, "REDEEM_CODE": reply.Order.Code, "REFUND_ID": reply.Refund.ID,
		} {
			if value != "" {
				env = append(env, name+"="+value)
			}
		}
	}
}

func TestTheGoProgramOfTheIntegrationGuide(t *testing.T) {
	t.Parallel()
	info, file := harness.Shared(t).Info(), filepath.Join(t.TempDir(), "main.go")
	program := strings.NewReplacer("localhost:50051", info.VoucherAddrs[0], "localhost:50061", info.OrderAddrs[0]).
		Replace(documented(t, "integration", "go", "package main"))
	require.NoError(t, os.WriteFile(file, []byte(program), 0o600))
	run := exec.CommandContext(t.Context(), "go", "run", "-trimpath", file)
	run.Env = append(os.Environ(), "CGO_ENABLED=0", "ADMIN_KEY="+info.Keys.Admin, "BACKEND_KEY="+info.Keys.Backend)
	output, err := run.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "ORDER_STATUS_REFUNDED REFUND_STATE_SENT")
}

// runCommand returns a command's output. It ends a stream at its first message.
func runCommand(t *testing.T, command string, env []string) []byte {
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-uc", "exec "+command)
	var problems strings.Builder
	shell.Env, shell.Stderr = env, &problems
	if !strings.Contains(command, "/WatchVoucher") && !strings.Contains(command, "/watch") {
		output, err := shell.Output()
		require.NoError(t, err, "%s\n%s", command, &problems)
		return output
	}
	stream := must(shell.StdoutPipe())(t)
	require.NoError(t, shell.Start())
	first, err := bufio.NewReader(stream).ReadBytes('}')
	assert.NoError(t, err, command)
	cancel()
	_ = shell.Wait() // killed just now
	return first
}

func TestTheDocsHaveTheRetryPolicyAndEveryReason(t *testing.T) {
	t.Parallel()
	guide := string(must(os.ReadFile("../docs/guides/integration.md"))(t))

	policy := regexp.MustCompile("(?ms)^```json\n(.*?)^```").FindStringSubmatch(guide)
	require.NotNil(t, policy)
	assert.JSONEq(t, client.RetryServiceConfig, policy[1])

	advice := string(must(os.ReadFile("../docs/reference/errors.md"))(t))
	reasons := regexp.MustCompile(`Reason = "(\w+)"`).FindAllStringSubmatch(string(must(os.ReadFile("../pkg/reason/reason.go"))(t)), -1)
	require.NotEmpty(t, reasons)
	for _, name := range reasons {
		assert.True(t, strings.Contains(advice, "`"+name[1]+"`"), "the page does not say what to do on %s", name[1])
	}
}

func TestEveryLinkOfTheDocsLeadsSomewhere(t *testing.T) {
	t.Parallel()
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading := regexp.MustCompile(`(?m)^#+ (.*)`)
	code := regexp.MustCompile("(?s)```.*?```")
	dropped := regexp.MustCompile(`[^\w -]`)
	texts, anchors := map[string]string{}, map[string]bool{}
	for _, page := range pagesOfTheDocs(t) {
		texts[page] = string(must(os.ReadFile(page))(t))
		for _, found := range heading.FindAllStringSubmatch(texts[page], -1) {
			anchors[page+"#"+strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-")] = true
		}
	}
	for page, text := range texts {
		for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			target, anchor := page, found[2]
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			assert.NoError(t, failure(os.Stat(target)), page)
			assert.True(t, anchor == "" || anchors[target+"#"+anchor], "%s links to %s#%s", page, target, anchor)
		}
	}
}

func TestTheSchemaPageHasEveryTable(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{OrderDSN: testenv.Database(t), VoucherDSN: testenv.Database(t)})
	var created, described []string
	for _, db := range []*sql.DB{s.OrderDB, s.VoucherDB} {
		var tables string
		require.NoError(t, db.QueryRowContext(t.Context(), `SELECT GROUP_CONCAT(table_name) FROM information_schema.tables
			WHERE table_schema = DATABASE() AND table_name NOT LIKE 'goose%'`).Scan(&tables))
		created = append(created, strings.Split(tables, ",")...)
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)`").FindAllSubmatch(must(os.ReadFile("../docs/reference/schema.md"))(t), -1) {
		described = append(described, string(row[1]))
	}
	require.NotEmpty(t, created)
	assert.ElementsMatch(t, created, described)
}
