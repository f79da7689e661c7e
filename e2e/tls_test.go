package e2e

import (
	"crypto/tls"
	"database/sql"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/certs"
	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/mysqld"
	"github.com/seckill/seckill/internal/process"
	"github.com/seckill/seckill/internal/redisd"
	"github.com/seckill/seckill/internal/tlsfiles"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestTLSEverywhere(t *testing.T) {
	t.Parallel()
	ours, strangers := certs.New(t), certs.New(t)
	database := must(mysqld.Start(t.Context(), mysqld.Config{
		Dir: t.TempDir(), Args: []string{"--ssl-ca=" + ours.CA, "--ssl-cert=" + ours.Cert, "--ssl-key=" + ours.Key},
	}))(t)
	t.Cleanup(database.Kill)
	orderDSN, voucherDSN := tlsOnlyDSN(t, database, "orders"), tlsOnlyDSN(t, database, "vouchers")
	redisPort := must(process.FreePort())(t)
	cache := must(redisd.Start(t.Context(), redisd.Config{Dir: t.TempDir(), Args: []string{
		"--tls-port", strconv.Itoa(redisPort), "--tls-cert-file", ours.Cert, "--tls-key-file", ours.Key, "--tls-auth-clients", "no",
	}}))(t)
	t.Cleanup(cache.Kill)

	redisURL := "SECKILL_REDIS_URL=rediss://" + process.Addr(redisPort)
	both := []string{
		"SECKILL_TLS_CERT=" + ours.Cert, "SECKILL_TLS_KEY=" + ours.Key,
		"SECKILL_MYSQL_TLS_CA=" + ours.CA, redisURL, "SECKILL_REDIS_TLS_CA=" + ours.CA,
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
			return failure(voucherv1.NewVoucherServiceClient(conn).SummarizeLedger(t.Context(), &voucherv1.SummarizeLedgerRequest{VoucherId: id}))
		}
		assert.NoError(t, call(must(tlsfiles.Load(ours.CA, ours.Cert, ours.Key))(t)))
		harness.RequireReason(t, reason.Unauthenticated, call(trusting))
		assert.Error(t, call(must(tlsfiles.Load(ours.CA, strangers.Cert, strangers.Key))(t)))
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
		migration := harness.Launch(t, "order-svc migrate --wait=1ms", "SECKILL_MYSQL_DSN="+orderDSN, "SECKILL_MYSQL_TLS_CA="+strangers.CA)
		assert.ErrorContains(t, migration.AwaitExit(t), distrust)

		replica := harness.Launch(t, "order-svc serve", slices.Concat(validSettings(t), []string{
			"SECKILL_LOGIN_TOKENS=true", redisURL, "SECKILL_REDIS_TLS_CA=" + strangers.CA,
			"SECKILL_VOUCHER_ADDRS=" + info.VoucherAddrs[0], "SECKILL_VOUCHER_TLS_CA=" + strangers.CA,
		})...)
		replica.AwaitHealth(t, serving)
		for credential, dependency := range map[string]string{"a-login-token": "login tokens", adminKey: "voucher-svc"} {
			harness.Await(t, "the log blames the certificate of "+dependency, func() bool {
				harness.RequireReason(t, reason.Unavailable, failure(replica.Client.As(credential).Once().Place(t.Context(), id, "bob", "click")))
				return regexp.MustCompile(dependency + ".*" + distrust).MatchString(replica.Log(t))
			})
		}
	})
}

// tlsOnlyDSN creates a database, and an account for it that MySQL refuses in plaintext.
func tlsOnlyDSN(t *testing.T, server *mysqld.Server, name string) string {
	require.NoError(t, server.CreateDatabase(t.Context(), name))
	db := must(sql.Open("mysql", server.DSN(name)))(t)
	defer db.Close()
	harness.Exec(t, db, fmt.Sprintf("CREATE USER %s@'127.0.0.1' IDENTIFIED BY 'secret' REQUIRE SSL", name))
	harness.Exec(t, db, fmt.Sprintf("GRANT ALL ON %[1]s.* TO %[1]s@'127.0.0.1'", name))
	return fmt.Sprintf("%[1]s:secret@tcp(%[2]s)/%[1]s", name, server.Addr())
}
