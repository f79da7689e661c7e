package hmdp

import (
	"cmp"
	"encoding/json"
	"strconv"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// kind is a voucher's type.
type kind int

const (
	ordinary kind = iota // listed, and not sold
	seckill
)

const (
	// ordinaryRef is the external_ref that marks an ordinary voucher. It has no stock, and never ends.
	ordinaryRef = "hmdp:ordinary"
	// The other statuses, 2 for withdrawn and 3 for expired, are hidden vouchers.
	statusListed, lastStatus = 1, 3
)

var never = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// voucher has json.Numbers because hmdp also takes a number in quotes.
type voucher struct {
	ID          json.Number `json:"id"`
	ShopID      json.Number `json:"shopId"`
	Title       string      `json:"title"`
	SubTitle    string      `json:"subTitle"`
	Rules       string      `json:"rules"`
	PayValue    json.Number `json:"payValue"`
	ActualValue json.Number `json:"actualValue"`
	Type        json.Number `json:"type"`
	Status      json.Number `json:"status"`
	Stock       json.Number `json:"stock,omitempty"`
	BeginTime   localTime   `json:"beginTime,omitempty"`
	EndTime     localTime   `json:"endTime,omitempty"`
}

func number[N ~int | ~int64](n N) json.Number { return json.Number(strconv.FormatInt(int64(n), 10)) }

func describe(v *voucherv1.Voucher, zone *time.Location) voucher {
	described := voucher{
		ID: number(v.GetId()), ShopID: number(v.GetShopId()), Title: v.GetTitle(),
		SubTitle: v.GetSubtitle(), Rules: v.GetRules(),
		PayValue: number(v.GetPayValue()), ActualValue: number(v.GetActualValue()), Type: number(ordinary),
		Status: number(statusListed),
	}
	if v.GetExternalRef() != ordinaryRef {
		described.Type, described.Stock = number(seckill), number(v.GetRemainingStock())
		described.BeginTime, described.EndTime = writeTime(v.GetBeginTime(), zone), writeTime(v.GetEndTime(), zone)
	}
	return described
}

// parseVoucher ignores unknown fields, as hmdp does. So it requires each one that a misspelling would make costly.
func parseVoucher(body []byte, kind kind, zone *time.Location) (*voucherv1.Voucher, error) {
	var sent voucher
	if !utf8.Valid(body) {
		return nil, reason.Invalid("body", "is not UTF-8")
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return nil, reason.Invalid("body", "is not a voucher: %.200v", err)
	}
	v := &voucherv1.Voucher{
		Title: sent.Title, Subtitle: sent.SubTitle, Rules: sent.Rules, Currency: "CNY", PaymentNotNeeded: true,
	}
	var status int64
	if err := cmp.Or(
		readNumber("shopId", sent.ShopID, &v.ShopId),
		readNumber("payValue", sent.PayValue, &v.PayValue),
		readNumber("actualValue", sent.ActualValue, &v.ActualValue),
		readNumber("status", cmp.Or(sent.Status, number(statusListed)), &status),
	); err != nil {
		return nil, err
	}
	if err := cmp.Or(
		check.ID("shopId", v.GetShopId()),
		check.Range("status", status, statusListed, lastStatus),
	); err != nil {
		return nil, err
	}
	v.Hidden = status != statusListed
	if kind == ordinary {
		v.ExternalRef, v.EndTime = ordinaryRef, timestamppb.New(never)
		return v, nil
	}
	var beginErr, endErr error
	v.BeginTime, beginErr = sent.BeginTime.read("beginTime", zone)
	v.EndTime, endErr = sent.EndTime.read("endTime", zone)
	return v, cmp.Or(readNumber("stock", sent.Stock, &v.TotalStock), beginErr, endErr)
}

func readNumber(field string, sent json.Number, into *int64) (err error) {
	if sent == "" {
		return reason.Invalid(field, "is required")
	}
	if *into, err = sent.Int64(); err != nil {
		return reason.Invalid(field, "must be a whole number, not %.40s", sent)
	}
	return nil
}
