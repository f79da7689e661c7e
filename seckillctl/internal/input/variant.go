package input

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Variant is a new variant, typed as NAME=STOCK or NAME=STOCK@PRICE.
type Variant struct {
	name         string
	stock, price int64
}

// Decode implements kong.MapperValue.
func (v *Variant) Decode(ctx *kong.DecodeContext) error {
	text := nextValue(ctx)
	end := strings.LastIndex(text, "=")
	stock, price, priced := strings.Cut(text[end+1:], "@")
	var stockErr, priceErr error
	v.stock, stockErr = parseWhole(stock, 64)
	if priced {
		v.price, priceErr = parseWhole(price, 64)
	}
	if end < 0 || cmp.Or(stockErr, priceErr) != nil {
		return fmt.Errorf("%q is not NAME=STOCK or NAME=STOCK@PRICE, such as 'EU 42=50@12900'", text)
	}
	if priced && v.price == 0 {
		return fmt.Errorf("%q: for a free variant give --price 0, and the others their own prices", text)
	}
	v.name = text[:end]
	return nil
}

// Proto returns it as the API takes it.
func (v Variant) Proto() *voucherv1.Variant {
	return &voucherv1.Variant{Name: v.name, TotalStock: v.stock, PayValue: v.price}
}
