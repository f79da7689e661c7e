// Package audit compares a voucher's stock, ledger, orders and money.
//
// It takes no lock, so a sale moves on between its reads. It can still tell
// work in flight from damage because every fact moves one way: an entry comes
// before its order, an order gives a unit up before that is restored, and a limit only
// rises. Each comparison reads its two sides in the order that makes this tell.
package audit

import (
	"context"
	"slices"
	"time"

	"github.com/seckill/seckill/order-svc/internal/order"
)

// maxTransit is how long a unit may be between stock and an order, in either direction.
const maxTransit = 10 * time.Second

// Orders is the order database.
type Orders interface {
	LastSequence(ctx context.Context, voucherID int64) (int64, error)
	InSpan(ctx context.Context, span order.Span) (orders []order.Order, now time.Time, err error)
	// MoneyOf returns the orders' payments, and the refunds of those that were refused, as of one instant.
	MoneyOf(ctx context.Context, orderIDs []int64) (payments []order.RecordedPayment, refusals []order.Refund, err error)
}

// Ledger is voucher-svc.
type Ledger interface {
	Summarize(ctx context.Context, voucherID int64) (Stock, error)
	EntriesToAudit(ctx context.Context, span order.Span) (order.LedgerPage, error)
}

// Auditor audits vouchers.
type Auditor struct {
	Orders Orders
	Ledger Ledger
}

// Audit reads all of a voucher's ledger and orders, a page at a time, newest first.
func (a Auditor) Audit(ctx context.Context, voucherID int64) (*Report, error) {
	// This comes before the summary, whose last entry can only have grown since.
	lastOrder, err := a.Orders.LastSequence(ctx, voucherID)
	if err != nil {
		return nil, err
	}
	stock, err := a.Ledger.Summarize(ctx, voucherID)
	if err != nil {
		return nil, err
	}

	report := &Report{Stock: stock, repeatBuyers: repeatBuyers{}}
	for beyond := (order.Span{VoucherID: voucherID, After: stock.Last, Through: lastOrder}); beyond.Len() > 0; {
		orders, _, err := a.Orders.InSpan(ctx, beyond)
		if err != nil {
			return nil, err
		}
		beyond.After = beyond.Through
		for _, o := range orders {
			report.checkStray(o)
			report.tally(o)
			beyond.After = o.Sequence
		}
	}
	for _, span := range slices.Backward(slices.Collect(order.Span{VoucherID: voucherID, Through: stock.Last}.Pages)) {
		if err := a.compare(ctx, span, report); err != nil {
			return nil, err
		}
	}
	for userID := range report.repeatBuyers { // their first order is missing
		report.checkUser(userID)
	}
	report.checkStock()
	return report, nil
}

func (a Auditor) compare(ctx context.Context, span order.Span, report *Report) error {
	before, err := a.Ledger.EntriesToAudit(ctx, span)
	if err != nil {
		return err
	}
	orders, now, err := a.Orders.InSpan(ctx, span)
	if err != nil {
		return err
	}
	// A unit may have been restored between those two reads, so its absence needs a second look.
	after := before
	if slices.ContainsFunc(orders, func(o order.Order) bool { return before.Returned[o.Sequence] < o.ReturnedUnits }) {
		if after, err = a.Ledger.EntriesToAudit(ctx, span); err != nil {
			return err
		}
	}

	unmatched := make(map[int64]order.Entry, len(before.Entries))
	for _, entry := range before.Entries {
		unmatched[entry.Sequence] = entry
	}
	for _, o := range slices.Backward(orders) {
		report.tally(o)
		entry, found := unmatched[o.Sequence]
		delete(unmatched, o.Sequence)
		if found {
			report.checkTerms(o, entry)
			report.checkReturns(o, before.Returned[o.Sequence], after.Returned[o.Sequence], now)
		} else {
			report.checkStray(o)
		}
	}
	for _, entry := range before.Entries {
		if _, orderless := unmatched[entry.Sequence]; orderless {
			report.checkOrderless(entry, before.Now)
		}
	}
	return a.checkMoney(ctx, orders, report)
}
