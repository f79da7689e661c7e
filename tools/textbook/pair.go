package textbook

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/pkg/client"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Config describes a pair. The databases must not be the real services', whose tables have the same names.
type Config struct {
	Program              string // the seckillctl binary
	Dir                  string // an existing directory for the logs
	Technique            Technique
	Replicas             int // of the order service; 1 unless set
	OrderDSN, VoucherDSN string
	RedisAddrs           []string      // independent servers; only Redsync uses more than the first
	Lease                time.Duration // of a lock in Redis; a minute unless set
	Director             string        // the URL that staged calls report to; if empty, no call pauses
}

// Pair is a running voucher service and the order replicas that call it, each a process.
type Pair struct {
	Orders  []*process.Server
	Voucher *process.Server

	cfg      Config
	vouchers *grpc.ClientConn
}

// Start runs a pair and waits until it listens. After an error no process is left.
func Start(ctx context.Context, cfg Config) (*Pair, error) {
	if err := cfg.Technique.Validate(); err != nil {
		return nil, err
	}
	p := &Pair{cfg: cfg, Orders: make([]*process.Server, max(cfg.Replicas, 1))}
	ports := make([]int, 1+len(p.Orders))
	var err error
	for i := range ports {
		if ports[i], err = process.FreePort(); err != nil {
			return nil, err
		}
	}
	if p.Voucher, err = cfg.start(ctx, "voucher", ports[0], cfg.VoucherDSN, "voucher"); err != nil {
		return nil, err
	}
	if p.vouchers, err = client.Dial(client.Config{Addrs: []string{p.Voucher.Addr()}}); err != nil {
		p.Voucher.Kill()
		return nil, err
	}
	var starting errgroup.Group
	for i := range p.Orders {
		starting.Go(func() (err error) {
			p.Orders[i], err = cfg.start(ctx, fmt.Sprint("order-", i+1), ports[i+1], cfg.OrderDSN,
				"order", "--voucher-addrs="+p.Voucher.Addr(), "--lease="+cmp.Or(cfg.Lease, time.Minute).String())
			return err
		})
	}
	if err := starting.Wait(); err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

func (cfg Config) start(
	ctx context.Context, name string, port int, dsn string, args ...string,
) (*process.Server, error) {
	child := process.Config{
		Path: cfg.Program,
		Args: slices.Concat([]string{"textbook"}, args, []string{
			"--technique=" + string(cfg.Technique), "--port=" + strconv.Itoa(port),
			"--redis-addrs=" + strings.Join(cfg.RedisAddrs, ","), "--director=" + cfg.Director,
		}),
		Env: append(os.Environ(), dsnVariable+"="+dsn), // any user can read a process's arguments
		Log: filepath.Join(cfg.Dir, "textbook-"+name+".log"),
	}
	return startListening(ctx, port, child)
}

// Stop ends the processes. The data stays.
func (p *Pair) Stop() {
	for _, replica := range p.Orders {
		if replica != nil {
			replica.Kill()
		}
	}
	_ = p.vouchers.Close()
	p.Voucher.Kill()
}

// OrderAddrs returns where the replicas serve PlaceOrder.
func (p *Pair) OrderAddrs() []string {
	var addrs []string
	for _, replica := range p.Orders {
		addrs = append(addrs, replica.Addr())
	}
	return addrs
}

// CreateVoucher opens a sale and returns its id.
func (p *Pair) CreateVoucher(ctx context.Context, stock int64) (int64, error) {
	created, err := voucherv1.NewVoucherServiceClient(p.vouchers).CreateVoucher(ctx,
		&voucherv1.CreateVoucherRequest{Voucher: &voucherv1.Voucher{TotalStock: stock}})
	return created.GetVoucher().GetId(), err
}

// RemainingStock returns the stored stock, which is negative after an oversell.
func (p *Pair) RemainingStock(ctx context.Context, voucherID int64) (int64, error) {
	found, err := voucherv1.NewVoucherServiceClient(p.vouchers).GetVoucher(ctx,
		&voucherv1.GetVoucherRequest{VoucherId: voucherID})
	return found.GetVoucher().GetRemainingStock(), err
}

// Buyers returns the user of each stored order.
func (p *Pair) Buyers(ctx context.Context, voucherID int64) ([]string, error) {
	if !p.cfg.Technique.sellsFromMySQL() {
		store := redis.NewClient(&redis.Options{Addr: p.cfg.RedisAddrs[0]})
		defer store.Close()
		return store.LRange(ctx, keysOf(voucherID).orders, 0, -1).Result()
	}
	db, err := mysqldb.Open(mysqldb.Config{DSN: p.cfg.OrderDSN, MaxConnections: mysqlConnections})
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return mysqldb.Query(ctx, mysqldb.NewPool(db), mysqldb.Column[string],
		"SELECT user_id FROM orders WHERE voucher_id = ?", voucherID)
}
