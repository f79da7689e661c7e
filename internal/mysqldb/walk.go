package mysqldb

import (
	"context"
	"fmt"
	"strings"
)

// Window is how many entries of an index one statement of a list, an audit or a sweep may pass.
const Window = 5000

// Range is the entries of an index that MySQL can reach without passing any other.
type Range struct {
	Table, Index string
	Where        Where
}

func (r Range) from(join string, conditions ...Where) (clauses string, args []any) {
	where := All(r.Where, All(conditions...))
	return " FROM " + r.Table + " FORCE INDEX (" + r.Index + ")" + join + " WHERE TRUE" + where.SQL, where.Args
}

// Count counts the range's entries, and stops at limit.
func (r Range) Count(ctx context.Context, session Session, limit int) (int, error) {
	from, args := r.from("")
	return QueryOne(ctx, session, nil, Column[int],
		"SELECT COUNT(*) FROM (SELECT 1"+from+" LIMIT ?) AS entries", append(args, limit)...)
}

// Place is a point in a Walk: a value for each column of its Key. Nil is before the first row.
type Place []any

// Fields returns the destinations for reading a row into p.
func (p Place) Fields() (fields []any) {
	for i := range p {
		fields = append(fields, &p[i])
	}
	return fields
}

// Walk is a query that is answered in bounded statements, however few rows match it.
type Walk[Record any] struct {
	Range
	// Key is the columns that order the rows. They must be unique together.
	Key        []string
	Descending bool
	// Filter is what the range does not cover.
	Filter Where
	// Join adds a table that has one row for each, and some of the Columns.
	Join    string
	Columns string
	Fields  func(*Record) []any
}

// Page returns the first limit rows after a place, and fewer only if there are no more.
// The index must be in the order of Key.
func (w Walk[Record]) Page(ctx context.Context, session Session, after Place, limit int) (page []Record, err error) {
	if w.Filter.SQL == "" {
		return w.Sorted(ctx, session, after, limit)
	}
	for {
		rows, edge, err := w.Step(ctx, session, after, limit-len(page), Window)
		page = append(page, rows...)
		if err != nil || edge == nil || len(page) == limit {
			return page, err
		}
		after = edge
	}
}

// Step returns the first limit rows among so many entries after a place.
// The edge is the last of those, or nil if there are fewer.
func (w Walk[Record]) Step(
	ctx context.Context, session Session, after Place, limit, entries int,
) (rows []Record, edge Place, err error) {
	if edge, err = w.edge(ctx, session, after, entries); err != nil {
		return nil, nil, err
	}
	rows, err = w.read(ctx, session, limit, w.past(after), w.through(edge))
	return rows, edge, err
}

// Windows cuts the range into parts that one statement may pass. It returns nil if that takes more than most.
func (w Walk[Record]) Windows(ctx context.Context, session Session, most int) (parts []Range, _ error) {
	for after := Place(nil); len(parts) < most; {
		edge, err := w.edge(ctx, session, after, Window)
		if err != nil {
			return nil, err
		}
		parts = append(parts, Range{w.Table, w.Index, All(w.Where, w.past(after), w.through(edge))})
		if after = edge; edge == nil {
			return parts, nil
		}
	}
	return nil, nil
}

// Sorted is Page in one statement, for a range in any order that is known to fit a Window.
func (w Walk[Record]) Sorted(ctx context.Context, session Session, after Place, limit int) ([]Record, error) {
	return w.read(ctx, session, limit, w.past(after))
}

func (w Walk[Record]) read(ctx context.Context, session Session, limit int, bounds ...Where) ([]Record, error) {
	from, args := w.from(w.Join, All(bounds...), w.Filter)
	return Query(ctx, session, w.Fields, "SELECT "+w.Columns+from+w.orderBy()+" LIMIT ?", append(args, limit)...)
}

// edge returns the place that lies so many entries after another, or nil if the range ends sooner.
func (w Walk[Record]) edge(ctx context.Context, session Session, after Place, entries int) (Place, error) {
	from, args := w.from("", w.past(after))
	return QueryOne(ctx, session, nil, func(place *Place) []any {
		*place = make(Place, len(w.Key))
		return place.Fields()
	}, "SELECT "+strings.Join(w.Key, ", ")+from+w.orderBy()+" LIMIT 1 OFFSET ?", append(args, entries-1)...)
}

func (w Walk[Record]) orderBy() string {
	if w.Descending {
		return " ORDER BY " + strings.Join(w.Key, " DESC, ") + " DESC"
	}
	return " ORDER BY " + strings.Join(w.Key, ", ")
}

func (w Walk[Record]) past(place Place) Where {
	if w.Descending {
		return Compare(w.Key, "<", place)
	}
	return Compare(w.Key, ">", place)
}

func (w Walk[Record]) through(place Place) Where {
	if w.Descending {
		return Compare(w.Key, ">=", place)
	}
	return Compare(w.Key, "<=", place)
}

// Compare spells (a, b) > (?, ?) as a > ? OR a = ? AND b > ?, since only that becomes a range of the index.
// For a nil place it has no condition.
func Compare(key []string, operator Operator, place Place) Where {
	if place == nil {
		return Where{}
	}
	last := len(key) - 1
	condition, args := fmt.Sprintf("%s %s ?", key[last], operator), []any{place[last]}
	for i := last - 1; i >= 0; i-- {
		condition = fmt.Sprintf("(%[1]s %[2]s ? OR %[1]s = ? AND %[3]s)", key[i], operator[:1], condition)
		args = append([]any{place[i], place[i]}, args...)
	}
	return Cond(condition, args...)
}

// Operator is one of <, <=, > and >=.
type Operator string
