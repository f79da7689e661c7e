package audit

import (
	"fmt"
	"time"

	"github.com/seckill/seckill/order-svc/internal/erasure"
	"github.com/seckill/seckill/order-svc/internal/order"
)

var wholeVoucher order.Entry

func (r *Report) checkStock() {
	s := r.Stock
	for _, a := range s.Accounts {
		r.checkAccount(a)
	}
	if sum := s.Sum(); sum.Total != s.Total || sum.Remaining != s.Remaining {
		r.add(StockMismatch, wholeVoucher, "the voucher has %d of %d units left, but its variants have %d of %d",
			s.Remaining, s.Total, sum.Remaining, sum.Total)
	}
	if s.Entries != s.Last {
		r.add(LedgerGap, wholeVoucher, "the ledger is numbered up to %d but has %d entries", s.Last, s.Entries)
	}
	if s.SettlementMissing {
		r.add(MissingSettlement, wholeVoucher,
			"the table settlements has no row for voucher %d; its next sale makes one", s.VoucherID)
	}
}

func (r *Report) checkAccount(a *Account) {
	var whose string
	if a.VariantID != 0 {
		whose = fmt.Sprintf("variant %d: ", a.VariantID)
	}
	out := a.Taken - a.Restored
	if out > a.Total {
		r.add(Oversold, wholeVoucher, "%s%d units are out, of a total of %d", whose, out, a.Total)
	}
	if a.Remaining+out != a.Total {
		r.add(StockMismatch, wholeVoucher, "%s%d units remain and %d are out, but the total is %d", whose, a.Remaining, out, a.Total)
	}
	adjusted := a.Initial
	for _, adjustment := range r.Stock.Adjustments {
		if adjustment.VariantID == a.VariantID {
			adjusted += adjustment.Delta
		}
	}
	if adjusted != a.Total {
		r.add(TotalMismatch, wholeVoucher, "%sthe total is %d, but the initial stock and the adjustments come to %d", whose,
			a.Total, adjusted)
	}
}

func (r *Report) count(o order.Order) {
	a := r.Stock.of(o.VariantID)
	a.Live, a.Consumed = a.Live+int64(o.LiveUnits()), a.Consumed+int64(o.ConsumedUnits())
	r.LiveUnits += int64(o.LiveUnits())
	r.ConsumedUnits += int64(o.ConsumedUnits())
	switch {
	case o.LiveUnits() > 0:
		r.LiveOrders++
	case o.ConsumedUnits() > 0:
		r.ConsumedOrders++
	default:
		r.DeadOrders++
	}
}

func (r *Report) checkStray(o order.Order) {
	r.count(o)
	r.add(OrderWithoutEntry, o.Entry, "order %d claims entry %d, which the ledger lacks", o.OrderID, o.Sequence)
}

func (r *Report) checkTerms(o order.Order, entry order.Entry) {
	if o.TermsVersion == 0 { // orders of schema 1 have no version
		entry.TermsVersion = 0
	}
	if erasure.IsAlias(entry.UserID) != erasure.IsAlias(o.UserID) { // one of the two was read before its turn
		entry.UserID, entry.Metadata = o.UserID, o.Metadata
	}
	if price := r.Stock.of(entry.VariantID).Price; o.Entry != entry || o.Price != price {
		r.add(OrderMismatch, o.Entry, "the order has %s, but the ledger has %s", terms(o.Entry, o.Price), terms(entry, price))
	}
}

// checkReturns has the ledger's figure from before the order was read, and from after.
func (r *Report) checkReturns(o order.Order, before, after int32, now time.Time) {
	r.count(o)
	waited := now.Sub(o.UpdateTime)
	if !o.RefundTime.IsZero() {
		waited = now.Sub(o.RefundTime)
	}
	switch {
	case before > o.ReturnedUnits:
		r.add(LiveOrderRestored, o.Entry, "order %d is %s and has given up %d units, but %d went back on sale",
			o.OrderID, o.Status, o.ReturnedUnits, before)
	case after >= o.ReturnedUnits:
	case !o.OwesUnit:
		r.add(UnitNotRestored, o.Entry,
			"order %d is %s, but its unit is neither back on sale nor owed", o.OrderID, o.Status)
	case waited > maxTransit:
		r.add(StuckInTransit, o.Entry, "order %d has owed its unit for %s", o.OrderID, waited.Round(time.Second))
	default:
		r.PendingRestores += int64(o.ReturnedUnits - after)
	}
}

func (r *Report) checkOrderless(entry order.Entry, now time.Time) {
	switch waited := now.Sub(entry.CreateTime); {
	case entry.Sequence <= r.Stock.Settled:
		r.add(MissingOrder, entry, "entry %d is settled, but its order %d is gone", entry.Sequence, entry.OrderID)
	case waited > maxTransit:
		r.add(StuckInTransit, entry,
			"entry %d has waited %s for its order %d", entry.Sequence, waited.Round(time.Second), entry.OrderID)
	default:
		r.PendingOrders += int64(entry.Quantity)
	}
}

func terms(e order.Entry, p order.Price) string {
	return fmt.Sprintf(
		"id %d, user %q, purchase %d, request %q, origin %v, variant %d, quantity %d, unit price %d %q, "+
			"sold %s, due %s, terms %d, born paid %t, %d bytes of metadata",
		e.OrderID, e.UserID, e.PurchaseNumber, e.RequestID, e.Origin, e.VariantID, e.Quantity, p.UnitPrice, p.Currency,
		e.CreateTime.Format(time.RFC3339Nano),
		e.PayDeadline.Format(time.RFC3339Nano), e.TermsVersion, p.PaymentNotNeeded, len(e.Metadata))
}
