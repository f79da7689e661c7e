package bench

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/output"
)

// history is sales that sold out and ended long ago, with all their orders redeemed.
// Each has at most 1,000 orders, which is as far as MySQL lets a query recurse.
type history struct{ sales, ordersEach int }

const salesPerStatement = 100

// The tables are filled from the same formulas, so the ledger and the orders
// agree. The table of payments stays empty, since no purchase reads it.
const (
	numbers = ` WITH RECURSIVE
		sales (sale) AS (SELECT {first} UNION ALL SELECT sale + 1 FROM sales WHERE sale < {last}),
		units (unit) AS (SELECT 1 UNION ALL SELECT unit + 1 FROM units WHERE unit < {each}) `
	saleTime     = `TIMESTAMP '2020-01-01 00:00:00' + INTERVAL sale MINUTE`
	entryColumns = `voucher_id, seq, user_id, purchase_number, request_id, pay_value, currency, create_time, pay_deadline`
	entryValues  = `sale, unit, LEFT(SHA2(sale * 1000 + unit, 256), 32), 1, RIGHT(SHA2(sale * 1000 + unit, 256), 32), 500, 'USD', ` +
		saleTime + `, ` + saleTime + ` + INTERVAL 15 MINUTE`
	orderID = `sale * 1000 + unit`

	fillVouchers = `INSERT INTO {vouchers}.vouchers (id, request_digest, shop_id, title, subtitle, rules, pay_value, actual_value,
		currency, external_ref, initial_stock, total_stock, remaining_stock, last_seq, begin_time, end_time,
		per_user_limit, payment_window_ns, paused, hidden)` + numbers + `
		SELECT sale, '', 0, 'Finished', '', '', 500, 0, 'USD', '', {each}, {each}, 0, {each}, ` +
		saleTime + `, ` + saleTime + ` + INTERVAL 1 HOUR, 1, 900e9, FALSE, FALSE FROM sales`
	fillSettlements = `INSERT INTO {vouchers}.settlements (voucher_id, settled_seq)` + numbers +
		`SELECT sale, {each} FROM sales`
	fillLedger = `INSERT INTO {vouchers}.ledger (` + entryColumns + `, order_id)` + numbers +
		`SELECT ` + entryValues + `, ` + orderID + ` FROM sales, units ORDER BY sale, unit`
	fillOrders = `INSERT INTO {orders}.orders (` + entryColumns + `, id, status, pay_time, use_time)` + numbers +
		`SELECT ` + entryValues + `, ` + orderID + `, 3, ` + saleTime + `, ` + saleTime +
		` FROM sales, units ORDER BY sale, unit`
)

// databasesOf returns databases that hold c's history, and fills them on first use.
// Contenders share none, since each build has its own schema.
func (b *testbed) databasesOf(ctx context.Context, c contender) (databases, error) {
	if dbs, filled := b.histories[c.name]; filled {
		return dbs, nil
	}
	dbs, err := b.newDatabases(ctx)
	if err != nil {
		return dbs, err
	}
	b.histories[c.name] = dbs
	services, err := b.startOurs(ctx, c, dbs) // they make the tables
	if err != nil {
		return dbs, err
	}
	defer services.stop()

	h, began := c.history, time.Now()
	output.Note("Storing %s sales of %s orders", grouped(h.sales), grouped(h.ordersEach))
	if err := h.fill(ctx, dbs, 0); err != nil {
		return dbs, fmt.Errorf("store the earlier sales: %w", err)
	}
	output.Note("Stored them in %v", time.Since(began).Round(time.Second))
	for _, id := range []int{1, h.sales} {
		if orders, err := services.audit(ctx, sale{voucherID: int64(id)}); err != nil || orders != int64(h.ordersEach) {
			return dbs, errors.Join(fmt.Errorf("earlier sale %d does not have its %d orders", id, h.ordersEach), err)
		}
	}
	return dbs, nil
}

func (b *testbed) dropHistories(ctx context.Context) (err error) {
	for _, dbs := range b.histories {
		err = errors.Join(err, dbs.drop(ctx))
	}
	clear(b.histories)
	return err
}

// fill gives its sales the ids after afterID. It turns MySQL's logs off until it is done.
// MariaDB cannot do without its redo log, and skips the statements in /*! */.
func (h history) fill(ctx context.Context, dbs databases, afterID int) error {
	if err := dbs.exec(ctx, "/*!80021 ALTER INSTANCE DISABLE INNODB REDO_LOG */"); err != nil {
		return err
	}
	lastID := afterID + h.sales
	var filling errgroup.Group
	for _, template := range []string{fillVouchers, fillSettlements, fillLedger, fillOrders} {
		statements := []string{"SET sql_log_bin = 0"}
		for first := afterID + 1; first <= lastID; first += salesPerStatement {
			statements = append(statements, strings.NewReplacer(
				"{orders}", dbs.orders, "{vouchers}", dbs.vouchers, "{each}", output.Int(h.ordersEach),
				"{first}", output.Int(first), "{last}", output.Int(min(first+salesPerStatement-1, lastID)),
			).Replace(template))
		}
		filling.Go(func() error { return dbs.exec(ctx, append(statements, "SET sql_log_bin = 1")...) })
	}
	return errors.Join(filling.Wait(),
		dbs.exec(ctx, "/*!80021 ALTER INSTANCE ENABLE INNODB REDO_LOG */"), dbs.flush(ctx))
}
