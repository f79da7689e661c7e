package stack

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	infoFile = "stack.json"
	keysFile = "keys.json"
)

// The layout of a login token in the stack's Redis: a hash under the prefixed
// token, with the user's id in one field.
const (
	LoginTokenPrefix = "login:token:"
	LoginTokenField  = "id"
)

// Info says how to reach a running stack. It is the content of stack.json.
type Info struct {
	OrderAddrs          []string `json:"order_addrs"`
	VoucherAddrs        []string `json:"voucher_addrs"`
	OrderMetricsAddrs   []string `json:"order_metrics_addrs"`
	VoucherMetricsAddrs []string `json:"voucher_metrics_addrs"`
	GatewayAddr         string   `json:"gateway_addr,omitempty"`
	GatewayMetricsAddr  string   `json:"gateway_metrics_addr,omitempty"`
	RedisAddr           string   `json:"redis_addr"`
	OrderDSN            string   `json:"order_dsn"`
	VoucherDSN          string   `json:"voucher_dsn"`
	Keys                Keys     `json:"keys"`
	// Pids is keyed by process name: mysql, redis, voucher-svc-1, order-svc-1
	// and so on. A restarted process's entry changes once it serves again.
	Pids map[string]int `json:"pids"`
}

// Keys holds the key of each role. A directory keeps its keys from run to run.
type Keys struct {
	Admin    string `json:"admin"`
	Backend  string `json:"backend"`
	Viewer   string `json:"viewer"`
	Internal string `json:"internal"`
	Public   string `json:"public"`
	// Till is shop 1's.
	Till string `json:"till"`
}

// ErrNotRunning is Read's error for a directory without a stack that serves.
var ErrNotRunning = errors.New("no stack is running")

// Read returns the Info of the stack that runs in dir.
func Read(dir string) (Info, error) {
	info, err := readJSON[Info](filepath.Join(dir, infoFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Info{}, fmt.Errorf("%w in %s", ErrNotRunning, dir)
	}
	return info, err
}

// loadKeys returns dir's keys, and makes those that it lacks.
func loadKeys(dir string) (Keys, error) {
	path := filepath.Join(dir, keysFile)
	kept, err := readJSON[Keys](path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return kept, err
	}
	keys := Keys{
		Admin:    cmp.Or(kept.Admin, "admin-"+rand.Text()),
		Backend:  cmp.Or(kept.Backend, "backend-"+rand.Text()),
		Viewer:   cmp.Or(kept.Viewer, "viewer-"+rand.Text()),
		Internal: cmp.Or(kept.Internal, "internal-"+rand.Text()),
		Public:   cmp.Or(kept.Public, "public-"+rand.Text()),
		Till:     cmp.Or(kept.Till, "till-"+rand.Text()),
	}
	return keys, writeJSON(path, keys)
}

func readJSON[T Info | Keys](path string) (value T, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(text, &value); err != nil {
		return value, fmt.Errorf("read %s: %w", path, err)
	}
	return value, nil
}

// writeJSON replaces a private file in one step, so that no reader sees half of it.
func writeJSON[T Info | Keys](path string, value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", append(text, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
