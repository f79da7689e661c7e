// Package workload calls a rig as buyers and an operator would, and records every call and reply.
package workload

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/client"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Client makes single attempts, each on the replica that it is told. It is safe for concurrent use.
type Client struct {
	// Orders and Vouchers hold a stub for each replica. Calls made on them directly are not recorded.
	Orders   []orderv1.OrderServiceClient
	Vouchers []voucherv1.VoucherServiceClient

	patient, firstShop orderv1.OrderServiceClient

	mu      sync.Mutex
	history []checker.Call
}

// NewClient connects through the rig's links.
func NewClient(t testing.TB, r *rig.Rig) *Client {
	c := &Client{patient: orderv1.NewOrderServiceClient(
		dial(t, client.Config{Addrs: xslices.Map(r.CallerToOrder, (*rig.Link).Addr), Retry: true}))}
	for _, link := range r.CallerToOrder {
		c.Orders = append(c.Orders, orderv1.NewOrderServiceClient(Dial(t, link.Addr())))
	}
	for _, link := range r.CallerToVoucher {
		c.Vouchers = append(c.Vouchers, voucherv1.NewVoucherServiceClient(Dial(t, link.Addr())))
	}
	return c
}

// Dial returns a connection with the rig's key, which balances over addrs and never retries.
func Dial(t testing.TB, addrs ...string) *grpc.ClientConn {
	return dial(t, client.Config{Addrs: addrs})
}

func dial(t testing.TB, config client.Config) *grpc.ClientConn {
	config.Credential = cmp.Or(config.Credential, rig.AdminKey)
	conn, err := client.Dial(config)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

// History returns the finished calls.
func (c *Client) History() []checker.Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.history)
}

// Reserve makes room for that many more calls. Moving a history of millions would stop every caller for seconds.
func (c *Client) Reserve(calls int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history = slices.Grow(c.history, calls)
}

func (c *Client) record(call checker.Call, rpc func(*checker.Call) error) checker.Call {
	// MySQL's clock has no monotonic reading and stops at microseconds.
	call.Start = time.Now().Truncate(time.Microsecond)
	err := rpc(&call)
	call.End = time.Now().Round(0)
	call.Outcome, call.Message = checker.OK, ""
	if err != nil {
		call.Outcome = checker.Outcome(client.Reason(err))
		if failure := status.Convert(err).Proto(); len(failure.GetDetails()) > 0 {
			call.Message = failure.GetMessage()
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history = append(c.history, call)
	return call
}

// Purchase describes a new request of the user's.
func Purchase(voucher int64, user string) checker.Call {
	return checker.Call{Op: checker.Place, Voucher: voucher, User: user, Request: newID()}
}

// Then describes a further step for the order of an earlier call.
func Then(earlier checker.Call, op checker.Op) checker.Call {
	next := checker.Call{
		Op: op, Replica: earlier.Replica, Voucher: earlier.Voucher, User: earlier.User,
		Order: earlier.Order, Request: newID(),
	}
	if op == checker.ApproveRefund || op == checker.UndoRedeem {
		next.Request = earlier.Request
	}
	return next
}

func newID() string { return rand.Text()[:12] }

// Do sends a call to order-svc, and returns it with its reply.
func (c *Client) Do(ctx context.Context, call checker.Call) checker.Call {
	return c.do(ctx, c.Orders[call.Replica], call)
}

// DoPatiently is Do on any replica, with the documented retry policy.
func (c *Client) DoPatiently(ctx context.Context, call checker.Call) checker.Call {
	return c.do(ctx, c.patient, call)
}

func (c *Client) do(ctx context.Context, orders orderv1.OrderServiceClient, call checker.Call) checker.Call {
	return c.record(call, func(call *checker.Call) error {
		switch call.Op {
		case checker.CancelSale, checker.Revoke:
			return recall(ctx, orders, call)
		case checker.Join, checker.Leave, checker.GetEntry, checker.GetDraw:
			return askQueue(ctx, orders, call)
		}
		reply, err := send(ctx, orders, call)
		o := reply.GetOrder()
		call.Dead = o.GetStatus() == orderv1.OrderStatus_ORDER_STATUS_CANCELLED ||
			o.GetRefundedQuantity() == 1 && o.GetQuantity() == 1 && o.GetUseTime() == nil
		switch {
		case err == nil:
			call.Order, call.Price = o.GetId(), o.GetPayValue()
		case call.Op == checker.Place:
			call.Order, _ = strconv.ParseInt(client.Metadata(err, "order_id"), 10, 64) // 0 if it names none
		}
		return err
	})
}

func send(
	ctx context.Context, orders orderv1.OrderServiceClient, call *checker.Call,
) (interface{ GetOrder() *orderv1.Order }, error) {
	units := *cmp.Or(call.Units, new(int32))
	switch call.Op {
	case checker.Place:
		return orders.PlaceOrder(ctx, &orderv1.PlaceOrderRequest{
			VoucherId: call.Voucher, VariantId: int32(call.Variant), UserId: call.User, RequestId: call.Request,
			Quantity: int32(call.Quantity),
		})
	case checker.Get:
		return orders.GetOrder(ctx, &orderv1.GetOrderRequest{OrderId: call.Order})
	case checker.Pay:
		return orders.PayOrder(ctx, &orderv1.PayOrderRequest{
			OrderId: call.Order, PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: call.Request,
			Reacquire: call.Reacquire != 0, Amount: call.Amount, Discount: call.Discount, Surcharge: call.Surcharge,
		})
	case checker.Extend:
		request := &orderv1.ExtendOrderRequest{OrderId: call.Order, PayDeadline: timestamppb.New(call.Until)}
		if call.Order == 0 {
			request.VoucherId = call.Voucher
		}
		reply, err := orders.ExtendOrder(ctx, request)
		if granted := reply.GetPayDeadline().AsTime(); err == nil && granted.Before(call.Until) { // the voucher lapses then
			call.Until = granted
		}
		return reply, err
	case checker.Redeem:
		return orders.RedeemOrder(ctx, &orderv1.RedeemOrderRequest{
			OrderId: call.Order, RequestId: call.Request, VoucherId: call.Voucher, Quantity: units,
		})
	case checker.UndoRedeem:
		return orders.UndoRedeem(ctx, &orderv1.UndoRedeemRequest{OrderId: call.Order, RequestId: call.Request})
	case checker.Refund:
		return orders.RefundOrder(ctx, &orderv1.RefundOrderRequest{
			OrderId: call.Order, RequestId: call.Request, Quantity: call.Units, Amount: call.Amount,
			KeepOffSale: call.KeepOffSale, AlreadySent: call.AlreadySent,
		})
	case checker.Cancel:
		return orders.CancelOrder(ctx, &orderv1.CancelOrderRequest{OrderId: call.Order})
	case checker.RequestRefund:
		return orders.RequestRefund(ctx, &orderv1.RequestRefundRequest{OrderId: call.Order, RequestId: call.Request, Quantity: units})
	case checker.ApproveRefund:
		return orders.ResolveRefund(ctx, &orderv1.ResolveRefundRequest{
			OrderId: call.Order, RequestId: call.Request, Decision: orderv1.RefundDecision_REFUND_DECISION_APPROVE})
	}
	panic(call.Op + " is not a call to order-svc")
}

// Create makes a voucher.
func (c *Client) Create(ctx context.Context, replica int, voucher *voucherv1.Voucher, request string) checker.Call {
	return c.record(checker.Call{Op: checker.Create, Replica: replica, Request: request},
		func(call *checker.Call) error {
			reply, err := c.Vouchers[replica].CreateVoucher(ctx, &voucherv1.CreateVoucherRequest{
				Voucher: voucher, RequestId: request,
			})
			call.Voucher = reply.GetVoucher().GetId()
			return err
		})
}

func (c *Client) adjust(
	ctx context.Context, replica int, voucher int64, variant checker.Variant, delta int64, request string,
) checker.Call {
	return c.record(checker.Call{Op: checker.Adjust, Replica: replica, Voucher: voucher, Request: request},
		func(*checker.Call) error {
			_, err := c.Vouchers[replica].AdjustStock(ctx, &voucherv1.AdjustStockRequest{
				VoucherId: voucher, VariantId: int32(variant), Delta: delta, RequestId: request,
			})
			return err
		})
}

func (c *Client) setPaused(ctx context.Context, replica int, voucher int64, paused bool) checker.Call {
	return c.record(checker.Call{Op: checker.Update, Replica: replica, Voucher: voucher}, func(*checker.Call) error {
		_, err := c.Vouchers[replica].UpdateVoucher(ctx, &voucherv1.UpdateVoucherRequest{
			Voucher:    &voucherv1.Voucher{Id: voucher, Paused: paused},
			UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"paused"}}})
		return err
	})
}

// Audit asks the first replica to audit a voucher.
func (c *Client) Audit(ctx context.Context, voucher int64) (checker.Audit, error) {
	reply, err := c.Orders[0].AuditVoucher(ctx, &orderv1.AuditVoucherRequest{VoucherId: voucher})
	a := reply.GetAudit()
	return checker.Audit{
		Consistent: a.GetConsistent(), Total: a.GetTotalStock(), Remaining: a.GetRemainingStock(),
		Entries: a.GetLedgerEntries(), Restored: a.GetRestoredUnits(), Live: a.GetLiveOrders(),
		Dead: a.GetDeadOrders(), Consumed: a.GetConsumedOrders(),
		LiveUnits: a.GetLiveUnits(), ConsumedUnits: a.GetConsumedUnits(),
		Paid: a.GetPaidAmount(), Refunded: a.GetRefundedAmount(),
		InTransit: a.GetPendingOrders() + a.GetPendingRestores(),
	}, err
}
