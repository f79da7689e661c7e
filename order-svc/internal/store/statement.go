package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/order-svc/internal/statement"
)

// movement is a row of movements.
type movement struct {
	voucherID, number int64
	publishTime       time.Time
	statement.Movement
}

const movementColumns = `voucher_id, publish_time, number,
	paid_amount, paid_units, refunded_amount, refunded_units, redeemed_amount, redeemed_units`

func movementFields(m *movement) []any {
	return []any{
		&m.voucherID, &m.publishTime, &m.number,
		&m.Paid.Amount, &m.Paid.Units, &m.Refunded.Amount, &m.Refunded.Units, &m.Redeemed.Amount, &m.Redeemed.Units,
	}
}

// insertMovements writes one row for each voucher among runs that are published together.
func insertMovements(ctx context.Context, tx mysqldb.Session, runs []run) error {
	byVoucher := map[int64]movement{}
	for _, r := range runs {
		if r.movement != (statement.Movement{}) {
			byVoucher[r.voucherID] = movement{r.voucherID, r.number, r.publishTime, byVoucher[r.voucherID].Plus(r.movement)}
		}
	}
	var rows []mysqldb.Row
	for _, m := range byVoucher {
		rows = append(rows, mysqldb.Row{
			m.voucherID, m.publishTime, m.number,
			m.Paid.Amount, m.Paid.Units, m.Refunded.Amount, m.Refunded.Units, m.Redeemed.Amount, m.Redeemed.Units,
		})
	}
	_, err := mysqldb.InsertRows(ctx, tx, "movements ("+movementColumns+")", rows, "")
	return err
}

// Statement returns a period's lines, by voucher. Shop 0 selects all.
func (f *Feed) Statement(ctx context.Context, shopID int64, begin, end time.Time) (lines []statement.Line, final bool, err error) {
	if final, err = f.isClosed(ctx, end); err != nil {
		return nil, false, err
	}
	period := mysqldb.Cond("publish_time >= ? AND publish_time < ?", begin, end)
	walk := mysqldb.Walk[movement]{
		Range: mysqldb.Range{Table: "movements", Index: "by_time", Where: period}, Key: []string{"publish_time", "voucher_id", "number"},
		Columns: movementColumns, Fields: movementFields,
	}
	placeOf := func(m movement) mysqldb.Place { return mysqldb.Place{m.publishTime, m.voucherID, m.number} }
	if shopID != 0 {
		ids, err := vouchersOfShop(ctx, f.pools.Reads, shopID)
		if len(ids) == 0 {
			return nil, final, err
		}
		walk.Index, walk.Where = "PRIMARY", mysqldb.All(mysqldb.OfVouchers(ids), period)
		walk.Key = []string{"voucher_id", "publish_time", "number"}
		placeOf = func(m movement) mysqldb.Place { return mysqldb.Place{m.voucherID, m.publishTime, m.number} }
	}
	sums := map[int64]statement.Movement{}
	for after := mysqldb.Place(nil); ; {
		rows, err := walk.Page(ctx, f.pools.Scans, after, mysqldb.Window)
		for _, m := range rows {
			sums[m.voucherID] = sums[m.voucherID].Plus(m.Movement)
		}
		switch {
		case err != nil:
			return nil, false, err
		case len(sums) > statement.MaxLines:
			return nil, false, statement.ErrTooLong
		case len(rows) < mysqldb.Window:
			lines, err = nameLines(ctx, f.pools.Scans, sums)
			return lines, final, err
		}
		after = placeOf(rows[len(rows)-1])
	}
}

// isClosed reports whether nothing more can be published before end.
func (f *Feed) isClosed(ctx context.Context, end time.Time) (bool, error) {
	s, err := readFeedState(ctx, f.pools.Reads, "")
	if err == nil && s.publishTime.Before(end) && !s.now.Before(end) {
		s.publishTime, err = f.closePast(ctx, struct{}{})
	}
	return !s.publishTime.Before(end), err
}

// catchUpWithClock returns a time before which nothing more is published, even if the clock should go back.
func (f *Feed) catchUpWithClock(ctx context.Context, _ struct{}) (closed time.Time, err error) {
	err = f.underLock(ctx, func(_ mysqldb.Session, s *feedState) error {
		s.keepTime()
		closed = s.publishTime
		return nil
	})
	return closed, err
}

func nameLines(ctx context.Context, session mysqldb.Session, sums map[int64]statement.Movement) (lines []statement.Line, _ error) {
	fields := func(l *statement.Line) []any { return []any{&l.VoucherID, &l.ShopID, &l.Title, &l.Currency} }
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(sums)), mysqldb.Window/variant.Max) {
		versions, err := mysqldb.Query(ctx, session, fields,
			`SELECT voucher_id, COALESCE(shop_id, 0), COALESCE(title, ''), currency FROM terms FORCE INDEX (PRIMARY)
			WHERE voucher_id IN (?) ORDER BY voucher_id, terms_version`, ids)
		if err != nil {
			return nil, err
		}
		for i, line := range versions {
			if i+1 == len(versions) || versions[i+1].VoucherID != line.VoucherID {
				line.Movement = sums[line.VoucherID]
				lines = append(lines, line)
			}
		}
	}
	return lines, nil
}
