// Package schema brings a database to a release's tables.
package schema

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xtime"
)

// blockedPause lets a sale run between a migration's attempts at a table that is in use.
const blockedPause = 5 * time.Second

// The refusals that no wait will cure.
var (
	ErrEarlierFormat = errors.New("the database has the format of an earlier release: stop every replica of both " +
		"services, back up both databases, and run each service's `migrate --change-format`")
	ErrLaterFormat = errors.New(
		"a later release has migrated this database: run that release, or restore a backup from before it")
)

// Migrations are those of one service. Each must be harmless to repeat: MySQL commits it apart from the row that records it.
type Migrations struct {
	Files fs.FS
	// Copies are the migrations that are no file, by number.
	Copies map[int64][]Copy
	// Fence is the one that shuts earlier releases out. A new database begins after it.
	Fence int64
	// ByVoucher is the tables that can be sharded, by their [ShardingKey]. The rest stay together.
	ByVoucher []string
}

// Database is one that has, or is to get, a service's tables.
type Database struct {
	Config     mysqldb.Config
	Migrations Migrations
}

// Migrate applies the migrations that are missing, unless that would shut out replicas which may be running.
// Replicas may call it at once: one works and the others wait.
func (d Database) Migrate(ctx context.Context) error {
	return d.withProvider(ctx, func(provider *goose.Provider, db *sql.DB) error {
		stored, err := d.begin(ctx, provider, db)
		if err == nil && stored < d.Migrations.Fence {
			err = ErrEarlierFormat
		}
		if err != nil {
			return err
		}
		return d.apply(ctx, provider)
	})
}

// ChangeFormat is Migrate for data in any released format.
func (d Database) ChangeFormat(ctx context.Context) error {
	return d.withProvider(ctx, func(provider *goose.Provider, db *sql.DB) error {
		if _, err := d.begin(ctx, provider, db); err != nil {
			return err
		}
		return d.apply(ctx, provider)
	})
}

// Check fails if a migration is missing, or if the database has one that this release does not know.
func (d Database) Check(ctx context.Context) error {
	return d.withProvider(ctx, func(provider *goose.Provider, _ *sql.DB) error { return d.checkVersion(ctx, provider) })
}

// begin returns the last migration that the database has had. One without tables counts as having had the fence.
func (d Database) begin(ctx context.Context, provider *goose.Provider, db *sql.DB) (int64, error) {
	pool := mysqldb.NewPool(db)
	server, err := mysqldb.ReadSettings(ctx, pool)
	if err := cmp.Or(err, server.CheckWritable()); err != nil {
		return 0, err
	}
	// This makes goose's table, and takes no lock: a start that died with one would hold up the next for its lease.
	if stored, _, err := provider.GetVersions(ctx); err == nil && stored > 0 {
		return stored, nil
	}
	tables, err := mysqldb.Query(ctx, pool, mysqldb.Column[string], "SHOW TABLES")
	if err != nil {
		return 0, err
	}
	versions := []mysqldb.Row{{0, true}} // goose may have died before it wrote this one
	if !slices.ContainsFunc(tables, func(table string) bool { return !strings.HasPrefix(table, "goose") }) {
		for version := range d.Migrations.Fence {
			versions = append(versions, mysqldb.Row{version + 1, true})
		}
	}
	if _, err := mysqldb.InsertRows(ctx, pool, goose.DefaultTablename+" (version_id, is_applied)", versions, ""); err != nil {
		return 0, err
	}
	stored, _, err := provider.GetVersions(ctx)
	return stored, err
}

func (d Database) apply(ctx context.Context, provider *goose.Provider) error {
	for {
		applied, err := provider.Up(ctx)
		if err == nil {
			err = d.checkVersion(ctx, provider)
		}
		if partial, ok := errors.AsType[*goose.PartialError](err); ok {
			applied = partial.Applied
		}
		for _, migration := range applied {
			slog.Info("applied a migration", "number", migration.Source.Version)
		}
		if !mysqldb.IsLockConflict(err) {
			return err
		}
		slog.Warn("a migration gave way to a long transaction on its table, and will try again", "error", err)
		if !xtime.Sleep(ctx, blockedPause) {
			return err
		}
	}
}

func (d Database) checkVersion(ctx context.Context, provider *goose.Provider) error {
	stored, known, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case stored > 0 && stored < d.Migrations.Fence:
		return ErrEarlierFormat
	case stored < known:
		return errors.New("the schema is out of date: run this service's migrate command")
	case stored > known:
		return ErrLaterFormat
	}
	return nil
}

func (d Database) withProvider(ctx context.Context, work func(*goose.Provider, *sql.DB) error) error {
	db, err := mysqldb.OpenForMigration(d.Config)
	if err != nil {
		return err
	}
	defer db.Close()
	prefix, err := d.checkShards(ctx, db)
	if err != nil {
		return err
	}
	locker, err := lock.NewMySQLTableLocker(
		lock.WithTableName(prefix+lock.DefaultLockTableName),
		lock.WithTableLeaseDuration(10*time.Second),
		lock.WithTableHeartbeatInterval(2*time.Second),
		lock.WithTableLockTimeout(200*time.Millisecond, 1500),
	)
	if err != nil {
		return err
	}
	options := []goose.ProviderOption{goose.WithLocker(locker), goose.WithTableName(prefix + goose.DefaultTablename)}
	for number, copies := range d.Migrations.Copies {
		run := func(ctx context.Context, db *sql.DB) error { return copyAll(ctx, db, copies) }
		options = append(options, goose.WithGoMigrations(goose.NewGoMigration(number, &goose.GoFunc{RunDB: run}, nil)))
	}
	provider, err := goose.NewProvider(goose.DialectMySQL, db, d.Migrations.Files, options...)
	if err != nil {
		return err
	}
	return work(provider, db)
}
