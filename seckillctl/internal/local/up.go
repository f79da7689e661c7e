// Package local is the commands that work only on this machine's own stack:
// `seckillctl up` and `seckillctl token`.
package local

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/pkg/stack"
)

// Up runs the local stack until it is interrupted.
type Up struct {
	Dir             string `env:"SECKILL_DIR" default:".seckill" help:"Where the data, keys and logs are kept."`
	OrderReplicas   int    `default:"3" help:"Replicas of order-svc, 1 to 10."`
	VoucherReplicas int    `default:"2" help:"Replicas of voucher-svc, 1 to 10."`
	FreePorts       bool   `help:"Pick unused ports, in place of 50051, 50061, 50080 and those after them."`
	Sample          bool   `help:"Open a sample sale and a draw with sizes, unless they are still open."`
}

// Validate checks the flags' limits.
func (c *Up) Validate() error {
	if min(c.OrderReplicas, c.VoucherReplicas) < 1 || max(c.OrderReplicas, c.VoucherReplicas) > stack.MaxReplicas {
		return fmt.Errorf("--order-replicas and --voucher-replicas must be from 1 to %d", stack.MaxReplicas)
	}
	return nil
}

// Run serves until ctx ends, which is no failure even during the start.
func (c *Up) Run(ctx context.Context, stdout io.Writer) error {
	err := c.serve(ctx, stdout)
	if ctx.Err() == nil {
		return err
	}
	output.Note("Stopped. The data stays in %s.", c.Dir)
	return nil
}

func (c *Up) serve(ctx context.Context, stdout io.Writer) error {
	output.Note("Starting MySQL, Redis and the services in %s ...", c.Dir)
	running, err := stack.Start(ctx, stack.Config{
		Dir:             c.Dir,
		OrderReplicas:   c.OrderReplicas,
		VoucherReplicas: c.VoucherReplicas,
		FreePorts:       c.FreePorts,
		Gateway:         true,
		Logger:          slog.New(slog.NewTextHandler(os.Stderr, nil)),
	})
	if err != nil {
		return err
	}
	defer running.Stop()

	info := running.Info()
	var sample samples
	if c.Sample {
		if sample, err = openSamples(ctx, info); err != nil {
			return fmt.Errorf("open the sample sale: %w", err)
		}
	}
	links, err := pageLinks(ctx, info, sample)
	if err != nil {
		return fmt.Errorf("sign a buyer in: %w", err)
	}
	fmt.Fprintf(stdout,
		"\nSeckill is up.\n%s\n%s%s\nPress Ctrl-C to stop.\n", c.overview(info), links, c.examples(info, sample.sale))

	<-ctx.Done()
	output.Note("Stopping ...")
	return nil
}

func (c *Up) overview(info stack.Info) output.Table {
	return output.Table{
		{"", "order-svc", strings.Join(info.OrderAddrs, " ")},
		{"", "voucher-svc", strings.Join(info.VoucherAddrs, " ")},
		{"", "gateway-svc", cmp.Or(info.GatewayAddr, "not running")},
		{"", "keys and more", filepath.Join(c.Dir, "stack.json")},
		{"", "logs", filepath.Join(c.Dir, "*.log")},
	}
}
