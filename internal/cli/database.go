package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"golang.org/x/time/rate"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/schema"
	"github.com/seckill/seckill/internal/xtime"
)

// Database holds the serve command's flags for its database.
type Database struct {
	MySQL   mysqldb.Config `embed:""`
	Migrate bool           `default:"true" negatable:"" help:"Apply missing migrations at start-up. Otherwise wait, not ready, until migrate has run."`

	AcceptLostCommits bool `name:"mysql-accept-lost-commits" help:"Start on a MySQL that does not sync each commit. Its crash can then lose confirmed orders, and sell their units again."`
}

// Open returns the pools, and a function that waits until the database has program's schema.
// That function fails if the server's settings would break a promise.
func (d Database) Open(program Program) (pools mysqldb.Pools, prepare func(context.Context) error, err error) {
	if pools, err = mysqldb.OpenPools(d.MySQL); err != nil {
		return pools, nil, err
	}
	for name, pool := range map[string]*mysqldb.Pool{
		"sale": pools.Sale, "background": pools.Background, "reads": pools.Reads,
	} {
		prometheus.WrapRegistererWith(prometheus.Labels{"pool": name}, prometheus.DefaultRegisterer).
			MustRegister(collectors.NewDBStatsCollector(pool.DB(), program.Name))
	}
	database := schema.Database{Config: d.MySQL, Migrations: program.Migrations}
	return pools, func(ctx context.Context) error {
		if err := d.checkServer(ctx, pools.Background); err != nil {
			return err
		}
		if !d.Migrate {
			return AwaitDatabase(ctx, database.Check)
		}
		return AwaitDatabase(ctx, database.Migrate, schema.ErrEarlierFormat, schema.ErrLaterFormat, schema.ErrMisplaced)
	}, nil
}

func (d Database) checkServer(ctx context.Context, pool *mysqldb.Pool) error {
	var settings mysqldb.Settings
	err := AwaitDatabase(ctx, func(ctx context.Context) (err error) {
		settings, err = mysqldb.ReadSettings(ctx, pool)
		return err
	})
	if err != nil {
		return err
	}
	if risk := settings.CheckDurable(); risk != nil {
		if !d.AcceptLostCommits {
			return fmt.Errorf("%w, or accept that with --mysql-accept-lost-commits", risk)
		}
		slog.Warn("--mysql-accept-lost-commits: an OK is not durable", "cause", risk)
	}
	return errors.Join(settings.CheckWritable(), settings.CheckGroup())
}

type migrate struct {
	MySQL mysqldb.Config `embed:""`
	Wait  time.Duration  `default:"1m" help:"How long to keep trying while the database is not up."`
	// It has no variable, which a Deployment's settings would hand to its init container.
	ChangeFormat bool `env:"-" help:"Also convert data that is in an earlier release's format. That release cannot run afterwards: stop it, and back up first."`
}

func (m migrate) Run(ctx context.Context, program Program) error {
	db, err := mysqldb.Open(m.MySQL)
	if err != nil {
		return err
	}
	defer db.Close()
	patience, cancel := context.WithTimeout(ctx, m.Wait)
	defer cancel()
	_ = AwaitDatabase(patience, db.PingContext) // if it is still down, Migrate says why
	database := schema.Database{Config: m.MySQL, Migrations: program.Migrations}
	run := database.Migrate
	if m.ChangeFormat {
		run = database.ChangeFormat
	}
	if err := run(ctx); err != nil {
		return err
	}
	slog.Info("the schema is up to date")
	return nil
}

// AwaitDatabase repeats attempt until it succeeds, fails with one of the final errors, or ctx ends.
func AwaitDatabase(ctx context.Context, attempt func(context.Context) error, final ...error) error {
	logs := rate.Sometimes{Interval: 5 * time.Second}
	for {
		err := attempt(ctx)
		if err == nil || ctx.Err() != nil || slices.ContainsFunc(final, func(f error) bool { return errors.Is(err, f) }) {
			return err
		}
		logs.Do(func() { slog.Warn("waiting for the database", "error", err) })
		if !xtime.Sleep(ctx, 250*time.Millisecond) {
			return err
		}
	}
}
