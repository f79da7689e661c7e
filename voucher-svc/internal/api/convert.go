package api

import (
	"cmp"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/internal/limit"
	"github.com/seckill/seckill/internal/metadata"
	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

func voucherFromProto(v *voucherv1.Voucher) voucher.Voucher {
	beacon := voucher.BeaconUnsaid
	if v.DrawBeacon != nil {
		beacon = voucher.BeaconIf(v.GetDrawBeacon())
	}
	return voucher.Voucher{
		ShopID:      v.GetShopId(),
		Title:       v.GetTitle(),
		Subtitle:    v.GetSubtitle(),
		Rules:       v.GetRules(),
		PayValue:    v.GetPayValue(),
		Currency:    v.GetCurrency(),
		ActualValue: v.GetActualValue(),
		ExternalRef: v.GetExternalRef(),

		PaymentNotNeeded: v.GetPaymentNotNeeded(),
		RedeemBeginTime:  wire.Time(v.GetRedeemBeginTime()),
		RefundOnLapse:    v.GetRefundOnLapse(),
		Queue: voucher.Queue{
			OfferWindow: v.GetOfferWindow().AsDuration(), WaitlistLimit: v.GetWaitlistLimit(),
			DrawSource: v.GetDrawSource(), Beacon: beacon,
		},
		Sale: voucher.Sale{
			ID:            v.GetId(),
			Counts:        voucher.Counts{TotalStock: v.GetTotalStock()},
			Variants:      xslices.Map(v.GetVariants(), variantFromProto),
			BeginTime:     wire.Time(v.GetBeginTime()),
			EndTime:       wire.Time(v.GetEndTime()),
			PerUserLimit:  v.GetPerUserLimit(),
			PaymentWindow: v.GetPaymentWindow().AsDuration(),
			Paused:        v.GetPaused(),
			Hidden:        v.GetHidden(),

			MaxQuantity:   v.GetMaxQuantity(),
			RedeemEndTime: wire.Time(v.GetRedeemEndTime()),
			Admission:     voucher.Admission(v.GetAdmission()),
		},
	}
}

func variantFromProto(v *voucherv1.Variant) voucher.Variant {
	return voucher.Variant{
		ID: v.GetId(), Name: v.GetName(), ExternalRef: v.GetExternalRef(), PayValue: v.GetPayValue(),
		Counts: voucher.Counts{TotalStock: v.GetTotalStock()},
	}
}

func variantsToProto(s voucher.Sale) []*voucherv1.Variant {
	return xslices.Map(s.Variants, func(v voucher.Variant) *voucherv1.Variant {
		return &voucherv1.Variant{
			Id: v.ID, Name: v.Name, ExternalRef: v.ExternalRef, PayValue: v.PayValue,
			TotalStock: v.TotalStock, RemainingStock: v.RemainingStock, ReservedStock: s.Reserved(v.Counts),
			WaitingCount: s.StillWaiting(v.Counts), State: voucherv1.VoucherState(s.StateOf(v.Counts)), ServedPosition: v.ServedPosition,
		}
	})
}

func voucherToProto(v voucher.Voucher) *voucherv1.Voucher {
	var offerWindow *durationpb.Duration
	if v.OfferWindow != 0 {
		offerWindow = durationpb.New(v.OfferWindow)
	}
	var beacon *bool
	if v.Admission == voucher.Draw {
		beacon = new(v.Beacon == voucher.BeaconOn)
	}
	return &voucherv1.Voucher{
		Id:             v.ID,
		ShopId:         v.ShopID,
		Title:          v.Title,
		Subtitle:       v.Subtitle,
		Rules:          v.Rules,
		PayValue:       v.PayValue,
		ActualValue:    v.ActualValue,
		Currency:       v.Currency,
		ExternalRef:    v.ExternalRef,
		TotalStock:     v.TotalStock,
		RemainingStock: v.RemainingStock,
		BeginTime:      wire.Timestamp(v.BeginTime),
		EndTime:        wire.Timestamp(v.EndTime),
		PerUserLimit:   v.PerUserLimit,
		PaymentWindow:  durationpb.New(v.PaymentWindow),
		Paused:         v.Paused,
		Hidden:         v.Hidden,
		State:          voucherv1.VoucherState(v.State()),

		PaymentNotNeeded: v.PaymentNotNeeded,
		RedeemBeginTime:  wire.Timestamp(v.RedeemBeginTime),
		RedeemEndTime:    wire.Timestamp(v.RedeemEndTime),
		RefundOnLapse:    v.RefundOnLapse,
		TermsVersion:     v.TermsVersion,
		MaxQuantity:      v.MaxQuantity,

		Admission:     voucherv1.Admission(v.Admission),
		OfferWindow:   offerWindow,
		DrawSource:    v.DrawSource,
		WaitlistLimit: v.WaitlistLimit,
		WaitingCount:  v.StillWaiting(v.Counts),
		ReservedStock: v.Reserved(v.Counts),

		ServedPosition: v.ServedPosition,
		DrawHeld:       !v.DrawTime.IsZero(),
		DrawBeacon:     beacon,
		Variants:       variantsToProto(v.Sale),
	}
}

func purchaseFromProto(p *voucherv1.Purchase) voucher.Purchase {
	buyer := voucher.Buyer{VoucherID: p.GetVoucherId(), UserID: p.GetUserId()}
	purchase := voucher.Purchase{
		Key:        voucher.Key{Buyer: buyer, PurchaseNumber: p.GetPurchaseNumber()},
		OrderID:    p.GetOrderId(),
		RequestID:  p.GetRequestId(),
		PublicOnly: p.GetPublicOnly(),
		VariantID:  p.GetVariantId(),
		Quantity:   cmp.Or(p.GetQuantity(), 1),
		Metadata:   metadata.Packed(p.GetMetadata()),
		Held:       limit.Holding{Units: p.GetHeldUnits()},
	}
	if p.GetReplacesOrderId() != 0 {
		purchase.Origin = origin.Origin{Kind: origin.Replacement, ID: p.GetReplacesOrderId()}
	}
	return purchase
}

func resultToProto(r voucher.Result) *voucherv1.PurchaseResult {
	result := &voucherv1.PurchaseResult{Outcome: voucherv1.PurchaseOutcome(r.Outcome), Bound: r.Bound}
	if r.Entry != nil {
		result.Entry = entryToProto(*r.Entry)
	}
	return result
}

func entryToProto(e voucher.Entry) *voucherv1.LedgerEntry {
	return &voucherv1.LedgerEntry{
		Sequence:          e.Sequence,
		UserId:            e.UserID,
		PurchaseNumber:    e.PurchaseNumber,
		OrderId:           e.OrderID,
		RequestId:         e.RequestID,
		CreateMicros:      e.CreateTime.UnixMicro(),
		PayDeadlineMicros: e.PayDeadline.UnixMicro(),
		ReturnedUnits:     e.ReturnedUnits,
		TermsVersion:      e.TermsVersion,
		Origin:            voucherv1.Origin(e.Origin.Kind),
		OriginId:          e.Origin.ID,
		Quantity:          e.Quantity,
		VariantId:         e.VariantID,
		Metadata:          []byte(e.Metadata),
	}
}

func positionFromProto(p *voucherv1.LedgerPosition) voucher.Position {
	return voucher.Position{VoucherID: p.GetVoucherId(), SettledSequence: p.GetSettledSequence()}
}

func positionToProto(p voucher.Position) *voucherv1.LedgerPosition {
	return &voucherv1.LedgerPosition{
		VoucherId: p.VoucherID, SettledSequence: p.SettledSequence, LastSequence: p.LastSequence,
	}
}

func adjustmentToProto(a voucher.Adjustment) *voucherv1.StockAdjustment {
	return &voucherv1.StockAdjustment{
		RequestId: a.RequestID, VariantId: a.VariantID, Delta: a.Delta, CreateTime: wire.Timestamp(a.CreateTime),
	}
}
