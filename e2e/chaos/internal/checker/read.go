package checker

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Read returns every voucher with all its rows, but without its audit.
func (w *Witness) Read(ctx context.Context) ([]*Voucher, error) {
	var (
		all   []*Voucher
		byID  = map[int64]*Voucher{}
		v     Voucher
		lapse sql.NullTime
	)
	err := each(ctx, w.vouchers,
		"SELECT id, initial_stock, total_stock, remaining_stock, begin_time, end_time, per_user_limit, draw_seed, "+
			"draw_value, IF(refund_on_lapse, redeem_end_time, NULL) "+
			"FROM vouchers JOIN descriptions ON descriptions.voucher_id = vouchers.id",
		[]any{
			&v.ID, &v.Initial, &v.Total, &v.Remaining, &v.Begin, &v.End, &v.Limit, &v.Queue.Seed, &v.Queue.PublicValue, &lapse,
		}, func() {
			v.Lapse = lapse.Time
			byID[v.ID] = new(v)
			all = append(all, byID[v.ID])
		})
	if err != nil {
		return nil, err
	}
	// Rows without a voucher get an empty one, in which they are an oversell.
	owner := func(id int64) *Voucher {
		if byID[id] == nil {
			byID[id] = &Voucher{ID: id, Versions: []Version{{}}}
			all = append(all, byID[id])
		}
		return byID[id]
	}
	stock := func(id int64, variant Variant) *Voucher { return owner(id).stockOf(variant) }
	err = errors.Join(w.readVariants(ctx, owner), w.readVersions(ctx, stock),
		w.readAdjustments(ctx, owner), w.readLedger(ctx, owner), w.readOrders(ctx, owner),
		w.readRefunds(ctx, owner), w.readTickets(ctx, stock), w.readMoves(ctx, stock))
	for _, v := range all {
		dateVersions(v.Versions)
		for _, part := range v.Variants {
			dateVersions(part.Versions)
		}
	}
	return all, err
}

func (w *Witness) readVariants(ctx context.Context, owner func(int64) *Voucher) error {
	var part Voucher
	return each(ctx, w.vouchers, "SELECT voucher_id, variant_id, initial_stock, total_stock, remaining_stock FROM variants",
		[]any{&part.ID, &part.Variant, &part.Initial, &part.Total, &part.Remaining}, func() {
			v := owner(part.ID)
			if v.Variants == nil {
				v.Variants = map[Variant]*Voucher{}
			}
			part.Begin, part.End, part.Limit, part.Queue = v.Begin, v.End, v.Limit, v.Queue
			v.Variants[part.Variant] = new(part)
		})
}

func (w *Witness) readVersions(ctx context.Context, stock func(int64, Variant) *Voucher) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	var (
		voucher, id int64
		variant     Variant
		row         Version
	)
	return each(ctx, w.vouchers,
		"SELECT voucher_id, variant_id, id, remaining, paused, undrawn, written FROM witness_versions ORDER BY id",
		[]any{&voucher, &variant, &id, &row.Remaining, &row.Paused, &row.Undrawn, &row.Written}, func() {
			row.Seen = w.seen[id]
			stock(voucher, variant).Versions = append(stock(voucher, variant).Versions, row)
		})
}

func (w *Witness) readAdjustments(ctx context.Context, owner func(int64) *Voucher) error {
	var (
		voucher int64
		a       Adjustment
	)
	return each(ctx, w.vouchers, "SELECT voucher_id, variant_id, request_id, delta, create_time FROM adjustments",
		[]any{&voucher, &a.Variant, &a.Request, &a.Delta, &a.At}, func() {
			owner(voucher).Adjustments = append(owner(voucher).Adjustments, a)
		})
}

func (w *Witness) readLedger(ctx context.Context, owner func(int64) *Voucher) error {
	var (
		voucher int64
		entry   Entry
		back    Return
	)
	restores := map[int64][]Return{}
	err := each(ctx, w.vouchers, "SELECT order_id, units, written FROM witness_restores ORDER BY id",
		[]any{&entry.Order, &back.Units, &back.At}, func() { restores[entry.Order] = append(restores[entry.Order], back) })
	return errors.Join(err, each(ctx, w.vouchers,
		"SELECT voucher_id, variant_id, order_id, user_id, request_id, quantity, FROM_UNIXTIME(create_us * 0.000001) FROM ledger",
		[]any{&voucher, &entry.Variant, &entry.Order, &entry.User, &entry.Request, &entry.Quantity, &entry.Taken}, func() {
			entry.Parts, entry.Restored = splitLast(restores[entry.Order], entry.Quantity)
			owner(voucher).Ledger = append(owner(voucher).Ledger, entry)
		}))
}

// splitLast takes off the return that completes a quantity, and gives its time.
func splitLast(returns []Return, all Quantity) (parts []Return, last time.Time) {
	if unitsBy(never, returns) != all.units() {
		return returns, time.Time{}
	}
	return returns[:len(returns)-1], returns[len(returns)-1].At
}

func (w *Witness) readTickets(ctx context.Context, stock func(int64, Variant) *Voucher) error {
	var (
		voucher int64
		variant Variant
		t       Ticket
	)
	return each(ctx, w.vouchers,
		"SELECT voucher_id, variant_id, ticket, user_id, state, order_id, join_time FROM tickets ORDER BY voucher_id, variant_id, ticket",
		[]any{&voucher, &variant, &t.Number, &t.User, &t.Fate, &t.Order, &t.Joined}, func() {
			stock(voucher, variant).Queue.Tickets = append(stock(voucher, variant).Queue.Tickets, t)
		})
}

func (w *Witness) readMoves(ctx context.Context, stock func(int64, Variant) *Voucher) error {
	var (
		voucher int64
		variant Variant
		m       Move
	)
	return each(ctx, w.vouchers,
		"SELECT voucher_id, variant_id, ticket, waits, quantity, order_id, units_left, closed FROM witness_moves ORDER BY id",
		[]any{&voucher, &variant, &m.Ticket, &m.Waits, &m.Quantity, &m.Order, &m.UnitsLeft, &m.Closed}, func() {
			stock(voucher, variant).Queue.Moves = append(stock(voucher, variant).Queue.Moves, m)
		})
}

// Versions returns those of the orders with these ids, or of all.
func (w *Witness) Versions(ctx context.Context, ids ...int64) (map[int64]int32, error) {
	var (
		id       int64
		version  int32
		versions = map[int64]int32{}
	)
	query := "SELECT id, version FROM orders"
	if len(ids) > 0 {
		query += " WHERE id IN (" + strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ",") + ")"
	}
	return versions, each(ctx, w.orders, query, []any{&id, &version}, func() { versions[id] = version })
}

// Uncommitted returns the events that are ahead of their stored orders.
func (w *Witness) Uncommitted(ctx context.Context, events []Standing) ([]Standing, error) {
	ids := []int64{0}
	for _, event := range events {
		ids = append(ids, event.Order)
	}
	stored, err := w.Versions(ctx, ids...)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(events), func(event Standing) bool {
		return event.Version <= stored[event.Order]
	}), nil
}

// each scans every row of a query into columns, and calls visit after each.
func each(ctx context.Context, db *sql.DB, query string, columns []any, visit func()) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return fmt.Errorf("%s: %w", query, err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return fmt.Errorf("%s: %w", query, err)
		}
		visit()
	}
	return rows.Err()
}
