package redisdb

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/pkg/batch"
)

// Pipeline sends the commands of concurrent callers in one round trip.
type Pipeline struct {
	batcher *batch.Batcher[[]redis.Cmder, struct{}]
}

// NewPipeline returns a Pipeline whose metrics carry the name stage.
func NewPipeline(client redis.UniversalClient, stage string) Pipeline {
	return Pipeline{batch.New(telemetry.Stage(stage, timeout), func(
		ctx context.Context, callers [][]redis.Cmder,
	) ([]struct{}, error) {
		pipeline := client.Pipeline()
		for _, commands := range callers {
			_ = pipeline.BatchProcess(ctx, commands...) // only queues
		}
		_, _ = pipeline.Exec(ctx) // each command keeps its own error
		return make([]struct{}, len(callers)), nil
	})}
}

// Run sends the commands and returns the first one's error.
func (p Pipeline) Run(ctx context.Context, commands ...redis.Cmder) error {
	if _, err := p.batcher.Do(ctx, commands); err != nil {
		return err
	}
	return commands[0].Err()
}
