// Package storetest gives tests a feed on a real database, whose jobs they run by hand.
package storetest

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/order-svc/internal/store/migrations"
)

// Price is that of every order.
const Price = 800

// Shop stands in for the seller, the reconciler and voucher-svc.
type Shop struct {
	*store.Feed
	Orders *store.Store
	Pools  mysqldb.Pools
	DB     *sql.DB

	t       *testing.T
	ledgers map[int64]order.Position
}

// Open returns a Shop without orders.
func Open(t *testing.T) *Shop {
	s := &Shop{t: t, ledgers: map[int64]order.Position{}}
	s.Pools, s.DB = dbtest.Open(t, migrations.All)
	s.Orders, s.Feed = store.New(s.Pools), store.NewFeed(s.Pools)
	return s
}

// Recount counts a sale as the job does.
func (s *Shop) Recount(ctx context.Context, voucherID int64) error {
	return s.Feed.Recount(ctx, voucherID, s.ledgers[voucherID].Settled)
}

// Sell stores a voucher's next orders, and returns them as a span. An order's id is 100,000×voucher + sequence.
func (s *Shop) Sell(voucherID int64, orders int) order.Span {
	p := s.ledgers[voucherID]
	span := order.Span{VoucherID: voucherID, After: p.Last, Through: p.Last + int64(orders)}
	s.ledgers[voucherID] = order.Position{VoucherID: voucherID, Settled: p.Settled, Last: span.Through}
	terms := order.Terms{TermsKey: order.TermsKey{VoucherID: voucherID}, Price: order.Price{UnitPrice: Price, Currency: "EUR"}}
	require.NoError(s.t, s.Orders.TermsForSale().Save(s.t.Context(), terms))
	for page := range span.Pages {
		var orders []order.Order
		for sequence := page.After + 1; sequence <= page.Through; sequence++ {
			now := time.Now().UTC().Truncate(time.Microsecond)
			orders = append(orders, order.New(order.Entry{
				Buyer:    order.Buyer{VoucherID: voucherID, UserID: fmt.Sprint("user-", sequence)},
				Sequence: sequence, PurchaseNumber: 1,
				OrderID: 100_000*voucherID + sequence, RequestID: "click", Quantity: 1,
				CreateTime: now, PayDeadline: now.Add(time.Hour),
			}, terms.Price))
		}
		_, err := s.Orders.SaveAll(s.t.Context(), orders)
		require.NoError(s.t, err)
	}
	return span
}

// Settle publishes a span as the reconciler does.
func (s *Shop) Settle(span order.Span) {
	require.NoError(s.t, s.PublishPlaced(s.t.Context(), []order.Span{span}))
	s.SettleUntold(span)
}

// SettleUntold settles a span with no events, as schema 1 has its orders.
func (s *Shop) SettleUntold(span order.Span) {
	s.ledgers[span.VoucherID] = order.Position{
		VoucherID: span.VoucherID, Settled: span.Through, Last: s.ledgers[span.VoucherID].Last,
	}
}

// Change takes steps on an order, as the system.
func (s *Shop) Change(id int64, steps ...order.Step) {
	for _, step := range steps {
		_, err := s.Orders.Change(s.t.Context(), id, order.TheSystem, step)
		require.NoError(s.t, err)
	}
}

// Publish runs the job until it has nothing to do.
func (s *Shop) Publish() {
	for more := true; more; {
		var err error
		more, err = s.PublishChanges(s.t.Context())
		require.NoError(s.t, err)
	}
}

// Exec runs a statement that must succeed.
func (s *Shop) Exec(statement string, args ...any) {
	_, err := s.DB.ExecContext(s.t.Context(), statement, args...)
	require.NoError(s.t, err)
}
