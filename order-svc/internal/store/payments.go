package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
)

const paymentColumns = "voucher_id, order_id, version, payment_ref, state, pay_type, amount, currency, refusal, cause, create_time, turn"

func paymentFields(p *order.RecordedPayment) []any {
	return []any{
		&p.VoucherID, &p.OrderID, &p.Version, &p.Ref, &p.State, &p.Type, &p.Amount, &p.Currency, &p.Reason, &p.Cause,
		(*optionalTime)(&p.Time), &p.Turn,
	}
}

func paymentRow(o *order.Order) mysqldb.Row {
	p, discount, surcharge := o.Reference, o.Discount, o.Surcharge
	if p.State != order.Matched {
		discount, surcharge = 0, 0
	}
	return mysqldb.Row{
		p.VoucherID, p.OrderID, p.Version, p.Ref, p.State, p.Type, p.Amount, p.Currency, p.Reason, p.Cause, p.Time, p.Turn,
		discount, surcharge,
	}
}

// referenceRows are a reference's rows: at most one on each shard.
type referenceRows []order.RecordedPayment

func readReferences(ctx context.Context, session mysqldb.Session, refs ...string) (map[string]referenceRows, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	found, err := mysqldb.Query(ctx, session, paymentFields,
		"SELECT "+paymentColumns+" FROM payments FORCE INDEX (by_ref) WHERE payment_ref IN (?)", refs)
	byRef := make(map[string]referenceRows, len(found))
	for _, p := range found {
		byRef[p.Ref] = append(byRef[p.Ref], p)
	}
	return byRef, err
}

// current returns the row that counts, or nil.
func (rows referenceRows) current() (current *order.RecordedPayment) {
	for i, p := range rows {
		switch {
		case p.IsDecided():
			return &rows[i]
		case p.State == order.Unmatched && (current == nil || p.Turn > current.Turn):
			current = &rows[i]
		}
	}
	return current
}

// yieldTo reports whether a step's record may replace them: its turn is not over, and it has missed no other order's.
func (rows referenceRows) yieldTo(o *outcome) bool {
	return !slices.ContainsFunc(rows, func(p order.RecordedPayment) bool {
		missed := p.IsDecided() || p.State == order.Unmatched && o.before.Reference == nil
		return p.Turn > o.after.Reference.Turn || missed && p.OrderID != o.after.OrderID
	})
}

// Payment implements payment.Orders.
func (s *Store) Payment(ctx context.Context, ref string) (order.RecordedPayment, error) {
	rows, err := readReferences(ctx, s.saleWaits, ref)
	return *cmp.Or(rows[ref].current(), &order.RecordedPayment{}), err
}

func referencesOf(paying []change) []string {
	return xslices.Map(paying, func(c change) string { return c.ref })
}

// noteReferences gives each locked order the record of the payment that its first change is about.
func noteReferences(ctx context.Context, tx mysqldb.Session, changes, paying []change, locked map[int64]order.Order) error {
	known, err := readReferences(ctx, tx, referencesOf(paying)...)
	if len(known) == 0 {
		return err
	}
	for _, c := range slices.Backward(changes) {
		if o, found := locked[c.orderID]; found {
			o.Reference = known[c.ref].current()
			locked[c.orderID] = o
		}
	}
	return err
}

const (
	newPayments    = "payments (" + paymentColumns + ", discount, surcharge)"
	replacePayment = `voucher_id = VALUES(voucher_id), order_id = VALUES(order_id), version = VALUES(version), state = VALUES(state),
		pay_type = VALUES(pay_type), amount = VALUES(amount), currency = VALUES(currency), refusal = VALUES(refusal), cause = VALUES(cause),
		create_time = VALUES(create_time), turn = VALUES(turn), discount = VALUES(discount), surcharge = VALUES(surcharge)`
)

// recordPayments stores the payments that steps have decided or listed. The key by_ref gives each reference one outcome:
// where another step has got in first, this takes its step back and lets the others stand.
func recordPayments(ctx context.Context, tx mysqldb.Session, outcomes []outcome, turns turns) error {
	var recording []*outcome
	var refs []string
	var rows []mysqldb.Row
	for i := range outcomes {
		o := &outcomes[i]
		p := o.after.Reference
		if p == o.before.Reference {
			continue
		}
		var held bool
		if p.Turn, held = turns.of(p); !held {
			o.takeBack(turns[p.Ref])
			continue
		}
		recording, refs, rows = append(recording, o), append(refs, p.Ref), append(rows, paymentRow(&o.after))
	}
	// This locks the rows that are there already.
	recorded, err := mysqldb.InsertRows(ctx, tx, newPayments, rows, "state = state")
	if err != nil || recorded == int64(len(rows)) {
		return err
	}
	stored, err := readReferences(ctx, tx, refs...)
	if err != nil {
		return err
	}
	var replacing []mysqldb.Row
	for i, o := range recording {
		if !stored[refs[i]].yieldTo(o) {
			o.takeBack(turns[refs[i]])
			continue
		}
		stored[refs[i]], replacing = referenceRows{*o.after.Reference}, append(replacing, rows[i])
	}
	_, err = mysqldb.InsertRows(ctx, tx, newPayments, replacing, replacePayment)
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
