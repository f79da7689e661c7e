package lab

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/seckill/seckill/internal/local/mysqlserver"
	"github.com/seckill/seckill/internal/local/redisserver"
)

const (
	textbookOrders   = "textbook_orders"
	textbookVouchers = "textbook_vouchers"
	seckillOrders    = "seckill_orders"
	seckillVouchers  = "seckill_vouchers"
)

// workbench is what the trials share: a temporary directory and a MySQL, which
// is slow to start. Each trial has its own voucher, Redis and replicas.
type workbench struct {
	dir   string
	mysql *mysqlserver.Server
}

func openWorkbench(ctx context.Context) (*workbench, error) {
	dir, err := os.MkdirTemp("", "seckill-lab-")
	if err != nil {
		return nil, err
	}
	mysql, err := mysqlserver.Start(ctx, mysqlserver.Config{Dir: filepath.Join(dir, "mysql")})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	bench := &workbench{dir: dir, mysql: mysql}
	for _, database := range []string{textbookOrders, textbookVouchers, seckillOrders, seckillVouchers} {
		if err := mysql.CreateDatabase(ctx, database); err != nil {
			bench.close()
			return nil, err
		}
	}
	return bench, nil
}

func (b *workbench) close() {
	b.mysql.Kill()
	_ = os.RemoveAll(b.dir)
}

// startRedis gives each server a directory of its own, or it would load the dump of an earlier replica.
func (b *workbench) startRedis(ctx context.Context) (*redisserver.Server, error) {
	dir, err := os.MkdirTemp(b.dir, "redis-")
	if err != nil {
		return nil, err
	}
	return redisserver.Start(ctx, redisserver.Config{Dir: dir, Args: []string{"--repl-diskless-sync-delay", "0"}})
}
