// Package migrations creates voucher-svc's tables, and brings those of earlier releases to them.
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
	Files: files, Fence: 9, Copies: map[int64][]schema.Copy{11: toSchema3},
	ByVoucher: []string{
		"vouchers", "descriptions", "variants", "past_terms", "past_names", "ledger", "settlements", "adjustments", "tickets", "bars",
	},
}
