// Command order-svc sells vouchers and keeps their orders.
package main

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"

	"github.com/seckill/seckill/internal/cli"
	"github.com/seckill/seckill/internal/redisdb"
	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/order-svc/internal/api"
	"github.com/seckill/seckill/order-svc/internal/audit"
	"github.com/seckill/seckill/order-svc/internal/feed"
	"github.com/seckill/seckill/order-svc/internal/heartbeat"
	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/orderid"
	"github.com/seckill/seckill/order-svc/internal/payment"
	"github.com/seckill/seckill/order-svc/internal/ratelimit"
	"github.com/seckill/seckill/order-svc/internal/recall"
	"github.com/seckill/seckill/order-svc/internal/reconcile"
	"github.com/seckill/seckill/order-svc/internal/stats"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/order-svc/internal/terms"
	"github.com/seckill/seckill/order-svc/internal/userlock"
	"github.com/seckill/seckill/order-svc/internal/vouchers"
	"github.com/seckill/seckill/order-svc/internal/waitlist"
	"github.com/seckill/seckill/order-svc/internal/watch"
	"github.com/seckill/seckill/order-svc/internal/webhook"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/lock"
	"github.com/seckill/seckill/pkg/server"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

func main() {
	cli.Main[serve](cli.Program{
		Name:        "order-svc",
		Description: "Sells vouchers and keeps their orders.",
		Port:        "50061",
		MetricsPort: "9061",
		Migrations:  store.Migrations,
	})
}

func (s serve) Run(ctx context.Context, program cli.Program) error {
	endpoints, err := s.Events.Webhooks.Endpoints()
	if err := cmp.Or(err, s.Purchases.check(), s.Events.check()); err != nil {
		return err
	}
	pools, awaitSchema, err := s.Database.Open(program)
	if err != nil {
		return err
	}
	defer pools.Close()
	redis, err := redisdb.Open(s.Redis)
	if err != nil {
		return err
	}
	defer redis.Close()
	authenticator, err := auth.New(ctx, s.Auth, redis)
	if err != nil {
		return err
	}
	conn, err := s.Vouchers.Dial("voucher", s.Auth.Keys.Internal[0])
	if err != nil {
		return err
	}
	defer conn.Close()

	var locker lock.Locker
	var userLocks *userlock.Locks
	if options := (lock.Options{Wait: s.Purchases.LockWait, Lease: s.Purchases.LockLease}); s.Purchases.Lock == "local" {
		slog.Warn("--lock=local excludes nobody on other replicas: a user's repeats will reach the voucher's row, where the ledger stops them")
		local := lock.NewLocal()
		locker, userLocks = local, userlock.Local(local, options)
	} else {
		shared := lock.NewRedis(redis, lock.WithObserver(telemetry.Observe("lock")))
		defer shared.Close()
		locker, userLocks = shared, userlock.Redsync(redis, shared, options)
	}
	defer userLocks.Close()

	orders := store.New(pools, feed.Record)
	stock := vouchers.New(conn)
	limits := ratelimit.New(redis, s.Purchases.RateLimit)
	events := feed.New(pools, stock)
	refusals := stats.NewRefusals(pools)
	book := terms.New(pools, stock)
	reconciler := reconcile.New(orders, stock, book, events, locker)
	ids := orderid.New(redis)
	monitor := heartbeat.Monitor{Orders: orders, Vouchers: stock, CheckSignIn: authenticator.CheckSignIn}
	// A blocked voucher's buyers may take most of the room for their calls, but never all of it.
	maxQueue := max(s.Server.MaxCalls*3/4, 1)
	waitlists := waitlist.New(waitlist.Config{
		Orders: orders, Vouchers: stock, Terms: book, IDs: ids, Reconciler: reconciler, Heartbeat: monitor,
		MaxCancellations: s.Purchases.MaxCancellations, MaxQueue: maxQueue,
	})
	seller := order.NewSeller(order.Config{
		Orders:           orders,
		Stock:            stock,
		Terms:            book,
		Locks:            userLocks,
		Limits:           limits,
		IDs:              ids,
		MaxCancellations: s.Purchases.MaxCancellations,
		MaxQueue:         maxQueue,
	})
	handlers := &api.Server{
		Seller:     seller,
		Cashier:    payment.Cashier{Orders: orders, Terms: book, Seller: seller, Reconciler: reconciler},
		Orders:     orders,
		Terms:      book,
		Ledgers:    stock,
		Limits:     limits,
		Reconciler: reconciler,
		Waitlists:  waitlists,
		Recalls:    recall.Recalls{Pools: pools, Orders: orders, Vouchers: stock},
		Audit:      audit.Auditor{Orders: orders, Ledger: stock}.Queued(),
		Feed:       events,
		Refusals:   refusals,
		Watches:    watch.NewHub(events, orders, book),

		Authenticator: authenticator,
	}
	webhooks := webhook.New(pools, events, endpoints, handlers.WebhookBody)
	handlers.Webhooks = webhooks
	prepare := func(ctx context.Context) error {
		if err := awaitSchema(ctx); err != nil {
			return err
		}
		return cli.AwaitDatabase(ctx, webhooks.Register)
	}
	redisdb.ExportPoolMetrics(redis)
	reconciler.ExportUnitsOwed()
	events.ExportLag()
	prometheus.MustRegister(webhooks)
	return server.Run(ctx, s.Server, server.Service{
		Register:      func(r grpc.ServiceRegistrar) { orderv1.RegisterOrderServiceServer(r, handlers) },
		Rules:         api.Rules,
		Authenticator: authenticator,
		Prepare:       prepare,
		Background: func(ctx context.Context) {
			var jobs sync.WaitGroup
			jobs.Go(func() { reconciler.Run(ctx) })
			jobs.Go(func() { monitor.Run(ctx, locker) })
			jobs.Go(func() { job.Run(ctx, locker, "recall", handlers.Recalls.Sweep) })
			jobs.Go(func() { job.Run(ctx, locker, "offer", waitlists.Offer) })
			jobs.Go(func() { events.Run(ctx, locker, s.Events.EventRetention) })
			jobs.Go(func() { events.Backfill(ctx, locker, book) })
			jobs.Go(func() { webhooks.Run(ctx, locker) })
			jobs.Go(func() { refusals.Run(ctx) })
			jobs.Wait()
		},
	})
}
