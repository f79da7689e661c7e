package store

import (
	"database/sql/driver"
	"time"

	"github.com/seckill/seckill/internal/metadata"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
)

type (
	optionalTime = mysqldb.OptionalTime
	micros       = mysqldb.Micros
)

// row is an order as its own row has it, before [complete].
type row struct {
	order.Order
	records   recordSet
	storeTime time.Time // zero unless it was late
}

// entryColumns never change.
const entryColumns = `voucher_id, seq, id, user_id, purchase_number, request_id, create_us,
	COALESCE(sold_deadline_us, deadline_us), quantity, terms_version, origin, origin_id, metadata, variant_id`

func entryFields(r *row) []any {
	return []any{
		&r.VoucherID, &r.Sequence, &r.OrderID, &r.UserID, &r.PurchaseNumber, &r.RequestID, (*micros)(&r.CreateTime),
		(*micros)(&r.PayDeadline), &r.Quantity, &r.TermsVersion, &r.Origin.Kind, &r.Origin.ID, &r.Metadata, &r.VariantID,
	}
}

const rowColumns = entryColumns + `, deadline_us, status, cancel_reason, owes_unit, records, version, event_time,
	update_time, late_store_time, returned_units, COALESCE(refunded_amount, 0)`

func rowFields(r *row) []any {
	return append(entryFields(r), (*micros)(&r.Deadline), &r.Status, &r.CancelReason, &r.OwesUnit, &r.records, &r.Version,
		(*optionalTime)(&r.EventTime), (*optionalTime)(&r.UpdateTime), (*optionalTime)(&r.storeTime), &r.ReturnedUnits, &r.RefundedAmount)
}

// rowAndTime reads a row's columns and then a clock, into now.
func rowAndTime(now *time.Time) func(*row) []any {
	return func(r *row) []any { return append(rowFields(r), now) }
}

var newOrders = mysqldb.Shape{
	Table: "orders",
	Columns: []string{
		"voucher_id", "seq", "id", "user_id", "purchase_number", "request_id", "create_us", "deadline_us",
		"quantity", "terms_version", "origin", "origin_id", "status", "records", "late_store_time", "metadata", "variant_id",
	},
	Defaults: mysqldb.Row{int32(1), int32(0), origin.Purchase, int64(0), order.Unpaid, recordSet(0), nil, metadata.Packed(""), int32(0)},
}

func newRow(o *order.Order, storeTime driver.Value) mysqldb.Row {
	return mysqldb.Row{
		o.VoucherID, o.Sequence, o.OrderID, o.UserID, o.PurchaseNumber, o.RequestID,
		o.CreateTime.UnixMicro(), o.PayDeadline.UnixMicro(),
		o.Quantity, o.TermsVersion, o.Origin.Kind, o.Origin.ID, o.Status, recordsOf(o), storeTime, o.Metadata, o.VariantID,
	}
}

// changeableColumns are those that a step can change, and changeableRow is their values.
var changeableColumns = [...]string{
	"status", "cancel_reason", "returned_units", "owes_unit", "records", "version", "event_time", "update_time",
	"deadline_us", "sold_deadline_us", "refunded_amount",
}

type changeableRow [len(changeableColumns)]driver.Value

func changeableValues(o *order.Order) changeableRow {
	return changeableRow{
		int64(o.Status), int64(o.CancelReason), int64(o.ReturnedUnits), o.OwesUnit, int64(recordsOf(o)), int64(o.Version),
		optionalTime(o.EventTime), o.UpdateTime, o.Deadline.UnixMicro(), soldDeadline(o), o.RefundedAmount,
	}
}

func soldDeadline(o *order.Order) driver.Value {
	if o.Deadline.Equal(o.PayDeadline) {
		return nil
	}
	return o.PayDeadline.UnixMicro()
}

func indexByID(orders []order.Order) map[int64]order.Order {
	byID := make(map[int64]order.Order, len(orders))
	for _, o := range orders {
		byID[o.OrderID] = o
	}
	return byID
}

// orderKey names an order and its shard.
type orderKey struct{ voucherID, id int64 }

// ofKeys is met by the rows that have one of the orders' ids in a column. It asks only their shards.
func ofKeys(column string, keys []orderKey) mysqldb.Where {
	return mysqldb.All(mysqldb.OfVouchers(xslices.Map(keys, func(k orderKey) int64 { return k.voucherID })),
		mysqldb.Cond(column+" IN (?)", xslices.Map(keys, func(k orderKey) int64 { return k.id })))
}

func ofOrders(column string, orders []*order.Order) mysqldb.Where {
	return ofKeys(column, xslices.Map(orders, func(o *order.Order) orderKey { return orderKey{o.VoucherID, o.OrderID} }))
}
