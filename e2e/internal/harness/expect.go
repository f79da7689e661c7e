package harness

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
)

// OK is the reason of a call that succeeded.
const OK reason.Reason = ""

var names atomic.Int64

// Unique returns a name that no other test uses.
func Unique(prefix string) string { return fmt.Sprint(prefix, "-", names.Add(1)) }

// RequireReason requires that a call failed for this reason.
func RequireReason(t require.TestingT, want reason.Reason, err error) {
	if h, ok := t.(interface{ Helper() }); ok {
		h.Helper()
	}
	require.Equal(t, want, client.Reason(err), "the call ended with: %v", err)
}

// RequireSame requires that two messages are equal.
func RequireSame(t testing.TB, want, got proto.Message) {
	t.Helper()
	require.True(t, proto.Equal(want, got), "want %v\n got %v", want, got)
}

// Crowd makes calls number 0 to calls-1, at most width at once, and counts how they ended.
func Crowd(calls, width int, call func(i int) error) map[reason.Reason]int {
	outcomes := make([]reason.Reason, calls)
	var next atomic.Int64
	var callers sync.WaitGroup
	for range width {
		callers.Go(func() {
			for i := int(next.Add(1)) - 1; i < calls; i = int(next.Add(1)) - 1 {
				outcomes[i] = client.Reason(call(i))
			}
		})
	}
	callers.Wait()
	counts := map[reason.Reason]int{}
	for _, outcome := range outcomes {
		counts[outcome]++
	}
	return counts
}

// Go starts a call in the background. The function that it returns waits for the outcome.
func Go[Result any](call func() (Result, error)) func() (Result, error) {
	outcome := sync.OnceValues(call)
	go outcome() //nolint:errcheck // the outcome is kept for the caller
	return outcome
}
