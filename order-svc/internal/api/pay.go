package api

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const maxExtension = 365 * 24 * time.Hour

var currencyCode = regexp.MustCompile(`^([A-Z]{3})?$`)

// PayOrder records a payment.
func (s *Server) PayOrder(ctx context.Context, request *orderv1.PayOrderRequest) (*orderv1.PayOrderResponse, error) {
	payment, err := paymentOf(request, request.Amount)
	payment.Type, payment.UserID, payment.Reacquire = order.PayType(request.GetPayType()), request.GetUserId(), request.GetReacquire()
	payment.Discount, payment.Surcharge, payment.ExpectedVersion = request.GetDiscount(), request.GetSurcharge(), request.ExpectedVersion
	if err := cmp.Or(
		check.ID("order_id", request.GetOrderId()),
		wire.RequireEnum("pay_type", request.GetPayType()),
		err,
		check.OptionalKey("user_id", payment.UserID),
	); err != nil {
		return nil, err
	}
	o, err := s.Cashier.Pay(ctx, request.GetOrderId(), actor(ctx), payment)
	if err != nil {
		return nil, err
	}
	shown, err := s.show(ctx, &o)
	return &orderv1.PayOrderResponse{Order: shown}, err
}

// aboutPayment is what PayOrder and RefusePayment both take.
type aboutPayment interface {
	GetPaymentRef() string
	GetAmount() int64
	GetCurrency() string
	GetAlreadySent() bool
}

func paymentOf(request aboutPayment, amount *int64) (order.Payment, error) {
	p := order.Payment{
		Ref: request.GetPaymentRef(), Amount: amount, Currency: strings.ToUpper(strings.TrimSpace(request.GetCurrency())),
		AlreadySent: request.GetAlreadySent(),
	}
	err := cmp.Or(check.Key("payment_ref", p.Ref), check.Within("amount", request.GetAmount(), 0, math.MaxInt64))
	if err == nil && !currencyCode.MatchString(p.Currency) {
		err = reason.Invalid("currency", "must be three letters, such as USD")
	}
	return p, err
}

// RefusePayment makes an unmatched payment a refund.
func (s *Server) RefusePayment(ctx context.Context, request *orderv1.RefusePaymentRequest) (*orderv1.RefusePaymentResponse, error) {
	payment, err := paymentOf(request, request.Amount)
	if err != nil {
		return nil, err
	}
	refund, err := s.Cashier.Refuse(ctx, actor(ctx), payment)
	return &orderv1.RefusePaymentResponse{Refund: refundToProto(refund)}, err
}

// ExtendOrder moves the deadline of one order, or of a voucher's.
func (s *Server) ExtendOrder(
	ctx context.Context, request *orderv1.ExtendOrderRequest,
) (*orderv1.ExtendOrderResponse, error) {
	if err := wire.CheckTime("pay_deadline", request.GetPayDeadline()); err != nil {
		return nil, err
	}
	switch deadline := wire.Time(request.GetPayDeadline()); {
	case deadline.IsZero():
		return nil, reason.Invalid("pay_deadline", "is required")
	case time.Until(deadline) > maxExtension:
		return nil, reason.Invalid("pay_deadline", "must be at most 365 days from now")
	case (request.GetOrderId() == 0) == (request.GetVoucherId() == 0):
		return nil, reason.Invalid("order_id", "or voucher_id is required, and not both")
	case request.GetOrderId() != 0:
		return s.extendOne(ctx, request.GetOrderId(), deadline)
	default:
		return s.extendAll(ctx, request.GetVoucherId(), deadline)
	}
}

func (s *Server) extendOne(ctx context.Context, id int64, deadline time.Time) (*orderv1.ExtendOrderResponse, error) {
	if err := check.ID("order_id", id); err != nil {
		return nil, err
	}
	o, err := s.Orders.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if deadline.After(o.PayDeadline) {
		deadline = s.Terms.LimitToLapse(ctx, o.VoucherID, deadline)
		if deadline.Before(o.PayDeadline) { // it was sold with a deadline past the lapse
			deadline = o.PayDeadline
		}
	}
	_, shown, err := s.change(ctx, id, order.Extend(deadline))
	return &orderv1.ExtendOrderResponse{Order: shown, PayDeadline: shown.GetPayDeadline()}, err
}

func (s *Server) extendAll(
	ctx context.Context, voucherID int64, deadline time.Time,
) (*orderv1.ExtendOrderResponse, error) {
	if time.Until(deadline) <= 0 {
		return nil, reason.Invalid("pay_deadline", "has passed")
	}
	if err := cmp.Or(check.ID("voucher_id", voucherID), s.requireVoucher(ctx, voucherID)); err != nil {
		return nil, err
	}
	deadline = s.Terms.LimitToLapse(ctx, voucherID, deadline)
	count, err := s.Orders.ExtendAll(ctx, voucherID, actor(ctx), deadline)
	return &orderv1.ExtendOrderResponse{ExtendedCount: count, PayDeadline: wire.Timestamp(deadline)}, err
}

// requireVoucher asks voucher-svc only about one that has no order.
func (s *Server) requireVoucher(ctx context.Context, id int64) error {
	if last, err := s.Orders.LastSequence(ctx, id); err != nil || last > 0 {
		return err
	}
	_, err := s.Vouchers.Position(ctx, id)
	return err
}
