package harness

import (
	"context"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Place is short for PlaceOrder.
func (c Client) Place(ctx context.Context, voucherID int64, userID, requestID string) (*orderv1.Order, error) {
	response, err := c.PlaceOrder(ctx, &orderv1.PlaceOrderRequest{
		VoucherId: voucherID, UserId: userID, RequestId: requestID,
	})
	return response.GetOrder(), err
}

// PlaceMany is Place with a quantity.
func (c Client) PlaceMany(
	ctx context.Context, voucherID int64, userID, requestID string, quantity int32,
) (*orderv1.Order, error) {
	response, err := c.PlaceOrder(ctx, &orderv1.PlaceOrderRequest{
		VoucherId: voucherID, UserId: userID, RequestId: requestID, Quantity: quantity,
	})
	return response.GetOrder(), err
}

// Get is short for GetOrder.
func (c Client) Get(ctx context.Context, orderID int64) (*orderv1.Order, error) {
	response, err := c.GetOrder(ctx, &orderv1.GetOrderRequest{OrderId: orderID})
	return response.GetOrder(), err
}

// Pay is short for PayOrder, by card.
func (c Client) Pay(ctx context.Context, orderID int64, paymentRef string) (*orderv1.Order, error) {
	response, err := c.PayOrder(ctx, &orderv1.PayOrderRequest{
		OrderId: orderID, PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: paymentRef,
	})
	return response.GetOrder(), err
}

// Redeem is short for RedeemOrder, by id.
func (c Client) Redeem(ctx context.Context, orderID int64, requestID string) (*orderv1.Order, error) {
	response, err := c.RedeemOrder(ctx, &orderv1.RedeemOrderRequest{OrderId: orderID, RequestId: requestID})
	return response.GetOrder(), err
}

// Cancel is short for CancelOrder.
func (c Client) Cancel(ctx context.Context, orderID int64) (*orderv1.Order, error) {
	response, err := c.CancelOrder(ctx, &orderv1.CancelOrderRequest{OrderId: orderID})
	return response.GetOrder(), err
}

// AskRefund is short for RequestRefund.
func (c Client) AskRefund(ctx context.Context, orderID int64, requestID string) (*orderv1.Order, error) {
	response, err := c.RequestRefund(ctx, &orderv1.RequestRefundRequest{OrderId: orderID, RequestId: requestID})
	return response.GetOrder(), err
}

// Resolve is short for ResolveRefund.
func (c Client) Resolve(
	ctx context.Context, orderID int64, requestID string, decision orderv1.RefundDecision,
) (*orderv1.Order, error) {
	response, err := c.ResolveRefund(ctx, &orderv1.ResolveRefundRequest{
		OrderId: orderID, RequestId: requestID, Decision: decision,
	})
	return response.GetOrder(), err
}

// Update is short for UpdateVoucher.
func (c Client) Update(ctx context.Context, changes *voucherv1.Voucher, fields ...string) (*voucherv1.Voucher, error) {
	response, err := c.UpdateVoucher(ctx, &voucherv1.UpdateVoucherRequest{
		Voucher: changes, UpdateMask: &fieldmaskpb.FieldMask{Paths: fields},
	})
	return response.GetVoucher(), err
}

// Adjust is short for AdjustStock.
func (c Client) Adjust(ctx context.Context, voucherID, delta int64, requestID string) (*voucherv1.Voucher, error) {
	response, err := c.AdjustStock(ctx, &voucherv1.AdjustStockRequest{
		VoucherId: voucherID, Delta: delta, RequestId: requestID,
	})
	return response.GetVoucher(), err
}
