// Package version tells which build is running.
package version

import (
	"cmp"
	"fmt"
	"runtime/debug"
)

// Set by the linker in `make build` and `make dist`. After `go install`, the
// module's version names the tag or the commit.
var release, commit string

// String returns the version and the commit, as --version prints them.
func String() string {
	name := release
	if build, ok := debug.ReadBuildInfo(); ok {
		name = cmp.Or(release, build.Main.Version)
	}
	if commit == "" {
		return name
	}
	return fmt.Sprintf("%s (commit %s)", name, commit)
}
