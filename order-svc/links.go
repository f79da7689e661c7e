package main

import (
	"context"
	"log/slog"

	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc"

	"github.com/seckill/seckill/internal/cli"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/redisdb"
	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/order-svc/internal/userlock"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/lock"
)

// links is what order-svc holds open to others.
type links struct {
	pools         mysqldb.Pools
	awaitSchema   func(context.Context) error
	redis         redis.UniversalClient
	authenticator *auth.Authenticator
	voucherConn   *grpc.ClientConn
	locker        lock.Locker
	userLocks     *userlock.Locks

	closeLocker func()
}

// connect leaves open what it has opened if it fails, since the process then ends.
func (s serve) connect(ctx context.Context, program cli.Program) (*links, error) {
	pools, awaitSchema, err := s.Database.Open(program)
	if err != nil {
		return nil, err
	}
	client, err := redisdb.Open(s.Redis)
	if err != nil {
		return nil, err
	}
	redisdb.ExportPoolMetrics(client)
	authenticator, err := auth.New(ctx, s.Auth, client)
	if err != nil {
		return nil, err
	}
	voucherConn, err := s.Vouchers.Dial("voucher", s.Auth.Keys.Internal[0])
	if err != nil {
		return nil, err
	}
	locker, userLocks, closeLocker := s.Purchases.locks(client)
	return &links{pools, awaitSchema, client, authenticator, voucherConn, locker, userLocks, closeLocker}, nil
}

func (f purchaseFlags) locks(client redis.UniversalClient) (_ lock.Locker, _ *userlock.Locks, closeLocker func()) {
	options := lock.Options{Wait: f.LockWait, Lease: f.LockLease}
	if f.Lock == "local" {
		slog.Warn("--lock=local excludes nobody on other replicas: " +
			"a user's repeats will reach the voucher's row, where the ledger stops them")
		local := lock.NewLocal()
		return local, userlock.Local(local, options), func() {}
	}
	shared := lock.NewRedis(client, lock.WithObserver(telemetry.Observe("lock")))
	return shared, userlock.Redsync(client, shared, options), func() { shared.Close() }
}

func (l *links) close() {
	l.userLocks.Close()
	l.closeLocker()
	l.voucherConn.Close()
	l.redis.Close()
	l.pools.Close()
}
