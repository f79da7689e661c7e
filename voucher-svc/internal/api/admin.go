package api

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// CreateVoucher creates a voucher.
func (s *Server) CreateVoucher(
	ctx context.Context, request *voucherv1.CreateVoucherRequest,
) (*voucherv1.CreateVoucherResponse, error) {
	if request.GetVoucher() == nil {
		return nil, reason.Invalid("voucher", "is required")
	}
	if err := checkTimes(request.GetVoucher(), timeFields); err != nil {
		return nil, err
	}
	if request.GetValidateOnly() {
		v, err := s.store.PreviewCreate(ctx, voucherFromProto(request.GetVoucher()))
		return &voucherv1.CreateVoucherResponse{Voucher: voucherToProto(v)}, err
	}
	if err := check.OptionalKey("request_id", request.GetRequestId()); err != nil {
		return nil, err
	}
	v, err := s.store.Create(ctx, voucherFromProto(request.GetVoucher()), requestOf(ctx, request.GetRequestId()))
	if err != nil {
		return nil, err
	}
	logChange(ctx, "voucher created", v, slog.String("request_id", request.GetRequestId()))
	return &voucherv1.CreateVoucherResponse{Voucher: voucherToProto(v)}, nil
}

func requestOf(ctx context.Context, id string) voucher.Request {
	return voucher.Request{ID: id, ShopID: auth.FromContext(ctx).ShopID}
}

// UpdateVoucher changes a voucher's texts or terms.
func (s *Server) UpdateVoucher(
	ctx context.Context, request *voucherv1.UpdateVoucherRequest,
) (*voucherv1.UpdateVoucherResponse, error) {
	paths := request.GetUpdateMask().GetPaths()
	if request.GetValidateOnly() {
		paths = slices.DeleteFunc(paths, func(path string) bool { return path == "id" })
	}
	mask, maskErr := voucher.ParseMask(paths)
	if err := cmp.Or(
		check.ID("voucher.id", request.GetVoucher().GetId()),
		maskErr,
		checkTimes(request.GetVoucher(), mask),
	); err != nil {
		return nil, err
	}
	if request.GetValidateOnly() {
		v, err := s.store.PreviewUpdate(ctx, voucherFromProto(request.GetVoucher()), mask)
		return &voucherv1.UpdateVoucherResponse{Voucher: voucherToProto(v)}, err
	}
	v, err := s.store.Update(ctx, voucherFromProto(request.GetVoucher()), mask, requestOf(ctx, ""))
	if err != nil {
		return nil, err
	}
	logChange(ctx, "voucher updated", v, slog.Any("fields", mask))
	return &voucherv1.UpdateVoucherResponse{Voucher: voucherToProto(v)}, nil
}

// AdjustStock adds or withdraws unsold units.
func (s *Server) AdjustStock(
	ctx context.Context, request *voucherv1.AdjustStockRequest,
) (*voucherv1.AdjustStockResponse, error) {
	a := voucher.Adjustment{
		RequestID: request.GetRequestId(), VoucherID: request.GetVoucherId(), Delta: request.GetDelta(),
		VariantID: request.GetVariantId(), ExpectedTotal: request.ExpectedTotalStock, RequestShopID: auth.FromContext(ctx).ShopID,
	}
	if err := check.ID("voucher_id", a.VoucherID); err != nil {
		return nil, err
	}
	if request.GetValidateOnly() {
		v, err := s.store.PreviewAdjust(ctx, a)
		return &voucherv1.AdjustStockResponse{Voucher: voucherToProto(v)}, err
	}
	if err := check.Key("request_id", a.RequestID); err != nil {
		return nil, err
	}
	v, err := s.store.Adjust(ctx, a)
	if err != nil {
		return nil, err
	}
	logChange(ctx, "stock adjusted", v,
		slog.Int("variant_id", int(a.VariantID)), slog.Int64("delta", a.Delta), slog.String("request_id", a.RequestID))
	return &voucherv1.AdjustStockResponse{Voucher: voucherToProto(v)}, nil
}

var timeFields = []voucher.Field{
	"begin_time", "end_time", "payment_window", "offer_window", "redeem_begin_time", "redeem_end_time",
}

// checkTimes checks the times and durations among fields. What an update does not name may hold anything.
func checkTimes(v *voucherv1.Voucher, fields []voucher.Field) (err error) {
	for _, field := range fields {
		switch field {
		case "begin_time":
			err = cmp.Or(err, wire.CheckTime("voucher.begin_time", v.GetBeginTime()))
		case "end_time":
			err = cmp.Or(err, wire.CheckTime("voucher.end_time", v.GetEndTime()))
		case "redeem_begin_time":
			err = cmp.Or(err, wire.CheckTime("voucher.redeem_begin_time", v.GetRedeemBeginTime()))
		case "redeem_end_time":
			err = cmp.Or(err, wire.CheckTime("voucher.redeem_end_time", v.GetRedeemEndTime()))
		case "offer_window":
			err = cmp.Or(err, wire.CheckDuration("voucher.offer_window", v.GetOfferWindow()))
		case "payment_window":
			err = cmp.Or(err, wire.CheckDuration("voucher.payment_window", v.GetPaymentWindow()))
		}
	}
	return err
}

// logChange records who changed a voucher, and the terms that resulted.
func logChange(ctx context.Context, message string, v voucher.Voucher, details ...slog.Attr) {
	slog.LogAttrs(ctx, slog.LevelInfo, message, append(details,
		slog.String("by", auth.FromContext(ctx).KeyName),
		slog.Int64("voucher_id", v.ID),
		slog.String("title", v.Title),
		slog.Int64("pay_value", v.PayValue),
		slog.Int64("total_stock", v.TotalStock),
		slog.Time("begin_time", v.BeginTime),
		slog.Time("end_time", v.EndTime),
		slog.Int("per_user_limit", int(v.PerUserLimit)),
		slog.Bool("paused", v.Paused),
		slog.Bool("hidden", v.Hidden),
	)...)
}
