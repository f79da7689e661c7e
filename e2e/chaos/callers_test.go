package chaos

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/seckill/seckill/pkg/client"
)

// repeat keeps callers goroutines at work until stop, which hangs up on their calls.
func repeat(ctx context.Context, callers int, work func(context.Context)) (stop func()) {
	ctx, hangUp := context.WithCancel(ctx)
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for ctx.Err() == nil {
				work(ctx)
			}
		})
	}
	return func() { hangUp(); all.Wait() }
}

// backOff honours an error's RetryInfo, with some jitter.
func backOff(ctx context.Context, err error) {
	if delay := client.RetryDelay(err); delay > 0 {
		pause(ctx, delay+rand.N(delay))
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
