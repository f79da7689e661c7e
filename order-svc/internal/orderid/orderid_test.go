package orderid_test

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/redisdb"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/order-svc/internal/orderid"
)

func TestReplicasDrawDistinctIDsAcrossBlocksAndTheCountersWrap(t *testing.T) {
	client, err := redisdb.Open(redisdb.Config{URL: testenv.Redis(t).URL()})
	require.NoError(t, err)
	defer client.Close()
	require.NoError(t, client.Set(t.Context(), "seckill:order-id", math.MaxUint32-15_000, 0).Err())

	const callers, each = 8, 6000
	replicas := []*orderid.Generator{orderid.New(client), orderid.New(client)}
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
