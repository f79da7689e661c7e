// Package waitlist is order-svc's side of waiting lists and draws. voucher-svc keeps each queue beside its stock;
// this package takes users to it, and turns its offers into orders.
package waitlist

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/order-svc/internal/heartbeat"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/reconcile"
	"github.com/seckill/seckill/order-svc/internal/vouchers"
	"github.com/seckill/seckill/pkg/batch"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const batchTimeout = 5 * time.Second

// Orders is the order database.
type Orders interface {
	Get(ctx context.Context, id int64) (order.Order, error)
	SaveAll(ctx context.Context, orders []order.Order) (int64, error)
}

// Config is what Waitlists works with.
type Config struct {
	Orders     Orders
	Vouchers   *vouchers.Client
	Terms      order.TermsKeeper
	IDs        order.IDs
	Reconciler *reconcile.Reconciler
	Heartbeat  heartbeat.Monitor
	// These two are as for a purchase.
	MaxCancellations, MaxQueue int
}

// Waitlists serves those who wait. Concurrent callers for one voucher share a call to voucher-svc.
type Waitlists struct {
	Config
	changes *batch.Keyed[int64, *voucherv1.QueueChange, *voucherv1.QueueAnswer]
	lookups *batch.Keyed[int64, string, *voucherv1.QueueAnswer]
}

// New returns Waitlists.
func New(config Config) *Waitlists {
	changes, lookups := telemetry.Stage("queue_change", batchTimeout), telemetry.Stage("queue_lookup", batchTimeout)
	changes.MaxQueue, lookups.MaxQueue = config.MaxQueue, config.MaxQueue
	return &Waitlists{
		config, batch.NewKeyed(changes, config.Vouchers.ChangeQueue),
		batch.NewKeyed(lookups, config.Vouchers.FindInQueue),
	}
}

// Join returns the user's entry: a new one, unless they are waiting or have an open offer.
func (w *Waitlists) Join(ctx context.Context, r order.Request) (*voucherv1.WaitlistEntry, error) {
	entry, err := w.join(ctx, r)
	if err == nil && entry.GetVariantId() != r.VariantID {
		return nil, reason.AlreadyWaiting.Errorf("this user has an open offer of another variant: order %d", entry.GetOrderId())
	}
	return entry, err
}

func (w *Waitlists) join(ctx context.Context, r order.Request) (*voucherv1.WaitlistEntry, error) {
	join := func(spentOrderID int64) (*voucherv1.WaitlistEntry, error) {
		return entryOf(w.changes.Do(ctx, r.VoucherID, &voucherv1.QueueChange{
			UserId: r.UserID, VariantId: r.VariantID, Quantity: r.Quantity, PublicOnly: r.PublicOnly, SpentOrderId: spentOrderID,
			MaxCancellations: int32(w.MaxCancellations),
		}))
	}
	// voucher-svc knows only the ledger. Where an order of the user's is in the way, this looks at how it stands.
	entry, err := join(0)
	obstacle := entry.GetOrderId()
	if refusal, known := errors.AsType[*reason.Error](err); known && refusal.Reason == reason.AlreadyOrdered {
		obstacle, _ = strconv.ParseInt(refusal.Metadata["order_id"], 10, 64)
	}
	if obstacle == 0 {
		return entry, err
	}
	switch o, readErr := w.Orders.Get(ctx, obstacle); {
	case reason.Of(readErr) == reason.NotFound: // it is in transit
		return entry, err
	case readErr != nil:
		return nil, readErr
	case o.ReturnedUnits == o.Quantity:
		if err := w.Reconciler.Restore(ctx, o); err != nil {
			return nil, reason.Outage("voucher-svc", err)
		}
	case entry == nil, o.Status == order.Unpaid, o.PaymentNotNeeded && time.Now().Before(o.PayDeadline):
		return entry, err
	}
	return join(entry.GetOrderId())
}

// Leave gives up the user's place: with a ticket, only if it is that one.
func (w *Waitlists) Leave(ctx context.Context, r order.Request, ticket int64) (*voucherv1.WaitlistEntry, error) {
	return entryOf(w.changes.Do(ctx, r.VoucherID, &voucherv1.QueueChange{
		UserId: r.UserID, Leave: true, PublicOnly: r.PublicOnly, VariantId: r.VariantID, Ticket: ticket,
	}))
}

// Find returns the user's latest entry.
// A buyer who has none is not told whether the voucher exists, since it may be hidden.
func (w *Waitlists) Find(ctx context.Context, r order.Request) (*voucherv1.WaitlistEntry, error) {
	entry, err := entryOf(w.lookups.Do(ctx, r.VoucherID, r.UserID))
	if err == nil && r.VariantID != 0 && entry.GetVariantId() != r.VariantID {
		return nil, reason.NotFound.Errorf("this user's latest entry is not for variant %d", r.VariantID)
	}
	if r.PublicOnly && reason.Of(err) == reason.NotFound {
		return nil, reason.NotFound.Errorf("this user has no entry for voucher %d", r.VoucherID)
	}
	return entry, err
}

func entryOf(answer *voucherv1.QueueAnswer, err error) (*voucherv1.WaitlistEntry, error) {
	if answer.GetReason() != "" {
		return nil, &reason.Error{
			Reason: reason.Reason(answer.GetReason()), Message: answer.GetMessage(), Metadata: answer.GetMetadata(),
		}
	}
	return answer.GetEntry(), err
}
