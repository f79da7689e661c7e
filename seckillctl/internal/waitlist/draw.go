package waitlist

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// Draw groups the commands on a voucher's draw.
type Draw struct {
	Get    getDraw `cmd:"" help:"Print a draw's public facts."`
	Hold   hold    `cmd:"" help:"Hold a draw with the value that its source has published."`
	Verify verify  `cmd:"" help:"Recompute a draw from its public facts, with no server."`

	output.Format
	target.Deployment `group:"Deployment"`
}

type getDraw struct {
	Voucher input.ID `arg:"" help:"The voucher's id."`
}

func (c *getDraw) Run(ctx context.Context, orders service, out output.Printer) error {
	reply, err := orders.GetDraw(ctx, &orderv1.GetDrawRequest{VoucherId: int64(c.Voucher)})
	if err != nil {
		return err
	}
	return out.Print(reply.GetDraw(), describeDraw(reply.GetDraw()))
}

type hold struct {
	Voucher         input.ID `arg:"" help:"The voucher's id."`
	PublicValue     string   `placeholder:"TEXT" help:"The published value, spelled as the voucher's draw source says."`
	BeaconSignature string   `placeholder:"HEX" help:"The signature of the draw's drand round, where voucher-svc reaches no relay."`
	input.Confirmation
}

func (c *hold) Run(ctx context.Context, orders service, out output.Printer) error {
	before, err := orders.GetDraw(ctx, &orderv1.GetDrawRequest{VoucherId: int64(c.Voucher)})
	if err != nil {
		return err
	}
	request := &orderv1.HoldDrawRequest{VoucherId: int64(c.Voucher), PublicValue: c.PublicValue, BeaconSignature: c.BeaconSignature}
	if !c.Yes {
		request.ExpectedEntrants = new(before.GetDraw().GetEntrants())
	}
	if before.GetDraw().GetHoldTime() == nil {
		output.Note("%s", describeDraw(before.GetDraw()))
		if err := c.Confirm(ctx, fmt.Sprintf("Hold it with the value %q?", cmp.Or(c.PublicValue, c.BeaconSignature))); err != nil {
			return err
		}
	}
	reply, err := orders.HoldDraw(ctx, request)
	if err != nil {
		return err
	}
	return out.Print(reply.GetDraw(), describeDraw(reply.GetDraw()))
}

func describeDraw(d *voucherv1.Draw) string {
	var table output.Table
	table.Field("Voucher", output.Int(d.GetVoucherId()))
	table.Field("Commitment", d.GetCommitment())
	table.Field("Entrants", output.Int(d.GetEntrants()))
	for _, id := range slices.Sorted(maps.Keys(d.GetVariantEntrants())) {
		table.Field(fmt.Sprint("For variant ", id), output.Int(d.GetVariantEntrants()[id]))
	}
	table.Field("Entries close", output.Time(d.GetCloseTime()))
	table.Field("Source", d.GetSource())
	table.Field("drand round", output.IntIfAny(d.GetBeaconRound()))
	table.Field("Held", output.Time(d.GetHoldTime()))
	table.Field("Seed", d.GetSeed())
	table.Field("Public value", d.GetPublicValue())
	table.Field("Its signature", d.GetBeaconSignature())
	return table.String()
}
