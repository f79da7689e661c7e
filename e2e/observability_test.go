package e2e

import (
	"context"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/webhooksecret"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestEveryMetricThatWeNameExists(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{
		Gateway:  true,
		OrderEnv: []string{"SECKILL_WEBHOOK_URLS=http://" + harness.FreeAddr(t), "SECKILL_WEBHOOK_SECRETS=" + webhooksecret.New()},
	})
	user := s.Buy(t, s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})).GetUserId()
	scraped := harness.Scrape(t, s.Info().OrderMetricsAddrs[0]) + harness.Scrape(t, s.Info().VoucherMetricsAddrs[0]) +
		harness.Scrape(t, s.Info().GatewayMetricsAddr)
	assert.NotContains(t, scraped, user)
	exported := map[string]bool{}
	for line := range strings.Lines(scraped) {
		line = strings.TrimPrefix(line, "# TYPE ")
		exported[line[:max(strings.IndexAny(line, " {"), 0)]] = true
	}

	for _, file := range []string{
		"../deploy/monitoring/alerts.yml", "../deploy/monitoring/dashboard.json", "../docs/guides/operations.md",
	} {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		text = regexp.MustCompile("(?s)```.*?```").ReplaceAll(text, nil) // commands name databases and accounts
		names := regexp.MustCompile(`\b(seckill|go_sql)_\w+`).FindAllString(string(text), -1)
		require.NotEmpty(t, names, file)
		for _, name := range names {
			assert.True(t, exported[name], "%s names %s", file, name)
		}
	}
}

func TestEveryReasonIsCountedFromZero(t *testing.T) {
	t.Parallel()
	addr := harness.FreeAddr(t)
	harness.Launch(t, "order-svc serve", append(validSettings(t), "SECKILL_METRICS_LISTEN="+addr)...).AwaitLog(t, "listening")
	scraped := harness.Scrape(t, addr)

	reasons := regexp.MustCompile(`Reason = "(\w+)"`).FindAllStringSubmatch(string(must(os.ReadFile("../pkg/reason/reason.go"))(t)), -1)
	require.NotEmpty(t, reasons)
	for _, name := range reasons {
		assert.True(t, strings.Contains(scraped, `method="PlaceOrder",reason="`+name[1]+`"} 0`), "%s has no series", name[1])
	}
}

func TestProfilesAreServedOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	info := harness.Start(t, stack.Config{OrderArgs: []string{"--pprof"}}).Info()
	for addr, want := range map[string]int{info.OrderMetricsAddrs[0]: http.StatusOK, info.VoucherMetricsAddrs[0]: http.StatusNotFound} {
		response, err := http.Get("http://" + addr + "/debug/pprof/heap")
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, want, response.StatusCode)
	}
}

func TestLogsHaveEachAdminChangeAndNoRefusalOrCredential(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{})
	id := s.NewVoucher(t, &voucherv1.Voucher{Title: "Lunch\nlevel=ERROR \x1b[2J"})
	refused := harness.Crowd(100, 10, func(int) error {
		_, err := s.Backend.Place(t.Context(), id, harness.Unique("user"), "r")
		return err
	})
	require.Equal(t, map[reason.Reason]int{reason.SoldOut: 100}, refused)
	_, err := s.Backend.As("a-mistyped-key").Place(t.Context(), id, "user", "r")
	harness.RequireReason(t, reason.Unauthenticated, err)
	_, err = s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, Paused: true}, "paused")
	require.NoError(t, err)
	_, err = s.Admin.Adjust(t.Context(), id, 5, "restock")
	require.NoError(t, err)

	logs := s.Log(t, "order-svc-1") + s.Log(t, "voucher-svc-1")
	for _, change := range []string{"voucher created", "voucher updated.*paused", "stock adjusted.*delta=5"} {
		assert.Regexp(t, change+`.* by=admin-keys\[0\]`, logs)
	}
	keys := s.Info().Keys
	for _, unwanted := range []string{keys.Admin, keys.Backend, keys.Internal, "a-mistyped-key", "\x1b", "\nlevel=ERROR", "sold out"} {
		assert.NotContains(t, logs, unwanted)
	}
	assert.Less(t, strings.Count(logs, "\n"), 50)
}

// collector is an OTLP receiver.
type collector struct {
	collectorpb.UnimplementedTraceServiceServer
	mu    sync.Mutex
	spans []*tracepb.Span
}

func (c *collector) Export(
	_ context.Context, request *collectorpb.ExportTraceServiceRequest,
) (*collectorpb.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			c.spans = append(c.spans, scope.GetSpans()...)
		}
	}
	return &collectorpb.ExportTraceServiceResponse{}, nil
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request collectorpb.ExportTraceServiceRequest
	body, err := io.ReadAll(r.Body)
	if err != nil || proto.Unmarshal(body, &request) != nil {
		w.WriteHeader(http.StatusBadRequest)
	}
	_, _ = c.Export(r.Context(), &request)
}

func (c *collector) named(suffix string) []*tracepb.Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.spans), func(span *tracepb.Span) bool { return !strings.HasSuffix(span.GetName(), suffix) })
}

func TestATraceCrossesBothServicesAndABatchLinksToItsCallers(t *testing.T) {
	t.Parallel()
	var spans collector
	overHTTP, overGRPC := httptest.NewServer(&spans), grpc.NewServer()
	t.Cleanup(overHTTP.Close)
	t.Cleanup(overGRPC.Stop)
	collectorpb.RegisterTraceServiceServer(overGRPC, &spans)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = overGRPC.Serve(listener) }()
	s := harness.Start(t, stack.Config{
		OrderEnv: []string{"OTEL_BSP_SCHEDULE_DELAY=20", "OTEL_EXPORTER_OTLP_ENDPOINT=" + overHTTP.URL},
		VoucherEnv: []string{
			"OTEL_BSP_SCHEDULE_DELAY=20", "OTEL_EXPORTER_OTLP_ENDPOINT=http://" + listener.Addr().String(),
			"OTEL_EXPORTER_OTLP_PROTOCOL=grpc",
		},
	})
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9})
	buy := func() (*orderv1.Order, error) { return s.Backend.Place(t.Context(), id, harness.Unique("user"), "r") }

	row := harness.Hold(t, s.VoucherDB, "SELECT id FROM vouchers FOR UPDATE")
	buyers := []func() (*orderv1.Order, error){harness.Go(buy), harness.Go(buy), harness.Go(buy)}
	testenv.Await(t, "the purchases to reach the voucher's queue", func() bool {
		metric := func(name string) float64 {
			return harness.Metric(t, s.Info().OrderMetricsAddrs, name, `stage="decrement"`)
		}
		return metric("seckill_batch_size_sum")+metric("seckill_batch_queue_depth") >= 3
	})
	require.NoError(t, row.Commit())
	for _, outcome := range buyers {
		_, err := outcome()
		require.NoError(t, err)
	}

	testenv.Await(t, "a batch that links to two purchases, and its transaction in the first one's trace", func() bool {
		purchases := map[string]bool{}
		for _, span := range spans.named("/PlaceOrder") {
			purchases[string(span.GetSpanId())] = true
		}
		return slices.ContainsFunc(spans.named("batch decrement"), func(batch *tracepb.Span) bool {
			links := batch.GetLinks()
			return len(links) >= 2 && purchases[string(links[0].GetSpanId())] && purchases[string(links[1].GetSpanId())] &&
				slices.ContainsFunc(spans.named("batch transaction"), func(transaction *tracepb.Span) bool {
					return slices.Equal(transaction.GetTraceId(), links[0].GetTraceId())
				})
		})
	})
}

func TestATraceGoesFromABrowserThroughTheGateway(t *testing.T) {
	t.Parallel()
	var spans collector
	server := httptest.NewServer(&spans)
	t.Cleanup(server.Close)
	env := []string{"OTEL_BSP_SCHEDULE_DELAY=20", "OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL}
	s := harness.Start(t, stack.Config{Gateway: true, GatewayEnv: env, VoucherEnv: env})
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+s.Info().GatewayAddr+"/v1/vouchers", nil))(t)
	request.Header.Set("Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())

	testenv.Await(t, "the spans of the gateway, its client and the service", func() bool {
		return len(slices.DeleteFunc(spans.named("ListVouchers"), func(span *tracepb.Span) bool {
			return hex.EncodeToString(span.GetTraceId()) != traceID
		})) == 3
	})
}
