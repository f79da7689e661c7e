package orderid

import (
	"math"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/redisdb"
	"github.com/seckill/seckill/internal/testenv"
)

func TestReplicasDrawDistinctIDsAcrossBlocksAndTheCountersWrap(t *testing.T) {
	client, err := redisdb.Open(redisdb.Config{URL: testenv.Redis(t).URL()})
	require.NoError(t, err)
	defer client.Close()
	require.NoError(t, client.Set(t.Context(), "seckill:order-id", math.MaxUint32-15_000, 0).Err())

	const callers, each = 8, 6000
	replicas := []*Generator{New(client), New(client)}
	ids := make([]int64, callers*each)
	var done sync.WaitGroup
	for caller := range callers {
		done.Go(func() {
			for i := range each {
				id, err := replicas[caller%2].Next(t.Context())
				assert.NoError(t, err)
				ids[caller*each+i] = id
			}
		})
	}
	done.Wait()
	slices.Sort(ids)
	assert.Positive(t, ids[0])
	assert.Equal(t, callers*each, len(slices.Compact(ids)))
}

func TestIDsAreOddAndStayOutOfOtherReplicasBlocks(t *testing.T) {
	client, err := redisdb.Open(redisdb.Config{URL: testenv.Redis(t).URL()})
	require.NoError(t, err)
	defer client.Close()

	generator := New(client)
	for _, theirBlock := range []int64{10_000, 10_001, 10_000} { // Ours then begin on both odd and even values.
		theirLast, err := client.IncrBy(t.Context(), "seckill:order-id", theirBlock).Result()
		require.NoError(t, err)
		for range blockSize / 2 {
			id, err := generator.Next(t.Context())
			require.NoError(t, err)
			counter := int64(uint32(id))
			require.True(t, id%2 == 1 && theirLast < counter && counter <= theirLast+blockSize,
				"counter %d after their %d", counter, theirLast)
		}
	}
}

func TestARoundedIDIsEvenWhateverTheClockSays(t *testing.T) {
	for _, now := range []time.Time{time.Unix(0, 0), epoch, epoch.AddDate(0, 0, 25), time.Now(), epoch.AddDate(68, 0, 0)} {
		for counter := int64(1); counter < 2000; counter += 2 {
			number := float64(compose(now, counter))
			printed, err := strconv.ParseInt(strconv.FormatFloat(number, 'f', -1, 64), 10, 64) // as JavaScript prints it
			require.NoError(t, err)
			require.Zero(t, int64(number)%2, now)
			require.Zero(t, printed%2, now)
		}
	}
}
