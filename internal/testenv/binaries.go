package testenv

import (
	"crypto/sha256"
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
	dir, err := buildOnce()
	require.NoError(t, err)
	return dir
}

// buildOnce builds into a directory that all test packages of a checkout
// share, because go build does not link a binary that is up to date.
var buildOnce = sync.OnceValues(func() (string, error) {
	root, err := checkout()
	if err != nil {
		return "", err
	}
	race := fmt.Sprint("-race=", hasRaceDetector())
	variant := sha256.Sum256([]byte(root + race + os.Getenv("GOFLAGS")))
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

	build := exec.Command("go", "build", race, "-buildvcs=false", "-ldflags=-w", "-o", dir, "./voucher-svc", "./order-svc", "./gateway-svc", "./seckillctl")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", build, err, output)
	}
	// Otherwise a program with the race detector sleeps for a second as it exits.
	return dir, os.Setenv("GORACE", "atexit_sleep_ms=0 "+os.Getenv("GORACE"))
})

// This asks go, since -trimpath leaves no path in a test binary, and it asks before any test can change directory.
var moduleDir, moduleDirErr = exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/seckill/seckill").Output()

func checkout() (string, error) { return strings.TrimSpace(string(moduleDir)), moduleDirErr }

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
