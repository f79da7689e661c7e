package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// everyone is the user of a mark that recalls a whole sale.
const everyone = ""

// markRecalled waits for the changes of a voucher's orders that are under way. Every later one takes back the orders of
// these users or, given none, of everyone.
func markRecalled(ctx context.Context, tx mysqldb.Session, voucherID int64, userIDs []string, r order.Recall) error {
	if _, err := mysqldb.Exec(ctx, tx,
		"INSERT INTO sale_locks (voucher_id, has_marks) VALUES (?, TRUE) ON DUPLICATE KEY UPDATE has_marks = TRUE",
		voucherID); err != nil {
		return err
	}
	if len(userIDs) == 0 {
		userIDs = []string{everyone}
	}
	rows := xslices.Map(userIDs, func(userID string) mysqldb.Row {
		return mysqldb.Row{voucherID, userID, r.Why, r.RequestID, r.Actor, r.AlreadySent}
	})
	_, err := mysqldb.InsertRows(ctx, tx,
		"recall_marks (voucher_id, user_id, cause, request_id, actor, already_sent)", rows, "user_id = user_id")
	return err
}

// noteRecalls gives the locked orders their recalls, and drops those whose sale's row it cannot have.
// A recall can be newer than the orders' locks, so finding one moves now on: nothing is dated before its cause.
func noteRecalls(ctx context.Context, tx mysqldb.Session, m txMode, locked map[int64]order.Order, now *time.Time) error {
	if m.forJob || len(locked) == 0 {
		return nil
	}
	hasMarks, err := shareSales(ctx, tx, m, locked)
	if err != nil {
		return err
	}
	var buyers []order.Buyer
	for id, o := range locked {
		if marked, held := hasMarks[o.VoucherID]; !held {
			delete(locked, id)
		} else if marked {
			buyers = append(buyers, o.Buyer)
		}
	}
	if len(buyers) == 0 {
		return nil
	}
	recalls, err := readMarks(ctx, tx, buyers, now)
	for id, o := range locked {
		o.Recall = cmp.Or(recalls[order.Buyer{VoucherID: o.VoucherID, UserID: everyone}], recalls[o.Buyer])
		locked[id] = o
	}
	return err
}

// shareSales holds the orders' sales against a recall until the transaction ends.
func shareSales(
	ctx context.Context, tx mysqldb.Session, m txMode, orders map[int64]order.Order,
) (hasMarks map[int64]bool, err error) {
	voucherIDs := map[int64]bool{}
	for _, o := range orders {
		voucherIDs[o.VoucherID] = true
	}
	ids := slices.Sorted(maps.Keys(voucherIDs))
	if m.waits { // a row that does not exist cannot be locked; IGNORE takes only a shared lock on one that does
		for _, id := range ids {
			if _, err := mysqldb.Exec(ctx, tx, "INSERT IGNORE INTO sale_locks (voucher_id) VALUES (?)", id); err != nil {
				return nil, err
			}
		}
	}
	type sale struct {
		voucherID int64
		hasMarks  bool
	}
	sales, err := mysqldb.Query(ctx, tx, func(s *sale) []any { return []any{&s.voucherID, &s.hasMarks} },
		"SELECT voucher_id, has_marks FROM sale_locks FORCE INDEX (PRIMARY) WHERE voucher_id IN (?)"+mysqldb.ForShare+
			m.ifLocked(), ids)
	hasMarks = make(map[int64]bool, len(sales))
	for _, s := range sales {
		hasMarks[s.voucherID] = s.hasMarks
	}
	return hasMarks, err
}

func readMarks(ctx context.Context, tx mysqldb.Session, buyers []order.Buyer, now *time.Time) (map[order.Buyer]*order.Recall, error) {
	type mark struct {
		order.Buyer
		order.Recall
	}
	theirs := mysqldb.AnyOf(buyers, "user_id IN (?, ?)",
		func(b order.Buyer) (int64, mysqldb.Row) { return b.VoucherID, mysqldb.Row{everyone, b.UserID} })
	marks, err := mysqldb.Query(ctx, tx,
		func(m *mark) []any {
			return []any{&m.VoucherID, &m.UserID, &m.Why, &m.RequestID, &m.Actor, &m.AlreadySent, now}
		},
		"SELECT voucher_id, user_id, cause, request_id, actor, already_sent, SYSDATE(6) FROM recall_marks FORCE INDEX (PRIMARY) WHERE TRUE"+
			theirs.SQL, theirs.Args...)
	recalls := make(map[order.Buyer]*order.Recall, len(marks))
	for _, m := range marks {
		recalls[m.Buyer] = &m.Recall
	}
	return recalls, err
}

// Recallable returns the first 1,000 orders in a span that a recall of these users, or of everyone, would take back.
func (s *Store) Recallable(ctx context.Context, span order.Span, userIDs []string) ([]order.Due, error) {
	where := mysqldb.All(
		mysqldb.Cond("voucher_id = ? AND seq > ? AND seq <= ?", span.VoucherID, span.After, span.Through),
		mysqldb.Cond("status IN (?, ?, ?)", order.Unpaid, order.Paid, order.Refunding),
		mysqldb.If(len(userIDs) > 0, "user_id IN (?)", userIDs),
	)
	return mysqldb.Query(ctx, s.pools.Background, func(d *order.Due) []any { return []any{&d.Sequence, &d.OrderID} },
		"SELECT seq, id FROM orders FORCE INDEX (PRIMARY) WHERE TRUE"+where.SQL+" ORDER BY seq LIMIT 1000",
		where.Args...)
}

// BuyersAmong returns those of the users who have an order of a voucher.
func (s *Store) BuyersAmong(ctx context.Context, voucherID int64, userIDs []string) ([]string, error) {
	return mysqldb.Query(ctx, s.pools.Scans, mysqldb.Column[string],
		"SELECT DISTINCT user_id FROM orders FORCE INDEX (by_buyer) "+
			"WHERE voucher_id = ? AND user_id IN (?)", voucherID, userIDs)
}
