// Package events is the `seckillctl events` commands.
package events

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/page"
	"github.com/seckill/seckill/internal/xslices"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// Command groups the commands on the event feed.
type Command struct {
	List   list   `cmd:"" help:"List events, oldest first."`
	Tail   tail   `cmd:"" help:"Print events as they happen, until Ctrl-C."`
	Export export `cmd:"" help:"Write events as CSV, such as a day's payments and refunds."`

	output.Format
	target.Deployment `group:"Deployment"`
}

type service = orderv1.OrderServiceClient

// filter is the flags that all three share.
type filter struct {
	Voucher input.ID                             `placeholder:"ID" help:"Only this voucher's events."`
	Shop    int64                                `placeholder:"ID" help:"Only this shop's events."`
	Order   input.ID                             `placeholder:"ID" help:"Only this order's events."`
	Type    []input.Enum[orderv1.OrderEventType] `placeholder:"TYPE" help:"Only these types: placed, paid, cancelled, expired, redeemed, refund-requested, refund-denied, refunded, payment-refused, replaced, extended, redemption-undone, partly-refunded, partly-redeemed."`
	Since   *input.Time                          `placeholder:"TIME" help:"Only those at or after this time: RFC 3339, or -1h for an hour ago."`
	Before  *input.Time                          `placeholder:"TIME" help:"Only those before this time."`
	Cursor  string                               `help:"Go on from where an earlier command stopped."`
}

func (f filter) request() *orderv1.ListOrderEventsRequest {
	return &orderv1.ListOrderEventsRequest{
		Cursor: f.Cursor, VoucherId: int64(f.Voucher), OrderId: int64(f.Order), BeginTime: f.Since.Proto(),
		EndTime: f.Before.Proto(), ShopId: f.Shop, PageSize: page.MaxSize,
		Types: xslices.Map(f.Type, func(t input.Enum[orderv1.OrderEventType]) orderv1.OrderEventType {
			return t.Value
		}),
	}
}

// dropEarlier removes the events that happened before --since, and were published after it.
func (f filter) dropEarlier(events []*orderv1.OrderEvent) []*orderv1.OrderEvent {
	return slices.DeleteFunc(events, func(e *orderv1.OrderEvent) bool {
		return e.GetTime().AsTime().Before(f.Since.Proto().AsTime())
	})
}

// warnOfGap says if the feed may lack some of the events since a time.
func warnOfGap(since, complete *timestamppb.Timestamp) {
	if since.AsTime().Before(complete.AsTime()) {
		output.Warn("changes before the upgrade at %s may have no events; `seckillctl order export` has their times",
			output.Time(complete))
	}
}

type list struct {
	filter
	PageSize int32 `default:"50" help:"How many to list, up to 1000."`
}

func (c *list) Run(ctx context.Context, orders service, out output.Printer) error {
	request := c.request()
	request.PageSize = c.PageSize
	reply, err := orders.ListOrderEvents(ctx, request)
	if err != nil {
		return err
	}
	reply.Events = c.dropEarlier(reply.GetEvents())
	table := output.Table{heading}
	for _, event := range reply.GetEvents() {
		table.Row(cells(event)...)
	}
	if err := out.Print(reply, table.String()); err != nil {
		return err
	}
	if c.Cursor == "" {
		warnOfGap(c.Since.Proto(), reply.GetCompleteTime())
	}
	if !reply.GetCaughtUp() && !out.JSON {
		output.Note("There may be more: add --cursor=%s", output.Text(reply.GetNextCursor()))
	}
	return nil
}

type tail struct{ filter }

func (c *tail) Run(ctx context.Context, orders service, out output.Printer) error {
	asked := c.request()
	request := &orderv1.WatchOrderEventsRequest{
		Cursor: asked.GetCursor(), VoucherId: asked.GetVoucherId(), OrderId: asked.GetOrderId(), ShopId: asked.GetShopId(),
		Types:     asked.GetTypes(),
		BeginTime: cmp.Or(asked.GetBeginTime(), timestamppb.Now()), EndTime: asked.GetEndTime(), PageSize: page.MaxSize,
	}
	err := target.Follow(ctx, orders.WatchOrderEvents, request, func(reply *orderv1.WatchOrderEventsResponse) error {
		if request.GetCursor() == "" {
			output.Note("Following the feed. Press Ctrl-C to stop.")
		}
		for _, event := range c.dropEarlier(reply.GetEvents()) {
			if err := out.Print(event, Line(event)); err != nil {
				return err
			}
		}
		request.Cursor = reply.GetNextCursor()
		return nil
	})
	if request.GetCursor() != c.Cursor {
		output.Note("To go on from here, add --cursor=%s", output.Text(request.GetCursor()))
	}
	return err
}

var heading = []string{"TIME", "EVENT", "ORDER", "VOUCHER", "BY", "USER", "DETAIL"}

func cells(e *orderv1.OrderEvent) []string {
	o, detail := e.GetOrder(), ""
	switch e.GetType() {
	case orderv1.OrderEventType_ORDER_EVENT_TYPE_PAID:
		detail = output.Enum(o.GetPayType()) + " " + o.GetPaymentRef()
	case orderv1.OrderEventType_ORDER_EVENT_TYPE_PAYMENT_REFUSED:
		refused := e.GetRefusedPayment()
		detail = output.Enum(refused.GetPayType()) + " " + refused.GetPaymentRef() + ": " + refused.GetReason()
	case orderv1.OrderEventType_ORDER_EVENT_TYPE_REPLACED:
		detail = "by " + output.Int(o.GetReplacementOrderId())
	case orderv1.OrderEventType_ORDER_EVENT_TYPE_EXTENDED:
		detail = "until " + output.Time(o.GetPayDeadline())
	case orderv1.OrderEventType_ORDER_EVENT_TYPE_REFUND_REQUESTED, orderv1.OrderEventType_ORDER_EVENT_TYPE_REFUNDED,
		orderv1.OrderEventType_ORDER_EVENT_TYPE_PARTLY_REFUNDED:
		detail = o.GetRefundReason()
	case orderv1.OrderEventType_ORDER_EVENT_TYPE_PARTLY_REDEEMED:
		detail = output.Int(o.GetUnusedQuantity()) + " unused"
	}
	if r := e.GetRefund(); r != nil {
		detail = strings.TrimSpace(detail + " (refund " + r.GetId() + " of " + output.Int(r.GetAmount()) + ")")
	}
	return []string{
		output.Time(e.GetTime()), output.Enum(e.GetType()), output.Int(o.GetId()), output.Int(o.GetVoucherId()),
		cmp.Or(e.GetActor(), "-"), o.GetUserId(), detail,
	}
}

// Line writes an event for people who follow them one by one.
func Line(e *orderv1.OrderEvent) string {
	row := cells(e)
	row[1] += strings.Repeat(" ", max(len("REFUND_REQUESTED")-len(row[1]), 0))
	return output.Table{row}.String()
}
