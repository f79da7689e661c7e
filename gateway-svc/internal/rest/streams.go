package rest

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"

	"github.com/seckill/seckill/gateway-svc/internal/sse"
	"github.com/seckill/seckill/gateway-svc/internal/upstream"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// streamer takes the place of a generated handler, which knows no server-sent events.
type streamer func(a *api, ctx context.Context, r request, send func(sse.Frame) error) error

var errStopping = reason.Unavailable.Errorf("this replica is stopping; open the stream again")

// stream tells of a failure in an event, once it is too late for a status.
func (a *api) stream(ctx context.Context, w http.ResponseWriter, r request, run streamer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.streams, cancel)()
	err := run(a, ctx, r, func(frame sse.Frame) error { return sse.Send(w, frame) })
	stopping := a.streams.Err() != nil
	switch {
	case !sse.HasBegun(w) && stopping:
		return errStopping
	case !sse.HasBegun(w):
		return err
	case stopping || r.Context().Err() != nil: // the usual ends of a stream
		return nil
	}
	_ = sse.Send(w, sse.Failure(errorJSON(upstream.Explain(err)))) // it may be the client that failed
	return err
}

func (a *api) watchVoucher(ctx context.Context, r request, send func(sse.Frame) error) error {
	id, err := strconv.ParseInt(r.path["voucher_id"], 10, 64)
	if err != nil {
		return err
	}
	read := func(ctx context.Context) (*sse.Update, error) {
		reply, err := a.vouchers.GetVoucher(ctx, &voucherv1.GetVoucherRequest{VoucherId: id})
		if err != nil {
			return nil, err
		}
		return sse.NewUpdate(&voucherv1.WatchVoucherResponse{Voucher: reply.GetVoucher(), ServerTime: reply.GetServerTime()})
	}
	return a.hub.Watch(ctx, id, send, func() (*sse.Update, error) {
		ctx, cancel := context.WithTimeout(ctx, a.timeout)
		defer cancel()
		if r.isVisitor {
			return a.visitorsReads.Get(ctx, id, read)
		}
		return read(ctx)
	})
}

// watchEvents gives each page its cursor as its id, which EventSource sends back when it reconnects.
func (a *api) watchEvents(ctx context.Context, r request, send func(sse.Frame) error) error {
	asked := &orderv1.WatchOrderEventsRequest{}
	if err := runtime.PopulateQueryParameters(asked, r.query, utilities.NewDoubleArray(nil)); err != nil {
		return reason.InvalidArgument.Errorf("%.500v", err)
	}
	asked.Cursor = strings.ToValidUTF8(cmp.Or(r.Header.Get("Last-Event-ID"), asked.GetCursor()), "?")
	pages, err := a.orders.WatchOrderEvents(ctx, asked)
	if err != nil {
		return err
	}
	for {
		page, err := pages.Recv()
		if err != nil {
			return err
		}
		frame, err := sse.Message(page, page.GetNextCursor())
		if err == nil {
			err = send(frame)
		}
		if err != nil {
			return err
		}
	}
}
