package telemetry

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
)

func TestOTELPropagatorsChoosesTheHeaders(t *testing.T) {
	collector := httptest.NewServer(http.NotFoundHandler())
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	for setting, headers := range map[string][]string{
		"":               {"traceparent", "tracestate"},
		"jaeger,baggage": {"uber-trace-id", "baggage"},
		"none":           nil,
	} {
		t.Setenv("OTEL_PROPAGATORS", setting)
		flush, err := StartTracing(t.Context(), "test")
		require.NoError(t, err)
		assert.ElementsMatch(t, headers, otel.GetTextMapPropagator().Fields(), setting)
		flush()
	}
}
