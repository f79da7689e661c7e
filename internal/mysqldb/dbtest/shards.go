package dbtest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb/schema"
	"github.com/seckill/seckill/internal/testenv"
)

// RequireDeployedShards requires that the files in deploy/shards move a service's tables by voucher, and no others.
func RequireDeployedShards(t *testing.T, keyspace testenv.Keyspace, migrations schema.Migrations) {
	t.Helper()
	var deployed struct {
		Tables map[string]struct {
			Vindexes []struct{ Column string } `json:"column_vindexes"`
		}
		Rules []struct {
			From string   `json:"from_table"`
			To   []string `json:"to_tables"`
		}
	}
	home, shards := string(keyspace), string(keyspace)+"_shards"
	for _, file := range []string{filepath.Join(shards, "vschema.json"), "routing-rules.json"} {
		text, err := os.ReadFile(filepath.Join(testenv.Checkout(t), "deploy", "shards", file))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &deployed))
	}
	routes := map[string][]string{}
	for _, rule := range deployed.Rules {
		routes[rule.From] = rule.To
	}
	tables, err := migrations.Tables()
	require.NoError(t, err)
	require.Subset(t, tables, migrations.ByVoucher)
	require.Len(t, deployed.Tables, len(migrations.ByVoucher))
	for _, table := range migrations.ByVoucher {
		require.Equal(t, []struct{ Column string }{{schema.ShardingKey(table)}}, deployed.Tables[table].Vindexes, table)
		require.Equal(t, []string{shards + "." + table}, routes[home+"."+table], table)
	}
}
