package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// FindServer returns the absolute path of a server program that goes by one of
// names. It looks on PATH, then in /usr/sbin, which Debian leaves off an
// ordinary user's PATH, then in ServersDir.
func FindServer(names ...string) (string, error) {
	installed := filepath.Join(ServersDir(), "bin")
	for _, dir := range []string{"", "/usr/sbin", installed} {
		for _, name := range names {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return filepath.Abs(path)
			}
		}
	}
	return "", fmt.Errorf("%s is not on PATH, in /usr/sbin or in %s", strings.Join(names, " or "), installed)
}

// ServersDir is where scripts/with-servers installs MySQL and Redis.
func ServersDir() string { return filepath.Join(CacheDir(), "servers") }

// CacheDir is where Seckill keeps what it can fetch or build again. It is the
// same on every system, unlike os.UserCacheDir, because scripts use it too.
func CacheDir() string {
	if cache := os.Getenv("XDG_CACHE_HOME"); cache != "" {
		return filepath.Join(cache, "seckill")
	}
	return filepath.Join(os.Getenv("HOME"), ".cache", "seckill")
}
