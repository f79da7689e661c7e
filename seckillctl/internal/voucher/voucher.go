// Package voucher is the `seckillctl voucher` commands.
package voucher

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/output"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/catalog"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/recall"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// Command groups the commands on vouchers.
type Command struct {
	Create create            `cmd:"" help:"Create a voucher and its sale."`
	Get    get               `cmd:"" help:"Print one voucher."`
	List   list              `cmd:"" help:"List vouchers, newest first."`
	Update update            `cmd:"" help:"Change a voucher's texts or terms."`
	Pause  pause             `cmd:"" help:"Refuse purchases for now."`
	Resume resume            `cmd:"" help:"Accept purchases again."`
	Hide   hide              `cmd:"" help:"Keep a voucher from buyers' own tokens."`
	Show   show              `cmd:"" help:"Let buyers see a hidden voucher again."`
	Adjust adjust            `cmd:"" help:"Add or withdraw unsold units."`
	Cancel recall.CancelSale `cmd:"" help:"End a sale for good: cancel its unpaid orders and refund its paid ones."`
	Watch  watch             `cmd:"" help:"Follow a sale's state and stock, until Ctrl-C."`
	Stats  stats             `cmd:"" help:"Print a sale's orders and money by status, its course and its refusals."`

	Variant struct {
		Add    addVariants   `cmd:"" help:"Add variants to a voucher."`
		Update updateVariant `cmd:"" help:"Change a variant's name, ref or price."`
		Remove removeVariant `cmd:"" help:"Remove a variant that nobody has bought or joined."`
	} `cmd:"" help:"Change a voucher's sizes or kinds."`

	Import catalog.Import `cmd:"" help:"Create and update vouchers from a CSV file or an xlsx workbook."`
	Export catalog.Export `cmd:"" help:"Write vouchers as a sheet that import reads."`

	output.Format
	target.Deployment `group:"Deployment"`
}

type service = voucherv1.VoucherServiceClient

// subject is the argument of a command on one voucher.
type subject struct {
	Voucher input.ID `arg:"" help:"The voucher's id."`
}

type get struct{ subject }

func (c *get) Run(ctx context.Context, parent *Command, vouchers service, out output.Printer) error {
	reply, err := vouchers.GetVoucher(ctx, &voucherv1.GetVoucherRequest{VoucherId: int64(c.Voucher)})
	if err != nil {
		return err
	}
	table := describe(reply.GetVoucher())
	if !out.JSON {
		table.Field("No order expires before", output.Time(parent.extendedUntil(ctx, c.Voucher)))
	}
	return out.Print(reply.GetVoucher(), table.String()+describeVariants(reply.GetVoucher()))
}

// extendedUntil asks order-svc. A voucher can be read without that service, or the right to its statistics.
func (c *Command) extendedUntil(ctx context.Context, voucher input.ID) *timestamppb.Timestamp {
	orders, err := c.ProvideOrders()
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	reply, err := orders.GetSaleStats(ctx, &orderv1.GetSaleStatsRequest{VoucherId: int64(voucher)})
	if output.Undecided(err) {
		output.Warn("order-svc did not say whether this voucher's orders are extended: %v", err)
	}
	return reply.GetStats().GetExtendedUntil()
}

type list struct {
	Shop  int64                              `placeholder:"ID" help:"Only this shop's vouchers."`
	State input.Enum[voucherv1.VoucherState] `placeholder:"STATE" help:"Only not-started, on-sale, sold-out, paused, ended or cancelled ones."`
	target.Paging
}

func (c *list) Run(ctx context.Context, vouchers service, out output.Printer) error {
	page, err := vouchers.ListVouchers(ctx, &voucherv1.ListVouchersRequest{
		ShopId: c.Shop, State: c.State.Value, PageSize: c.PageSize, PageToken: c.PageToken,
	})
	if err != nil {
		return err
	}
	table := output.Table{{"ID", "STATE", "STOCK", "PRICE", "BEGINS", "ENDS", "TITLE"}}
	for _, v := range page.GetVouchers() {
		table.Row(output.Int(v.GetId()), state(v), stock(v), output.Int(v.GetPayValue()),
			output.Time(v.GetBeginTime()), output.Time(v.GetEndTime()), v.GetTitle())
	}
	return out.PrintPage(page, table)
}

func printVoucher(out output.Printer, v *voucherv1.Voucher) error {
	table := describe(v)
	return out.Print(v, table.String()+describeVariants(v))
}

func describe(v *voucherv1.Voucher) (table output.Table) {
	table.Field("Voucher", output.Int(v.GetId()))
	table.Field("Title", v.GetTitle())
	table.Field("Subtitle", v.GetSubtitle())
	table.Field("State", state(v))
	table.Field("Stock left", stock(v))
	table.Field("Price", output.Money(v.GetPayValue(), v.GetCurrency()))
	table.Field("Value", output.Money(v.GetActualValue(), v.GetCurrency()))
	table.Field("Begins", output.Time(v.GetBeginTime()))
	table.Field("Ends", output.Time(v.GetEndTime()))
	table.Field("Per-user limit", output.Int(v.GetPerUserLimit()))
	if v.GetMaxQuantity() > 1 {
		table.Field("Most in an order", output.Int(v.GetMaxQuantity()))
	}
	if v.GetPaymentNotNeeded() {
		table.Field("Payment", "not needed")
	} else {
		table.Field("Payment window", v.GetPaymentWindow().AsDuration().String())
	}
	if hasQueue(v) {
		table.Field("Admission", output.Enum(v.GetAdmission()))
		table.Field("Waiting", output.Int(v.GetWaitingCount()))
		table.Field("Most who may wait", output.IntIfAny(v.GetWaitlistLimit()))
		if !v.GetPaymentNotNeeded() {
			table.Field("Offer window", cmp.Or(v.GetOfferWindow(), v.GetPaymentWindow()).AsDuration().String())
		}
		table.Field("Draw source", v.GetDrawSource())
		if v.GetDrawBeacon() {
			table.Field("Draw source", "drand's quicknet")
		}
	}
	table.Field("Valid from", output.Time(v.GetRedeemBeginTime()))
	table.Field("Valid until", output.Time(v.GetRedeemEndTime()))
	if v.GetRefundOnLapse() {
		table.Field("Unused units", "refunded when it lapses")
	}
	if v.GetShopId() != 0 {
		table.Field("Shop", output.Int(v.GetShopId()))
	}
	table.Field("External ref", v.GetExternalRef())
	table.Field("Rules", v.GetRules())
	return table
}

func state(v *voucherv1.Voucher) string {
	if v.GetHidden() {
		return output.Enum(v.GetState()) + " (hidden)"
	}
	return output.Enum(v.GetState())
}

// stocked is a voucher or a variant.
type stocked interface {
	GetTotalStock() int64
	GetRemainingStock() int64
	GetReservedStock() int64
}

func stock(v stocked) string {
	left := output.Int(v.GetRemainingStock()) + " of " + output.Int(v.GetTotalStock())
	if v.GetReservedStock() > 0 {
		left += " (" + output.Int(v.GetReservedStock()) + " kept for the queue)"
	}
	return left
}

func hasQueue(v *voucherv1.Voucher) bool {
	return v.GetAdmission() > voucherv1.Admission_ADMISSION_FIRST_COME
}
