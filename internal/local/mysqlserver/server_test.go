package mysqlserver_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/mysqlserver"
)

// One data directory serves all steps, because making one is the slow part.
func TestServerLife(t *testing.T) {
	t.Chdir(t.TempDir())
	dir := filepath.Join("my shop's data", strings.Repeat("long ", 30)+"name")
	leftover := filepath.Join(dir, "data.new")
	require.NoError(t, os.MkdirAll(leftover, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(leftover, "ibdata1"), []byte("interrupted"), 0o600))
	foreignTable := filepath.Join(t.TempDir(), "#sql-of-another-server")
	require.NoError(t, os.WriteFile(foreignTable, nil, 0o600))
	t.Setenv("TMPDIR", filepath.Dir(foreignTable))

	server, err := mysqlserver.Start(t.Context(), mysqlserver.Config{Dir: dir})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	require.NoError(t, server.CreateDatabase(t.Context(), "shop"))

	t.Run("other servers keep their temporary tables", func(t *testing.T) {
		assert.FileExists(t, foreignTable)
	})

	t.Run("nobody gets in without the password", func(t *testing.T) {
		for _, user := range []string{"root", "seckill", "seckill:guess", ""} {
			err := open(t, user+"@tcp("+server.Addr()+")/").PingContext(t.Context())
			// MySQL 8.4 answers for an unknown account through a random plugin, even a disabled one.
			assert.Regexp(t, "Access denied|Plugin '.*' is not loaded", err, user)
		}
		var socket sql.NullString
		require.NoError(t, open(t, server.DSN("")).QueryRowContext(t.Context(), "SELECT @@socket").Scan(&socket))
		assert.Empty(t, socket.String)
	})

	t.Run("a commit survives a crash", func(t *testing.T) {
		_, err := open(t, server.DSN("shop")).ExecContext(t.Context(), "CREATE TABLE kept AS SELECT 7 AS n")
		require.NoError(t, err)
		server.Kill()
		require.NoError(t, server.Restart(t.Context()))

		var n int
		require.NoError(t, open(t, server.DSN("shop")).QueryRowContext(t.Context(), "SELECT n FROM kept").Scan(&n))
		assert.Equal(t, 7, n)
	})

	t.Run("a failed start quotes the log", func(t *testing.T) {
		server.Kill()
		_, err := mysqlserver.Start(t.Context(), mysqlserver.Config{Dir: dir, Args: []string{"--no-such-option"}})
		assert.ErrorContains(t, err, "unknown option '--no-such-option'")
	})
}

func open(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}
