//go:build upgrade

package upgrade

import (
	"database/sql"
	"flag"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
)

var (
	schema1 = flag.String("schema-1", "", "the absolute directory of the commands that wrote schema 1")
	schema2 = flag.String("schema-2", "", "that of the commands that wrote schema 2")
)

func TestMain(m *testing.M) { harness.Main(m) }

func must[Result any](result Result, err error) func(testing.TB) Result {
	return func(t testing.TB) Result {
		t.Helper()
		require.NoError(t, err)
		return result
	}
}

func openDB(t testing.TB, dsn string) *sql.DB {
	db := must(sql.Open("mysql", dsn))(t)
	t.Cleanup(func() { db.Close() })
	return db
}

func startChange(t testing.TB, service, dsn string) *harness.Replica {
	return harness.Launch(t, service+" migrate --change-format", "SECKILL_MYSQL_DSN="+dsn)
}

func changeFormat(t testing.TB, service, dsn string) {
	change := startChange(t, service, dsn)
	require.NoError(t, change.AwaitExit(t), change.Log(t))
}

// changeFormatInSteps kills the command just before each statement that it has not sent before, until it succeeds.
func changeFormatInSteps(t *testing.T, service, dsn string) (kills int) {
	var (
		mu       sync.Mutex
		running  *harness.Replica
		seen     = map[string]bool{}
		previous string
	)
	tapped := harness.Tap(t, dsn, func(statement string) bool {
		mu.Lock()
		defer mu.Unlock()
		if strings.Contains(statement, "goose_lock") || strings.HasPrefix(statement, "SELECT") ||
			strings.HasPrefix(statement, "SET SESSION") {
			return true
		}
		step := previous + statement // a COMMIT is a new step after each new statement
		previous = statement
		if seen[step] {
			return true
		}
		seen[step] = true
		running.Kill()
		return false
	})
	db := openDB(t, dsn)
	for ; ; kills++ {
		mu.Lock()
		previous, running = "", startChange(t, service, tapped)
		mu.Unlock()
		err := running.AwaitExit(t)
		if err == nil {
			return kills
		}
		require.ErrorContains(t, err, "killed")
		harness.Exec(t, db, "UPDATE goose_lock SET locked = FALSE") // as the end of its lease would
	}
}
