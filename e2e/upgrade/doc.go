// Package upgrade changes the format of data that the released commands wrote. Its tests need the build tag upgrade
// and those commands: `make test-upgrade` builds them from git history.
package upgrade
