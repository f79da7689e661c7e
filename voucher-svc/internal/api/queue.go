package api

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/draw"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/voucher-svc/internal/store"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
	"github.com/seckill/seckill/voucher-svc/internal/waitlist"
)

// ChangeQueue lets users join and leave.
func (s *Server) ChangeQueue(
	ctx context.Context, request *voucherv1.ChangeQueueRequest,
) (*voucherv1.ChangeQueueResponse, error) {
	changes := xslices.Map(request.GetChanges(), func(c *voucherv1.QueueChange) waitlist.Change {
		return waitlist.Change{
			UserID: c.GetUserId(), Leave: c.GetLeave(), Quantity: max(c.GetQuantity(), 1),
			PublicOnly: c.GetPublicOnly(), VariantID: c.GetVariantId(), SpentOrderID: c.GetSpentOrderId(),
			Ticket: c.GetTicket(), MaxCancellations: c.GetMaxCancellations(),
		}
	})
	if err := check.Keys("changes",
		xslices.Map(changes, func(c waitlist.Change) string { return c.UserID }), maxItems); err != nil {
		return nil, err
	}
	v, answers, err := s.changeQueue(ctx, request.GetVoucherId(), changes)
	if err != nil {
		return nil, err
	}
	told, err := s.tell(ctx, v, answers)
	return &voucherv1.ChangeQueueResponse{Answers: told}, err
}

// changeQueue takes no lock on the row of a voucher that has no queue, since a sale may be running there.
func (s *Server) changeQueue(
	ctx context.Context, id int64, changes []waitlist.Change,
) (voucher.Voucher, []waitlist.Answer, error) {
	seen, err := s.reads.Do(ctx, id)
	switch {
	case err != nil:
		return seen, nil, err
	case seen.ID == 0:
		return seen, nil, voucher.NotFound(id)
	case seen.Admission == voucher.FirstCome:
		if v, answers, err := s.store.AnswerWithoutLock(ctx, id, changes); err != nil || answers != nil {
			return v, answers, err
		}
	}
	return s.store.ChangeQueue(ctx, id, changes)
}

// FindInQueue returns some users' latest entries.
func (s *Server) FindInQueue(
	ctx context.Context, request *voucherv1.FindInQueueRequest,
) (*voucherv1.FindInQueueResponse, error) {
	if err := check.Keys("user_ids", request.GetUserIds(), maxItems); err != nil {
		return nil, err
	}
	v, answers, err := s.store.FindInQueue(ctx, request.GetVoucherId(), request.GetUserIds())
	if err != nil {
		return nil, err
	}
	told, err := s.tell(ctx, v, answers)
	return &voucherv1.FindInQueueResponse{Answers: told}, err
}

func (s *Server) tell(
	ctx context.Context, v voucher.Voucher, answers []waitlist.Answer,
) ([]*voucherv1.QueueAnswer, error) {
	told := make([]*voucherv1.QueueAnswer, len(answers))
	for i, a := range answers {
		if refusal, refused := errors.AsType[*reason.Error](a.Refusal); refused {
			told[i] = &voucherv1.QueueAnswer{
				Reason: string(refusal.Reason), Message: refusal.Message, Metadata: refusal.Metadata,
			}
			continue
		}
		standing, err := s.store.StandingOf(ctx, v, a.Ticket)
		if err != nil {
			return nil, err
		}
		told[i] = &voucherv1.QueueAnswer{Entry: standingToProto(v.ID, standing)}
	}
	return told, nil
}

func standingToProto(voucherID int64, s waitlist.Standing) *voucherv1.WaitlistEntry {
	return &voucherv1.WaitlistEntry{
		VoucherId: voucherID, UserId: s.UserID, VariantId: s.VariantID, Ticket: s.Number,
		State: voucherv1.WaitlistState(s.State), Ahead: s.Ahead,
		OrderId: s.OrderID, Quantity: s.Quantity, JoinTime: wire.Timestamp(s.JoinTime), Rank: s.Rank, Position: s.Place,
	}
}

// ListQueue lists a queue in its order.
func (s *Server) ListQueue(
	ctx context.Context, request *voucherv1.ListQueueRequest,
) (*voucherv1.ListQueueResponse, error) {
	id, after, places := request.GetVoucherId(), request.GetAfterPlace(), int64(request.GetPlaces())
	if err := cmp.Or(
		check.Range("after_place", after, 0, math.MaxInt64-maxItems),
		check.Range("places", places, 1, maxItems),
	); err != nil {
		return nil, err
	}
	standings, next, err := s.store.ListQueue(ctx, id,
		store.QueueFilter{VariantID: request.GetVariantId(), WaitingOnly: request.GetWaitingOnly()},
		store.QueuePlace{VariantID: request.GetAfterVariantId(), Place: after}, places)
	entries := xslices.Map(standings, func(s waitlist.Standing) *voucherv1.WaitlistEntry {
		return standingToProto(id, s)
	})
	response := &voucherv1.ListQueueResponse{Entries: entries}
	if next != nil {
		response.More, response.NextAfterVariantId, response.NextAfterPlace = true, next.VariantID, next.Place
	}
	return response, err
}

// ConsultDraw is the only way out for a seed.
func (s *Server) ConsultDraw(
	ctx context.Context, request *voucherv1.ConsultDrawRequest,
) (_ *voucherv1.ConsultDrawResponse, err error) {
	var v voucher.Voucher
	id := request.GetVoucherId()
	if request.HoldWith != nil {
		published := waitlist.Publication{Value: request.GetHoldWith(), Signature: request.GetBeaconSignature()}
		v, err = s.store.HoldDraw(ctx, id, published, request.ExpectedEntrants)
	} else {
		v, err = s.reads.Do(ctx, id)
	}
	switch {
	case err != nil:
		return nil, err
	case v.ID == 0 || v.Hidden && request.GetPublicOnly():
		return nil, voucher.NotFound(id)
	case v.Admission != voucher.Draw:
		return nil, waitlist.NoDraw(id)
	case request.GetVariantId() != 0 && v.Of(request.GetVariantId()) == nil:
		return nil, variant.Missing(request.GetVariantId())
	}
	d := &voucherv1.Draw{
		VoucherId: id, Commitment: draw.Commitment(v.Seed), Entrants: v.Entrants, Source: v.DrawSource,
		CloseTime: wire.Timestamp(v.BeginTime), BeaconRound: int64(v.BeaconRound()), BeaconSignature: string(v.BeaconSignature),
		VariantEntrants: map[variant.ID]int64{},
	}
	for _, one := range v.Variants {
		d.VariantEntrants[one.ID] = one.Entrants
		if one.ID == request.GetVariantId() {
			d.Entrants = one.Entrants
		}
	}
	if !v.AwaitsDraw() {
		d.Seed, d.PublicValue, d.HoldTime = v.Seed, v.PublicValue, wire.Timestamp(v.DrawTime)
	}
	return &voucherv1.ConsultDrawResponse{Draw: d}, nil
}

// ListDueQueues lists queues that MakeOffers would move.
func (s *Server) ListDueQueues(
	ctx context.Context, _ *voucherv1.ListDueQueuesRequest,
) (*voucherv1.ListDueQueuesResponse, error) {
	due, err := s.store.DueQueues(ctx)
	return &voucherv1.ListDueQueuesResponse{Queues: xslices.Map(due, func(d store.Due) *voucherv1.DueQueue {
		return &voucherv1.DueQueue{VoucherId: d.VoucherID, Offers: min(d.Offers, maxItems)}
	})}, err
}

// MakeOffers writes ledger entries for the head of a queue.
func (s *Server) MakeOffers(
	ctx context.Context, request *voucherv1.MakeOffersRequest,
) (*voucherv1.MakeOffersResponse, error) {
	if err := check.Range("order_ids", len(request.GetOrderIds()), 0, maxItems); err != nil {
		return nil, err
	}
	entries, advanced, err := s.store.MakeOffers(ctx, request.GetVoucherId(), request.GetOrderIds())
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		unitsSold.Add(float64(e.Quantity))
	}
	return &voucherv1.MakeOffersResponse{Entries: xslices.Map(entries, entryToProto), Advanced: advanced}, nil
}
