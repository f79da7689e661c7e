// Package order is the `seckillctl order` commands.
package order

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/events"
	"github.com/seckill/seckill/seckillctl/internal/input"
	"github.com/seckill/seckill/seckillctl/internal/recall"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// Command groups the commands on orders.
type Command struct {
	Place      place      `cmd:"" help:"Buy for a user."`
	Get        get        `cmd:"" help:"Print one order, by its id, its code or its payment."`
	History    history    `cmd:"" help:"Print what has happened to an order, and who did it."`
	List       list       `cmd:"" help:"List orders, newest first."`
	Pay        pay        `cmd:"" help:"Record a payment that the shop has confirmed."`
	Extend     extend     `cmd:"" help:"Give an unpaid order, or all of a voucher's, more time."`
	Redeem     redeem     `cmd:"" help:"Use some or all units of a paid order."`
	UndoRedeem undoRedeem `cmd:"" help:"Take back a redemption."`
	Cancel     cancel     `cmd:"" help:"Cancel an unpaid order, or an unused one that needed no payment."`
	Refund     struct {
		Request requestRefund `cmd:"" help:"Ask for a refund of unused units."`
		Approve approveRefund `cmd:"" help:"Refund the units that were asked for, and put them back on sale."`
		Deny    denyRefund    `cmd:"" help:"Refuse the refund; the order stays paid."`
		Issue   issueRefund   `cmd:"" help:"Refund units or money that nobody has asked for."`
	} `cmd:"" help:"Request, decide and issue refunds."`
	Revoke recall.Revoke `cmd:"" help:"Take back some users' orders for a voucher, and bar them from it."`
	Export export        `cmd:"" help:"Write a voucher's orders as CSV."`

	output.Format
	target.Deployment `group:"Deployment"`
}

type service = orderv1.OrderServiceClient

// subject is the argument of a command on one order.
type subject struct {
	Order input.ID `arg:"" help:"The order's id."`
}

type history struct{ subject }

func (c *history) Run(ctx context.Context, orders service, out output.Printer) error {
	return events.PrintHistory(ctx, orders, out, int64(c.Order))
}

// filter is the flags that list and export share.
type filter struct {
	User   *string                         `placeholder:"USER" help:"Only this user's orders."`
	Status input.Enum[orderv1.OrderStatus] `placeholder:"STATUS" help:"Only unpaid, paid, redeemed, cancelled, refunding or refunded ones."`
	Since  *input.Time                     `placeholder:"TIME" help:"Only those placed at or after this time: RFC 3339, or -1h for an hour ago."`
	Before *input.Time                     `placeholder:"TIME" help:"Only those placed before this time."`
	Shop   int64                           `placeholder:"ID" help:"Only this shop's orders."`
	target.Variant
}

// request takes --user in the first spelling that has an order.
func (f filter) request(ctx context.Context, parent *Command, orders service, voucher input.ID) (*orderv1.ListOrdersRequest, error) {
	variantID, err := f.Find(ctx, &parent.Deployment, int64(voucher))
	if err != nil {
		return nil, err
	}
	request := &orderv1.ListOrdersRequest{
		VoucherId: int64(voucher), AllUsers: f.User == nil, Status: f.Status.Value, BeginTime: f.Since.Proto(),
		EndTime: f.Before.Proto(), VariantId: variantID, ShopId: f.Shop,
	}
	if f.User == nil {
		return request, nil
	}
	if *f.User == "" {
		return nil, errors.New("--user is empty; leave it out for every user's orders")
	}
	request.UserId, err = cell.Find(*f.User, func(id string) (string, bool, error) {
		page, err := orders.ListOrders(ctx, &orderv1.ListOrdersRequest{
			UserId: id, VoucherId: int64(voucher), PageSize: 1,
		})
		return id, len(page.GetOrders()) > 0, err
	})
	return request, err
}

// checkExists tells a mistyped voucher from one without orders, which order-svc lists alike.
// Orders can be read without voucher-svc, so a failure to ask it is only a warning.
func (c *Command) checkExists(ctx context.Context, voucher input.ID) error {
	vouchers, err := c.ProvideVouchers()
	if err == nil {
		_, err = vouchers.GetVoucher(ctx, &voucherv1.GetVoucherRequest{VoucherId: int64(voucher)})
	}
	if err == nil || client.Reason(err) == reason.NotFound {
		return err
	}
	output.Warn("no order matches, and voucher %d may not exist. The check failed: %v", voucher, err)
	return nil
}

type list struct {
	Voucher input.ID `placeholder:"ID" help:"Only this voucher's orders."`
	filter
	target.Paging
}

func (c *list) Run(ctx context.Context, parent *Command, orders service, out output.Printer) error {
	request, err := c.request(ctx, parent, orders, c.Voucher)
	if err != nil {
		return err
	}
	request.PageSize, request.PageToken = c.PageSize, c.PageToken
	page, err := orders.ListOrders(ctx, request)
	if err != nil {
		return err
	}
	if c.Voucher != 0 && len(page.GetOrders()) == 0 {
		if err := parent.checkExists(ctx, c.Voucher); err != nil {
			return err
		}
	}
	table := output.Table{{"ID", "VOUCHER", "STATUS", "PRICE", "PLACED", "USER"}}
	for _, o := range page.GetOrders() {
		voucher := strings.TrimSpace(output.Int(o.GetVoucherId()) + " " + o.GetTerms().GetVariantName())
		table.Row(output.Int(o.GetId()), voucher, output.Enum(o.GetStatus()),
			output.Int(o.GetPayValue()), output.Time(o.GetCreateTime()), o.GetUserId())
	}
	return out.PrintPage(page, table)
}

func printOrder(out output.Printer, o *orderv1.Order) error {
	table := describe(o)
	return out.Print(o, table.String())
}

func describe(o *orderv1.Order) (table output.Table) {
	table.Field("Order", output.Int(o.GetId()))
	table.Field("Status", output.Enum(o.GetStatus()))
	table.Field("User", o.GetUserId())
	table.Field("Voucher", output.Int(o.GetVoucherId()))
	table.Field("Variant", o.GetTerms().GetVariantName())
	if o.GetQuantity() > 1 {
		table.Field("Quantity", output.Int(o.GetQuantity())+" at "+output.Money(o.GetUnitPrice(), o.GetCurrency()))
	}
	table.Field("Price", output.Money(o.GetPayValue(), o.GetCurrency()))
	describeBalance(&table, o)
	if terms := o.GetTerms(); terms != nil {
		table.Field("Title", terms.GetTitle())
		table.Field("Value", output.Money(terms.GetActualValue(), o.GetCurrency()))
		table.Field("Rules", terms.GetRules())
	}
	if o.GetReplacesOrderId() != 0 {
		table.Field("Replaces", output.Int(o.GetReplacesOrderId()))
	}
	if o.GetReplacementOrderId() != 0 {
		table.Field("Replaced by", output.Int(o.GetReplacementOrderId()))
	}
	table.Field("Offered to ticket", output.IntIfAny(o.GetOffer().GetTicket()))
	table.Field("Request id", o.GetRequestId())
	table.Field("Placed", output.Time(o.GetCreateTime()))
	table.Field("Pay by", output.Time(o.GetPayDeadline()))
	table.Field("Paid", output.Time(o.GetPayTime()))
	table.Field("Pay type", output.Enum(o.GetPayType()))
	table.Field("Payment ref", o.GetPaymentRef())
	table.Field("Redeem code", o.GetRedeemCode())
	table.Field("Redeemed", output.Time(o.GetUseTime()))
	table.Field("Redemption id", o.GetRedeemRequestId())
	table.Field("Cancelled", output.Time(o.GetCancelTime()))
	table.Field("Cancel reason", output.Enum(o.GetCancelReason()))
	table.Field("Refund request id", o.GetRefundRequestId())
	table.Field("Refund origin", output.Enum(o.GetRefundOrigin()))
	table.Field("Refund reason", o.GetRefundReason())
	table.Field("Refunded", output.Time(o.GetRefundTime()))
	for _, name := range slices.Sorted(maps.Keys(o.GetMetadata())) {
		table.Field("Metadata", name+"="+o.GetMetadata()[name])
	}
	return table
}

func describeBalance(table *output.Table, o *orderv1.Order) {
	moneyIfAny := func(name string, amount int64) {
		if amount != 0 {
			table.Field(name, output.Money(amount, o.GetCurrency()))
		}
	}
	moneyIfAny("Discount", o.GetDiscount())
	moneyIfAny("Surcharge", o.GetSurcharge())
	moneyIfAny("Amount paid", o.GetPaidAmount())
	moneyIfAny("Amount refunded", o.GetRefundedAmount())
	if o.GetQuantity() > 1 && o.GetPayTime() != nil {
		table.Field("Units unused", output.Int(o.GetUnusedQuantity()))
		table.Field("Units asked back", output.IntIfAny(o.GetRequestedQuantity()))
		table.Field("Units refunded", output.IntIfAny(o.GetRefundedQuantity()))
	}
}
