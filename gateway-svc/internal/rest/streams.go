package rest

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"

	"github.com/seckill/seckill/gateway-svc/internal/route"
	"github.com/seckill/seckill/gateway-svc/internal/sse"
	"github.com/seckill/seckill/gateway-svc/internal/upstream"
	"github.com/seckill/seckill/internal/apikey"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// streamer takes the place of a generated handler, which knows no server-sent events.
type streamer func(a *api, ctx context.Context, r request, send func(sse.Frame) error) error

// absentVoucherPause is how long a stream of orders goes on without its voucher, before it asks for that again.
const absentVoucherPause = 3 * time.Second

var errStopping = reason.Unavailable.Errorf("this replica is stopping; open the stream again")

func (a *api) serveStream(s *sse.Stream, r *http.Request, op *operation, path pathValues, run streamer) {
	isPublic := aliasOf(r).isPublic
	failure := a.routes[op.rpc].Run(s.Unsent(), r, func(ctx context.Context) error {
		ctx, checked, err := a.check(ctx, op, r, path)
		if err != nil {
			return err
		}
		return a.stream(ctx, s, checked, run)
	})
	if w := s.Unsent(); w != nil && failure != nil {
		writeError(w, failure, isPublic)
	}
}

// stream tells of a failure in an event, once it is too late for a status.
func (a *api) stream(ctx context.Context, s *sse.Stream, r request, run streamer) error {
	defer a.openStreams.Add(-1)
	if a.openStreams.Add(1) > int64(a.limits.MaxStreams) {
		return route.ErrOverloaded
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.streams, cancel)()
	err := run(a, ctx, r, func(frame sse.Frame) error {
		if r.isHead { // only the headers, which the first frame brings
			cancel()
			frame = nil
		}
		return s.Send(frame)
	})
	stopping := a.streams.Err() != nil
	switch {
	case s.Unsent() != nil && stopping:
		return errStopping
	case s.Unsent() != nil:
		return err
	case ctx.Err() != nil: // the usual ends of a stream
		return nil
	}
	_ = s.Send(sse.Failure.Event(errorJSON(upstream.Explain(err)))) // it may be the client that failed
	return err
}

// parse reads a stream's request from its query.
func (r request) parse(into proto.Message) error {
	if err := runtime.PopulateQueryParameters(into, r.query, utilities.NewDoubleArray(nil)); err != nil {
		return reason.InvalidArgument.Errorf("%.500v", err)
	}
	return nil
}

// watchVoucher counts a buyer's streams itself, since voucher-svc sees only the one that all watchers share.
func (a *api) watchVoucher(ctx context.Context, r request, send func(sse.Frame) error) error {
	asked := &voucherv1.WatchVoucherRequest{}
	id, err := strconv.ParseInt(r.path["voucher_id"], 10, 64)
	if err := cmp.Or(err, r.parse(asked)); err != nil {
		return err
	}
	var shared *voucherReads
	if r.isVisitor {
		shared = &a.visitorsReads
	}
	var counted string
	defer func() {
		if counted != "" {
			a.buyersStreams.Release(counted)
		}
	}()
	return a.hubFor(r).Watch(ctx, sse.Watcher{
		VoucherID: id, OmitKnownRules: asked.GetOmitKnownRules(), Send: send, ReadOwn: func() (*sse.Update, error) {
			var header metadata.MD
			update, err := a.readVoucher(ctx, id, shared, grpc.Header(&header))
			if buyer := header.Get(protocol.BuyerHeader); err == nil && len(buyer) > 0 && counted == "" {
				if !a.buyersStreams.Take(buyer[0], protocol.MaxBuyerStreams) {
					return nil, protocol.ErrTooManyStreams
				}
				counted = buyer[0]
			}
			return update, err
		},
	})
}

// hubFor gives a key that can be revoked a stream of its own, which voucher-svc ends with that key and keeps to its shop.
func (a *api) hubFor(r request) *sse.Hub {
	if strings.Contains(string(r.credential), apikey.Prefix) {
		return sse.NewHub(a.vouchers)
	}
	return a.hub
}

type voucherReads = upstream.Cache[int64, *sse.Update]

// readVoucher takes the answer that others like this caller have just had, if shared is set.
func (a *api) readVoucher(
	ctx context.Context, id int64, shared *voucherReads, options ...grpc.CallOption,
) (*sse.Update, error) {
	ctx, cancel := context.WithTimeout(ctx, a.limits.Timeout)
	defer cancel()
	read := func(ctx context.Context) (*sse.Update, error) {
		reply, err := a.vouchers.GetVoucher(ctx, &voucherv1.GetVoucherRequest{VoucherId: id}, options...)
		if err != nil {
			return nil, err
		}
		return sse.NewUpdate(&voucherv1.WatchVoucherResponse{
			Voucher: reply.GetVoucher(), ServerTime: reply.GetServerTime(),
		})
	}
	if shared == nil {
		return read(ctx)
	}
	return shared.Get(ctx, id, read)
}

// watchOrders also sends the voucher, if one is named, so that a page needs one connection.
func (a *api) watchOrders(ctx context.Context, r request, send func(sse.Frame) error) error {
	asked := &orderv1.WatchOrdersRequest{}
	var mailbox *sse.Mailbox
	err := sse.OnOwnStack(func() (err error) {
		if err := r.parse(asked); err != nil {
			return err
		}
		opening, cancel := context.WithTimeout(ctx, a.limits.Timeout)
		defer cancel()
		mailbox, err = a.relay.Open(opening, r.credential, asked, send)
		return err
	})
	if err != nil {
		return err
	}
	defer mailbox.Close()
	id := asked.GetVoucherId()
	if id == 0 {
		return mailbox.Forward(ctx, send)
	}
	var shared *voucherReads
	if mailbox.ForBuyer {
		shared = &a.buyersReads
	}
	watcher := sse.Watcher{VoucherID: id, OmitKnownRules: true, Send: send, Mailbox: mailbox}
	watcher.ReadOwn = func() (*sse.Update, error) { return a.readVoucher(ctx, id, shared) }
	for err == nil && ctx.Err() == nil {
		err = withoutVoucher(ctx, watcher, a.hubFor(r).Watch(ctx, watcher))
	}
	return err
}

// withoutVoucher says why the voucher cannot be had, and goes on with the orders for a while.
func withoutVoucher(ctx context.Context, w sse.Watcher, cause error) error {
	if w.Mailbox.HasEnded() || ctx.Err() != nil {
		return cause
	}
	if err := w.Send(sse.NoVoucher.Event(errorJSON(upstream.Explain(cause)))); err != nil {
		return err
	}
	pause, cancel := context.WithTimeout(ctx, absentVoucherPause)
	defer cancel()
	return w.Mailbox.Forward(pause, w.Send)
}

// watchEvents gives each page its cursor as its id, which EventSource sends back when it reconnects.
func (a *api) watchEvents(ctx context.Context, r request, send func(sse.Frame) error) error {
	asked := &orderv1.WatchOrderEventsRequest{}
	if err := r.parse(asked); err != nil {
		return err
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
