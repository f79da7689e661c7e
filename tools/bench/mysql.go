package bench

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/seckill/seckill/internal/mysqldb"
)

// databases names one system's pair of databases.
type databases struct {
	server           *sql.DB
	orders, vouchers string
}

func (b *testbed) newDatabases(ctx context.Context) (databases, error) {
	b.pairsMade++
	d := databases{b.mysqlClient, fmt.Sprint("orders_", b.pairsMade), fmt.Sprint("vouchers_", b.pairsMade)}
	return d, errors.Join(b.mysql.CreateDatabase(ctx, d.orders), b.mysql.CreateDatabase(ctx, d.vouchers))
}

func (d databases) drop(ctx context.Context) error {
	return d.exec(ctx, "DROP DATABASE "+d.orders, "DROP DATABASE "+d.vouchers)
}

// flush writes the large tables' changed pages now, which MySQL would do during later runs.
func (d databases) flush(ctx context.Context) error {
	return d.exec(ctx,
		fmt.Sprintf("FLUSH TABLES %s.orders, %s.ledger FOR EXPORT", d.orders, d.vouchers), "UNLOCK TABLES")
}

// exec runs statements in one session.
func (d databases) exec(ctx context.Context, statements ...string) error {
	session, err := d.server.Conn(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	for _, statement := range statements {
		if _, err := session.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// lockVoucher holds a voucher's row, as someone's forgotten transaction would.
func (d databases) lockVoucher(ctx context.Context, id int64) (release func() error, err error) {
	tx, err := d.server.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	if err := tx.QueryRowContext(ctx,
		"SELECT id FROM "+d.vouchers+".vouchers WHERE id = ? FOR UPDATE", id).Scan(&id); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx.Rollback, nil
}

func (d databases) unsettledVouchers(ctx context.Context) (count int, err error) {
	err = d.server.QueryRowContext(ctx,
		"SELECT COUNT(*) FROM "+d.vouchers+".vouchers WHERE unsettled = TRUE").Scan(&count)
	return count, err
}

// mysqlCounts are the server's own counts of its work.
type mysqlCounts struct {
	statements, rowsRead int
	// commits is an upper bound: it takes every INSERT for a transaction of its own.
	commits int
}

func (b *testbed) mysqlCounts(ctx context.Context) (mysqlCounts, error) {
	status, err := show[int](ctx, b.mysqlClient,
		"GLOBAL STATUS WHERE Variable_name IN ('Questions', 'Com_commit', 'Com_insert', 'Innodb_rows_read', 'Rows_read')")
	return mysqlCounts{
		statements: status["Questions"],
		rowsRead:   status["Innodb_rows_read"] + status["Rows_read"], // MySQL has the first, MariaDB the second
		commits:    status["Com_commit"] + status["Com_insert"],
	}, err
}

func (c mysqlCounts) since(earlier mysqlCounts) mysqlCounts {
	return mysqlCounts{c.statements - earlier.statements, c.rowsRead - earlier.rowsRead, c.commits - earlier.commits}
}

// show returns the names and values that a SHOW statement lists.
func show[Value int | string](ctx context.Context, server *sql.DB, what string) (map[string]Value, error) {
	type variable struct {
		name  string
		value Value
	}
	rows, err := mysqldb.Query(ctx, mysqldb.NewPool(server),
		func(v *variable) []any { return []any{&v.name, &v.value} }, "SHOW "+what)
	values := map[string]Value{}
	for _, row := range rows {
		values[row.name] = row.value
	}
	return values, err
}
