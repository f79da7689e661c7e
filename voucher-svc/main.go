// Command voucher-svc owns vouchers, their stock and their sale windows.
package main

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc"

	"github.com/seckill/seckill/internal/apikey"
	"github.com/seckill/seckill/internal/cli"
	"github.com/seckill/seckill/internal/redisdb"
	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/server"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/voucher-svc/internal/api"
	"github.com/seckill/seckill/voucher-svc/internal/beacon"
	"github.com/seckill/seckill/voucher-svc/internal/store"
	"github.com/seckill/seckill/voucher-svc/internal/store/migrations"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
	"github.com/seckill/seckill/voucher-svc/internal/watch"
)

func main() {
	cli.Main[serve](cli.Program{
		Name:        "voucher-svc",
		Description: "Owns vouchers, their stock and their sale windows.",
		Port:        "50051",
		MetricsPort: "9051",
		Migrations:  migrations.All,
	})
}

type serve struct {
	Server   server.Config  `embed:"" group:"Serving"`
	Database cli.Database   `embed:"" group:"MySQL"`
	Beacon   beacon.Config  `embed:"" group:"Draws"`
	Auth     auth.Config    `embed:"" group:"Credentials"`
	Redis    redisdb.Config `embed:"" group:"Redis, for login tokens"`
}

func (s serve) Run(ctx context.Context, program cli.Program) error {
	relays, err := s.Beacon.Relays()
	if err != nil {
		return err
	}
	pools, prepare, err := s.Database.Open(program)
	if err != nil {
		return err
	}
	defer pools.Close()
	var tokenStore redis.UniversalClient
	if s.Redis.URL != "" {
		if tokenStore, err = redisdb.Open(s.Redis); err != nil {
			return err
		}
		defer tokenStore.Close()
	}
	authenticator, err := auth.New(ctx, s.Auth, tokenStore)
	if err != nil {
		return err
	}
	vouchers := store.New(pools, voucher.Defaults{Beacon: len(relays) > 0})
	telemetry.ExportGauge("seckill_draw_overdue_seconds", "How long the oldest draw has waited for a round of drand that is due.",
		func(ctx context.Context) (float64, error) { return beacon.Overdue(ctx, vouchers) })
	hub := watch.NewHub(vouchers.Find)
	keys := apikey.NewRing(vouchers.KeyChanges)
	authenticator.Accept(keys)
	handlers := api.New(vouchers, hub, keys)
	return server.Run(ctx, s.Server, server.Service{
		Register: func(r grpc.ServiceRegistrar) {
			voucherv1.RegisterVoucherServiceServer(r, handlers)
			voucherv1.RegisterInternalServiceServer(r, handlers)
		},
		Rules:         api.Rules,
		Authenticator: authenticator,
		Owners:        handlers.Owners(),
		Prepare: func(ctx context.Context) error {
			if err := prepare(ctx); err != nil {
				return err
			}
			return cli.AwaitDatabase(ctx, func(ctx context.Context) error { return keys.Load(ctx, vouchers.KeyChanges) })
		},
		Background: func(ctx context.Context) {
			var background sync.WaitGroup
			background.Go(func() { hub.Run(ctx) })
			background.Go(func() { relays.Run(ctx, vouchers) })
			background.Go(func() { keys.Follow(ctx, time.Second) })
			background.Wait()
		},
	})
}
