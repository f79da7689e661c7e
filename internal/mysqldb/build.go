package mysqldb

import (
	"slices"
	"strings"
)

// ForShare ends a SELECT that takes shared locks, and can be followed by SKIP LOCKED. MariaDB reads the first comment, and MySQL the second.
const ForShare = " /*M! LOCK IN SHARE MODE */ /*!80000 FOR SHARE */"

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

// Where is the conditions of a query, each behind an AND. The zero value has none.
type Where struct {
	SQL  string
	Args []any
}

// If returns condition if it applies, and otherwise none.
func If(applies bool, condition string, args ...any) Where {
	if !applies {
		return Where{}
	}
	return Where{" AND " + condition, args}
}

// All returns the conditions together.
func All(conditions ...Where) (all Where) {
	for _, w := range conditions {
		all = Where{all.SQL + w.SQL, slices.Concat(all.Args, w.Args)}
	}
	return all
}
