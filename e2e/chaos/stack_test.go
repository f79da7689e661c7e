package chaos

import (
	"flag"
	"testing"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/stack"
)

var binFlag = flag.String("bin", "", "an absolute directory with other binaries, such as the last release's, for the tests without a rig")

// startStack starts a plain stack, without the rig's proxies and triggers.
func startStack(t testing.TB, config stack.Config) *harness.Stack {
	t.Helper()
	config.BinDir = *binFlag
	return harness.Start(t, config)
}
