package mysqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"github.com/go-sql-driver/mysql"

	"github.com/seckill/seckill/pkg/reason"
)

// The error numbers that MySQL and MariaDB share.
const (
	duplicateKey = 1062
	lockTimeout  = 1205
	deadlock     = 1213
)

const deadlockAttempts = 5

// Reader is a Session or a Queue.
type Reader interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Session is a pool, or the connection of a transaction.
type Session interface {
	Reader
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// Query returns one value for each row; fields gives the destinations of a row's columns.
func Query[Row any](ctx context.Context, reader Reader, fields func(*Row) []any, query string, args ...any) ([]Row, error) {
	rows, err := reader.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, outage(err)
	}
	defer rows.Close()
	var (
		all          []Row
		row          Row
		destinations = fields(&row)
	)
	for rows.Next() {
		if err := rows.Scan(destinations...); err != nil {
			return nil, outage(err)
		}
		all = append(all, row)
	}
	return all, outage(rows.Err())
}

// QueryOne is Query for at most one row. Without one it returns the error missing, which may be nil.
func QueryOne[Row any](ctx context.Context, reader Reader, missing error, fields func(*Row) []any, query string, args ...any) (row Row, err error) {
	rows, err := Query(ctx, reader, fields, query, args...)
	if err != nil || len(rows) == 0 {
		return row, cmp.Or(err, missing)
	}
	return rows[0], nil
}

// Column is the fields function of a query with one column.
func Column[Value any](value *Value) []any { return []any{value} }

// Exec runs a statement and returns the number of rows that it changed.
func Exec(ctx context.Context, session Session, query string, args ...any) (int64, error) {
	result, err := session.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, outage(err)
	}
	return result.RowsAffected()
}

// ExecAlone is Exec for a statement that is its own transaction. It is repeated after a deadlock.
func ExecAlone(ctx context.Context, db *sql.DB, query string, args ...any) (changed int64, err error) {
	err = retryDeadlocks(func() error {
		changed, err = Exec(ctx, db, query, args...)
		return err
	})
	return changed, err
}

func retryDeadlocks(attempt func() error) (err error) {
	for range deadlockAttempts {
		if err = attempt(); !errors.Is(err, &mysql.MySQLError{Number: deadlock}) {
			break
		}
	}
	return err
}

// IsDuplicate reports whether a statement failed on a unique key. Its transaction goes on.
func IsDuplicate(err error) bool {
	return errors.Is(err, &mysql.MySQLError{Number: duplicateKey})
}

// IsLockConflict reports whether a statement gave up on another transaction's lock.
func IsLockConflict(err error) bool {
	return errors.Is(err, &mysql.MySQLError{Number: lockTimeout}) || errors.Is(err, &mysql.MySQLError{Number: deadlock})
}

func outage(err error) error {
	if err == nil {
		return nil
	}
	return reason.Outage("the database", err)
}
