package events

import (
	"context"
	"time"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/page"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const (
	// publishTime is how long the history waits for a change that has only just been made.
	publishTime  = 3 * time.Second
	pollInterval = 100 * time.Millisecond
)

// PrintHistory prints one order's events.
func PrintHistory(ctx context.Context, orders service, out output.Printer, orderID int64) error {
	reply, err := orders.GetOrder(ctx, &orderv1.GetOrderRequest{OrderId: orderID})
	if err != nil {
		return err
	}
	table, told := output.Table{heading}, int32(0)
	request := &orderv1.ListOrderEventsRequest{OrderId: orderID, PageSize: page.MaxSize}
	for giveUp := time.Now().Add(publishTime); ; time.Sleep(pollInterval) {
		if _, err := readAll(ctx, orders, request, func(events []*orderv1.OrderEvent) error {
			for _, event := range events {
				table, told = append(table, cells(event)), told+1
				if err := out.Print(event, ""); err != nil {
					return err
				}
			}
			return nil
		}); err != nil {
			return err
		}
		if told >= reply.GetOrder().GetVersion() || time.Now().After(giveUp) {
			break
		}
	}
	if told < reply.GetOrder().GetVersion() {
		output.Warn("some of its events are missing: " +
			"they came before the upgrade, are older than --event-retention, or are not yet published")
	}
	if out.JSON {
		return nil
	}
	return out.Print(nil, table.String())
}
