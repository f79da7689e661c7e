package mysqldb

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// Schema is a database and the migrations that belong to it.
type Schema struct {
	Config     Config
	Migrations fs.FS
}

// Migrate applies the migrations that are missing. Replicas may call it at once: one works and the others wait.
func (s Schema) Migrate(ctx context.Context) error {
	return s.withProvider(func(provider *goose.Provider) error {
		applied, err := provider.Up(ctx)
		for _, migration := range applied {
			slog.Info("applied a migration", "file", migration.Source.Path)
		}
		return err
	})
}

// Check fails if a migration is missing.
func (s Schema) Check(ctx context.Context) error {
	return s.withProvider(func(provider *goose.Provider) error {
		pending, err := provider.HasPending(ctx)
		if err == nil && pending {
			return errors.New("the schema is out of date: run this service's migrate command")
		}
		return err
	})
}

// withProvider uses a pool of its own, free of the serving pool's short timeouts.
func (s Schema) withProvider(work func(*goose.Provider) error) error {
	settings, err := s.Config.settings()
	if err != nil {
		return err
	}
	db, err := pool(settings)
	if err != nil {
		return err
	}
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
	return work(provider)
}
