package api

import (
	"context"

	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/audit"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/auth"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// orderToProto keeps the redeem code from viewers: whoever knows it can spend the voucher.
func orderToProto(ctx context.Context, o order.Order) *orderv1.Order {
	if !auth.FromContext(ctx).Role.In(shop | auth.Buyer) {
		o.RedeemCode = ""
	}
	return wholeOrder(o)
}

func wholeOrder(o order.Order) *orderv1.Order {
	return &orderv1.Order{
		Id:              o.OrderID,
		UserId:          o.UserID,
		VoucherId:       o.VoucherID,
		Status:          orderv1.OrderStatus(o.Status),
		PayType:         orderv1.PayType(o.PayType),
		PayValue:        o.PayValue,
		Currency:        o.Currency,
		RequestId:       o.RequestID,
		PayDeadline:     wire.Timestamp(o.PayDeadline),
		PaymentRef:      o.PaymentRef,
		RedeemCode:      o.RedeemCode,
		CancelReason:    orderv1.CancelReason(o.CancelReason),
		CreateTime:      wire.Timestamp(o.CreateTime),
		PayTime:         wire.Timestamp(o.PayTime),
		UseTime:         wire.Timestamp(o.UseTime),
		CancelTime:      wire.Timestamp(o.CancelTime),
		RefundTime:      wire.Timestamp(o.RefundTime),
		UpdateTime:      wire.Timestamp(o.UpdateTime),
		RefundRequestId: o.LatestRefundRequest(),
		RefundReason:    o.RefundReason,
		Version:         o.Version,
	}
}

func reportToProto(r *audit.Report) *orderv1.Audit {
	return &orderv1.Audit{
		VoucherId:        r.Stock.VoucherID,
		Consistent:       r.DiscrepancyCount == 0,
		TotalStock:       r.Stock.Total,
		RemainingStock:   r.Stock.Remaining,
		LedgerEntries:    r.Stock.Entries,
		RestoredUnits:    r.Stock.Restored,
		LiveOrders:       r.LiveOrders,
		DeadOrders:       r.DeadOrders,
		PendingOrders:    r.PendingOrders,
		PendingRestores:  r.PendingRestores,
		DiscrepancyCount: r.DiscrepancyCount,
		Discrepancies: wire.Each(r.Discrepancies, func(d audit.Discrepancy) *orderv1.Discrepancy {
			return &orderv1.Discrepancy{Kind: orderv1.DiscrepancyKind(d.Kind), Detail: d.Detail, OrderId: d.OrderID, UserId: d.UserID}
		}),
		Adjustments: wire.Each(r.Stock.Adjustments, func(a audit.Adjustment) *voucherv1.StockAdjustment {
			return &voucherv1.StockAdjustment{RequestId: a.RequestID, Delta: a.Delta, CreateTime: wire.Timestamp(a.CreateTime)}
		}),
	}
}
