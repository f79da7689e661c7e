package harness

import (
	"context"
	"fmt"
	"testing"

	"github.com/seckill/seckill/pkg/stack"
)

// ForExample returns the addresses and keys of the shared stack to an Example, which has no testing.T.
func ForExample() stack.Info { return Shared(panicking{}).Info() }

// panicking has the methods of testing.TB that Shared uses.
type panicking struct{ testing.TB }

func (panicking) Context() context.Context          { return context.Background() }
func (panicking) Errorf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (panicking) Cleanup(func())                    {}
func (panicking) Helper()                           {}
