package harness

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/scrape"
)

// Scrape returns the text at a replica's /metrics.
func Scrape(t testing.TB, addr string) string {
	t.Helper()
	page, err := scrape.Text(context.Background(), addr)
	require.NoError(t, err)
	return page
}

// Metric sums, over the replicas, a metric's series that have all of the labels, such as `stage="lock"`.
func Metric(t testing.TB, addrs []string, name string, labels ...string) (sum float64) {
	t.Helper()
	sum, err := scrape.Of(name, labels...).Sum(context.Background(), addrs...)
	require.NoError(t, err)
	return sum
}
