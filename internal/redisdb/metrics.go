package redisdb

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/redis/go-redis/v9"
)

// ExportPoolMetrics publishes the state of the process's one Redis pool.
func ExportPoolMetrics(client redis.UniversalClient) {
	promauto.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "seckill_redis_connections", Help: "Open connections to Redis."},
		func() float64 { return float64(client.PoolStats().TotalConns) })
	promauto.NewCounterFunc(
		prometheus.CounterOpts{Name: "seckill_redis_pool_timeouts_total", Help: "Commands that found no free connection to Redis in time."},
		func() float64 { return float64(client.PoolStats().Timeouts) })
}
