package api

import (
	"cmp"
	"context"
	"log/slog"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/statement"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/server"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// Owners says whose the things are that a shop's key can name. A redeem code is not among them: staff need to hear WRONG_SHOP.
func (s *Server) Owners() server.Owners {
	return server.Owners{
		"voucher_id": func(ctx context.Context, shopID int64, id protoreflect.Value) error {
			if own, err := s.Orders.HasSoldFor(ctx, shopID, id.Int()); own || err != nil {
				return err
			}
			// Also for another shop's, or an outage of voucher-svc would tell which ids exist.
			if owner, err := s.Vouchers.ShopOf(ctx, id.Int()); owner == shopID || err != nil {
				return err
			}
			return order.ErrNoVoucher
		},
		"order_id": func(ctx context.Context, shopID int64, id protoreflect.Value) error {
			o, err := s.Orders.Get(ctx, id.Int())
			return s.checkShop(ctx, shopID, o, err, order.NotFound(id.Int()))
		},
		"payment_ref": func(ctx context.Context, shopID int64, ref protoreflect.Value) error {
			o, err := s.Orders.ForReader().PaidBy(ctx, ref.String())
			return s.checkShop(ctx, shopID, o, err, errNoSuchPayment)
		},
	}
}

func (s *Server) checkShop(ctx context.Context, shopID int64, o order.Order, readErr, missing error) error {
	if readErr != nil && reason.Of(readErr) != reason.NotFound {
		return readErr
	}
	if own, err := s.Orders.HasSoldFor(ctx, shopID, o.VoucherID); own || err != nil {
		return err
	}
	return missing
}

// GetStatement adds up a period.
func (s *Server) GetStatement(ctx context.Context, request *orderv1.GetStatementRequest) (*orderv1.GetStatementResponse, error) {
	begin, end := wire.Time(request.GetBeginTime()), wire.Time(request.GetEndTime())
	switch err := cmp.Or(
		check.OptionalID("shop_id", request.GetShopId()),
		wire.CheckTime("begin_time", request.GetBeginTime()),
		wire.CheckTime("end_time", request.GetEndTime()),
	); {
	case err != nil:
		return nil, err
	case begin.IsZero():
		return nil, reason.Invalid("begin_time", "is required")
	case !end.After(begin):
		return nil, reason.Invalid("end_time", "is required, and must be after begin_time")
	}
	lines, final, err := s.Feed.Statement(ctx, request.GetShopId(), begin, end)
	shown := xslices.Map(lines, func(l statement.Line) *orderv1.StatementLine {
		return &orderv1.StatementLine{
			VoucherId: l.VoucherID, ShopId: l.ShopID, Title: l.Title, Currency: l.Currency,
			PaidAmount: l.Paid.Amount, PaidQuantity: l.Paid.Units, RefundedAmount: l.Refunded.Amount, RefundedQuantity: l.Refunded.Units,
			RedeemedAmount: l.Redeemed.Amount, RedeemedQuantity: l.Redeemed.Units,
		}
	})
	if fitting(shown) < len(shown) {
		return nil, statement.ErrTooLong
	}
	return &orderv1.GetStatementResponse{Lines: shown, Final: final}, err
}

// EraseUser replaces a user's id. Its log line has only the alias.
func (s *Server) EraseUser(ctx context.Context, request *orderv1.EraseUserRequest) (*orderv1.EraseUserResponse, error) {
	if err := check.Key("user_id", request.GetUserId()); err != nil {
		return nil, err
	}
	alias, obstacle, err := s.Eraser.Erase(ctx, request.GetUserId())
	if err == nil && alias != "" {
		slog.InfoContext(ctx, "erasing a user", "by", actor(ctx), "alias", alias, "done", obstacle == "")
	}
	return &orderv1.EraseUserResponse{Alias: alias, Done: obstacle == "", WaitingFor: obstacle}, err
}
