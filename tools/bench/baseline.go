package bench

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// baseline is the name of another build of the services, in targets and results.
	baseline       = "baseline"
	versionTimeout = 30 * time.Second
)

// buildVersion asks the services in dir for their version, which also shows that they can run.
func buildVersion(ctx context.Context, dir string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	var versions []string
	for _, service := range []string{"order-svc", "voucher-svc"} {
		path := filepath.Join(dir, service)
		printed, err := exec.CommandContext(ctx, path, "--version").Output()
		if err != nil {
			return "", fmt.Errorf("%q needs a working %s, as `make build` puts in bin/: %w", dir, service, err)
		}
		version, named := strings.CutPrefix(strings.TrimSpace(string(printed)), service+" ")
		if !named {
			return "", fmt.Errorf("%q is not %s: its --version is %.80q", path, service, printed)
		}
		versions = append(versions, version)
	}
	return strings.Join(slices.Compact(versions), " with voucher-svc "), nil
}

// withBaseline has the build in dir do what the first contender does, in the turn next to it.
func (w workload) withBaseline(dir string) workload {
	other := w.contenders[0]
	other.name, other.binDir = baseline, dir
	w.contenders = slices.Insert(slices.Clone(w.contenders), 1, other)
	return w
}
