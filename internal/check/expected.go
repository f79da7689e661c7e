package check

import "github.com/seckill/seckill/pkg/reason"

// Expected refuses a call that was confirmed for another figure than today's. A caller who gives none expects nothing.
// It must run under the lock that guards the figure, and only for a call that is not a repeat.
func Expected[Figure comparable](name string, expected *Figure, actual Figure) error {
	if expected == nil || *expected == actual {
		return nil
	}
	return reason.FiguresChanged.Errorf("%s is %v, and not %v as expected; this call changed nothing",
		name, actual, *expected)
}
