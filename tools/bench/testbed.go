package bench

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/local/mysqlserver"
	"github.com/seckill/seckill/internal/local/redisserver"
	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/tools/textbook"
)

// testbed is the MySQL and the Redis that all runs use, one after another.
type testbed struct {
	sizes   sizes
	pprof   bool
	program string // seckillctl, with the services beside it
	dir     string

	mysql       *mysqlserver.Server
	mysqlClient *sql.DB
	redis       *redisserver.Server
	redisClient *redis.Client

	pairsMade int
	histories map[string]databases // by contender; slow to fill, so kept for a workload's later runs
}

func openTestbed(ctx context.Context, program string, s sizes, pprof bool) (_ *testbed, err error) {
	b := &testbed{sizes: s, pprof: pprof, histories: map[string]databases{}}
	if b.program, err = filepath.EvalSymlinks(program); err != nil {
		return nil, err
	}
	if b.dir, err = os.MkdirTemp("", "seckill-bench-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			b.close(false)
		}
	}()
	if b.redis, err = redisserver.Start(ctx, redisserver.Config{Dir: b.logDir()}); err != nil {
		return nil, err
	}
	b.redisClient = redis.NewClient(&redis.Options{Addr: b.redis.Addr()})
	if b.mysql, err = mysqlserver.Start(ctx, mysqlserver.Config{Dir: b.mysqlDir()}); err != nil {
		return nil, err
	}
	b.mysqlClient, err = sql.Open("mysql", b.mysql.DSN(""))
	return b, err
}

func (b *testbed) logDir() string   { return filepath.Join(b.dir, "logs") }
func (b *testbed) mysqlDir() string { return filepath.Join(b.dir, "mysql") }

func (b *testbed) close(keepLogs bool) {
	if b.mysqlClient != nil {
		_ = b.mysqlClient.Close()
	}
	if b.mysql != nil {
		b.mysql.Kill()
	}
	if b.redis != nil {
		_ = b.redisClient.Close()
		b.redis.Kill()
	}
	unwanted := b.dir
	if keepLogs {
		output.Note("The logs are in %s", b.logDir())
		unwanted = b.mysqlDir()
	}
	_ = os.RemoveAll(unwanted)
}

func (b *testbed) pids() map[string]int {
	return map[string]int{"mysql": b.mysql.Pid(), "redis": b.redis.Pid(), "load": os.Getpid()}
}

// play makes one run: it starts the contender, plays the scenario, audits, and leaves the servers at rest.
func (b *testbed) play(ctx context.Context, c contender, usual scenario) (_ run, err error) {
	t, err := b.begin(ctx, c)
	if err != nil {
		return run{}, err
	}
	defer func() {
		t.system.stop()
		if t.endpoint != nil {
			t.endpoint.server.Close()
		}
		if ctx.Err() == nil {
			err = errors.Join(err, b.tidy(ctx, c, t.databases))
		}
	}()
	measured, err := c.scenarioOr(usual)(t, ctx)
	if err != nil {
		return run{}, err
	}
	if err := t.audit(ctx); err != nil {
		return run{}, fmt.Errorf("audit: %w", err)
	}
	return measured, nil
}

func (b *testbed) begin(ctx context.Context, c contender) (t *trial, err error) {
	t = &trial{sizes: b.sizes, bed: b, answersOnly: c.technique == textbook.Empty}
	if c.history.sales > 0 {
		t.databases, err = b.databasesOf(ctx, c)
	} else {
		t.databases, err = b.newDatabases(ctx)
	}
	if err != nil {
		return nil, err
	}
	var orderArgs []string
	if c.hasEndpoint {
		if t.endpoint, err = startEndpoint(); err != nil {
			return nil, err
		}
		orderArgs = []string{"--webhook-urls", t.endpoint.server.URL, "--webhook-secrets", t.endpoint.secret}
	}
	if c.isReference() {
		t.system, err = b.startReference(ctx, c.technique, t.databases)
	} else {
		t.system, err = b.startOurs(ctx, c, t.databases, orderArgs...)
	}
	return t, err
}

// tidy leaves the servers no work that would fall into the next run.
func (b *testbed) tidy(ctx context.Context, c contender, dbs databases) error {
	if err := b.redisClient.FlushAll(ctx).Err(); err != nil {
		return err
	}
	if c.history.sales > 0 {
		return dbs.flush(ctx)
	}
	return dbs.drop(ctx)
}
