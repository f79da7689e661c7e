package lock_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/local/redisserver"
	"github.com/seckill/seckill/pkg/lock"
)

func ExampleNewRedis() {
	addr, stop := startRedis()
	defer stop()
	client := redis.NewClient(&redis.Options{Addr: addr, ContextTimeoutEnabled: true})
	defer client.Close()
	locker := lock.NewRedis(client)
	defer locker.Close()

	ctx := context.Background()
	held, err := locker.Lock(ctx, "lock:user:42", lock.Options{Wait: time.Second, Lease: 5 * time.Second, Watchdog: true})
	if err != nil {
		fmt.Println(err)
		return
	}
	// Do the guarded work with held.Context(), which ends if the lock is lost.

	_, err = locker.Lock(ctx, "lock:user:42", lock.Options{})
	fmt.Println("a second caller:", err)
	fmt.Println("unlock:", held.Unlock())
	// Output:
	// a second caller: lock: taken
	// unlock: <nil>
}

func ExampleNewMajority() {
	var clients []redis.UniversalClient
	var stops []func()
	for range 3 {
		addr, stop := startRedis()
		defer stop()
		client := redis.NewClient(&redis.Options{Addr: addr, ContextTimeoutEnabled: true})
		defer client.Close()
		clients, stops = append(clients, client), append(stops, stop)
	}
	locker := lock.NewMajority(clients)
	defer locker.Close()

	stops[0]()
	_, err := locker.Lock(context.Background(), "report", lock.Options{})
	fmt.Println("two nodes of three:", err)

	stops[1]()
	_, err = locker.Lock(context.Background(), "invoice", lock.Options{})
	fmt.Println("one node of three is an outage:", errors.Is(err, lock.ErrUnavailable))
	// Output:
	// two nodes of three: <nil>
	// one node of three is an outage: true
}

// Code that is handed the lock's context may take the same lock again.
func ExampleLock_Context_reentrant() {
	locker := lock.NewLocal()
	outer, _ := locker.Lock(context.Background(), "report", lock.Options{})
	inner, err := locker.Lock(outer.Context(), "report", lock.Options{})
	fmt.Println("the holder:", err)

	_ = inner.Unlock()
	_, err = locker.Lock(context.Background(), "report", lock.Options{})
	fmt.Println("a stranger, after one unlock:", err)

	_ = outer.Unlock()
	_, err = locker.Lock(context.Background(), "report", lock.Options{})
	fmt.Println("a stranger, after both:", err)
	// Output:
	// the holder: <nil>
	// a stranger, after one unlock: lock: taken
	// a stranger, after both: <nil>
}

// Without the watchdog, slow work outlives its lease, and its context says so.
func ExampleLock_Context_lost() {
	held, _ := lock.NewLocal().Lock(context.Background(), "report", lock.Options{Lease: 20 * time.Millisecond})
	<-held.Context().Done()
	fmt.Println(context.Cause(held.Context()))
	// Output: lock: no longer held
}

// startRedis stands in for a server of yours.
func startRedis() (addr string, stop func()) {
	dir, err := os.MkdirTemp("", "lock-example")
	if err != nil {
		panic(err)
	}
	server, err := redisserver.Start(context.Background(), redisserver.Config{Dir: dir})
	if err != nil {
		panic(err)
	}
	return server.Addr(), func() {
		server.Kill()
		_ = os.RemoveAll(dir)
	}
}
