package recall

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/seckill/seckill/internal/check"
)

const (
	maxUsers     = 100_000
	maxFileBytes = 32 << 20
)

// allUsers returns each once, sorted.
func (c *Revoke) allUsers() ([]string, error) {
	users := c.Users
	if c.UsersFile != "" {
		listed, err := readUsers(c.UsersFile)
		if err != nil {
			return nil, fmt.Errorf("--users-file: %w", err)
		}
		users = append(listed, users...)
	}
	switch users = slices.Compact(slices.Sorted(slices.Values(users))); {
	case len(users) == 0:
		return nil, errors.New("name the users, or give a --users-file that lists some")
	case len(users) > maxUsers:
		return nil, fmt.Errorf("there are %d users; the limit is %d", len(users), maxUsers)
	}
	return users, nil
}

// readUsers drops empty lines, and the spaces around an id.
func readUsers(path string) (users []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	limited := &io.LimitedReader{R: file, N: maxFileBytes + 1}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if limited.N == 0 {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n") {
		if strings.ContainsAny(line, string(utf8.RuneError)+"\x00") {
			return nil, fmt.Errorf("line %d is not UTF-8; save the file as UTF-8 text", i+1)
		}
		user := strings.TrimSpace(line)
		if err := check.OptionalKey(fmt.Sprint("line ", i+1), user); err != nil {
			return nil, err
		}
		if user != "" {
			users = append(users, user)
		}
	}
	return users, err
}
