package bench

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/seckill/seckill/internal/version"
)

// machine is what the figures were measured on.
type machine struct {
	Time          time.Time         `json:"time"`
	Platform      string            `json:"platform"`
	CPU           string            `json:"cpu"`
	Cores         int               `json:"cores"`
	MemoryMiB     float64           `json:"memory_mib"`
	Seckill       string            `json:"seckill"`
	Go            string            `json:"go"`
	Redis         string            `json:"redis"`
	MySQL         string            `json:"mysql"`
	MySQLSettings map[string]string `json:"mysql_settings"`
}

func describeMachine(ctx context.Context, bed *testbed) (machine, error) {
	processors, cpuErr := cpu.InfoWithContext(ctx)
	memory, memoryErr := mem.VirtualMemoryWithContext(ctx)
	redis := bed.redisClient.InfoMap(ctx, "server")
	settings, mysqlErr := show[string](ctx, bed.mysqlClient, `GLOBAL VARIABLES WHERE Variable_name IN ('version',
		'innodb_flush_log_at_trx_commit', 'sync_binlog', 'log_bin', 'innodb_doublewrite', 'innodb_buffer_pool_size')`)
	if err := errors.Join(cpuErr, memoryErr, redis.Err(), mysqlErr); err != nil {
		return machine{}, err
	}
	m := machine{
		Time:          time.Now().UTC().Truncate(time.Second),
		Platform:      runtime.GOOS + "/" + runtime.GOARCH,
		Cores:         runtime.NumCPU(),
		MemoryMiB:     float64(memory.Total / mebibyte),
		Seckill:       version.String(),
		Go:            runtime.Version(),
		Redis:         redis.Item("Server", "redis_version"),
		MySQL:         settings["version"],
		MySQLSettings: settings,
	}
	delete(settings, "version")
	if len(processors) > 0 {
		m.CPU = processors[0].ModelName
	}
	return m, nil
}
