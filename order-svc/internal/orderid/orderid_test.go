package orderid

import (
	"math"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/redisdb"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/order-svc/internal/store/migrations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func open(t *testing.T) (redis.UniversalClient, *store.Store) {
	client, err := redisdb.Open(redisdb.Config{URL: testenv.Redis(t).URL()})
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	pools, _ := dbtest.Open(t, migrations.All)
	return client, store.New(pools)
}

func TestReplicasDrawDistinctOddIDsWhateverBecomesOfTheCounter(t *testing.T) {
	client, claims := open(t)
	require.NoError(t, client.Set(t.Context(), counterKey, math.MaxUint32-15_000, 0).Err())

	const callers, each = 8, 15_000
	replicas := []*Generator{New(client, claims), New(client, claims), New(client, claims)}
	ids := make([]int64, callers*each)
	var done sync.WaitGroup
	for caller := range callers {
		done.Go(func() {
			for i := range each {
				if i%1000 == 999 {
					assert.NoError(t, client.FlushAll(t.Context()).Err())
				}
				id, err := replicas[caller%3].Next(t.Context())
				assert.NoError(t, err)
				ids[caller*each+i] = id
			}
		})
	}
	done.Wait()
	slices.Sort(ids)
	assert.Positive(t, ids[0])
	assert.False(t, slices.ContainsFunc(ids, func(id int64) bool { return id%2 == 0 }))
	assert.Equal(t, callers*each, len(slices.Compact(ids)))
}

func TestABlockLiesAboveTheClaimOfAReplicaWhoseClockIsAhead(t *testing.T) {
	client, claims := open(t)
	theirs := firstID(time.Now().AddDate(1, 0, 0), 5*blockSize, 0)
	for i := range 2 {
		claimed, err := claims.Claim(t.Context(), theirs, theirs+blockSize)
		require.NoError(t, err)
		assert.Equal(t, i == 0, claimed)
	}
	id, err := New(client, claims).Next(t.Context())
	require.NoError(t, err)
	assert.Greater(t, id, theirs+blockSize)
}

func TestARoundedIDIsEvenWhateverTheClockSays(t *testing.T) {
	for _, now := range []time.Time{time.Unix(0, 0), epoch, epoch.AddDate(0, 0, 25), time.Now(), epoch.AddDate(68, 0, 0)} {
		for counter := int64(1); counter < 2000; counter += 2 {
			number := float64(firstID(now, counter, 0))
			printed, err := strconv.ParseInt(strconv.FormatFloat(number, 'f', -1, 64), 10, 64) // as JavaScript prints it
			require.NoError(t, err)
			require.Zero(t, int64(number)%2, now)
			require.Zero(t, printed%2, now)
		}
	}
}
