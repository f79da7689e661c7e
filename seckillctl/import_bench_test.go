package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/stack"
)

// BenchmarkImport times the whole command on 10,000 rows, for which the target is 30 s.
func BenchmarkImport(b *testing.B) {
	season := manySales(10_000)
	seconds := map[string]float64{}
	for b.Loop() {
		dir := b.TempDir()
		running, err := stack.Start(b.Context(), stack.Config{Dir: dir, BinDir: testenv.ToolDir(b), FreePorts: true})
		require.NoError(b, err)
		b.Cleanup(running.Stop)
		voucher := func(args ...string) *exec.Cmd {
			cmd := exec.Command(filepath.Join(testenv.ToolDir(b), "seckillctl"), append([]string{"voucher", "--dir", dir}, args...)...)
			cmd.Env = []string{"TMPDIR=" + os.TempDir()} // and none of the developer's settings
			return cmd
		}
		measure := func(unit, content, want string) {
			cmd, began := voucher("import", "-"), time.Now()
			cmd.Stdin = strings.NewReader(content)
			printed, err := cmd.CombinedOutput()
			seconds[unit] += time.Since(began).Seconds()
			require.NoError(b, err, "%.1000s", printed)
			require.True(b, strings.Contains(string(printed), want), want)
		}
		measure("s/create", season, "Created: 10000")
		measure("s/update", strings.ReplaceAll(season, "19.99,100", "24.99,150"), "updated: 10000")
		workbook, err := voucher("export", "--xlsx").Output()
		require.NoError(b, err)
		measure("s/unchanged-xlsx", string(workbook), "unchanged: 10000")
		running.Stop()
	}
	for unit, total := range seconds {
		b.ReportMetric(total/float64(b.N), unit)
	}
}
