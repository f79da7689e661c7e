package e2e

import (
	"crypto/tls"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/certs"
	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/local/mysqlserver"
	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/local/redisserver"
	"github.com/seckill/seckill/internal/redisdb"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/tlsfiles"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestTLSEverywhere(t *testing.T) {
	t.Parallel()
	ours, unknown := certs.New(t), certs.New(t)
	database := must(mysqlserver.Start(t.Context(), mysqlserver.Config{
		Dir: t.TempDir(), Args: []string{"--ssl-ca=" + ours.CA, "--ssl-cert=" + ours.Cert, "--ssl-key=" + ours.Key},
	}))(t)
	t.Cleanup(database.Kill)
	orderDSN, voucherDSN := tlsOnlyDSN(t, database, "orders"), tlsOnlyDSN(t, database, "vouchers")
	cache, secureURL := tlsRedis(t, ours)

	redisURL := "SECKILL_REDIS_URL=" + secureURL
	both := []string{
		"SECKILL_TLS_CERT=" + ours.Cert, "SECKILL_TLS_KEY=" + ours.Key,
		"SECKILL_MYSQL_TLS_CA=" + ours.CA, redisURL, "SECKILL_REDIS_TLS_CA=" + ours.CA,
		"SECKILL_REDIS_TLS_CERT=" + ours.Cert, "SECKILL_REDIS_TLS_KEY=" + ours.Key,
	}
	trusting := must(tlsfiles.Load(ours.CA, "", ""))(t)
	s := harness.Start(t, stack.Config{
		OrderDSN: database.DSN("orders"), VoucherDSN: database.DSN("vouchers"), RedisAddr: cache.Addr(),
		VoucherEnv: slices.Concat(both, []string{"SECKILL_MYSQL_DSN=" + voucherDSN, "SECKILL_TLS_CLIENT_CA=" + ours.CA}),
		OrderEnv: slices.Concat(both, []string{
			"SECKILL_MYSQL_DSN=" + orderDSN,
			"SECKILL_VOUCHER_TLS_CA=" + ours.CA, "SECKILL_VOUCHER_TLS_CERT=" + ours.Cert, "SECKILL_VOUCHER_TLS_KEY=" + ours.Key,
		}),
	}, harness.WithTLS(trusting))
	info, id := s.Info(), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5})

	t.Run("a buyer needs no certificate", func(t *testing.T) {
		alice := s.SignIn(t, "alice")
		must(alice.GetVoucher(t.Context(), &voucherv1.GetVoucherRequest{VoucherId: id}))(t)
		must(alice.Place(t.Context(), id, "", "click"))(t)
	})

	t.Run("an internal key needs one from our authority", func(t *testing.T) {
		call := func(config *tls.Config) error {
			conn := must(client.Dial(client.Config{Addrs: info.VoucherAddrs, Credential: info.Keys.Internal, TLS: config}))(t)
			defer conn.Close()
			return failure(voucherv1.NewInternalServiceClient(conn).SummarizeLedger(t.Context(),
				&voucherv1.SummarizeLedgerRequest{VoucherId: id}))
		}
		assert.NoError(t, call(must(tlsfiles.Load(ours.CA, ours.Cert, ours.Key))(t)))
		harness.RequireReason(t, reason.Unauthenticated, call(trusting))
		assert.Error(t, call(must(tlsfiles.Load(ours.CA, unknown.Cert, unknown.Key))(t)))
		harness.RequireReason(t, reason.Unavailable, call(nil))
	})

	t.Run("metrics", func(t *testing.T) {
		browser := &http.Client{Transport: &http.Transport{TLSClientConfig: trusting.Clone(), DisableKeepAlives: true}}
		for _, addr := range slices.Concat(info.OrderMetricsAddrs, info.VoucherMetricsAddrs) {
			for scheme, want := range map[string]int{"https": http.StatusOK, "http": http.StatusBadRequest} {
				response, err := browser.Get(scheme + "://" + addr + "/metrics")
				require.NoError(t, err)
				response.Body.Close()
				assert.Equal(t, want, response.StatusCode)
			}
		}
	})

	t.Run("clients refuse a server that they do not trust", func(t *testing.T) {
		const distrust = "certificate signed by unknown authority"
		migration := harness.Launch(t, "order-svc migrate --wait=1ms", "SECKILL_MYSQL_DSN="+orderDSN, "SECKILL_MYSQL_TLS_CA="+unknown.CA)
		assert.ErrorContains(t, migration.AwaitExit(t), distrust)

		replica := harness.Launch(t, "order-svc serve", slices.Concat(validSettings(t), []string{
			"SECKILL_LOGIN_TOKENS=true", redisURL, "SECKILL_REDIS_TLS_CA=" + unknown.CA,
			"SECKILL_VOUCHER_ADDRS=" + info.VoucherAddrs[0], "SECKILL_VOUCHER_TLS_CA=" + unknown.CA,
		})...)
		replica.AwaitHealth(t, serving)
		for credential, dependency := range map[string]string{"a-login-token": "login tokens", adminKey: "voucher-svc"} {
			testenv.Await(t, "the log blames the certificate of "+dependency, func() bool {
				harness.RequireReason(t, reason.Unavailable, failure(replica.Client.As(credential).Place(t.Context(), id, "bob", "click")))
				return regexp.MustCompile(dependency + ".*" + distrust).MatchString(replica.Log(t))
			})
		}
	})
}

func TestRedisOverTLSServesTheFirstCommandsAfterItsIdleTimeout(t *testing.T) {
	t.Parallel()
	ours := certs.New(t)
	server, url := tlsRedis(t, ours, "--timeout", "1")
	cache := must(redisdb.Open(redisdb.Config{URL: url, TLSCA: ours.CA, TLSCert: ours.Cert, TLSKey: ours.Key}))(t)
	defer cache.Close()
	useBothPools := func() {
		assert.NoError(t, cache.Ping(t.Context()).Err())
		assert.NoError(t, failure(cache.Pipelined(t.Context(), func(p redis.Pipeliner) error { return p.Ping(t.Context()).Err() })))
	}
	observer := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer observer.Close()

	useBothPools()
	testenv.Await(t, "Redis closes the idle connections", func() bool {
		return observer.InfoMap(t.Context(), "clients").Item("Clients", "connected_clients") == "1"
	})
	useBothPools()
}

func TestRenewedCertificateNeedsNoRestart(t *testing.T) {
	t.Parallel()
	overwrite := func(t *testing.T, file, source string) {
		require.NoError(t, os.WriteFile(file, must(os.ReadFile(source))(t), 0o600))
	}

	t.Run("a server's", func(t *testing.T) {
		files, renewed, addr := certs.New(t), certs.New(t), harness.FreeAddr(t)
		replica := harness.Launch(t, "voucher-svc serve", append(validSettings(t),
			"SECKILL_LISTEN="+addr, "SECKILL_TLS_CERT="+files.Cert, "SECKILL_TLS_KEY="+files.Key)...)
		replica.AwaitLog(t, "listening")
		handshake := func(authority string) {
			t.Helper()
			must(tls.Dial("tcp", addr, must(tlsfiles.Load(authority, "", ""))(t)))(t).Close()
		}

		overwrite(t, files.Cert, renewed.Cert)
		handshake(files.CA)
		replica.AwaitLog(t, "the previous one stays in use")
		overwrite(t, files.Key, renewed.Key)
		handshake(renewed.CA)
	})

	t.Run("a client's", func(t *testing.T) {
		files, renewed := certs.New(t), certs.New(t)
		_, url := tlsRedis(t, renewed)
		cache := must(redisdb.Open(redisdb.Config{URL: url, TLSCA: renewed.CA, TLSCert: files.Cert, TLSKey: files.Key}))(t)
		defer cache.Close()
		require.Error(t, cache.Ping(t.Context()).Err())

		overwrite(t, files.Cert, renewed.Cert)
		overwrite(t, files.Key, renewed.Key)
		assert.NoError(t, cache.Ping(t.Context()).Err())
	})
}

// tlsRedis starts a Redis with a second port, for TLS. By its own default it demands a client certificate there.
func tlsRedis(t *testing.T, files certs.Set, args ...string) (server *redisserver.Server, url string) {
	port := must(process.FreePort())(t)
	server = must(redisserver.Start(t.Context(), redisserver.Config{Dir: t.TempDir(), Args: append(args,
		"--tls-port", strconv.Itoa(port), "--tls-cert-file", files.Cert, "--tls-key-file", files.Key, "--tls-ca-cert-file", files.CA,
	)}))(t)
	t.Cleanup(server.Kill)
	return server, "rediss://" + process.Addr(port)
}

// tlsOnlyDSN creates a database, and an account for it that MySQL refuses in plaintext.
func tlsOnlyDSN(t *testing.T, server *mysqlserver.Server, name string) string {
	require.NoError(t, server.CreateDatabase(t.Context(), name))
	db := must(sql.Open("mysql", server.DSN(name)))(t)
	defer db.Close()
	harness.Exec(t, db, fmt.Sprintf("CREATE USER %s@'127.0.0.1' IDENTIFIED BY 'secret' REQUIRE SSL", name))
	harness.Exec(t, db, fmt.Sprintf("GRANT ALL ON %[1]s.* TO %[1]s@'127.0.0.1'", name))
	return fmt.Sprintf("%[1]s:secret@tcp(%[2]s)/%[1]s", name, server.Addr())
}
