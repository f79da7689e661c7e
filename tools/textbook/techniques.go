// Package textbook is the pair of services as tutorials build it: lock the user,
// count their orders, decrement the stock, insert the order. It has no ledger and
// no unique key, so nothing covers for a technique that fails, and most of them do.
//
// It serves the real PlaceOrder and DecrementStock, on loopback and with no
// credentials. It is for the lab and for comparisons, never for a sale.
package textbook

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// Technique is one way to guard a sale.
type Technique string

// Ways to guard the stock in MySQL, with no lock on the user. See stock.go.
const (
	NoGuard     Technique = "no-guard"
	Version     Technique = "version"
	CAS         Technique = "cas"
	RowLock     Technique = "row-lock"
	Conditional Technique = "conditional"
)

// Ways to use a mutex in the process. See mutex.go.
const (
	LocalMutex         Technique = "local-mutex"
	UnlockBeforeCommit Technique = "unlock-before-commit"
	CheckOutsideLock   Technique = "check-outside-lock"
)

// Ways to lock the user in Redis. See redislock.go.
const (
	SetNXExpire   Technique = "setnx-expire"
	BlindDelete   Technique = "blind-delete"
	GetThenDelete Technique = "get-then-delete"
	LuaUnlock     Technique = "lua-unlock"
	Redsync       Technique = "redsync"
	Watchdog      Technique = "watchdog"
)

// Ways to keep the whole sale in Redis. See redisstock.go.
const (
	RedisNaive Technique = "redis-naive"
	RedisWatch Technique = "redis-watch"
	RedisLua   Technique = "redis-lua"
)

// Empty answers OK at once and stores nothing: the cost of a gRPC call.
const Empty Technique = "empty"

// recipe is what each service does under a technique.
type recipe struct {
	place     func(*orderService, context.Context, *purchase) error
	decrement func(*voucherService, context.Context, *purchase) (taken bool, err error) // nil if MySQL has no part
}

var recipes = map[Technique]recipe{
	NoGuard:     {(*orderService).buy, (*voucherService).noGuard},
	Version:     {(*orderService).buy, (*voucherService).version},
	CAS:         {(*orderService).buy, (*voucherService).cas},
	RowLock:     {(*orderService).buy, (*voucherService).rowLock},
	Conditional: {(*orderService).buy, (*voucherService).conditional},

	LocalMutex:         {(*orderService).localMutex, (*voucherService).conditional},
	UnlockBeforeCommit: {(*orderService).unlockBeforeCommit, (*voucherService).conditional},
	CheckOutsideLock:   {(*orderService).checkOutsideLock, (*voucherService).conditional},

	SetNXExpire:   {(*orderService).setNXExpire, (*voucherService).conditional},
	BlindDelete:   {(*orderService).blindDelete, (*voucherService).conditional},
	GetThenDelete: {(*orderService).getThenDelete, (*voucherService).conditional},
	LuaUnlock:     {(*orderService).luaUnlock, (*voucherService).conditional},
	Redsync:       {(*orderService).redsyncMutex, (*voucherService).conditional},
	Watchdog:      {(*orderService).watchdog, (*voucherService).conditional},

	RedisNaive: {place: (*orderService).redisNaive},
	RedisWatch: {place: (*orderService).redisWatch},
	RedisLua:   {place: (*orderService).redisLua},

	Empty: {place: func(*orderService, context.Context, *purchase) error { return nil }},
}

// Validate fails unless t is one of the constants.
func (t Technique) Validate() error {
	if _, known := recipes[t]; !known {
		return fmt.Errorf("unknown technique %q; there are %v", string(t), slices.Sorted(maps.Keys(recipes)))
	}
	return nil
}

func (t Technique) sellsFromMySQL() bool { return recipes[t].decrement != nil }
