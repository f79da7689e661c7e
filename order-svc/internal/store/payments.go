package store

import (
	"context"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
)

const paymentColumns = "voucher_id, order_id, version, payment_ref, state, pay_type, amount, currency, refusal, cause, create_time"

func paymentFields(p *order.RecordedPayment) []any {
	return []any{
		&p.VoucherID, &p.OrderID, &p.Version, &p.Ref, &p.State, &p.Type, &p.Amount, &p.Currency, &p.Reason, &p.Cause,
		(*optionalTime)(&p.Time),
	}
}

func paymentRow(o *order.Order) mysqldb.Row {
	p, discount, surcharge := o.Reference, o.Discount, o.Surcharge
	if p.State != order.Matched {
		discount, surcharge = 0, 0
	}
	return mysqldb.Row{
		p.VoucherID, p.OrderID, p.Version, p.Ref, p.State, p.Type, p.Amount, p.Currency, p.Reason, p.Cause, p.Time, discount, surcharge,
	}
}

func readPayments(ctx context.Context, session mysqldb.Session, refs []string) (map[string]*order.RecordedPayment, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	found, err := mysqldb.Query(ctx, session, paymentFields,
		"SELECT "+paymentColumns+" FROM payments FORCE INDEX (by_ref) WHERE payment_ref IN (?)", refs)
	byRef := make(map[string]*order.RecordedPayment, len(found))
	for i, p := range found {
		byRef[p.Ref] = &found[i]
	}
	return byRef, err
}

// Payment implements payment.Orders.
func (s *Store) Payment(ctx context.Context, ref string) (order.RecordedPayment, error) {
	return mysqldb.QueryOne(ctx, s.saleWaits, nil, paymentFields, "SELECT "+paymentColumns+" FROM payments WHERE payment_ref = ?", ref)
}

// noteReferences gives each locked order the record of the payment that its first change is about.
func noteReferences(ctx context.Context, tx mysqldb.Session, changes []change, locked map[int64]order.Order) error {
	refs := slices.DeleteFunc(xslices.Map(changes, func(c change) string { return c.ref }), func(ref string) bool { return ref == "" })
	known, err := readPayments(ctx, tx, refs)
	if len(known) == 0 {
		return err
	}
	for _, c := range slices.Backward(changes) {
		if o, found := locked[c.orderID]; found {
			o.Reference = known[c.ref]
			locked[c.orderID] = o
		}
	}
	return err
}

// recordPayments stores the payments that steps have decided or listed. The key by_ref gives each reference one outcome:
// where another step has got in first, this takes its step back and lets the others stand.
func recordPayments(ctx context.Context, tx mysqldb.Session, outcomes []outcome) error {
	var recording []*outcome
	var refs, unmatched []string
	var rows []mysqldb.Row
	for i := range outcomes {
		o := &outcomes[i]
		if o.after.Reference == o.before.Reference {
			continue
		}
		ref := o.after.Reference.Ref
		recording, refs, rows = append(recording, o), append(refs, ref), append(rows, paymentRow(&o.after))
		if o.before.Reference != nil {
			unmatched = append(unmatched, ref)
		}
	}
	if len(unmatched) > 0 {
		_, err := mysqldb.Exec(ctx, tx, "DELETE payments FROM payments FORCE INDEX (by_ref) WHERE payment_ref IN (?) AND state = ?",
			unmatched, order.Unmatched)
		if err != nil {
			return err
		}
	}
	recorded, err := mysqldb.InsertRows(ctx, tx, "payments ("+paymentColumns+", discount, surcharge)", rows, "state = state")
	if err != nil || recorded == int64(len(rows)) {
		return err
	}
	winners, err := readPayments(ctx, tx, refs)
	for _, o := range recording {
		if winner := winners[o.after.Reference.Ref]; winner == nil || winner.OrderID != o.after.OrderID {
			o.after, o.refusal = o.before, errUnrecorded
		}
	}
	return err
}

// Scope narrows a list of refunds or payments. A zero field selects all.
type Scope struct{ VoucherID, OrderID, ShopID int64 }

func (s Scope) where() mysqldb.Where {
	return mysqldb.All(
		mysqldb.If(s.VoucherID != 0, "voucher_id = ?", s.VoucherID),
		mysqldb.If(s.OrderID != 0, "order_id = ?", s.OrderID),
		mysqldb.If(s.ShopID != 0, "voucher_id IN (SELECT t.voucher_id FROM terms t WHERE t.shop_id = ?)", s.ShopID),
	)
}

var unmatchedPayments = mysqldb.Range{Table: "payments", Index: "PRIMARY", Where: mysqldb.Cond("state = ?", order.Unmatched)}

// UnmatchedPayments returns up to limit, by order and then by reference.
func (s *Store) UnmatchedPayments(
	ctx context.Context, scope Scope, afterOrder int64, afterRef string, limit int,
) ([]order.RecordedPayment, error) {
	return mysqldb.Walk[order.RecordedPayment]{
		Range: unmatchedPayments, Key: []string{"order_id", "payment_ref"}, Filter: scope.where(),
		Columns: paymentColumns, Fields: paymentFields,
	}.Page(ctx, s.pools.Scans, mysqldb.Place{afterOrder, afterRef}, limit)
}

// CountUnmatched returns how many payments are unmatched, up to 10,000.
func (s *Store) CountUnmatched(ctx context.Context) (int, error) {
	return unmatchedPayments.Count(ctx, s.pools.Background, maxCounted)
}
