package store

import (
	"context"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// maxCounted is where CountOwing stops.
const maxCounted = 2 * mysqldb.Window

// Count returns how many orders are stored in each span, by voucher. No voucher may have two spans.
func (s *Store) Count(ctx context.Context, spans ...order.Span) (map[int64]int64, error) {
	type count struct{ voucherID, orders int64 }
	counts := make(map[int64]int64, len(spans))
	for len(spans) > 0 {
		var args []any
		for rows := int64(0); len(spans) > 0 && rows < mysqldb.Window; spans = spans[1:] {
			rows, args = rows+spans[0].Len(), append(args, spans[0].VoucherID, spans[0].After, spans[0].Through)
		}
		found, err := mysqldb.Query(ctx, s.pools.Background, func(c *count) []any { return []any{&c.voucherID, &c.orders} },
			"SELECT voucher_id, COUNT(*) FROM orders FORCE INDEX (PRIMARY) WHERE FALSE"+
				strings.Repeat(" OR voucher_id = ? AND seq > ? AND seq <= ?", len(args)/3)+" GROUP BY voucher_id", args...)
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			counts[c.voucherID] = c.orders
		}
	}
	return counts, nil
}

// DueOrder is an order that a job has to attend to.
type DueOrder struct {
	VoucherID, OrderID int64

	status   order.Status
	deadline time.Time
	sequence int64
}

// OrderIDs returns the ids of due orders.
func OrderIDs(due []DueOrder) []int64 {
	return wire.Each(due, func(d DueOrder) int64 { return d.OrderID })
}

// Backlog lists up to limit due orders that follow another, oldest first. The zero DueOrder is before all.
type Backlog func(ctx context.Context, after DueOrder, exceptVouchers []int64, limit int) ([]DueOrder, error)

var unpaid = mysqldb.If(true, "owes_unit = FALSE AND status = ?", order.Unpaid)

// Overdue is the [Backlog] of unpaid orders whose deadline has come. It is empty during an outage, which would spare them.
func (s *Store) Overdue(ctx context.Context, after DueOrder, exceptVouchers []int64, limit int) ([]DueOrder, error) {
	overdue := mysqldb.If(true,
		"pay_deadline <= NOW(6) AND (SELECT COUNT(*) FROM heartbeat WHERE beat_time < NOW(6) - INTERVAL ? MICROSECOND) = 0",
		MinOutage.Microseconds())
	return s.backlog(ctx, mysqldb.All(unpaid, overdue), after, exceptVouchers, limit)
}

// DueBefore lists, as a [Backlog] does, the unpaid orders whose deadline is before a time.
func (s *Store) DueBefore(ctx context.Context, t time.Time, after DueOrder, limit int) ([]DueOrder, error) {
	return s.backlog(ctx, mysqldb.All(unpaid, mysqldb.If(true, "pay_deadline < ?", t)), after, nil, limit)
}

var owing = mysqldb.If(true, "owes_unit = TRUE AND status IN (?, ?)", order.Cancelled, order.Refunded)

// Owing is the [Backlog] of dead orders that owe their unit.
func (s *Store) Owing(ctx context.Context, after DueOrder, exceptVouchers []int64, limit int) ([]DueOrder, error) {
	return s.backlog(ctx, owing, after, exceptVouchers, limit)
}

// CountOwing returns how many dead orders owe their unit, up to 10,000.
func (s *Store) CountOwing(ctx context.Context) (int, error) {
	return orders("by_chore", owing).Count(ctx, s.pools.Background, maxCounted)
}

func (s *Store) backlog(ctx context.Context, kind mysqldb.Where, after DueOrder, exceptVouchers []int64, limit int) ([]DueOrder, error) {
	walk := mysqldb.Walk[DueOrder]{
		Range: orders("by_chore", kind), Key: []string{"status", "pay_deadline", "voucher_id", "seq"},
		Columns: "status, pay_deadline, voucher_id, seq, id",
		Fields:  func(c *DueOrder) []any { return []any{&c.status, &c.deadline, &c.VoucherID, &c.sequence, &c.OrderID} },
	}
	if len(exceptVouchers) > 0 {
		walk.Filter = mysqldb.If(true, "voucher_id NOT IN ("+mysqldb.Repeat("?", len(exceptVouchers))+")", mysqldb.Args(exceptVouchers)...)
	}
	var place mysqldb.Place
	if after.OrderID != 0 {
		place = mysqldb.Place{after.status, after.deadline, after.VoucherID, after.sequence}
	}
	return walk.Page(ctx, s.pools.Background, place, limit)
}
