package store

import (
	"context"
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// narrow is how many vouchers a list will sort, and how many a visitor's call may pass.
const narrow = 1000

// Filter selects vouchers. A zero field selects all.
type Filter struct {
	ShopID int64
	State  voucher.State
	// PublicOnly is for a visitor or a buyer. Anyone can be one, so their page ends once it has passed narrow vouchers.
	PublicOnly bool
	BeforeID   int64
}

// Page is a part of a list.
type Page struct {
	Vouchers []voucher.Voucher
	// NextBeforeID is where the next page begins, or 0 if this is the last.
	NextBeforeID int64
	Now          time.Time
}

// stateColumn is voucher.Sale.State in SQL.
var stateColumn = fmt.Sprintf(`CASE WHEN cancelled THEN %d WHEN NOW(6) >= close_time THEN %d
	WHEN NOW(6) < begin_time AND NOT paused THEN %d ELSE open_state END`, voucher.Cancelled,
	voucher.Ended, voucher.NotStarted)

type listing struct {
	Filter
	size int
}

// List returns up to size vouchers, newest first. A crowd that asks for one page shares it.
func (s *Store) List(ctx context.Context, filter Filter, size int) (Page, error) {
	return s.lists(ctx, listing{filter, size})
}

func (s *Store) list(ctx context.Context, l listing) (Page, error) {
	if l.PublicOnly {
		if err := s.visitorsTurn.Acquire(ctx, 1); err != nil {
			return Page{}, err
		}
		defer s.visitorsTurn.Release(1)
	}
	page, err := s.search(ctx, l)
	if err != nil {
		return page, err
	}
	variants := 0
	for i, v := range page.Vouchers {
		if variants += v.VariantCount; variants > mysqldb.Window {
			page = Page{Vouchers: page.Vouchers[:i], NextBeforeID: page.Vouchers[i-1].ID}
			break
		}
	}
	if err := addVariants(ctx, s.pools.Scans, page.Vouchers, saleOf); err != nil {
		return page, err
	}
	page.Now, err = clock(ctx, s.pools.Reads)
	return page, err
}

// search sorts the vouchers that may be in the state, if they are few. Otherwise it walks back from the newest.
func (s *Store) search(ctx context.Context, l listing) (Page, error) {
	walk, limit := l.walk(), l.size+1
	if l.State != 0 {
		candidates := mayBeIn(l.State)
		count, err := candidates.Count(ctx, s.pools.Scans, narrow)
		if err != nil {
			return Page{}, err
		}
		if count < narrow {
			walk.Range, walk.Filter = candidates, mysqldb.All(walk.Where, walk.Filter)
			vouchers, err := walk.Sorted(ctx, s.pools.Scans, nil, limit)
			return l.page(vouchers, 0), err
		}
	}
	if !l.PublicOnly {
		vouchers, err := walk.Page(ctx, s.pools.Scans, nil, limit)
		return l.page(vouchers, 0), err
	}
	vouchers, edge, err := walk.Step(ctx, s.pools.Scans, nil, limit, narrow)
	if edge == nil {
		return l.page(vouchers, 0), err
	}
	return l.page(vouchers, edge[0].(int64)), err
}

func (l listing) walk() mysqldb.Walk[voucher.Voucher] {
	index := "PRIMARY"
	if l.ShopID != 0 {
		index = "by_shop"
	}
	return mysqldb.Walk[voucher.Voucher]{
		Range: mysqldb.Range{Table: "vouchers", Index: index, Where: mysqldb.All(
			mysqldb.If(l.ShopID != 0, "shop_id = ?", l.ShopID),
			mysqldb.If(l.BeforeID != 0, "id < ?", l.BeforeID),
		)},
		Key: []string{"id"}, Descending: true,
		Filter: mysqldb.All(mysqldb.If(l.State != 0, stateColumn+" = ?", l.State),
			mysqldb.If(l.PublicOnly, "NOT hidden")),
		Join: withDescriptions, Columns: voucherColumns + statementTime, Fields: voucherFields,
	}
}

// page takes one voucher more than fits as the sign of a next page.
// Otherwise that begins where the search stopped, if it did.
func (l listing) page(vouchers []voucher.Voucher, stoppedAt int64) Page {
	if len(vouchers) > l.size {
		return Page{Vouchers: vouchers[:l.size], NextBeforeID: vouchers[l.size-1].ID}
	}
	return Page{Vouchers: vouchers, NextBeforeID: stoppedAt}
}

// mayBeIn returns a range that holds every voucher in a state, and few others.
func mayBeIn(state voucher.State) mysqldb.Range {
	var where mysqldb.Where
	switch state {
	case voucher.Cancelled:
		where = mysqldb.Cond("open_state = ?", state)
	case voucher.Ended:
		where = mysqldb.Cond("open_state IN (?, ?, ?, ?) AND close_time <= NOW(6)",
			voucher.NotStarted, voucher.OnSale, voucher.SoldOut, voucher.Paused)
	case voucher.NotStarted:
		where = mysqldb.Cond("open_state IN (?, ?, ?) AND close_time > NOW(6)", voucher.NotStarted,
			voucher.OnSale, voucher.SoldOut)
	default:
		where = mysqldb.Cond("open_state = ? AND close_time > NOW(6)", state)
	}
	return mysqldb.Range{Table: "vouchers", Index: "by_state", Where: where}
}
