package mysqldb

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ForShare ends a SELECT that takes shared locks, and can be followed by SKIP LOCKED.
// MariaDB reads the first comment, and MySQL the second.
const ForShare = " /*M! LOCK IN SHARE MODE */ /*!80000 FOR SHARE */"

// Row is the values of one row, in the order of its columns.
type Row []any

// InsertRows inserts rows into a table such as "bars (voucher_id, user_id)", and returns how many it changed.
// The clause onDuplicate may be empty. Without rows it sends nothing.
func InsertRows(ctx context.Context, session Session, table string, rows []Row, onDuplicate string) (int64, error) {
	if len(rows) == 0 {
		return 0, nil
	}
	statement := "INSERT INTO " + table + " VALUES " + repeat("("+repeat("?", len(rows[0]))+")", len(rows))
	if onDuplicate != "" {
		statement += " ON DUPLICATE KEY UPDATE " + onDuplicate
	}
	return exec(ctx, session, sql.Result.RowsAffected, statement, slices.Concat(rows...))
}

// Shape is the columns that a table's new rows can have.
type Shape struct {
	Table   string
	Columns []string
	// Defaults are the table's own for the last of the Columns, in the types that rows have there.
	Defaults Row
}

// Insert is InsertRows for a purchase. MySQL's time goes with the values that it is sent, so this leaves out
// each column in which every row has the default. It changes the rows.
func (s Shape) Insert(ctx context.Context, session Session, rows []Row, onDuplicate string) (int64, error) {
	required := len(s.Columns) - len(s.Defaults)
	columns := slices.Clone(s.Columns[:required])
	for c := required; c < len(s.Columns); c++ {
		if slices.ContainsFunc(rows, func(row Row) bool { return row[c] != s.Defaults[c-required] }) {
			for _, row := range rows {
				row[len(columns)] = row[c]
			}
			columns = append(columns, s.Columns[c])
		}
	}
	for i := range rows {
		rows[i] = rows[i][:len(columns)]
	}
	return InsertRows(ctx, session, s.Table+" ("+strings.Join(columns, ", ")+")", rows, onDuplicate)
}

func repeat(group string, n int) string { return strings.Repeat(group+",", n-1) + group }

// Case returns an expression that gives each id in a column its value, and any other NULL.
func Case[ID comparable, Value any](column string, valueByID map[ID]Value) (expression string, args []any) {
	for id, value := range valueByID {
		args = append(args, id, value)
	}
	return "CASE " + column + strings.Repeat(" WHEN ? THEN ?", len(valueByID)) + " END", args
}

// LastBy is an aggregate: the id in the last of the rows that meet a condition, or 0 if none does.
func LastBy(order, id, condition string) string {
	return fmt.Sprintf("COALESCE(SUBSTRING_INDEX(GROUP_CONCAT(IF(%s, %s, NULL) ORDER BY %s DESC), ',', 1), 0)", condition, id, order)
}

// Where is the conditions of a query, each behind an AND. The zero value has none.
type Where struct {
	SQL  string
	Args []any
}

// Cond returns one condition.
func Cond(condition string, args ...any) Where { return Where{" AND " + condition, args} }

// If returns condition if it applies, and otherwise none.
func If(applies bool, condition string, args ...any) Where {
	if !applies {
		return Where{}
	}
	return Cond(condition, args...)
}

// AnyOf is met by a row that is of one item's voucher, and meets the condition with that item's arguments.
// There must be an item.
func AnyOf[Item any](items []Item, condition string, of func(Item) (voucherID int64, args Row)) Where {
	var args []any
	voucherIDs := make([]int64, len(items))
	for i, item := range items {
		voucherID, its := of(item)
		voucherIDs[i], args = voucherID, append(append(args, voucherID), its...)
	}
	one := "voucher_id = ? AND " + condition
	if len(items) == 1 {
		return Cond(one, args...)
	}
	// Given the ORs alone, Vitess would ask every shard.
	return All(OfVouchers(voucherIDs), Cond("("+strings.Repeat(one+" OR ", len(items)-1)+one+")", args...))
}

// OfVouchers is met by the rows of some vouchers, and so keeps a statement to their shards. An id may be repeated.
func OfVouchers(ids []int64) Where {
	return Cond("voucher_id IN (?)", slices.Compact(slices.Sorted(slices.Values(ids))))
}

// Among is met by a row that has one of the values which are listed for its voucher.
func Among[Value any](column string, valuesOf map[int64][]Value) Where {
	return AnyOf(slices.Collect(maps.Keys(valuesOf)), column+" IN (?)",
		func(voucherID int64) (int64, Row) { return voucherID, Row{valuesOf[voucherID]} })
}

// All returns the conditions together.
func All(conditions ...Where) (all Where) {
	for _, w := range conditions {
		all = Where{all.SQL + w.SQL, slices.Concat(all.Args, w.Args)}
	}
	return all
}
