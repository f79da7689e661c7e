// Package heap makes garbage collections rarer in a process that keeps little and allocates much.
package heap

import (
	"os"
	"runtime/debug"
)

var ballast []byte //nolint:unused // only the collector looks at it

// Pad lets 32 MiB more garbage gather between collections. A higher GOGC would
// do the same for a small heap, but would also multiply the heap of an overloaded process.
func Pad() {
	ballast = make([]byte, 32<<20) // never touched, so never resident
}

// PadForConnections is Pad for a process whose heap grows with its open connections. A small heap gets as much
// room as Pad gives it, and a large one half as much. GOGC overrides it.
func PadForConnections() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, 96<<20)
		debug.SetGCPercent(50)
	}
}
