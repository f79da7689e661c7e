package process_test

import (
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/process"
)

// The test runs a copy of itself as the parent, whose child logs to our pipe.
func TestAChildDiesWithItsParent(t *testing.T) {
	const parentMark = "PROCESS_TEST_PARENT"
	if os.Getenv(parentMark) != "" {
		_, err := process.Start(process.Config{
			Path: "/bin/sh", Args: []string{"-c", "sleep 30 >/dev/null 2>&1; echo survived"}, Log: "/dev/stdout",
		})
		require.NoError(t, err)
		require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), parentMark+"=1")
	pipe, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())

	logged, err := io.ReadAll(pipe)

	require.NoError(t, err)
	assert.Empty(t, string(logged))
	assert.ErrorContains(t, parent.Wait(), "killed")
}
