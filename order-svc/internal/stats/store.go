package stats

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/offer"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// Sales holds statistics by voucher.
type Sales map[int64]*Sale

// Load returns a Sale for each voucher, an empty one if none is stored.
func Load(ctx context.Context, session mysqldb.Session, voucherIDs ...int64) (Sales, error) {
	type row struct {
		voucherID int64
		figures   []byte
	}
	rows, err := mysqldb.Query(ctx, session, func(r *row) []any { return []any{&r.voucherID, &r.figures} },
		"SELECT voucher_id, figures FROM sale_stats WHERE voucher_id IN ("+mysqldb.Repeat("?", len(voucherIDs))+")", mysqldb.Args(voucherIDs)...)
	if err != nil {
		return nil, err
	}
	sales := make(Sales, len(voucherIDs))
	for _, id := range voucherIDs {
		sales[id] = NewSale()
	}
	for _, r := range rows {
		if err := json.Unmarshal(r.figures, sales[r.voucherID]); err != nil {
			return nil, fmt.Errorf("the statistics of voucher %d: %w", r.voucherID, err)
		}
	}
	return sales, nil
}

// Save stores the sales. The transaction must have held the feed's lock since it loaded them.
func (sales Sales) Save(ctx context.Context, tx mysqldb.Session) error {
	if len(sales) == 0 {
		return nil
	}
	var args []any
	for id, sale := range sales {
		figures, err := json.Marshal(sale)
		if err != nil {
			return err
		}
		args = append(args, id, figures)
	}
	_, err := mysqldb.Exec(ctx, tx, "INSERT INTO sale_stats (voucher_id, figures) VALUES "+mysqldb.Repeat("(?,?)", len(sales))+
		" ON DUPLICATE KEY UPDATE figures = VALUES(figures)", args...)
	return err
}

// View is the SQL for the status under which an order is counted.
type View string

// The views.
const (
	AsPlaced    View = "IF(payment_not_needed, 2, 1)"
	AsTheyStand View = "status"
)

// Count adds the stored orders of each span to its voucher's Sale.
func (sales Sales) Count(ctx context.Context, session mysqldb.Session, view View, spans ...order.Span) error {
	var pages []order.Span
	for _, span := range spans {
		for page := range span.Pages {
			pages = append(pages, page)
		}
	}
	for len(pages) > 0 {
		var args []any
		for rows := int64(0); len(pages) > 0 && rows+pages[0].Len() <= mysqldb.Window; pages = pages[1:] {
			rows, args = rows+pages[0].Len(), append(args, pages[0].VoucherID, pages[0].After, pages[0].Through)
		}
		groups, err := mysqldb.Query(ctx, session, func(g *group) []any { return append([]any{&g.voucherID, &g.second}, g.fields()...) },
			"SELECT voucher_id, TIMESTAMPDIFF(SECOND, '1970-01-01', create_time), "+string(view)+groupTotals+
				" FROM orders FORCE INDEX (PRIMARY) WHERE FALSE"+strings.Repeat(" OR voucher_id = ? AND seq > ? AND seq <= ?", len(args)/3)+" GROUP BY 1, 2, 3", args...)
		if err != nil {
			return err
		}
		for _, g := range groups {
			g.addTo(sales[g.voucherID])
			sales[g.voucherID].Timeline.add(g.second, g.Orders)
		}
	}
	return nil
}

// OfUsers counts some users' orders for a voucher, as they stand. The Sale has no timeline.
func OfUsers(ctx context.Context, session mysqldb.Session, voucherID int64, userIDs []string) (*Sale, error) {
	groups, err := mysqldb.Query(ctx, session, (*group).fields, "SELECT status"+groupTotals+
		" FROM orders FORCE INDEX (by_buyer) WHERE voucher_id = ? AND user_id IN ("+mysqldb.Repeat("?", len(userIDs))+") GROUP BY status",
		mysqldb.Args(userIDs, voucherID)...)
	sale := NewSale()
	for _, g := range groups {
		g.addTo(sale)
	}
	return sale, err
}

// group is orders of one status that MySQL has added up.
type group struct {
	voucherID, second int64
	status            order.Status
	Tally
	offers, price int64
	currency      string
}

// groupTotals follows the status, and fields reads both.
const groupTotals = ", COUNT(*), SUM(quantity), SUM(request_id LIKE '" + offer.Prefix + "%'), MAX(pay_value DIV quantity), MAX(currency)"

func (g *group) fields() []any {
	return []any{&g.status, &g.Orders, &g.Units, &g.offers, &g.price, &g.currency}
}

func (g *group) addTo(sale *Sale) {
	sale.Price, sale.Currency = g.price, g.currency
	sale.Offers += g.offers
	sale.count(g.status, g.Tally, 1)
}
