// Command seckillctl is the operator's tool: it runs a local stack, manages
// vouchers and orders, rehearses a sale and audits one.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/seckill/seckill/internal/heap"
	"github.com/seckill/seckill/internal/version"
	"github.com/seckill/seckill/seckillctl/internal/audit"
	"github.com/seckill/seckill/seckillctl/internal/events"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/key"
	"github.com/seckill/seckill/seckillctl/internal/local"
	"github.com/seckill/seckill/seckillctl/internal/money"
	"github.com/seckill/seckill/seckillctl/internal/order"
	"github.com/seckill/seckill/seckillctl/internal/recall"
	"github.com/seckill/seckill/seckillctl/internal/rush"
	"github.com/seckill/seckill/seckillctl/internal/voucher"
	"github.com/seckill/seckill/seckillctl/internal/waitlist"
	"github.com/seckill/seckill/seckillctl/internal/webhook"
	"github.com/seckill/seckill/tools/bench"
	"github.com/seckill/seckill/tools/lab"
	"github.com/seckill/seckill/tools/textbook"
)

type commands struct {
	Up        local.Up         `cmd:"" help:"Run MySQL, Redis and both services on this machine, until Ctrl-C."`
	Token     local.Token      `cmd:"" help:"Make a buyer's login token for the local stack."`
	Voucher   voucher.Command  `cmd:"" help:"Create, change and watch vouchers."`
	Order     order.Command    `cmd:"" help:"Place orders and take them through their life."`
	Refund    money.Refunds    `cmd:"" help:"List, export and confirm the sums that the shop owes back."`
	Payment   money.Payments   `cmd:"" help:"List and refuse the payments that have matched no order."`
	Statement money.Statement  `cmd:"" help:"Add up what was paid, refunded and redeemed in a period."`
	Waitlist  waitlist.Command `cmd:"" help:"Join, leave and list a voucher's waiting list."`
	Draw      waitlist.Draw    `cmd:"" help:"Show, hold and verify a voucher's draw."`
	Events    events.Command   `cmd:"" help:"List, follow and export what has happened to orders."`
	Webhook   webhook.Command  `cmd:"" help:"Check, replay and receive webhooks."`
	Key       key.Command      `cmd:"" help:"Make, list and revoke keys."`
	Erase     recall.Erase     `cmd:"" help:"Replace a user's id with an alias, everywhere."`
	Audit     audit.Command    `cmd:"" help:"Compare a voucher's stock, ledger, orders and money."`
	Rush      rush.Command     `cmd:"" help:"Rehearse a sale: send a crowd, then check every promise."`
	Lab       lab.Command      `cmd:"" help:"Run the tutorials' ways to guard a sale, and watch them break."`
	Bench     bench.Command    `cmd:"" help:"Measure the services beside three references, and judge the targets."`

	Textbook textbook.Command `cmd:"" hidden:"" help:"Run one process of the lab's textbook services."`

	Version kong.VersionFlag `help:"Print the version and the commit."`
}

func main() {
	heap.Pad() // for the load generator, and so that the benchmark's references are tuned as the services are
	ctx, stop := signal.NotifyContext(context.Background(), endingSignals()...)
	defer stop()
	parser := kong.Must(&commands{},
		kong.Name("seckillctl"),
		kong.Description("Operate Seckill, the flash-sale system."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": "seckillctl " + version.String()},
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.BindTo(os.Stdout, (*io.Writer)(nil)),
		input.Numbers(),
	)
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser.FatalIfErrorf(input.CheckEncoding(args))
	command, err := parser.Parse(args)
	if err != nil {
		parser.FatalIfErrorf(fmt.Errorf("%w\nflags follow their command, and --help lists them", err))
	}
	parser.FatalIfErrorf(command.Run())
}

// endingSignals includes the closing of the terminal, except under nohup.
func endingSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}
}
