package stack

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
)

// MaxReplicas is the most replicas of one service: as many as fit between the usual ports.
const MaxReplicas = 10

// Config describes a stack. Only Dir is required.
type Config struct {
	// Dir holds the data, the keys, the logs and stack.json. It is made if missing.
	Dir string
	// BinDir holds the services' binaries. If it is empty, they are looked
	// for beside the running program and then on PATH.
	BinDir string

	// OrderReplicas and VoucherReplicas are 1 unless set.
	OrderReplicas, VoucherReplicas int
	// FreePorts picks unused ports in place of 50051, 50052, ... for
	// voucher-svc, 50061, ... for order-svc, and 9051, ... and 9061, ... for their metrics.
	FreePorts bool

	// OrderArgs and VoucherArgs follow "serve". They override the stack's own settings.
	OrderArgs, VoucherArgs []string
	// OrderEnv and VoucherEnv are NAME=value pairs. They too override the
	// stack's own settings, which override the inherited environment.
	OrderEnv, VoucherEnv []string

	// Gateway adds one gateway-svc, on 50080 and 9080, which lets visitors read and serves every page.
	// If its binary is missing or a port is taken, the Logger hears so and the rest goes on.
	Gateway bool
	// GatewayArgs and GatewayEnv are like those of the other two.
	GatewayArgs, GatewayEnv []string

	// OrderDSN and VoucherDSN name existing databases to use in place of a private MySQL.
	OrderDSN, VoucherDSN string
	// RedisAddr names a running Redis to use in place of a private one. For
	// Sentinel or Cluster, also put --redis-url among the services' arguments.
	RedisAddr string

	// Logger hears of processes that end and come back. If it is nil, nobody does.
	Logger *slog.Logger
}

func (c Config) withDefaults() Config {
	c.OrderReplicas = cmp.Or(c.OrderReplicas, 1)
	c.VoucherReplicas = cmp.Or(c.VoucherReplicas, 1)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	return c
}

func (c Config) validate() error {
	switch {
	case c.Dir == "":
		return errors.New("the stack needs a directory")
	case min(c.OrderReplicas, c.VoucherReplicas) < 1 || max(c.OrderReplicas, c.VoucherReplicas) > MaxReplicas:
		return fmt.Errorf("a service has 1 to %d replicas", MaxReplicas)
	case (c.OrderDSN == "") != (c.VoucherDSN == ""):
		return errors.New("give both OrderDSN and VoucherDSN, or neither")
	}
	return nil
}
