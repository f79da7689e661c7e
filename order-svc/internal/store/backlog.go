package store

import (
	"context"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

const (
	// maxCounted is where CountOwing stops.
	maxCounted = 2 * mysqldb.Window
	// spansPerStatement is low because MySQL tries a statement's spans one by one on each row that it reads.
	spansPerStatement = 50
)

var (
	unpaid  = mysqldb.Cond("owes_unit = FALSE AND status = ?", order.Unpaid)
	overdue = mysqldb.All(unpaid, mysqldb.Cond("deadline_us <= "+mysqldb.NowMicros))
	// No unpaid order owes. Given a list of their statuses, MySQL would scan the whole index for a walk's edge.
	owing = mysqldb.Cond("owes_unit = TRUE AND status >= ?", order.Paid)
)

// Work is what awaits the jobs in the order database.
type Work struct{ Overdue, Owing, Unpublished, Recalls, Uncounted, Erasures bool }

// FindWork is all that an idle order-svc asks for, so it is one statement.
func (s *Store) FindWork(ctx context.Context) (Work, error) {
	fields := func(w *Work) []any {
		return []any{&w.Overdue, &w.Owing, &w.Unpublished, &w.Recalls, &w.Uncounted, &w.Erasures}
	}
	return mysqldb.QueryOne(ctx, s.pools.Background, nil, fields, `SELECT
		EXISTS (SELECT 1 FROM orders FORCE INDEX (by_status) WHERE TRUE`+overdue.SQL+`),
		EXISTS (SELECT 1 FROM orders FORCE INDEX (by_status) WHERE TRUE`+owing.SQL+`),
		EXISTS (SELECT 1 FROM waiting_runs),
		EXISTS (SELECT 1 FROM recall_sweeps FORCE INDEX (by_done) WHERE done = FALSE),
		EXISTS (SELECT 1 FROM uncounted_sales),
		EXISTS (SELECT 1 FROM erasures WHERE due_time <= NOW(6))`, mysqldb.All(overdue, owing).Args...)
}

// Count returns how many orders are stored in each span, by voucher. No voucher may have two spans.
func (s *Store) Count(ctx context.Context, spans ...order.Span) (map[int64]int64, error) {
	type count struct{ voucherID, orders int64 }
	counts := make(map[int64]int64, len(spans))
	for _, where := range inSpans(spans) {
		found, err := mysqldb.Query(ctx, s.pools.Background,
			func(c *count) []any { return []any{&c.voucherID, &c.orders} },
			"SELECT voucher_id, COUNT(*) FROM orders FORCE INDEX (PRIMARY) WHERE TRUE"+where.SQL+" GROUP BY voucher_id",
			where.Args...)
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			counts[c.voucherID] += c.orders
		}
	}
	return counts, nil
}

// inSpans returns conditions that together cover the spans, each within what one statement may read.
func inSpans(spans []order.Span) (conditions []mysqldb.Where) {
	var pages []order.Span
	for _, span := range spans {
		pages = slices.AppendSeq(pages, span.Pages)
	}
	for len(pages) > 0 {
		n, rows := 0, int64(0)
		for ; n < min(len(pages), spansPerStatement) && rows+pages[n].Len() <= mysqldb.Window; n++ {
			rows += pages[n].Len()
		}
		conditions = append(conditions, mysqldb.AnyOf(pages[:n], "seq > ? AND seq <= ?",
			func(page order.Span) (int64, mysqldb.Row) {
				return page.VoucherID, mysqldb.Row{page.After, page.Through}
			}))
		pages = pages[n:]
	}
	return conditions
}

// Overdue returns the oldest unpaid orders whose deadline has come.
// During an outage, which would spare them, it has none.
func (s *Store) Overdue(ctx context.Context, exceptVouchers []int64, limit int) ([]order.Due, error) {
	beating := mysqldb.Cond("(SELECT COUNT(*) FROM heartbeat WHERE beat_time < NOW(6) - INTERVAL ? MICROSECOND) = 0",
		order.MinOutage.Microseconds())
	return dueOrders(mysqldb.All(overdue, beating), exceptVouchers).Page(ctx, s.pools.Background, nil, limit)
}

// Owing returns the oldest orders that owe units.
func (s *Store) Owing(ctx context.Context, exceptVouchers []int64, limit int) ([]order.Due, error) {
	walk := dueOrders(owing, exceptVouchers)
	walk.Columns = "voucher_id, seq, id, returned_units"
	walk.Fields = func(d *order.Due) []any { return []any{&d.VoucherID, &d.Sequence, &d.OrderID, &d.ReturnedUnits} }
	return walk.Page(ctx, s.pools.Background, nil, limit)
}

// CountOwing returns how many orders owe units, up to 10,000.
func (s *Store) CountOwing(ctx context.Context) (int, error) {
	return orders("by_status", owing).Count(ctx, s.pools.Background, maxCounted)
}

// DueBefore returns the unpaid orders whose deadline is before a time, from after one of them or the zero Due.
func (s *Store) DueBefore(ctx context.Context, t time.Time, after order.Due, limit int) ([]order.Due, error) {
	var place mysqldb.Place
	if after.OrderID != 0 {
		place = mysqldb.Place{order.Unpaid, after.Deadline.UnixMicro(), after.VoucherID, after.Sequence}
	}
	return dueOrders(mysqldb.All(unpaid, mysqldb.Cond("deadline_us < ?", t.UnixMicro())), nil).Page(ctx,
		s.pools.Background, place, limit)
}

func dueOrders(kind mysqldb.Where, exceptVouchers []int64) mysqldb.Walk[order.Due] {
	return mysqldb.Walk[order.Due]{
		Range:   orders("by_status", kind),
		Key:     []string{"status", "deadline_us", "voucher_id", "seq"},
		Filter:  mysqldb.If(len(exceptVouchers) > 0, "voucher_id NOT IN (?)", exceptVouchers),
		Columns: "voucher_id, seq, id, deadline_us",
		Fields:  func(d *order.Due) []any { return []any{&d.VoucherID, &d.Sequence, &d.OrderID, (*micros)(&d.Deadline)} },
	}
}
