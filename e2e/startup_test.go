package e2e

import (
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	serving    = grpc_health_v1.HealthCheckResponse_SERVING
	notServing = grpc_health_v1.HealthCheckResponse_NOT_SERVING

	adminKey    = "secret-of-the-admin"
	internalKey = "secret-of-order-svc"
)

// validSettings start either service on an empty database, with nothing else running. Later settings override them.
func validSettings(t *testing.T) []string {
	return []string{
		"SECKILL_MYSQL_DSN=" + testenv.Database(t),
		"SECKILL_ADMIN_KEYS=" + adminKey,
		"SECKILL_INTERNAL_KEYS=" + internalKey,
		"SECKILL_REDIS_URL=redis://" + harness.FreeAddr(t),
		"SECKILL_VOUCHER_ADDRS=" + harness.FreeAddr(t),
	}
}

func TestBadSettingStopsTheStartAndIsNamed(t *testing.T) {
	t.Parallel()
	valid := validSettings(t)
	for service, settings := range map[string][]string{
		"voucher-svc": {
			"ADMIN_KEYS=", "INTERNAL_KEYS=", "ADMIN_KEYS=secret", "TILL_KEYS=a-key-without-its-shop",
			"TILL_KEYS=1:one-key-for-two-shops,2:one-key-for-two-shops", "BACKEND_KEYS=" + adminKey,
			"MYSQL_DSN=", "MYSQL_DSN=user:secret@127.0.0.1/shop", "MYSQL_MAX_CONNECTIONS=0", "MYSQL_TLS_CA=missing.pem",
			"LISTEN=nonsense", "METRICS_LISTEN=" + testenv.MySQL(t).Addr(), "DEFAULT_DEADLINE=10", "MAX_CALLS=0",
			"MAX_CONNECTIONS=-1", "TLS_CERT=missing.pem", "JWT_ISSUER=shop", "LOG_LEVEL=loud",
		},
		"order-svc": {
			"ADMIN_KEYS=", "INTERNAL_KEYS=", "REDIS_URL=", "REDIS_URL=:secret@127.0.0.1", "VOUCHER_ADDRS=", "VOUCHER_ADDRS=nonsense",
			"VOUCHER_TLS_CA=missing.pem", "LOCK=none", "LOCK_LEASE=0s", "RATE_LIMIT=-1", "MAX_CANCELLATIONS=0",
			"EVENT_RETENTION=-1h", "WEBHOOK_TIMEOUT=1h",
		},
	} {
		for _, setting := range settings {
			name, _, _ := strings.Cut(setting, "=")
			t.Run(service+"/"+name, func(t *testing.T) {
				replica := harness.Launch(t, service+" serve", slices.Concat(valid, []string{"SECKILL_" + setting})...)
				require.Error(t, replica.AwaitExit(t))
				assert.Contains(t, replica.Log(t), "--"+strings.ToLower(strings.ReplaceAll(name, "_", "-")))
				assert.NotContains(t, replica.Log(t), "secret")
			})
		}
	}
}

func TestReplicasMigrateTogether(t *testing.T) {
	t.Parallel()
	settings := validSettings(t)
	var replicas []*harness.Replica
	for range 4 {
		replicas = append(replicas, harness.Launch(t, "voucher-svc serve", settings...))
	}

	var applied []string
	for _, replica := range replicas {
		replica.AwaitHealth(t, serving)
		applied = append(applied, regexp.MustCompile(`number=\d+`).FindAllString(replica.Log(t), -1)...)
	}

	assert.ElementsMatch(t, []string{"number=10", "number=11", "number=12"}, applied, "each migration must be applied once")
}

func TestReplicaWaitsForItsSchema(t *testing.T) {
	t.Parallel()
	settings := validSettings(t)
	replica := harness.Launch(t, "order-svc serve --no-migrate", settings...)
	replica.AwaitLog(t, "migrate command")
	replica.AwaitHealth(t, notServing)
	assert.Equal(t, serving,
		must(replica.Health.Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: "liveness"}))(t).GetStatus())
	harness.RequireReason(t, reason.Unavailable, failure(replica.Client.As(adminKey).Get(t.Context(), 1)))

	require.NoError(t, harness.Launch(t, "order-svc migrate", settings[0]).AwaitExit(t))

	replica.AwaitHealth(t, serving)
	harness.RequireReason(t, reason.NotFound, failure(replica.Client.As(adminKey).Get(t.Context(), 1)))
	require.NoError(t, replica.Signal(syscall.SIGTERM))
	assert.NoError(t, replica.AwaitExit(t))
}

func TestHealthAndReflectionNeedNoKey(t *testing.T) {
	t.Parallel()
	stranger := harness.Shared(t).Admin.WithHeader("")
	for service, conn := range map[string]grpc.ClientConnInterface{
		orderv1.OrderService_ServiceDesc.ServiceName:     stranger.OrderConn(),
		voucherv1.VoucherService_ServiceDesc.ServiceName: stranger.VoucherConn(),
	} {
		health := must(grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: service}))(t)
		assert.Equal(t, serving, health.GetStatus())

		stream := must(grpc_reflection_v1.NewServerReflectionClient(conn).ServerReflectionInfo(t.Context()))(t)
		require.NoError(t,
			stream.Send(&grpc_reflection_v1.ServerReflectionRequest{
				MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{},
			}))
		assert.Contains(t, must(stream.Recv())(t).String(), service)
	}
}

// In mid-rotation, voucher-svc knows both internal keys and order-svc presents the new one.
func TestKeyRotation(t *testing.T) {
	t.Parallel()
	const oldKey, newKey, newInternalKey = "the-old-backend-key", "the-new-backend-key", "the-new-internal-key"
	s := harness.Start(t, stack.Config{
		VoucherEnv: []string{"SECKILL_BACKEND_KEYS=" + newKey, "SECKILL_INTERNAL_KEYS=" + internalKey + "," + newInternalKey},
		OrderEnv: []string{
			"SECKILL_BACKEND_KEYS=" + oldKey + ", " + newKey + "\n",
			"SECKILL_INTERNAL_KEYS=" + newInternalKey + ",one-that-voucher-svc-lacks",
		},
	})
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2})

	for _, key := range []string{oldKey, newKey} {
		must(s.Backend.As(key).Place(t.Context(), id, harness.Unique("user"), "click"))(t)
	}
	read := &voucherv1.GetVoucherRequest{VoucherId: id}
	must(s.Backend.As(newKey).GetVoucher(t.Context(), read))(t)
	harness.RequireReason(t, reason.Unauthenticated, failure(s.Backend.As(oldKey).GetVoucher(t.Context(), read)))
}

func TestCallWithoutADeadlineGetsOne(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{OrderArgs: []string{"--default-deadline=200ms"}}, harness.WithProxy())
	s.Proxy.Trap("SummarizeLedger")
	conn := must(client.Dial(client.Config{Addrs: s.Info().OrderAddrs, Credential: s.Info().Keys.Admin}))(t)
	defer conn.Close()
	defer time.AfterFunc(testenv.Patience, func() { conn.Close() }).Stop()

	_, err := orderv1.NewOrderServiceClient(conn).AuditVoucher(t.Context(),
		&orderv1.AuditVoucherRequest{VoucherId: 1}, grpc.WaitForReady(true))

	harness.RequireReason(t, reason.Unavailable, err)
}
