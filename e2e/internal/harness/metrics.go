package harness

import (
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Scrape returns the text at a replica's /metrics.
func Scrape(t testing.TB, addr string) string {
	t.Helper()
	response, err := http.Get("http://" + addr + "/metrics")
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(text)
}

// Metric sums, over the replicas, a metric's series that have all of the labels, such as `stage="lock"`.
func Metric(t testing.TB, addrs []string, name string, labels ...string) (sum float64) {
	t.Helper()
	for _, addr := range addrs {
		for line := range strings.Lines(Scrape(t, addr)) {
			named := strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{")
			if !named || slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(line, label) }) {
				continue
			}
			fields := strings.Fields(line)
			value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
			require.NoError(t, err)
			sum += value
		}
	}
	return sum
}
