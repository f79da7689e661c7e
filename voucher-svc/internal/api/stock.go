package api

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/metadata"
	"github.com/seckill/seckill/internal/together"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

var (
	unitsSold = promauto.NewCounter(prometheus.CounterOpts{
		Name: "seckill_units_sold_total", Help: "Units taken from stock."})
	unitsRestored = promauto.NewCounter(prometheus.CounterOpts{
		Name: "seckill_units_restored_total", Help: "Units put back on sale."})
	ledgerRepeats = promauto.NewCounter(prometheus.CounterOpts{
		Name: "seckill_ledger_repeats_total",
		Help: "Purchases that got past the user's lock and found their ledger key taken."})
)

// DecrementStock decides purchases. Concurrent calls share a transaction.
func (s *Server) DecrementStock(
	ctx context.Context, request *voucherv1.DecrementStockRequest,
) (*voucherv1.DecrementStockResponse, error) {
	id, purchases := request.GetVoucherId(), xslices.Map(request.GetPurchases(), purchaseFromProto)
	if err := check.List("purchases", purchases, maxItems); err != nil {
		return nil, err
	}
	for i := range purchases {
		p := &purchases[i]
		p.VoucherID = cmp.Or(p.VoucherID, id)
		if id != 0 && p.VoucherID != id {
			return nil, reason.Invalid("purchases.voucher_id", "differs from the request's")
		}
		if err := cmp.Or(
			check.ID("voucher_id", p.VoucherID),
			check.OptionalID("purchases.replaces_order_id", p.Origin.ID),
			check.Key("purchases.user_id", p.UserID),
			check.Range("purchases.purchase_number", p.PurchaseNumber, 1, math.MaxInt32),
			check.ID("purchases.order_id", p.OrderID),
			check.Key("purchases.request_id", p.RequestID),
			check.Range("purchases.quantity", p.Quantity, 1, math.MaxInt32),
			check.Range("purchases.held_units", p.Held.Units, 0, math.MaxInt32),
			check.Range("the length of purchases.metadata", len(p.Metadata), 0, metadata.MaxPacked),
		); err != nil {
			return nil, err
		}
	}
	results, err := s.decrements.Do(ctx, id, purchases)
	if err != nil {
		return nil, err
	}
	return &voucherv1.DecrementStockResponse{Results: xslices.Map(results, resultToProto)}, nil
}

func (s *Server) decrementTogether(
	ctx context.Context, id int64, calls [][]voucher.Purchase,
) (_ [][]voucher.Result, err error) {
	purchases := slices.Concat(calls...)
	var results []voucher.Result
	if id == 0 {
		results, err = s.store.DecrementFree(ctx, purchases)
	} else {
		results, err = s.store.Decrement(ctx, id, purchases)
	}
	if reason.Of(err) == reason.NotFound {
		results, err = slices.Repeat([]voucher.Result{{Outcome: voucher.RefusedNotFound}}, len(purchases)), nil
	}
	if err != nil {
		return nil, err
	}
	for _, result := range results {
		switch result.Outcome {
		case voucher.Taken:
			unitsSold.Add(float64(result.Entry.Quantity))
		case voucher.AlreadyTaken:
			ledgerRepeats.Inc()
		}
	}
	return together.Split(results, calls), nil
}

// RestoreStock puts units back on sale.
func (s *Server) RestoreStock(
	ctx context.Context, request *voucherv1.RestoreStockRequest,
) (*voucherv1.RestoreStockResponse, error) {
	if err := cmp.Or(
		check.ID("voucher_id", request.GetVoucherId()),
		check.List("returns", request.GetReturns(), maxItems),
	); err != nil {
		return nil, err
	}
	returns := xslices.Map(request.GetReturns(), func(r *voucherv1.Return) voucher.Return {
		return voucher.Return{Sequence: r.GetSequence(), OrderID: r.GetOrderId(), Units: r.GetUnits()}
	})
	restored, err := s.store.Restore(ctx, request.GetVoucherId(), returns)
	if err != nil {
		return nil, err
	}
	unitsRestored.Add(float64(restored))
	return &voucherv1.RestoreStockResponse{RestoredCount: restored}, nil
}

// StopSelling cancels a sale, or bars users from it.
func (s *Server) StopSelling(
	ctx context.Context, request *voucherv1.StopSellingRequest,
) (*voucherv1.StopSellingResponse, error) {
	if request.GetEveryone() {
		stop := s.store.Cancel
		if request.GetLapsed() {
			stop = s.store.HandOverLapse
		}
		last, err := stop(ctx, request.GetVoucherId())
		return &voucherv1.StopSellingResponse{LastSequence: last}, err
	}
	if err := check.Keys("user_ids", request.GetUserIds(), maxItems); err != nil {
		return nil, err
	}
	last, err := s.store.Bar(ctx, request.GetVoucherId(), request.GetUserIds())
	return &voucherv1.StopSellingResponse{LastSequence: last}, err
}

// SnapshotSales returns the state of several sales.
func (s *Server) SnapshotSales(
	ctx context.Context, request *voucherv1.SnapshotSalesRequest,
) (*voucherv1.SnapshotSalesResponse, error) {
	if err := check.List("voucher_ids", request.GetVoucherIds(), maxItems); err != nil {
		return nil, err
	}
	snapshots, err := s.store.Snapshots(ctx, request.GetVoucherIds())
	if err != nil || len(snapshots) == 0 {
		return &voucherv1.SnapshotSalesResponse{}, err
	}
	return &voucherv1.SnapshotSalesResponse{
		Snapshots: xslices.Map(snapshots, snapshotToProto), ServerTime: wire.Timestamp(snapshots[0].Now),
	}, nil
}

func snapshotToProto(s voucher.Snapshot) *voucherv1.SaleSnapshot {
	available := map[variant.ID]int64{}
	for id, c := range s.EachVariant {
		available[id] = c.Available()
	}
	return &voucherv1.SaleSnapshot{
		Position:         positionToProto(s.Position()),
		State:            voucherv1.VoucherState(s.State()),
		BeginTime:        wire.Timestamp(s.BeginTime),
		PerUserLimit:     s.PerUserLimit,
		Hidden:           s.Hidden,
		UnsettledUserIds: s.UnsettledUsers,
		MaxQuantity:      s.MaxQuantity,
		AvailableUnits:   available,
	}
}
