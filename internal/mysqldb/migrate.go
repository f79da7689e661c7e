package mysqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"log/slog"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// blockedPause lets a sale run between a migration's attempts at a table that is in use.
const blockedPause = 5 * time.Second

// Schema is a database and the migrations that belong to it. Each migration must be
// harmless to repeat: MySQL commits it apart from the row that records it.
type Schema struct {
	Config     Config
	Migrations fs.FS
}

// Migrate applies the migrations that are missing. Replicas may call it at once: one works and the others wait.
func (s Schema) Migrate(ctx context.Context) error {
	return s.withProvider(func(provider *goose.Provider, db *sql.DB) error {
		server, err := ReadSettings(ctx, NewPool(db))
		if err := cmp.Or(err, server.CheckWritable()); err != nil {
			return err
		}
		if err := finishVersionTable(ctx, db); err != nil {
			return err
		}
		for {
			applied, err := provider.Up(ctx)
			if err == nil {
				err = checkVersion(ctx, provider)
			}
			if partial, ok := errors.AsType[*goose.PartialError](err); ok {
				applied = partial.Applied
			}
			for _, migration := range applied {
				slog.Info("applied a migration", "file", migration.Source.Path)
			}
			if !is(err, lockTimeout) {
				return err
			}
			slog.Warn("a migration gave way to a long transaction on its table, and will try again", "error", err)
			select {
			case <-ctx.Done():
				return err
			case <-time.After(blockedPause):
			}
		}
	})
}

// finishVersionTable adds the row 0 that goose omits if it dies just after making its table, and never does without.
func finishVersionTable(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, `INSERT INTO goose_db_version (version_id, is_applied)
		SELECT 0, TRUE FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM goose_db_version)`)
	if is(err, noSuchTable) {
		return nil
	}
	return err
}

// Check fails if a migration is missing, or if the database has one that this release does not know.
func (s Schema) Check(ctx context.Context) error {
	return s.withProvider(func(provider *goose.Provider, _ *sql.DB) error { return checkVersion(ctx, provider) })
}

func checkVersion(ctx context.Context, provider *goose.Provider) error {
	stored, known, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case stored < known:
		return errors.New("the schema is out of date: run this service's migrate command")
	case stored > known:
		return errors.New(
			"a later release has migrated this database: run that release, or restore a backup from before it")
	}
	return nil
}

// withProvider uses a pool of its own, free of the serving pools' limits on time.
func (s Schema) withProvider(work func(*goose.Provider, *sql.DB) error) error {
	settings, err := s.Config.settings()
	if err != nil {
		return err
	}
	// Every statement on a table queues behind an ALTER that waits for it. This is the shortest wait there is.
	settings.Params["lock_wait_timeout"] = "1"
	connector, err := newConnector(settings)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	locker, err := lock.NewMySQLTableLocker(
		lock.WithTableLeaseDuration(10*time.Second),
		lock.WithTableHeartbeatInterval(2*time.Second),
		lock.WithTableLockTimeout(200*time.Millisecond, 1500),
	)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectMySQL, db, s.Migrations, goose.WithLocker(locker))
	if err != nil {
		return err
	}
	return work(provider, db)
}
