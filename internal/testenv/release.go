package testenv

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// ReleaseBinDir is BinDir for the last release, which it builds from git history.
func ReleaseBinDir(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	root, err := checkout()
	require.NoError(t, err)
	output, err := exec.CommandContext(t.Context(), filepath.Join(root, "scripts", "build-release"), dir).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return dir
}
