package textbook

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/lock"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	dsnVariable      = "SECKILL_TEXTBOOK_DSN"
	mysqlConnections = 20 // as the real services have
	redisConnections = 64
	redisTimeout     = 10 * time.Second
)

// allowPings keeps the connections of pkg/client, whose keepalive gRPC would take for abuse.
var allowPings = grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second})

// Command is `seckillctl textbook`, which runs one process of a pair. [Start] calls it.
type Command struct {
	Voucher voucherCommand `cmd:"" help:"Serve CreateVoucher, GetVoucher and DecrementStock."`
	Order   orderCommand   `cmd:"" help:"Serve PlaceOrder."`

	EmptyHandler emptyHandlerCommand `cmd:"" help:"Answer every HTTP request with nothing."`
}

// processFlags are common to both services.
type processFlags struct {
	Technique  Technique `required:"" help:"How the sale is guarded, such as redsync."`
	Port       int       `required:"" help:"The loopback port to listen on."`
	DSN        string    `name:"mysql-dsn" env:"SECKILL_TEXTBOOK_DSN" required:"" help:"A database for this service's one table."`
	RedisAddrs []string  `required:"" placeholder:"HOST:PORT" help:"Independent Redis servers. Only the redsync technique uses more than the first."`
	Director   string    `placeholder:"URL" help:"Where staged calls report their steps."`
}

type voucherCommand struct {
	Flags processFlags `embed:""`
}

func (c *voucherCommand) Run(ctx context.Context) error {
	db, nodes, err := c.Flags.connect(ctx, vouchersTable)
	if err != nil {
		return err
	}
	server := grpc.NewServer(allowPings)
	voucherv1.RegisterVoucherServiceServer(server, &voucherService{
		technique: c.Flags.Technique, director: directorURL(c.Flags.Director), db: mysqldb.NewPool(db), redis: nodes[0],
	})
	return c.Flags.serve(ctx, server)
}

type orderCommand struct {
	Flags        processFlags  `embed:""`
	VoucherAddrs []string      `required:"" placeholder:"HOST:PORT" help:"The textbook's voucher service."`
	Lease        time.Duration `default:"1m" help:"How long a lock in Redis lasts."`
}

func (c *orderCommand) Run(ctx context.Context) error {
	if c.Lease < lock.MinLease {
		return fmt.Errorf("--lease must be at least %v", lock.MinLease)
	}
	db, nodes, err := c.Flags.connect(ctx, ordersTable)
	if err != nil {
		return err
	}
	vouchers, err := client.Dial(client.Config{Addrs: c.VoucherAddrs})
	if err != nil {
		return err
	}
	var pools []redsyncredis.Pool
	for _, node := range nodes {
		pools = append(pools, goredis.NewPool(node))
	}
	server := grpc.NewServer(allowPings)
	orderv1.RegisterOrderServiceServer(server, &orderService{
		recipe: recipes[c.Flags.Technique], director: directorURL(c.Flags.Director),
		db: mysqldb.NewPool(db), vouchers: voucherv1.NewVoucherServiceClient(vouchers),
		redis: nodes[0], redsync: redsync.New(pools...), nodes: len(nodes),
		locker: lock.NewRedis(nodes[0], lock.WithTimeout(redisTimeout)), lease: c.Lease,
	})
	return c.Flags.serve(ctx, server)
}

// connect opens pools that last as long as the process, and makes the service's table.
func (f processFlags) connect(ctx context.Context, table string) (*sql.DB, []*redis.Client, error) {
	var nodes []*redis.Client
	for _, addr := range f.RedisAddrs {
		nodes = append(nodes,
			redis.NewClient(&redis.Options{Addr: addr, PoolSize: redisConnections, PoolTimeout: redisTimeout}))
	}
	if len(nodes) == 0 {
		return nil, nil, errors.New("--redis-addrs needs an address")
	}
	db, err := mysqldb.Open(mysqldb.Config{DSN: f.DSN, MaxConnections: mysqlConnections})
	if err != nil {
		return nil, nil, err
	}
	_, err = db.ExecContext(ctx, table)
	return db, nodes, err
}

func (f processFlags) serve(ctx context.Context, server *grpc.Server) error {
	listener, err := net.Listen("tcp", process.Addr(f.Port))
	if err != nil {
		return err
	}
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	defer context.AfterFunc(ctx, server.Stop)()
	return server.Serve(listener)
}
