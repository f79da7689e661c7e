// Package teststack starts the real services for a test.
package teststack

import (
	"cmp"
	"context"
	"flag"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/stack"
)

var binFlag = flag.String("bin", "", "an absolute directory with other services to test, such as the last release's")

// Start returns a stack that ends with the test. Unless config says otherwise, it has one replica of each service,
// free ports, and new databases on the package's MySQL.
func Start(t testing.TB, config stack.Config) *stack.Stack {
	t.Helper()
	config.FreePorts = true
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	config.BinDir = cmp.Or(config.BinDir, *binFlag)
	if config.BinDir == "" {
		config.BinDir = testenv.BinDir(t)
	}
	if config.OrderDSN == "" {
		config.OrderDSN = testenv.DatabaseFor(t, testenv.Orders)
	}
	if config.VoucherDSN == "" {
		config.VoucherDSN = testenv.DatabaseFor(t, testenv.Vouchers)
	}
	running, err := stack.Start(context.Background(), config)
	require.NoError(t, err)
	t.Cleanup(running.Stop)
	return running
}
