package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/xslices"
)

// history is sales that sold out and ended long ago, and needed no payment. Each was another shop's.
type history struct{ sales, ordersEach, keysEach int }

const salesPerStatement = 100

// A history is one real sale and copies of its rows, so that it suits a baseline with other tables too.
// No purchase reads an order's code or events, so those are left out.
var (
	copiedTables = []string{"creation_claims", "vouchers", "descriptions", "settlements", "ledger", "terms", "orders"}
	// copiedValues has the columns that differ between copies, by name or by table and name.
	copiedValues = map[string]string{
		"vouchers.id": "sale", "voucher_id": "sale", "orders.id": "sale * 1000 + seq", "order_id": "sale * 1000 + seq",
		"user_id":    "LEFT(SHA2(sale * 1000 + seq, 256), 32)",
		"request_id": "RIGHT(SHA2(sale * 1000 + seq, 256), 32)", "vouchers.request_id": "NULL", "creation_claims.request_id": "NULL",
		"begin_time": saleTime, "end_time": saleTime + " + INTERVAL 1 HOUR",
		"create_time": saleTime, "pay_deadline": saleTime, "create_us": saleMicros, "deadline_us": saleMicros, "status": "2",
		"payment_not_needed": "TRUE", "shop_id": "sale",
	}
)

const (
	saleTime   = "TIMESTAMP '2020-01-01 00:00:00' + INTERVAL sale MINUTE"
	saleMicros = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', " + saleTime + ")"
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
	if err := h.fill(ctx, b, services); err != nil {
		return dbs, fmt.Errorf("store the earlier sales: %w", err)
	}
	output.Note("Stored them in %v", time.Since(began).Round(time.Second))
	for _, id := range []int{2, h.sales} {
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

// fill turns MySQL's logs off until it is done. MariaDB cannot do without its redo log, and skips the statements in /*! */.
func (h history) fill(ctx context.Context, b *testbed, services *ours) error {
	dbs := services.databases
	models, _, err := (&trial{sizes: b.sizes, bed: b, system: services, databases: dbs}).sellOut(ctx, h.ordersEach)
	if err != nil {
		return err
	}
	copies, err := dbs.copiesOf(ctx, models[0])
	if err != nil {
		return err
	}
	if err := dbs.exec(ctx, "/*!80021 ALTER INSTANCE DISABLE INNODB REDO_LOG */"); err != nil {
		return err
	}
	lastID := int(models[0]) + h.sales - 1
	var filling errgroup.Group
	for _, template := range copies {
		statements := []string{"SET sql_log_bin = 0"}
		for first := int(models[0]) + 1; first <= lastID; first += salesPerStatement {
			statements = append(statements, fmt.Sprintf(template, first, min(first+salesPerStatement-1, lastID)))
		}
		filling.Go(func() error { return dbs.exec(ctx, append(statements, "SET sql_log_bin = 1")...) })
	}
	return errors.Join(filling.Wait(), h.fillKeys(ctx, dbs),
		dbs.exec(ctx, "/*!80021 ALTER INSTANCE ENABLE INNODB REDO_LOG */"), dbs.flush(ctx))
}

// fillKeys gives each shop its tills. order-svc makes its own copy.
func (h history) fillKeys(ctx context.Context, dbs databases) (err error) {
	for till := range h.keysEach {
		err = errors.Join(err, dbs.exec(ctx, fmt.Sprintf(`INSERT INTO %[1]s.api_keys
			(digest, name, role, shop_id, request_shop_id, creator, create_time, version)
			SELECT UNHEX(SHA2(id * %[2]d + %[3]d, 256)), 'A till by the door', 4, id, 0, 'admin-keys[0]', NOW(), id * %[2]d + %[3]d
			FROM %[1]s.vouchers`, dbs.vouchers, h.keysEach, till)))
	}
	return err
}

// copiesOf returns a statement for each table, which takes the first and the last id of the sales to make.
func (d databases) copiesOf(ctx context.Context, model int64) ([]string, error) {
	type table struct{ database, name, columns string }
	tables, err := mysqldb.Query(ctx, mysqldb.NewPool(d.server), func(t *table) []any { return []any{&t.database, &t.name, &t.columns} },
		`SELECT table_schema, table_name, GROUP_CONCAT(column_name) FROM information_schema.columns
		WHERE table_schema IN (?, ?) AND table_name IN (?) AND extra NOT LIKE '%GENERATED%' GROUP BY 1, 2`,
		d.orders, d.vouchers, copiedTables)
	return xslices.Map(tables, func(t table) string {
		values := xslices.Map(strings.Split(t.columns, ","), func(column string) string {
			return cmp.Or(copiedValues[t.name+"."+column], copiedValues[column], column)
		})
		voucher, order := "voucher_id", "sale"
		switch t.name {
		case "vouchers":
			voucher = "id"
		case "ledger", "orders":
			order = "sale, seq"
		}
		return fmt.Sprintf(`INSERT INTO %[1]s.%[2]s (%[3]s)
			WITH RECURSIVE sales (sale) AS (SELECT %%d UNION ALL SELECT sale + 1 FROM sales WHERE sale < %%d)
			SELECT %[4]s FROM %[1]s.%[2]s, sales WHERE %[5]s = %[6]d ORDER BY %[7]s`,
			t.database, t.name, t.columns, strings.Join(values, ", "), voucher, model, order)
	}), err
}
