package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/cli"
	"github.com/seckill/seckill/internal/redisdb"
	"github.com/seckill/seckill/order-svc/internal/webhook"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/lock"
	"github.com/seckill/seckill/pkg/server"
)

type serve struct {
	Server    server.Config  `embed:"" group:"Serving"`
	Database  cli.Database   `embed:"" group:"MySQL"`
	Redis     redisdb.Config `embed:"" group:"Redis (required)"`
	Vouchers  cli.Upstream   `embed:"" group:"voucher-svc" prefix:"voucher-"`
	Purchases purchaseFlags  `embed:"" group:"Purchases"`
	Events    eventFlags     `embed:"" group:"Events"`
	Auth      auth.Config    `embed:"" group:"Credentials"`
}

type purchaseFlags struct {
	Lock             string        `default:"redsync" enum:"redsync,local" help:"The per-user lock: redsync, or local for a mutex in this process."`
	LockWait         time.Duration `default:"1s" help:"How long a purchase waits for the user's lock."`
	LockLease        time.Duration `default:"5s" help:"How long a dead replica's lock stays taken."`
	RateLimit        int64         `default:"0" help:"Calls a second for one user, over all replicas. 0 for no limit."`
	MaxCancellations int           `default:"10" help:"Cancelled, expired and refunded orders after which a user cannot buy that voucher again."`
}

func (f purchaseFlags) check() error {
	return cmp.Or(
		check.Range("--lock-wait", f.LockWait, 0, time.Minute),
		check.Range("--lock-lease", f.LockLease, lock.MinLease, time.Hour),
		check.Range("--rate-limit", f.RateLimit, 0, 1_000_000),
		check.Range("--max-cancellations", f.MaxCancellations, 1, 10_000),
	)
}

type eventFlags struct {
	EventRetention time.Duration  `default:"0s" help:"How long events are kept, as in 2160h. 0s keeps them for good."`
	Webhooks       webhook.Config `embed:"" prefix:"webhook-"`
}

func (f eventFlags) check() error {
	if f.EventRetention != 0 && f.EventRetention < time.Second {
		return fmt.Errorf("--event-retention must be 0s, or at least 1s, not %v", f.EventRetention)
	}
	return nil
}
