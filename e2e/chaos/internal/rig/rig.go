// Package rig runs the real services with a proxy on every link between them,
// their callers, MySQL and Redis, and gives tests the means to break each part.
package rig

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seckill/seckill/internal/testenv"
)

// The settings of every rig.
const (
	AdminKey         = "the-rig's-admin-key"
	LockLease        = time.Second
	MaxCancellations = 3

	internalKey = "the-rig's-internal-key"
)

// Config describes a rig. The zero value has one replica of each service and a Redis of its own.
type Config struct {
	OrderReplicas, VoucherReplicas int
	// MySQL holds both databases. The default is the package's shared server, which no fault may touch.
	MySQL     MySQL
	Sentinel  bool   // Redis is a master and a replica under three Sentinels
	RedisURL  string // or it is this one, without a link
	OrderArgs []string
}

// Rig is a running deployment. It ends with its test.
type Rig struct {
	OrderDB, VoucherDB *Database
	Sentinel           *Sentinel // nil unless asked for
	Orders, Vouchers   []*Replica

	// The links, by their two ends.
	CallerToOrder, CallerToVoucher []*Link
	OrderToVoucher, OrderToRedis   []*Link
	OrderToMySQL, VoucherToMySQL   []*Link
}

// Start returns once every replica is ready.
func Start(t testing.TB, config Config) *Rig {
	if config.MySQL == nil {
		config.MySQL = testenv.MySQL(t)
	}
	r := &Rig{OrderDB: NewDatabase(t, config.MySQL, testenv.Orders), VoucherDB: NewDatabase(t, config.MySQL, testenv.Vouchers)}
	redisURL := r.startRedis(t, config)

	for i := range cmp.Or(config.VoucherReplicas, 1) {
		name := fmt.Sprint("voucher-svc-", i+1)
		database := connect(t, &r.VoucherToMySQL, name+" to MySQL", r.VoucherDB.Addr)
		replica := startReplica(t, "voucher-svc", name, "--mysql-dsn", r.VoucherDB.DSN(database.Addr()))
		r.Vouchers = append(r.Vouchers, replica)
		connect(t, &r.CallerToVoucher, "callers to "+name, replica.Addr())
	}
	for i := range cmp.Or(config.OrderReplicas, 1) {
		name := fmt.Sprint("order-svc-", i+1)
		var voucherAddrs []string
		for _, voucher := range r.Vouchers {
			voucherAddrs = append(voucherAddrs,
				connect(t, &r.OrderToVoucher, name+" to "+voucher.Name, voucher.Addr()).Addr())
		}
		database := connect(t, &r.OrderToMySQL, name+" to MySQL", r.OrderDB.Addr)
		replica := startReplica(t, "order-svc", name, append([]string{
			"--mysql-dsn", r.OrderDB.DSN(database.Addr()),
			"--redis-url", redisURL(name + " to Redis"),
			"--voucher-addrs", strings.Join(voucherAddrs, ","),
			"--lock-lease", LockLease.String(),
			"--max-cancellations", fmt.Sprint(MaxCancellations),
		}, config.OrderArgs...)...)
		r.Orders = append(r.Orders, replica)
		connect(t, &r.CallerToOrder, "callers to "+name, replica.Addr())
	}
	for _, replica := range r.Replicas() {
		replica.AwaitReady(t)
	}
	return r
}

// Replicas returns those of both services.
func (r *Rig) Replicas() []*Replica { return slices.Concat(r.Vouchers, r.Orders) }

// startRedis returns a function that gives one replica its way to Redis.
func (r *Rig) startRedis(t testing.TB, config Config) (url func(linkName string) string) {
	switch {
	case config.RedisURL != "":
		return func(string) string { return config.RedisURL }
	case config.Sentinel:
		r.Sentinel = startSentinel(t)
		return func(name string) string {
			return r.Sentinel.through(t, connect(t, &r.OrderToRedis, name, r.Sentinel.addrs()...))
		}
	}
	redis := testenv.Redis(t)
	return func(name string) string { return "redis://" + connect(t, &r.OrderToRedis, name, redis.Addr()).Addr() }
}

func connect(t testing.TB, links *[]*Link, name string, upstreams ...string) *Link {
	link := newLink(t, name, upstreams...)
	*links = append(*links, link)
	return link
}
