package textbook

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// saleKeys hold a sale in Redis: a number, a list of user ids, and a set of them.
type saleKeys struct{ stock, orders, buyers string }

func keysOf(voucherID int64) saleKeys {
	prefix := "textbook:sale:" + strconv.FormatInt(voucherID, 10)
	return saleKeys{prefix + ":stock", prefix + ":orders", prefix + ":buyers"}
}

// redisNaive is noGuard again: each command is atomic, the pair of them is not.
func (s *orderService) redisNaive(ctx context.Context, p *purchase) error {
	keys := keysOf(p.voucherID)
	stock, err := s.redis.Get(ctx, keys.stock).Int64()
	if err != nil || stock <= 0 {
		return cmp.Or(err, errSoldOut)
	}
	p.found(ctx, ReadStock, stock)
	if err := s.redis.Decr(ctx, keys.stock).Err(); err != nil {
		return err
	}
	return s.redis.RPush(ctx, keys.orders, p.userID).Err()
}

// redisWatch is version again: EXEC does nothing if anyone bought since the WATCH.
func (s *orderService) redisWatch(ctx context.Context, p *purchase) error {
	keys := keysOf(p.voucherID)
	err := s.redis.Watch(ctx, func(tx *redis.Tx) error {
		stock, err := tx.Get(ctx, keys.stock).Int64()
		if err != nil || stock <= 0 {
			return cmp.Or(err, errSoldOut)
		}
		p.found(ctx, ReadStock, stock)
		_, err = tx.TxPipelined(ctx, func(multi redis.Pipeliner) error {
			multi.Decr(ctx, keys.stock)
			multi.RPush(ctx, keys.orders, p.userID)
			return nil
		})
		return err
	}, keys.stock)
	if errors.Is(err, redis.TxFailedErr) {
		return errSoldOut
	}
	return err
}

// sellScript returns the order's number, 0 if sold out, or -1 if the user has an order.
var sellScript = redis.NewScript(`
	local stock, orders, buyers, user = KEYS[1], KEYS[2], KEYS[3], ARGV[1]
	if redis.call("SISMEMBER", buyers, user) == 1 then return -1 end
	if tonumber(redis.call("GET", stock) or 0) <= 0 then return 0 end
	redis.call("DECR", stock)
	redis.call("SADD", buyers, user)
	return redis.call("RPUSH", orders, user)`)

// redisLua decides everything in one atomic step. Its OK is as durable as Redis is.
func (s *orderService) redisLua(ctx context.Context, p *purchase) error {
	keys := keysOf(p.voucherID)
	number, err := sellScript.Run(ctx, s.redis, []string{keys.stock, keys.orders, keys.buyers}, p.userID).Int64()
	switch {
	case err != nil:
		return err
	case number < 0:
		return errAlreadyOrdered
	case number == 0:
		return errSoldOut
	}
	p.orderID = number
	return nil
}
