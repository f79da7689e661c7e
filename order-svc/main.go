// Command order-svc sells vouchers and keeps their orders.
package main

import (
	"cmp"
	"context"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/seckill/seckill/internal/apikey"
	"github.com/seckill/seckill/internal/cli"
	"github.com/seckill/seckill/order-svc/internal/api"
	"github.com/seckill/seckill/order-svc/internal/audit"
	"github.com/seckill/seckill/order-svc/internal/erasure"
	"github.com/seckill/seckill/order-svc/internal/heartbeat"
	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/order-svc/internal/keycopy"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/orderid"
	"github.com/seckill/seckill/order-svc/internal/payment"
	"github.com/seckill/seckill/order-svc/internal/ratelimit"
	"github.com/seckill/seckill/order-svc/internal/recall"
	"github.com/seckill/seckill/order-svc/internal/reconcile"
	"github.com/seckill/seckill/order-svc/internal/stats"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/order-svc/internal/store/migrations"
	"github.com/seckill/seckill/order-svc/internal/terms"
	"github.com/seckill/seckill/order-svc/internal/vouchers"
	"github.com/seckill/seckill/order-svc/internal/waitlist"
	"github.com/seckill/seckill/order-svc/internal/watch"
	"github.com/seckill/seckill/order-svc/internal/webhook"
	"github.com/seckill/seckill/pkg/server"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// keysInterval and voucher-svc's own second stay within the two in which a revoked key stops.
const keysInterval = 400 * time.Millisecond

func main() {
	cli.Main[serve](cli.Program{
		Name:        "order-svc",
		Description: "Sells vouchers and keeps their orders.",
		Port:        "50061",
		MetricsPort: "9061",
		Migrations:  migrations.All,
	})
}

func (s serve) Run(ctx context.Context, program cli.Program) error {
	endpoints, err := s.Events.Webhooks.Endpoints()
	if err := cmp.Or(err, s.Purchases.check(), s.Events.check()); err != nil {
		return err
	}
	links, err := s.connect(ctx, program)
	if err != nil {
		return err
	}
	defer links.close()

	parts := s.assemble(links, endpoints)
	parts.exportMetrics()
	return server.Run(ctx, s.Server, server.Service{
		Register:      func(r grpc.ServiceRegistrar) { orderv1.RegisterOrderServiceServer(r, parts.Server) },
		Rules:         api.Rules,
		Authenticator: links.authenticator,
		Owners:        parts.Owners(),
		Prepare: func(ctx context.Context) error {
			if err := links.awaitSchema(ctx); err != nil {
				return err
			}
			err := cli.AwaitDatabase(ctx, func(ctx context.Context) error {
				return cmp.Or(parts.Webhooks.Register(ctx), parts.keys.Ring.Load(ctx, parts.Orders.KeyChanges))
			})
			_ = parts.keys.Ring.Load(ctx, parts.keys.Source) // without voucher-svc, the copy has to do
			return err
		},
		Background: func(ctx context.Context) {
			var background sync.WaitGroup
			background.Go(func() { parts.Refusals.Run(ctx) })
			background.Go(func() { job.Run(ctx, links.locker, parts.jobs(s.Events.EventRetention)...) })
			background.Go(func() { parts.keys.Ring.Follow(ctx, keysInterval) })
			background.Wait()
		},
	})
}

// parts is the service. The handlers have all of it but the heartbeat and the keys.
type parts struct {
	*api.Server
	heartbeat heartbeat.Monitor
	keys      *keycopy.Copier
}

func (s serve) assemble(l *links, endpoints []*webhook.Endpoint) parts {
	// A blocked voucher's buyers may take most of the room for their calls, but never all of it.
	maxQueue := max(s.Server.MaxCalls*3/4, 1)

	orders := store.New(l.pools)
	events := store.NewFeed(l.pools)
	stock := vouchers.New(l.voucherConn)
	ids := orderid.New(l.redis, orders)
	limits := ratelimit.New(l.redis, s.Purchases.RateLimit)
	soldTerms := terms.New(orders.TermsForSale(), orders.TermsForReader(), stock)
	reconciler := reconcile.New(orders, stock, soldTerms, events)
	monitor := heartbeat.Monitor{Orders: orders, Vouchers: stock, CheckSignIn: l.authenticator.CheckSignIn}
	seller := order.NewSeller(order.Config{
		Orders: orders, Stock: stock, Terms: soldTerms, Locks: l.userLocks, Limits: limits, IDs: ids,
		MaxCancellations: s.Purchases.MaxCancellations, MaxQueue: maxQueue,
	})
	waitlists := waitlist.New(waitlist.Config{
		Orders: orders, Vouchers: stock, Terms: soldTerms, IDs: ids, Reconciler: reconciler, Heartbeat: monitor,
		MaxCancellations: s.Purchases.MaxCancellations, MaxQueue: maxQueue,
	})
	keys := &keycopy.Copier{Ring: apikey.NewRing(stock.KeyChanges), Source: stock.KeyChanges, Store: orders}
	l.authenticator.Accept(keys.Ring)
	return parts{heartbeat: monitor, keys: keys, Server: &api.Server{
		Seller:        seller,
		Cashier:       payment.Cashier{Orders: orders, Terms: soldTerms, Seller: seller, Reconciler: reconciler},
		Orders:        orders,
		Terms:         soldTerms,
		Vouchers:      stock,
		Limits:        limits,
		Reconciler:    reconciler,
		Waitlists:     waitlists,
		Recalls:       recall.Recalls{Orders: orders, Vouchers: stock},
		Audit:         audit.Auditor{Orders: orders, Ledger: stock}.Queued(),
		Eraser:        erasure.Eraser{Store: orders, Vouchers: stock},
		Feed:          events,
		Refusals:      stats.NewRefusals(orders),
		Webhooks:      webhook.New(store.NewWebhooks(l.pools), events, endpoints, api.WebhookEncoder(soldTerms)),
		Watches:       watch.NewHub(events, orders, soldTerms),
		Authenticator: l.authenticator,
	}}
}
