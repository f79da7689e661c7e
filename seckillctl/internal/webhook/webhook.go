// Package webhook is the `seckillctl webhook` commands.
package webhook

import (
	"context"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// Command groups the commands on webhooks.
type Command struct {
	Status status `cmd:"" help:"Show how deliveries to each endpoint stand."`
	Replay replay `cmd:"" help:"End an endpoint's pause, and send again what it refused."`
	Listen listen `cmd:"" help:"Receive webhooks on this machine, verify them and print them, until Ctrl-C."`

	output.Format
	target.Deployment `group:"Deployment"`
}

type status struct{}

func (status) Run(ctx context.Context, orders orderv1.OrderServiceClient, out output.Printer) error {
	reply, err := orders.ListWebhooks(ctx, &orderv1.ListWebhooksRequest{})
	if err != nil {
		return err
	}
	if len(reply.GetWebhooks()) == 0 {
		output.Note("order-svc has no --webhook-urls.")
	}
	described := make([]string, len(reply.GetWebhooks()))
	for i, w := range reply.GetWebhooks() {
		described[i] = describe(w)
	}
	return out.Print(reply, strings.Join(described, "\n"))
}

type replay struct {
	Webhook string      `arg:"" optional:"" help:"The endpoint's id, unless there is only one."`
	Since   *input.Time `placeholder:"TIME" help:"Also send again every event since then: RFC 3339, or -1h for an hour ago."`
}

func (c *replay) Run(ctx context.Context, orders orderv1.OrderServiceClient, out output.Printer) error {
	reply, err := orders.ReplayWebhook(ctx, &orderv1.ReplayWebhookRequest{
		WebhookId: strings.ToLower(strings.TrimSpace(c.Webhook)), BeginTime: c.Since.Proto(),
	})
	if err != nil {
		return err
	}
	return out.Print(reply.GetWebhook(), describe(reply.GetWebhook()))
}

func describe(w *orderv1.Webhook) string {
	var table output.Table
	table.Field("Webhook", w.GetId())
	table.Field("Origin", w.GetOrigin())
	table.Field("State", output.Enum(w.GetState()))
	table.Field("Waiting", output.Int(w.GetWaiting()))
	table.Field("Lag", w.GetLag().AsDuration().Round(100*time.Millisecond).String())
	table.Field("Set aside", output.Int(w.GetSetAside()))
	table.Field("Given up", output.Int(w.GetGivenUp()))
	table.Field("Missed", output.Int(w.GetMissed()))
	table.Field("Last failure", w.GetLastFailure())
	table.Field("Failed at", output.Time(w.GetLastFailureTime()))
	table.Field("Next attempt", output.Time(w.GetNextAttemptTime()))
	return table.String()
}
