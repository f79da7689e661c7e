package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/offer"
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
	sales := make(statsByVoucher, len(voucherIDs))
	for _, id := range voucherIDs {
		sales[id] = stats.NewSale()
	}
	for _, r := range rows {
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

// statusView is the SQL for the status under which an order is counted.
type statusView string

const (
	asPlaced    statusView = "IF(payment_not_needed, 2, 1)"
	asTheyStand statusView = "status"
)

// count adds the stored orders of each span to its voucher's Sale.
func (sales statsByVoucher) count(
	ctx context.Context, session mysqldb.Session, view statusView, spans ...order.Span,
) error {
	fields := func(g *group) []any { return append([]any{&g.voucherID, &g.second}, g.fields()...) }
	for _, where := range inSpans(spans) {
		groups, err := mysqldb.Query(ctx, session, fields,
			"SELECT voucher_id, TIMESTAMPDIFF(SECOND, '1970-01-01', create_time), "+string(view)+groupTotals+
				" FROM orders FORCE INDEX (PRIMARY) WHERE TRUE"+where.SQL+" GROUP BY 1, 2, 3", where.Args...)
		if err != nil {
			return err
		}
		for _, g := range groups {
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
	groups, err := mysqldb.Query(ctx, session, (*group).fields, "SELECT status"+groupTotals+
		" FROM orders FORCE INDEX (by_buyer) WHERE voucher_id = ? AND user_id IN (?) GROUP BY status",
		voucherID, userIDs)
	sale := stats.NewSale()
	for _, g := range groups {
		g.addTo(sale)
	}
	return sale, err
}

// group is orders of one status that MySQL has added up.
type group struct {
	voucherID, second int64
	status            order.Status
	stats.Tally
	offers, price int64
	currency      string
}

// groupTotals follows the status, and fields reads both.
const groupTotals = ", COUNT(*), SUM(quantity), SUM(request_id LIKE '" + offer.Prefix +
	"%'), MAX(pay_value DIV quantity), MAX(currency)"

func (g *group) fields() []any {
	return []any{&g.status, &g.Orders, &g.Units, &g.offers, &g.price, &g.currency}
}

func (g *group) addTo(sale *stats.Sale) {
	sale.Price, sale.Currency = g.price, g.currency
	sale.Offers += g.offers
	sale.Add(g.status, g.Tally)
}
