package mysqldb

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
)

const (
	maxStatementTime = 3 * time.Second
	// minStatementTime lets a statement that begins just before its deadline keep its connection.
	minStatementTime = 50 * time.Millisecond
)

// Session is a Pool, or the connection of a transaction.
type Session interface {
	use(ctx context.Context, work func(*sql.Conn) error) error
}

// Query returns one value for each row; fields gives the destinations of a row's columns.
// Here and in Exec, a slice among the arguments fills an IN (?). It must not be empty.
func Query[Record any](
	ctx context.Context, session Session, fields func(*Record) []any, query string, args ...any,
) (all []Record, err error) {
	query, args, err = sqlx.In(query, args...)
	if err != nil {
		return nil, err
	}
	err = run(ctx, session, func(ctx context.Context, conn *sql.Conn, limit time.Duration) error {
		rows, err := conn.QueryContext(ctx, withHints(query, limit*9/10), args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		var row Record
		destinations := fields(&row)
		for all = nil; rows.Next(); all = append(all, row) {
			if err := rows.Scan(destinations...); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	return all, err
}

// QueryOne is Query for at most one row. Without one it returns the error missing, which may be nil.
func QueryOne[Record any](
	ctx context.Context, session Session, missing error, fields func(*Record) []any, query string, args ...any,
) (row Record, err error) {
	rows, err := Query(ctx, session, fields, query, args...)
	if err != nil || len(rows) == 0 {
		return row, cmp.Or(err, missing)
	}
	return rows[0], nil
}

// Column is the fields function of a query with one column.
func Column[Value any](value *Value) []any { return []any{value} }

// Exec runs a statement and returns the number of rows that it changed.
func Exec(ctx context.Context, session Session, query string, args ...any) (int64, error) {
	query, args, err := sqlx.In(query, args...)
	if err != nil {
		return 0, err
	}
	return exec(ctx, session, sql.Result.RowsAffected, query, args)
}

// Insert runs a statement and returns the AUTO_INCREMENT id of its row.
func Insert(ctx context.Context, session Session, query string, args ...any) (int64, error) {
	return exec(ctx, session, sql.Result.LastInsertId, query, args)
}

func exec(
	ctx context.Context, session Session, figure func(sql.Result) (int64, error), query string, args []any,
) (n int64, err error) {
	err = run(ctx, session, func(ctx context.Context, conn *sql.Conn, _ time.Duration) error {
		result, err := conn.ExecContext(ctx, query, args...)
		if err == nil {
			n, err = figure(result)
		}
		return err
	})
	return n, err
}

// run begins no statement for a caller who has gone, but waits for one that has begun. To
// cancel it would only drop the connection, and leave it running in MySQL, counted by nobody.
func run(ctx context.Context, session Session, statement func(context.Context, *sql.Conn, time.Duration) error) error {
	return session.use(ctx, func(conn *sql.Conn) error {
		if ctx.Err() != nil {
			return failure(ctx.Err())
		}
		limit := maxStatementTime
		if deadline, set := ctx.Deadline(); set {
			limit = min(max(time.Until(deadline), minStatementTime), limit)
		}
		return failure(statement(deadlineOnly{context.Background(), time.Now().Add(limit)}, conn, limit))
	})
}

// withHints has the server stop a SELECT after limit. MariaDB reads the first comment, and MySQL the second.
// The third keeps Vitess from answering with the result of a like SELECT, which may have begun before our last commit.
func withHints(query string, limit time.Duration) string {
	rest, selects := strings.CutPrefix(query, "SELECT")
	if !selects {
		return query
	}
	limit = limit.Truncate(20 * time.Millisecond) // Vitess plans each text anew
	return fmt.Sprintf(
		"/*M! SET STATEMENT max_statement_time = %.3f FOR */ SELECT /*+ MAX_EXECUTION_TIME(%d) */ /*vt+ CONSOLIDATOR=disabled */%s",
		limit.Seconds(), limit.Milliseconds(), rest)
}
