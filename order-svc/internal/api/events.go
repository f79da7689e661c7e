package api

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/page"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/feed"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const (
	maxEventStreams = 64 // each may hold a page of events
	maxShopStreams  = 4
	maxEventTypes   = 100
	heartbeat       = 5 * time.Second
)

var errTooManyEventStreams = &reason.Error{
	Reason: reason.Overloaded, Message: "this replica has too many event streams open; use ListOrderEvents",
	RetryAfter: time.Second,
}

// eventsRequest is what ListOrderEvents and WatchOrderEvents both take.
type eventsRequest interface {
	GetCursor() string
	GetBeginTime() *timestamppb.Timestamp
	GetEndTime() *timestamppb.Timestamp
	GetOrderId() int64
	GetVoucherId() int64
	GetShopId() int64
	GetTypes() []orderv1.OrderEventType
	GetPageSize() int32
}

// eventQuery is an eventsRequest that has been checked.
type eventQuery struct {
	after  feed.Cursor
	filter feed.Filter
	size   int
}

// ListOrderEvents returns one page, oldest first.
func (s *Server) ListOrderEvents(
	ctx context.Context, request *orderv1.ListOrderEventsRequest,
) (*orderv1.ListOrderEventsResponse, error) {
	q, err := s.eventQuery(ctx, request)
	if err != nil {
		return nil, err
	}
	p, events, err := s.readEvents(ctx, q)
	if err != nil {
		return nil, err
	}
	return &orderv1.ListOrderEventsResponse{
		Events: events, NextCursor: page.Token(p.Next), CaughtUp: p.CaughtUp,
		CompleteTime: wire.Timestamp(p.CompleteTime),
	}, nil
}

// WatchOrderEvents sends page after page.
func (s *Server) WatchOrderEvents(
	request *orderv1.WatchOrderEventsRequest, stream grpc.ServerStreamingServer[orderv1.WatchOrderEventsResponse],
) error {
	defer s.eventStreams.Add(-1)
	ctx, open := stream.Context(), s.eventStreams.Add(1)
	if caller := auth.FromContext(ctx); caller.IsConfined() { // no shop takes the others' room, nor all of them the operator's
		shop := fmt.Sprint(caller.ShopID)
		if open > maxEventStreams*3/4 || !s.shopStreams.Take(shop, maxShopStreams) {
			return errTooManyEventStreams
		}
		defer s.shopStreams.Release(shop)
	}
	if open > maxEventStreams {
		return errTooManyEventStreams
	}
	q, err := s.eventQuery(ctx, request)
	if err != nil {
		return err
	}
	var lastSent time.Time
	for {
		p, events, err := s.readEvents(ctx, q)
		if err != nil {
			return err
		}
		if len(p.Events) > 0 || time.Since(lastSent) >= heartbeat {
			if err := stream.Send(&orderv1.WatchOrderEventsResponse{
				Events: events, NextCursor: page.Token(p.Next), CaughtUp: p.CaughtUp,
				CompleteTime: wire.Timestamp(p.CompleteTime),
			}); err != nil {
				return err
			}
			lastSent = time.Now()
		}
		q.after = p.Next
		if p.CaughtUp {
			if err := s.Feed.Await(ctx, p.Next, lastSent.Add(heartbeat)); err != nil {
				return err
			}
		}
	}
}

func (s *Server) eventQuery(ctx context.Context, request eventsRequest) (q eventQuery, err error) {
	begin, types := wire.Time(request.GetBeginTime()), request.GetTypes()
	if len(types) > maxEventTypes {
		return q, reason.Invalid("types", "has %d entries; the limit is %d", len(types), maxEventTypes)
	}
	q.size, err = page.Size(request.GetPageSize())
	q.filter = feed.Filter{
		OrderID: request.GetOrderId(), VoucherID: request.GetVoucherId(), ShopID: request.GetShopId(), End: wire.Time(request.GetEndTime()),
		Types: xslices.Map(types, func(t orderv1.OrderEventType) order.EventType { return order.EventType(t) }),
	}
	if err := cmp.Or(
		err,
		check.OptionalID("order_id", q.filter.OrderID),
		check.OptionalID("voucher_id", q.filter.VoucherID),
		check.OptionalID("shop_id", q.filter.ShopID),
		wire.CheckTime("begin_time", request.GetBeginTime()),
		wire.CheckTime("end_time", request.GetEndTime()),
		cmp.Or(xslices.Map(types, func(t orderv1.OrderEventType) error { return wire.RequireEnum("types", t) })...),
	); err != nil {
		return q, err
	}
	switch token := strings.TrimSpace(request.GetCursor()); { // a cursor that was kept in a file may end in a newline
	case !q.filter.End.IsZero() && q.filter.End.Before(begin):
		err = reason.Invalid("end_time", "must not be before begin_time")
	case token != "":
		var valid bool
		q.after, valid = page.Decode[feed.Cursor](token)
		if !valid || q.after.FeedID == 0 {
			err = reason.Invalid("cursor", "is not a next_cursor of the event feed")
		}
	case !begin.IsZero():
		q.after, err = s.Feed.Seek(ctx, begin)
	default:
		q.after = feed.Oldest
	}
	return q, err
}

func (s *Server) readEvents(ctx context.Context, q eventQuery) (feed.Page, []*orderv1.OrderEvent, error) {
	p, err := s.Feed.Read(ctx, q.after, q.filter, q.size)
	if err != nil {
		return p, nil, err
	}
	terms, err := s.termsOfPage(ctx,
		xslices.Map(p.Events, func(e feed.Event) order.Entry { return e.Order.Entry }), q.size)
	events := xslices.Map(p.Events, func(e feed.Event) *orderv1.OrderEvent { return eventToProto(e.Event, terms[e.Order.TermsKey()]) })
	if n := fitting(events); n < len(events) {
		events, p.Next.Number, p.CaughtUp = events[:n], p.Events[n-1].Number, false
	}
	return p, events, err
}

// eventToProto has no redeem code to hide: the feed stores none.
func eventToProto(e order.Event, terms *order.Terms) *orderv1.OrderEvent {
	event := &orderv1.OrderEvent{
		Id: e.ID(), Type: orderv1.OrderEventType(e.Type), Time: wire.Timestamp(e.Time()), Actor: string(e.Actor),
		Order: wholeOrder(&e.Order, terms), Refund: refundToProto(e.Refund),
	}
	if r := e.Refused; r != nil {
		event.RefusedPayment = &orderv1.RefusedPayment{
			PaymentRef: r.Ref, PayType: orderv1.PayType(r.Type), Amount: r.Amount,
			Reason: string(r.Reason), Cause: string(r.Cause),
		}
	}
	return event
}
