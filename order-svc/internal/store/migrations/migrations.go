// Package migrations creates order-svc's tables, and brings those of earlier releases to them.
// Nothing else knows an earlier format.
package migrations

import (
	"embed"

	"github.com/seckill/seckill/internal/mysqldb/schema"
)

//go:embed *.sql
var files embed.FS

// All is every migration. One that has been released is never edited.
var All = schema.Migrations{
	Files: files, Fence: 10, Copies: map[int64][]schema.Copy{12: toSchema3},
	ByVoucher: []string{
		"orders", "terms", "payments", "codes", "redemptions", "refund_requests", "refunds", "replacements",
		"extensions", "sale_locks", "recall_marks", "recall_sweeps", "waiting_runs",
	},
}
