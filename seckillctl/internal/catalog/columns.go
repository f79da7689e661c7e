// Package catalog is `seckillctl voucher import` and `export`: a deployment's vouchers as the rows of a sheet.
package catalog

import (
	"slices"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

type (
	voucher   = voucherv1.Voucher
	service   = voucherv1.VoucherServiceClient
	timestamp = timestamppb.Timestamp
)

// The paths that are more than a field of an update.
const (
	refPath      = "external_ref"
	idPath       = "id"
	stockPath    = "total_stock"
	variantsPath = "variants"
)

// columns are in the order of an export. A row is read in this order too, so currency precedes the amounts.
var columns = []*column{
	{"external_ref", refPath, "ref reference sku", keeps, text.at(func(v *voucher) *string { return &v.ExternalRef })},
	{"title", "title", "name", required, text.at(func(v *voucher) *string { return &v.Title })},
	{"subtitle", "subtitle", "", clears, text.at(func(v *voucher) *string { return &v.Subtitle })},
	{"currency", "currency", "", keeps, currencyCode.at(func(v *voucher) *string { return &v.Currency })},
	{"price", "pay_value", "", required, money.at(func(v *voucher) *int64 { return &v.PayValue })},
	{"value", "actual_value", "worth", keeps, money.at(func(v *voucher) *int64 { return &v.ActualValue })},
	{"stock", stockPath, "units", required, count.at(func(v *voucher) *int64 { return &v.TotalStock })},
	{
		"begin", "begin_time", "begins start starts start_time", required,
		opening.at(func(v *voucher) **timestamp { return &v.BeginTime }),
	},
	{"end", "end_time", "ends", required, ending.at(func(v *voucher) **timestamp { return &v.EndTime })},
	{"per_user_limit", "per_user_limit", "limit", keeps, limit.at(func(v *voucher) *int32 { return &v.PerUserLimit })},
	{"max_quantity", "max_quantity", "", keeps, limit.at(func(v *voucher) *int32 { return &v.MaxQuantity })},
	{
		"payment_window", "payment_window", "", keeps,
		duration.at(func(v *voucher) **durationpb.Duration { return &v.PaymentWindow }),
	},
	{
		"payment_not_needed", "payment_not_needed", "", keeps,
		yesOrNo.at(func(v *voucher) *bool { return &v.PaymentNotNeeded }),
	},
	{
		"redeem_begin", "redeem_begin_time", "valid_from", clears,
		beginning.at(func(v *voucher) **timestamp { return &v.RedeemBeginTime }),
	},
	{
		"redeem_end", "redeem_end_time", "valid_until", clears,
		ending.at(func(v *voucher) **timestamp { return &v.RedeemEndTime }),
	},
	{"refund_on_lapse", "refund_on_lapse", "", keeps, yesOrNo.at(func(v *voucher) *bool { return &v.RefundOnLapse })},
	{"admission", "admission", "", keeps, admission.at(func(v *voucher) *voucherv1.Admission { return &v.Admission })},
	{
		"offer_window", "offer_window", "", clears,
		duration.at(func(v *voucher) **durationpb.Duration { return &v.OfferWindow }),
	},
	{
		"waitlist_limit", "waitlist_limit", "", clears,
		optionalLimit.at(func(v *voucher) *int32 { return &v.WaitlistLimit }),
	},
	{"draw_source", "draw_source", "", clears, text.at(func(v *voucher) *string { return &v.DrawSource })},
	{"draw_beacon", "draw_beacon", "", keeps, optionalYesOrNo.at(func(v *voucher) **bool { return &v.DrawBeacon })},
	{"paused", "paused", "", keeps, yesOrNo.at(func(v *voucher) *bool { return &v.Paused })},
	{"hidden", "hidden", "", keeps, yesOrNo.at(func(v *voucher) *bool { return &v.Hidden })},
	{"shop", "shop_id", "", keeps, id.at(func(v *voucher) *int64 { return &v.ShopId })},
	{"rules", "rules", "terms conditions", clears, text.at(func(v *voucher) *string { return &v.Rules })},
	{"voucher_id", idPath, "", keeps, id.at(func(v *voucher) *int64 { return &v.Id })},
	{"variant", variantsPath, "size variant_name", keeps, text.at(func(v *voucher) *string { return &variantIn(v).Name })},
	{"variant_ref", "variant_ref", "variant_sku", clears, text.at(func(v *voucher) *string { return &variantIn(v).ExternalRef })},
}

var (
	refColumn, idColumn, shopColumn              = columnAt(refPath), columnAt(idPath), columnAt("shop_id")
	stockColumn, beginColumn                     = columnAt(stockPath), columnAt("begin_time")
	priceColumn, variantColumn, variantRefColumn = columnAt("pay_value"), columnAt(variantsPath), columnAt("variant_ref")

	amountColumns = []*column{priceColumn, columnAt("actual_value")}
	// variantColumns are those in which the rows of one voucher differ.
	variantColumns = []*column{variantColumn, variantRefColumn, priceColumn, stockColumn}
	voucherColumns = without(columns, variantColumn, variantRefColumn)
	sharedColumns  = without(columns, variantColumns...)
)

func without(all []*column, some ...*column) []*column {
	return slices.DeleteFunc(slices.Clone(all), func(c *column) bool { return slices.Contains(some, c) })
}
