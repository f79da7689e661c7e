package redisserver

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/xtime"
)

const (
	formTimeout  = time.Minute
	pollInterval = 50 * time.Millisecond
)

// Group is several servers that work together.
type Group []*Server

// Addrs returns the servers' addresses.
func (g Group) Addrs() []string {
	addrs := make([]string, len(g))
	for i, server := range g {
		addrs[i] = server.Addr()
	}
	return addrs
}

// Stop ends every server. None holds anything that is worth a clean shutdown.
func (g Group) Stop() {
	for _, server := range g {
		server.Kill()
	}
}

// await repeats a command on each server until its reply contains want.
func (g Group) await(ctx context.Context, want string, command ...any) error {
	ctx, cancel := context.WithTimeout(ctx, formTimeout)
	defer cancel()
	for _, server := range g {
		for {
			reply := server.do(ctx, command...).String()
			if strings.Contains(reply, want) {
				break
			}
			if !xtime.Sleep(ctx, pollInterval) {
				return fmt.Errorf("wait for %q from Redis at %s: %w; last reply: %s", want, server.Addr(), ctx.Err(), reply)
			}
		}
	}
	return nil
}
