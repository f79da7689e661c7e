package mysqldb

import "strings"

// Repeat joins n copies of a placeholder group such as "?" or "(?,?)" with commas.
func Repeat(group string, n int) string {
	return strings.Repeat(group+",", n-1) + group
}

// Args lists values as a statement's arguments, after any leading ones.
func Args[Value any](values []Value, leading ...any) []any {
	args := append(make([]any, 0, len(leading)+len(values)), leading...)
	for _, value := range values {
		args = append(args, value)
	}
	return args
}

// Where collects the optional conditions of a query, each behind an AND.
type Where struct {
	SQL  string
	Args []any
}

// AndIf adds condition if it applies.
func (w *Where) AndIf(applies bool, condition string, args ...any) {
	if applies {
		w.SQL += " AND " + condition
		w.Args = append(w.Args, args...)
	}
}
