package testenv

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/process"
)

// BinDir returns a directory with the services and seckillctl, built
// from this checkout, with the race detector if the test has it.
func BinDir(t testing.TB) string {
	t.Helper()
	dir, err := buildAll()
	require.NoError(t, err)
	return dir
}

// ToolDir is BinDir for the tests of seckillctl and what it runs. They read no service's log, so the race detector
// would only slow the services.
func ToolDir(t testing.TB) string {
	t.Helper()
	dir, err := buildForTools()
	require.NoError(t, err)
	return dir
}

var (
	services = []string{"./voucher-svc", "./order-svc", "./gateway-svc"}
	tool     = []string{"./seckillctl"}

	buildAll      = sync.OnceValues(func() (string, error) { return build(slices.Concat(services, tool), nil) })
	buildForTools = sync.OnceValues(func() (string, error) { return build(tool, services) })
)

// build builds into a directory that all test packages of a checkout
// share, because go build does not link a binary that is up to date.
func build(likeTheTest, plain []string) (string, error) {
	root, err := checkout()
	if err != nil {
		return "", err
	}
	race := hasRaceDetector()
	variant := sha256.Sum256(fmt.Append(nil, root, race, plain, os.Getenv("GOFLAGS")))
	dir := filepath.Join(process.CacheDir(), "test-binaries", fmt.Sprintf("%x", variant[:8]))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// Packages that are tested side by side take turns, and only the first links.
	turn, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer turn.Close()
	if err := syscall.Flock(int(turn.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	if err := errors.Join(goBuild(root, dir, race, likeTheTest), goBuild(root, dir, false, plain)); err != nil {
		return "", err
	}
	// Otherwise a program with the race detector sleeps for a second as it exits.
	return dir, os.Setenv("GORACE", "atexit_sleep_ms=0 "+os.Getenv("GORACE"))
}

func goBuild(root, dir string, race bool, programs []string) error {
	if len(programs) == 0 {
		return nil
	}
	// Without the race detector these are the flags of `make build`, whose packages are compiled already.
	mode, cgo := "-trimpath", "CGO_ENABLED=0"
	if race {
		mode, cgo = "-race", "CGO_ENABLED=1"
	}
	command := exec.Command("go",
		append([]string{"build", mode, "-buildvcs=false", "-ldflags=-w", "-o", dir}, programs...)...)
	command.Dir, command.Env = root, append(os.Environ(), cgo)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}

// This asks go, since -trimpath leaves no path in a test binary, and it asks before any test can change directory.
var moduleDir, moduleDirErr = exec.Command("go", "list", "-m", "-f", "{{.Dir}}",
	"github.com/seckill/seckill").Output()

func checkout() (string, error) { return strings.TrimSpace(string(moduleDir)), moduleDirErr }

// Checkout returns the project's root directory.
func Checkout(t testing.TB) string {
	t.Helper()
	dir, err := checkout()
	require.NoError(t, err)
	return dir
}

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
