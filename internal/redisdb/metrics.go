package redisdb

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/redis/go-redis/v9"
)

// ExportPoolMetrics publishes the state of the process's one Redis client.
func ExportPoolMetrics(client redis.UniversalClient) {
	promauto.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "seckill_redis_connections", Help: "Open connections to Redis."},
		func() float64 { return float64(sumPools(client).connections) })
	promauto.NewCounterFunc(
		prometheus.CounterOpts{
			Name: "seckill_redis_pool_timeouts_total", Help: "Commands that found no free connection to Redis in time.",
		},
		func() float64 { return float64(sumPools(client).timeouts) })
}

type poolTotals struct{ connections, timeouts uint32 }

// sumPools adds up the pools for single commands, for subscriptions and for pipelines.
// The library does not report a Cluster's one subscription.
func sumPools(client redis.UniversalClient) poolTotals {
	stats := client.PoolStats()
	totals := poolTotals{stats.TotalConns + stats.PubSubStats.Active, stats.Timeouts}
	if pipelines := stats.PipelineStats; pipelines != nil {
		totals.connections += pipelines.TotalConns
		totals.timeouts += pipelines.Timeouts
	}
	return totals
}
