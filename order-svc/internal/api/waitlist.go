package api

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/page"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/auth"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// JoinWaitlist puts a user into a voucher's queue.
func (s *Server) JoinWaitlist(
	ctx context.Context, request *orderv1.JoinWaitlistRequest,
) (*orderv1.JoinWaitlistResponse, error) {
	r, err := requestOf(ctx, request)
	if err := cmp.Or(err, check.Range("quantity", request.GetQuantity(), 0, protocol.MaxUnitsPerUser)); err != nil {
		return nil, err
	}
	if err := s.Limits.Admit(ctx, r.UserID); err != nil {
		return nil, err
	}
	r.Quantity = cmp.Or(request.GetQuantity(), 1)
	entry, err := s.Waitlists.Join(ctx, r)
	return &orderv1.JoinWaitlistResponse{Entry: entry}, err
}

// LeaveWaitlist gives up a user's place.
func (s *Server) LeaveWaitlist(
	ctx context.Context, request *orderv1.LeaveWaitlistRequest,
) (*orderv1.LeaveWaitlistResponse, error) {
	r, err := requestOf(ctx, request)
	if err := cmp.Or(err, check.OptionalID("ticket", request.GetTicket()), s.limitBuyer(ctx)); err != nil {
		return nil, err
	}
	entry, err := s.Waitlists.Leave(ctx, r, request.GetTicket())
	return &orderv1.LeaveWaitlistResponse{Entry: entry}, err
}

// GetWaitlistEntry returns a user's place.
func (s *Server) GetWaitlistEntry(
	ctx context.Context, request *orderv1.GetWaitlistEntryRequest,
) (*orderv1.GetWaitlistEntryResponse, error) {
	r, err := requestOf(ctx, request)
	if err := cmp.Or(err, s.limitBuyer(ctx)); err != nil {
		return nil, err
	}
	entry, err := s.Waitlists.Find(ctx, r)
	return &orderv1.GetWaitlistEntryResponse{Entry: entry}, err
}

type queuePlace struct {
	VariantID variant.ID
	Place     int64
}

// ListWaitlistEntries returns one page of a queue.
func (s *Server) ListWaitlistEntries(
	ctx context.Context, request *orderv1.ListWaitlistEntriesRequest,
) (*orderv1.ListWaitlistEntriesResponse, error) {
	size, sizeErr := page.Size(request.GetPageSize())
	after, tokenErr := page.Parse[queuePlace](request.GetPageToken())
	if err := cmp.Or(check.ID("voucher_id", request.GetVoucherId()), sizeErr, tokenErr); err != nil {
		return nil, err
	}
	listed, err := s.Waitlists.Vouchers.ListQueue(ctx, &voucherv1.ListQueueRequest{
		VoucherId: request.GetVoucherId(), AfterVariantId: after.VariantID, AfterPlace: after.Place, Places: int32(size),
		VariantId: request.GetVariantId(), WaitingOnly: request.GetWaitingOnly(),
	})
	if err != nil {
		return nil, err
	}
	orderIDs := xslices.Map(listed.GetEntries(), (*voucherv1.WaitlistEntry).GetOrderId)
	offers, err := s.Orders.GetSeveral(ctx, slices.DeleteFunc(orderIDs, func(id int64) bool { return id == 0 }))
	response := &orderv1.ListWaitlistEntriesResponse{
		Entries: listed.GetEntries(),
		Offers:  xslices.Map(offers, func(o order.Order) *orderv1.Order { return orderToProto(ctx, &o, nil) }),
	}
	if listed.GetMore() {
		response.NextPageToken = page.Token(queuePlace{listed.GetNextAfterVariantId(), listed.GetNextAfterPlace()})
	}
	return response, err
}

// GetDraw returns a draw's public facts.
func (s *Server) GetDraw(ctx context.Context, request *orderv1.GetDrawRequest) (*orderv1.GetDrawResponse, error) {
	if err := cmp.Or(check.ID("voucher_id", request.GetVoucherId()), s.limitBuyer(ctx)); err != nil {
		return nil, err
	}
	draw, err := s.Waitlists.Vouchers.ConsultDraw(ctx, &voucherv1.ConsultDrawRequest{
		VoucherId: request.GetVoucherId(), VariantId: request.GetVariantId(), PublicOnly: !auth.FromContext(ctx).Role.In(everyUser),
	})
	return &orderv1.GetDrawResponse{Draw: draw}, err
}

// HoldDraw gives a draw its public value.
func (s *Server) HoldDraw(ctx context.Context, request *orderv1.HoldDrawRequest) (*orderv1.HoldDrawResponse, error) {
	if err := check.ID("voucher_id", request.GetVoucherId()); err != nil {
		return nil, err
	}
	draw, err := s.Waitlists.Vouchers.ConsultDraw(ctx, &voucherv1.ConsultDrawRequest{
		VoucherId: request.GetVoucherId(), HoldWith: new(request.GetPublicValue()),
		BeaconSignature: request.GetBeaconSignature(), ExpectedEntrants: request.ExpectedEntrants,
	})
	if err == nil {
		slog.InfoContext(ctx, "draw held", "by", actor(ctx), "voucher_id", draw.GetVoucherId(),
			"entrants", draw.GetEntrants(), "public_value", draw.GetPublicValue())
	}
	return &orderv1.HoldDrawResponse{Draw: draw}, err
}
