package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/seckill/seckill/internal/mysqldb"
)

// chunkRows keeps a transaction small enough for a replication group, even if each row has the longest texts.
const chunkRows = 1000

// Copy carries a table of an earlier format over, a chunk at a time. Each chunk is checked before it commits,
// so the last row of the new table is where a copy that was killed goes on.
type Copy struct {
	// To has a row for each of From. It is empty if the rows are only checked.
	From, To string
	// Key lists columns that are unique in both. One that has been renamed is written as "old AS new".
	Key string
	// Statements read the chunk's rows as {chunk}, which is named old.
	Statements []string
	// Agrees must hold for each old row and what Joins find for it.
	Joins, Agrees string
}

// PlainCopy carries columns over as they are. They are listed as a Key is.
func PlainCopy(from, to, key, columns string) Copy {
	oldColumns, newColumns := split(columns)
	return Copy{
		From: from, To: to, Key: key,
		Statements: []string{fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM {chunk}",
			to, strings.Join(newColumns, ", "), strings.Join(oldColumns, ", "))},
		Joins:  "LEFT JOIN " + to + " copied ON " + Same("copied", key),
		Agrees: Same("copied", columns),
	}
}

// Same is the condition that a table has the old row's values in some columns.
func Same(table, columns string) string {
	oldColumns, newColumns := split(columns)
	conditions := make([]string, len(oldColumns))
	for i := range conditions {
		conditions[i] = fmt.Sprintf("%s.%s <=> old.%s", table, newColumns[i], oldColumns[i])
	}
	return strings.Join(conditions, " AND ")
}

func split(columns string) (oldNames, newNames []string) {
	for column := range strings.SplitSeq(columns, ",") {
		words := strings.Fields(column)
		oldNames, newNames = append(oldNames, words[0]), append(newNames, words[len(words)-1])
	}
	return oldNames, newNames
}

func copyAll(ctx context.Context, db *sql.DB, copies []Copy) error {
	for _, c := range copies {
		if err := c.run(ctx, db); err != nil {
			return fmt.Errorf("copy %s: %w", c.From, err)
		}
	}
	return nil
}

func (c Copy) run(ctx context.Context, db *sql.DB) error {
	oldKey, newKey := split(c.Key)
	var after mysqldb.Place
	var left int64
	err := db.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+c.From).Scan(&left)
	if mysqldb.IsMissingTable(err) { // a new database
		return nil
	}
	if err == nil && c.To != "" {
		after, err = place(ctx, db, newKey, " FROM "+c.To+" ORDER BY "+strings.Join(newKey, " DESC, ")+" DESC LIMIT 1")
	}
	rest := mysqldb.Compare(oldKey, ">", after)
	if err == nil && after != nil {
		err = db.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+c.From+" WHERE TRUE"+rest.SQL, rest.Args...).Scan(&left)
	}
	if err != nil {
		return err
	}

	progress := rate.Sometimes{Interval: 2 * time.Second}
	for ; left > 0; left -= chunkRows {
		progress.Do(func() { slog.Info("copying", "table", c.From, "rows_left", left) })
		edge, err := place(ctx, db, oldKey, fmt.Sprintf(" FROM %s WHERE TRUE%s ORDER BY %s LIMIT 1 OFFSET %d",
			c.From, rest.SQL, strings.Join(oldKey, ", "), chunkRows-1), rest.Args...)
		if err != nil {
			return err
		}
		if err := c.copyChunk(ctx, db, oldKey, mysqldb.All(rest, mysqldb.Compare(oldKey, "<=", edge))); err != nil {
			return err
		}
		rest = mysqldb.Compare(oldKey, ">", edge)
	}
	return nil
}

func (c Copy) copyChunk(ctx context.Context, db *sql.DB, key []string, rows mysqldb.Where) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	chunk := "(SELECT * FROM " + c.From + " WHERE TRUE" + rows.SQL + ") AS old"
	for _, statement := range c.Statements {
		args := slices.Repeat(rows.Args, strings.Count(statement, "{chunk}"))
		if _, err := tx.ExecContext(ctx, strings.ReplaceAll(statement, "{chunk}", chunk), args...); err != nil {
			return err
		}
	}
	oldKey := strings.Split("old."+strings.Join(key, ",old."), ",")
	differing, err := place(ctx, tx, oldKey,
		" FROM "+chunk+" "+c.Joins+" WHERE ("+c.Agrees+") IS NOT TRUE LIMIT 1", rows.Args...)
	switch {
	case err != nil:
		return err
	case differing != nil:
		return fmt.Errorf("the row with (%s) = %s contradicts its voucher or other rows, so its copy would read differently. "+
			"No row has been dropped: correct it and run this again, or restore the backup",
			strings.Join(key, ", "), describe(differing))
	}
	return tx.Commit()
}

type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// place selects a key. It returns nil if there is no row.
func place(ctx context.Context, db querier, key []string, clauses string, args ...any) (mysqldb.Place, error) {
	found := make(mysqldb.Place, len(key))
	err := db.QueryRowContext(ctx, "SELECT "+strings.Join(key, ", ")+clauses, args...).Scan(found.Fields()...)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return found, err
}

func describe(p mysqldb.Place) string {
	values := make([]string, len(p))
	for i, value := range p {
		values[i] = fmt.Sprint(value)
		if bytes, isText := value.([]byte); isText {
			values[i] = fmt.Sprintf("%q", bytes)
		}
	}
	return "(" + strings.Join(values, ", ") + ")"
}
