package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/internal/overhttp"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	openingsPerSecond = 1000
	waitingRuns       = 4 // the pages wait for so many runs' time
	mostOffers        = 200
	offersPerSecond   = 20
	// offerWindow leaves a page the time to see its offer and pay.
	offerWindow = 4 * time.Second
)

var onlyOK = []reason.Reason{load.OK}

// waitingRoom is the open drop pages of one sale. Each user's name is their login token too.
type waitingRoom struct {
	*trial
	voucherID                  int64
	users                      randomIDs
	offers, payments, expiries *audience
	failure                    atomic.Pointer[error]
}

func (t *trial) idleAsLong(ctx context.Context) (run, error) {
	return t.idleFor(ctx, waitingRuns*t.Duration)
}

// waitingPages counts statements while nothing happens. Its latencies are those of opening a page.
func (t *trial) waitingPages(ctx context.Context) (run, error) {
	id, err := t.openOurSale(ctx, &voucherv1.Voucher{
		Admission: voucherv1.Admission_ADMISSION_WAITLIST, OfferWindow: durationpb.New(offerWindow),
		Rules: strings.Repeat("r", longestRules),
	})
	if err != nil {
		return run{}, err
	}
	room := &waitingRoom{
		trial: t, voucherID: id, users: randomIDs(id), offers: newAudience(), payments: newAudience(),
		expiries: newAudience(),
	}
	if err := room.signIn(ctx); err != nil {
		return run{}, fmt.Errorf("sign in: %w", err)
	}
	watching, hangUp := context.WithCancel(ctx)
	defer hangUp()

	opening, err := t.observe(ctx, func() (*load.Result, error) {
		pace := load.Config{Callers: t.Callers, Calls: t.Streams, Rate: openingsPerSecond}
		return t.drive(ctx, pace, onlyOK, func(_ context.Context, page int) error { return room.open(watching, page) })
	})
	if err != nil {
		return run{}, fmt.Errorf("open the pages: %w", err)
	}
	waiting, err := t.idleAsLong(ctx)
	if err != nil {
		return run{}, err
	}
	serving, err := t.observe(ctx, func() (*load.Result, error) { return room.serve(ctx) })
	if failure := room.failure.Load(); failure != nil {
		err = errors.Join(*failure, err)
	}
	if err != nil {
		return run{}, err
	}

	opening.Figures[statementsPerSecond] = waiting.Figures[statementsPerSecond]
	opening.Figures[eventP99] = max(room.offers.p99(), room.payments.p99(), room.expiries.p99())
	for _, phase := range []run{opening, waiting, serving} {
		opening.Figures[gatewayPeak] = max(opening.Figures[gatewayPeak], phase.Processes[gatewayProcess].PeakMiB)
		opening.Figures[replicaPeak] = max(opening.Figures[replicaPeak], phase.Figures[replicaPeak])
	}
	return opening, nil
}

func (w *waitingRoom) signIn(ctx context.Context) error {
	logins := redis.NewClient(&redis.Options{Addr: w.bed.redis.Addr()})
	defer logins.Close()
	_, err := logins.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for page := range w.Streams {
			pipe.HSet(ctx, stack.LoginTokenPrefix+w.users.at(page), stack.LoginTokenField, w.users.at(page))
		}
		return nil
	})
	return err
}

// open asks what the drop page asks: for its stream, its orders and its place. The page stays open until ctx ends.
func (w *waitingRoom) open(ctx context.Context, page int) error {
	addr, token := w.gateway().GatewayAddr, w.users.at(page)
	stream, err := openStream(ctx, addr, fmt.Sprint("/v1/orders/watch?voucher_id=", w.voucherID), token, false)
	if err != nil {
		return err
	}
	go func() {
		if err := w.follow(ctx, stream, page%2 == 0); ctx.Err() == nil {
			w.failure.CompareAndSwap(nil, new(fmt.Errorf("a page has failed: %w", err)))
		}
	}()
	conn := overhttp.New(addr, token)
	defer conn.Close()
	if _, err := conn.Do(ctx, http.MethodGet, fmt.Sprint("/v1/orders?voucher_id=", w.voucherID), nil); err != nil {
		return err
	}
	_, err = conn.Do(ctx, http.MethodGet, fmt.Sprintf("/v1/vouchers/%d/waitlist/entry", w.voucherID), nil)
	if client.Reason(err) == reason.NotFound {
		return nil
	}
	return err
}

// follow notes each change that a page is told of. It returns why the stream has ended.
func (w *waitingRoom) follow(ctx context.Context, stream io.Reader, pays bool) error {
	lines := bufio.NewScanner(stream)
	for lines.Scan() {
		if string(lines.Bytes()) != "event: orders" || !lines.Scan() {
			continue
		}
		var news orderv1.WatchOrdersResponse
		if err := protojson.Unmarshal(bytes.TrimPrefix(lines.Bytes(), []byte("data: ")), &news); err != nil {
			return err
		}
		for _, o := range news.GetOrders() {
			if err := w.note(ctx, o, pays); err != nil {
				return err
			}
		}
	}
	return cmp.Or(lines.Err(), io.EOF)
}

func (w *waitingRoom) note(ctx context.Context, o *orderv1.Order, pays bool) error {
	switch {
	case o.GetStatus() == orderv1.OrderStatus_ORDER_STATUS_PAID:
		w.payments.note(o.GetUserId(), o.GetPayTime().AsTime())
		return nil
	case o.GetStatus() == orderv1.OrderStatus_ORDER_STATUS_CANCELLED:
		w.expiries.note(o.GetUserId(), o.GetPayDeadline().AsTime())
		return nil
	}
	w.offers.note(o.GetUserId(), o.GetCreateTime().AsTime())
	if !pays {
		return nil
	}
	w.confirmed.Add(1)
	_, err := w.system.orders().PayOrder(ctx, &orderv1.PayOrderRequest{
		OrderId: o.GetId(), PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: o.GetUserId(),
	})
	return err
}

// serve has the first pages join the waiting list, and adds a unit for each.
// Half of them pay, and the rest let it expire.
func (w *waitingRoom) serve(ctx context.Context) (*load.Result, error) {
	waiters := min(w.Streams, mostOffers)
	stock := voucherv1.NewVoucherServiceClient(w.system.(*ours).voucherAdmin)
	result, err := w.drive(ctx, load.Config{Callers: w.Callers, Calls: waiters, Rate: offersPerSecond}, onlyOK,
		func(ctx context.Context, page int) error {
			user := w.users.at(page)
			if _, err := w.system.orders().JoinWaitlist(ctx, &orderv1.JoinWaitlistRequest{
				VoucherId: w.voucherID, UserId: user,
			}); err != nil {
				return err
			}
			_, err := stock.AdjustStock(ctx, &voucherv1.AdjustStockRequest{
				VoucherId: w.voucherID, Delta: 1, RequestId: user,
			})
			return err
		})
	if err != nil {
		return nil, err
	}
	return result, errors.Join(w.payments.await(ctx, int64(waiters+1)/2), w.expiries.await(ctx, int64(waiters)/2))
}
