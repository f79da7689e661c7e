package testenv

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds every wait. Only a failing test uses it up, so it is no claim about speed.
const Patience = time.Minute

const (
	usualPause   = 20 * time.Millisecond
	longestPause = 200 * time.Millisecond
)

// Await polls a condition until it holds. It does so on the test's own goroutine, so the condition may use require.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	giveUp := time.Now().Add(Patience)
	for pause := time.Millisecond; ; pause = min(2*pause, usualPause) {
		began := time.Now()
		if holds() {
			return
		}
		if began.After(giveUp) {
			require.FailNow(t, "gave up waiting for this: "+what)
		}
		// A costly look must leave the processors to what it waits for.
		time.Sleep(min(max(pause, 4*time.Since(began)), longestPause))
	}
}
