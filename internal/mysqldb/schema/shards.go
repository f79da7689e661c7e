package schema

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"github.com/seckill/seckill/internal/mysqldb"
)

// ErrMisplaced begins the refusal of a Vitess that would part what has to commit together.
var ErrMisplaced = errors.New("the VSchema or the routing rules are not as in deploy/shards")

// ShardingKey returns a table's column for its voucher's id.
func ShardingKey(table string) string {
	if table == "vouchers" {
		return "id"
	}
	return "voucher_id"
}

// checkShards asks Vitess where it would look for each table, which covers the VSchema and the routing rules at once.
// The prefix is for goose's tables: on Vitess, goose finds them only by their keyspace's name.
func (d Database) checkShards(ctx context.Context, db *sql.DB) (prefix string, err error) {
	if vitess, err := mysqldb.IsVitess(ctx, db); err != nil || !vitess {
		return "", err
	}
	var home string
	if err := db.QueryRowContext(ctx, "SELECT DATABASE()").Scan(&home); err != nil {
		return "", err
	}
	tables, err := d.Migrations.Tables()
	if err != nil {
		return "", err
	}
	var first *route
	for _, table := range tables {
		byVoucher := slices.Contains(d.Migrations.ByVoucher, table)
		r, err := routeTo(ctx, db, table, byVoucher)
		switch {
		case err != nil:
			return "", err
		case !byVoucher && (r.Keyspace.Sharded || r.Keyspace.Name != home):
			return "", fmt.Errorf("%w: the table %s must be in the keyspace of --mysql-dsn, and that must be unsharded",
				ErrMisplaced, table)
		case !byVoucher:
		case r.Keyspace.Sharded && r.Variant != "EqualUnique":
			return "", fmt.Errorf("%w: the table %s must be sharded by %s", ErrMisplaced, table, ShardingKey(table))
		case first == nil:
			first = &r
		case r.Keyspace != first.Keyspace || r.Vindex != first.Vindex:
			return "", fmt.Errorf("%w: the table %s must have the keyspace and the vindex of %s", ErrMisplaced, table, first.table)
		}
	}
	return home + ".", nil
}

// route is a part of Vitess's plan for a statement.
type route struct {
	Variant, Vindex string
	Keyspace        struct {
		Name    string
		Sharded bool
	}
	table string
}

func routeTo(ctx context.Context, db *sql.DB, table string, byVoucher bool) (route, error) {
	query := "VEXPLAIN PLAN SELECT 1 FROM " + table
	if byVoucher {
		query += " WHERE " + ShardingKey(table) + " = 1"
	}
	var plan []byte
	if err := db.QueryRowContext(ctx, query).Scan(&plan); err != nil {
		return route{}, fmt.Errorf("ask Vitess where deploy/shards has put the table %s: %w", table, err)
	}
	r := route{table: table}
	return r, json.Unmarshal(plan, &r)
}

var creation = regexp.MustCompile(`(?m)^CREATE TABLE IF NOT EXISTS (\w+)`)

// Tables returns those of a new database.
func (m Migrations) Tables() (tables []string, err error) {
	names, err := fs.Glob(m.Files, "*.sql")
	if err != nil {
		return nil, err
	}
	for _, name := range names[m.Fence:] {
		text, err := fs.ReadFile(m.Files, name)
		if err != nil {
			return nil, err
		}
		for _, match := range creation.FindAllSubmatch(text, -1) {
			tables = append(tables, string(match[1]))
		}
	}
	return tables, nil
}
