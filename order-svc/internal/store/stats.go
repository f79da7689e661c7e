package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/stats"
)

type statsByVoucher map[int64]*stats.Sale

// loadStats returns a Sale for each voucher, an empty one if none is stored.
func loadStats(ctx context.Context, session mysqldb.Session, voucherIDs ...int64) (statsByVoucher, error) {
	type row struct {
		voucherID int64
		figures   []byte
	}
	rows, err := mysqldb.Query(ctx, session, func(r *row) []any { return []any{&r.voucherID, &r.figures} },
		"SELECT voucher_id, figures FROM sale_stats WHERE voucher_id IN (?)", voucherIDs)
	if err != nil {
		return nil, err
	}
	free, err := mysqldb.Query(ctx, session, mysqldb.Column[int64],
		"SELECT DISTINCT voucher_id FROM terms FORCE INDEX (PRIMARY) WHERE voucher_id IN (?) AND payment_not_needed", voucherIDs)
	if err != nil {
		return nil, err
	}
	sales := make(statsByVoucher, len(voucherIDs))
	for _, id := range voucherIDs {
		sales[id] = stats.NewSale()
	}
	for _, r := range rows {
		sales[r.voucherID].PaymentNotNeeded = slices.Contains(free, r.voucherID)
		if err := json.Unmarshal(r.figures, sales[r.voucherID]); err != nil {
			return nil, fmt.Errorf("the statistics of voucher %d: %w", r.voucherID, err)
		}
	}
	return sales, nil
}

// save stores the sales. The transaction must have held the feed's lock since it loaded them.
func (sales statsByVoucher) save(ctx context.Context, tx mysqldb.Session) error {
	var rows []mysqldb.Row
	for id, sale := range sales {
		figures, err := json.Marshal(sale)
		if err != nil {
			return err
		}
		rows = append(rows, mysqldb.Row{id, figures})
	}
	_, err := mysqldb.InsertRows(ctx, tx, "sale_stats (voucher_id, figures)", rows, "figures = VALUES(figures)")
	return err
}

// view is the status under which an order is counted.
type view bool

const (
	asPlaced    view = false
	asTheyStand view = true
)

// count adds the stored orders of each span to its voucher's Sale.
func (sales statsByVoucher) count(ctx context.Context, session mysqldb.Session, as view, spans ...order.Span) error {
	for _, where := range inSpans(spans) {
		groups, err := readGroups(ctx, session, where)
		if err != nil {
			return err
		}
		for _, g := range groups {
			if as == asPlaced {
				g.status = order.New(order.Entry{}, g.price).Status
			}
			g.addTo(sales[g.voucherID])
			sales[g.voucherID].Timeline.Add(g.second, g.Orders)
		}
	}
	return nil
}

// statsOfUsers counts some users' orders for a voucher, as they stand. The Sale has no timeline.
func statsOfUsers(
	ctx context.Context, session mysqldb.Session, voucherID int64, userIDs []string,
) (*stats.Sale, error) {
	orders, err := selectOrders(ctx, session, "FORCE INDEX (by_buyer) WHERE voucher_id = ? AND user_id IN (?)", voucherID, userIDs)
	sale := stats.NewSale()
	for i := range orders {
		sale.AddOrder(&orders[i])
	}
	return sale, err
}

// group is orders of one second and one status that MySQL has added up.
type group struct {
	voucherID, second int64
	variantID         variant.ID
	status            order.Status
	origin            origin.Origin
	price             order.Price
	stats.Tally
}

// readGroups adds the prices afterwards, which costs a lookup for each group and not for each order.
func readGroups(ctx context.Context, session mysqldb.Session, where mysqldb.Where) ([]group, error) {
	return mysqldb.Query(ctx, session, func(g *group) []any {
		return []any{
			&g.voucherID, &g.variantID, &g.second, &g.status, &g.origin.Kind, &g.Orders, &g.Units,
			&g.price.UnitPrice, &g.price.Currency, &g.price.PaymentNotNeeded,
		}
	}, `SELECT totals.voucher_id, totals.variant_id, second, status, origin, orders, units,
		unit_price, currency, payment_not_needed FROM (
			SELECT voucher_id, terms_version, variant_id, create_us DIV 1000000 AS second, status, origin,
				COUNT(*) AS orders, SUM(quantity) AS units
			FROM orders FORCE INDEX (PRIMARY) WHERE TRUE`+where.SQL+` GROUP BY 1, 2, 3, 4, 5, 6
		) AS totals STRAIGHT_JOIN terms ON terms.voucher_id = totals.voucher_id AND terms.terms_version = totals.terms_version
			AND terms.variant_id = totals.variant_id`, where.Args...)
}

func (g *group) addTo(sale *stats.Sale) {
	if g.origin.IsOffer() {
		sale.Offers += g.Orders
	}
	sale.Add(g.variantID, g.price, g.status, g.Tally)
}
