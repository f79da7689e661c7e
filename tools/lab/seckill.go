package lab

import (
	"context"
	"database/sql"
	"path/filepath"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/scrape"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	ordersTable   = seckillOrders + ".orders"
	ledgerTable   = seckillVouchers + ".ledger"
	vouchersTable = seckillVouchers + ".vouchers"
)

// seckillTrial is a sale on the real services.
type seckillTrial struct {
	variant string
	lock    string // order-svc's --lock
	size    size
	staging seckillStaging
}

// seckillScene is what a staging of the real services can act on.
type seckillScene struct {
	*sale
	stack *stack.Stack
	mysql *sql.DB // with no default database, unlike the services' connections
}

func (t seckillTrial) run(ctx context.Context, bench *workbench) (row, error) {
	services, err := stack.Start(ctx, stack.Config{
		Dir: filepath.Join(bench.dir, "seckill"), FreePorts: true,
		OrderReplicas: t.size.replicas, OrderArgs: []string{"--lock=" + t.lock},
		OrderDSN: bench.mysql.DSN(seckillOrders), VoucherDSN: bench.mysql.DSN(seckillVouchers),
	})
	if err != nil {
		return row{}, err
	}
	defer services.Stop()
	mysql, err := sql.Open("mysql", bench.mysql.DSN(""))
	if err != nil {
		return row{}, err
	}
	defer mysql.Close()

	info := services.Info()
	voucherID, err := createVoucher(ctx, info, t.size.stock)
	if err != nil {
		return row{}, err
	}
	sale, err := openSale(ctx, t.size, voucherID, info.OrderAddrs, info.Keys.Backend)
	if err != nil {
		return row{}, err
	}
	defer sale.close()
	return t.play(&seckillScene{sale: sale, stack: services, mysql: mysql})
}

func (t seckillTrial) play(s *seckillScene) (row, error) {
	s.row.Variant, s.row.Staging = t.variant, t.staging.note
	t.staging.play(s)
	s.awaitTransit()
	s.row.Repeats = new(s.repeats())

	buyers, err := mysqldb.Query(s.ctx, mysqldb.NewPool(s.mysql), mysqldb.Column[string],
		"SELECT user_id FROM "+ordersTable+" WHERE voucher_id = ?", s.voucherID)
	s.check(err)
	return s.count(buyers, s.number("SELECT remaining_stock FROM "+vouchersTable+" WHERE id = ?", s.voucherID))
}

func createVoucher(ctx context.Context, info stack.Info, stock int) (int64, error) {
	conn, err := client.Dial(client.Config{Addrs: info.VoucherAddrs, Credential: info.Keys.Admin})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	const length = 24 * time.Hour // neither the sale nor an order may expire during a trial
	created, err := voucherv1.NewVoucherServiceClient(conn).CreateVoucher(ctx,
		&voucherv1.CreateVoucherRequest{Voucher: &voucherv1.Voucher{
			ShopId: 1, Title: "Lab", PayValue: 100, ActualValue: 200, TotalStock: int64(stock),
			EndTime: timestamppb.New(time.Now().Add(length)), PaymentWindow: durationpb.New(length),
		}})
	return created.GetVoucher().GetId(), err
}

func (s *seckillScene) number(query string, args ...any) (n int) {
	s.check(s.mysql.QueryRowContext(s.ctx, query, args...).Scan(&n))
	return n
}

// inTransit counts the units that have left the stock and have no order yet.
func (s *seckillScene) inTransit() int {
	return s.number("SELECT (SELECT COUNT(*) FROM "+ledgerTable+" WHERE voucher_id = ?) - (SELECT COUNT(*) FROM "+
		ordersTable+" WHERE voucher_id = ?)",
		s.voucherID, s.voucherID)
}

// awaitTransit gives the reconciler its time. A unit that is in transit after that counts as lost.
func (s *seckillScene) awaitTransit() {
	start := time.Now()
	s.await("the reconciler", func() bool { return s.inTransit() <= 0 || time.Since(start) > patience/2 })
}

// repeats is voucher-svc's count of the purchases that got past the lock and found their ledger key taken.
func (s *seckillScene) repeats() int {
	count, err := scrape.Of("seckill_ledger_repeats_total").Sum(s.ctx, s.stack.Info().VoucherMetricsAddrs[0])
	s.check(err)
	return int(count)
}
