package voucher

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/internal/xtime"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const (
	statsInterval = time.Second
	maxBars       = 12
	barWidth      = 40
)

type stats struct {
	subject
	Watch bool `help:"Print them again whenever they change, until Ctrl-C."`
}

func (c *stats) Run(ctx context.Context, orders orderv1.OrderServiceClient, out output.Printer) error {
	var shown *orderv1.SaleStats
	for {
		reply, err := orders.GetSaleStats(ctx, &orderv1.GetSaleStatsRequest{VoucherId: int64(c.Voucher)})
		switch {
		case shown != nil && ctx.Err() != nil:
			return nil
		case shown != nil && output.Undecided(err):
			output.Note("%v; trying again", err)
		case err != nil:
			return err
		case !proto.Equal(shown, reply.GetStats()):
			if shown == nil && !reply.GetStats().GetComplete() {
				output.Warn("order-svc is still counting this sale's orders from before the upgrade")
			}
			text := describeStats(reply.GetStats())
			if c.Watch {
				text = fmt.Sprintf("--- %s\n%s", time.Now().Format(time.RFC3339), text)
			}
			if err := out.Print(reply.GetStats(), text); err != nil || !c.Watch {
				return err
			}
			shown = reply.GetStats()
		}
		if !xtime.Sleep(ctx, statsInterval) {
			return nil
		}
	}
}

func describeStats(s *orderv1.SaleStats) string {
	statuses := output.Table{{"STATUS", "ORDERS", "UNITS", "MONEY", "REFUNDED"}}
	for _, total := range s.GetStatuses() {
		statuses.Row(output.Enum(total.GetStatus()), output.Int(total.GetOrders()),
			output.Int(total.GetUnits()), output.Money(total.GetPayValue(), s.GetCurrency()), output.Int(total.GetRefundedAmount()))
	}
	text := statuses.String()
	if len(s.GetVariants()) > 0 {
		variants := output.Table{{"VARIANT ID", "STATUS", "ORDERS", "UNITS", "MONEY"}}
		for _, v := range s.GetVariants() {
			for _, total := range v.GetStatuses() {
				if total.GetOrders() > 0 {
					variants.Row(output.Int(v.GetVariantId()), output.Enum(total.GetStatus()), output.Int(total.GetOrders()),
						output.Int(total.GetUnits()), output.Money(total.GetPayValue(), s.GetCurrency()))
				}
			}
		}
		text += "\n" + variants.String()
	}
	if s.GetOffers() > 0 {
		text += fmt.Sprintf("\nOffers from the queue: %d\n", s.GetOffers())
	}
	if len(s.GetTimeline()) > 0 {
		text += "\n" + timelineBars(s).String()
	}
	if len(s.GetRefusals()) > 0 {
		refusals := output.Table{{"REFUSED", "CALLS"}}
		for _, why := range slices.Sorted(maps.Keys(s.GetRefusals())) {
			refusals.Row(why, output.Int(s.GetRefusals()[why]))
		}
		text += "\n" + refusals.String()
	}
	return text
}

// timelineBars joins neighbouring intervals, so that the chart fits a screen.
func timelineBars(s *orderv1.SaleStats) output.Table {
	joined := (len(s.GetTimeline()) + maxBars - 1) / maxBars
	bars := slices.Collect(slices.Chunk(s.GetTimeline(), joined))
	counts := xslices.Map(bars, func(intervals []*orderv1.TimelineInterval) (orders int64) {
		for _, interval := range intervals {
			orders += interval.GetOrders()
		}
		return max(orders, 0)
	})
	table := output.Table{{fmt.Sprint("EACH ", time.Duration(joined)*s.GetInterval().AsDuration(), " FROM"), "PLACED"}}
	most := max(slices.Max(counts), 1)
	for i, orders := range counts {
		table.Row(output.Time(bars[i][0].GetBeginTime()), output.Int(orders),
			strings.Repeat("#", int((orders*barWidth+most-1)/most)))
	}
	return table
}
