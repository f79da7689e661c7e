package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// everyone is the user of a mark that recalls a whole sale.
const everyone = ""

// MarkRecalled waits for the changes of a voucher's orders that are under way. Every later one takes back the orders of
// these users or, given none, of everyone.
func MarkRecalled(ctx context.Context, tx mysqldb.Session, voucherID int64, userIDs []string, r order.Recall) error {
	if _, err := mysqldb.Exec(ctx, tx, "INSERT INTO sales (voucher_id, has_marks) VALUES (?, TRUE) ON DUPLICATE KEY UPDATE has_marks = TRUE", voucherID); err != nil {
		return err
	}
	if len(userIDs) == 0 {
		userIDs = []string{everyone}
	}
	var args []any
	for _, userID := range userIDs {
		args = append(args, voucherID, userID, r.RequestID, r.Actor)
	}
	_, err := mysqldb.Exec(ctx, tx, "INSERT INTO recall_marks (voucher_id, user_id, request_id, actor) VALUES "+mysqldb.Repeat("(?,?,?,?)", len(userIDs))+
		" ON DUPLICATE KEY UPDATE user_id = user_id", args...)
	return err
}

// noteRecalls gives the locked orders their recalls, and drops those whose sale's row it cannot have.
func noteRecalls(ctx context.Context, tx mysqldb.Session, m txMode, locked map[int64]order.Order) error {
	if m.forJob || len(locked) == 0 {
		return nil
	}
	hasMarks, err := shareSales(ctx, tx, m, locked)
	if err != nil {
		return err
	}
	var buyers []any
	for id, o := range locked {
		if marked, held := hasMarks[o.VoucherID]; !held {
			delete(locked, id)
		} else if marked {
			buyers = append(buyers, o.VoucherID, everyone, o.UserID)
		}
	}
	if len(buyers) == 0 {
		return nil
	}
	recalls, err := readMarks(ctx, tx, buyers)
	for id, o := range locked {
		o.Recall = cmp.Or(recalls[order.Buyer{VoucherID: o.VoucherID, UserID: everyone}], recalls[o.Buyer])
		locked[id] = o
	}
	return err
}

// shareSales holds the orders' sales against a recall until the transaction ends.
func shareSales(ctx context.Context, tx mysqldb.Session, m txMode, orders map[int64]order.Order) (hasMarks map[int64]bool, err error) {
	voucherIDs := map[int64]bool{}
	for _, o := range orders {
		voucherIDs[o.VoucherID] = true
	}
	ids := mysqldb.Args(slices.Sorted(maps.Keys(voucherIDs)))
	if m.waits { // a row that does not exist cannot be locked; IGNORE takes only a shared lock on one that does
		if _, err := mysqldb.Exec(ctx, tx, "INSERT IGNORE INTO sales (voucher_id) VALUES "+mysqldb.Repeat("(?)", len(ids)), ids...); err != nil {
			return nil, err
		}
	}
	type sale struct {
		voucherID int64
		hasMarks  bool
	}
	sales, err := mysqldb.Query(ctx, tx, func(s *sale) []any { return []any{&s.voucherID, &s.hasMarks} },
		"SELECT voucher_id, has_marks FROM sales FORCE INDEX (PRIMARY) WHERE voucher_id IN ("+mysqldb.Repeat("?", len(ids))+")"+mysqldb.ForShare+m.ifLocked(), ids...)
	hasMarks = make(map[int64]bool, len(sales))
	for _, s := range sales {
		hasMarks[s.voucherID] = s.hasMarks
	}
	return hasMarks, err
}

// readMarks takes a voucher and two users for each order.
func readMarks(ctx context.Context, tx mysqldb.Session, buyers []any) (map[order.Buyer]*order.Recall, error) {
	type mark struct {
		order.Buyer
		order.Recall
	}
	marks, err := mysqldb.Query(ctx, tx, func(m *mark) []any { return []any{&m.VoucherID, &m.UserID, &m.RequestID, &m.Actor} },
		"SELECT voucher_id, user_id, request_id, actor FROM recall_marks FORCE INDEX (PRIMARY) WHERE FALSE"+
			strings.Repeat(" OR voucher_id = ? AND user_id IN (?, ?)", len(buyers)/3), buyers...)
	recalls := make(map[order.Buyer]*order.Recall, len(marks))
	for _, m := range marks {
		if m.Why = order.Revoked; m.UserID == everyone {
			m.Why = order.SaleCancelled
		}
		recalls[m.Buyer] = &m.Recall
	}
	return recalls, err
}

// Recallable returns the first 1,000 orders in a span that a recall of these users, or of everyone, would take back.
func (s *Store) Recallable(ctx context.Context, span order.Span, userIDs []string) ([]order.Entry, error) {
	var theirs mysqldb.Where
	if len(userIDs) > 0 {
		theirs = mysqldb.If(true, "user_id IN ("+mysqldb.Repeat("?", len(userIDs))+")", mysqldb.Args(userIDs)...)
	}
	return mysqldb.Query(ctx, s.pools.Background, func(e *order.Entry) []any { return []any{&e.Sequence, &e.OrderID} },
		"SELECT seq, id FROM orders FORCE INDEX (PRIMARY) WHERE voucher_id = ? AND seq > ? AND seq <= ? AND status IN (?, ?, ?)"+theirs.SQL+" ORDER BY seq LIMIT 1000",
		mysqldb.Args(theirs.Args, span.VoucherID, span.After, span.Through, order.Unpaid, order.Paid, order.Refunding)...)
}

// BuyersAmong returns those of the users who have an order of a voucher.
func (s *Store) BuyersAmong(ctx context.Context, voucherID int64, userIDs []string) ([]string, error) {
	return mysqldb.Query(ctx, s.pools.Scans, mysqldb.Column[string], "SELECT DISTINCT user_id FROM orders FORCE INDEX (by_buyer) "+
		"WHERE voucher_id = ? AND user_id IN ("+mysqldb.Repeat("?", len(userIDs))+")", mysqldb.Args(userIDs, voucherID)...)
}
