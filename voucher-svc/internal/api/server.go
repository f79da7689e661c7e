// Package api serves seckill.voucher.v1.VoucherService and InternalService.
package api

import (
	"time"

	"github.com/seckill/seckill/internal/apikey"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/batch"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/voucher-svc/internal/store"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
	"github.com/seckill/seckill/voucher-svc/internal/watch"
)

// Rules says who may call what.
var Rules = auth.Rules{
	voucherv1.VoucherService_GetVoucher_FullMethodName:     auth.SignedIn | auth.Public | auth.OwnShop,
	voucherv1.VoucherService_ListVouchers_FullMethodName:   auth.SignedIn | auth.Public | auth.OwnShop,
	voucherv1.VoucherService_WatchVoucher_FullMethodName:   auth.SignedIn | auth.Public | auth.OwnShop,
	voucherv1.VoucherService_CreateVoucher_FullMethodName:  auth.Admin | auth.OwnShop,
	voucherv1.VoucherService_UpdateVoucher_FullMethodName:  auth.Admin | auth.OwnShop,
	voucherv1.VoucherService_AdjustStock_FullMethodName:    auth.Admin | auth.OwnShop,
	voucherv1.VoucherService_CreateKey_FullMethodName:      auth.Admin | auth.OwnShop,
	voucherv1.VoucherService_ListKeys_FullMethodName:       auth.Admin | auth.Viewer | auth.OwnShop,
	voucherv1.VoucherService_RevokeKey_FullMethodName:      auth.Admin | auth.OwnShop,
	voucherv1.VoucherService_DecrementStock_FullMethodName: auth.Internal,

	voucherv1.InternalService_RestoreStock_FullMethodName:         auth.Internal,
	voucherv1.InternalService_SnapshotSales_FullMethodName:        auth.Internal,
	voucherv1.InternalService_ListUnsettledLedgers_FullMethodName: auth.Internal,
	voucherv1.InternalService_ListLedgerEntries_FullMethodName:    auth.Internal,
	voucherv1.InternalService_SettleLedgers_FullMethodName:        auth.Internal,
	voucherv1.InternalService_ListVoucherVersions_FullMethodName:  auth.Internal,
	voucherv1.InternalService_StopSelling_FullMethodName:          auth.Internal,
	voucherv1.InternalService_DeclareLapses_FullMethodName:        auth.Internal,
	voucherv1.InternalService_FindWork_FullMethodName:             auth.Internal,
	voucherv1.InternalService_ReadClock_FullMethodName:            auth.Internal,
	voucherv1.InternalService_ListKeyChanges_FullMethodName:       auth.Internal,
	voucherv1.InternalService_RenameUser_FullMethodName:           auth.Internal,
	voucherv1.InternalService_ChangeQueue_FullMethodName:          auth.Internal,
	voucherv1.InternalService_FindInQueue_FullMethodName:          auth.Internal,
	voucherv1.InternalService_ListQueue_FullMethodName:            auth.Internal,
	voucherv1.InternalService_ConsultDraw_FullMethodName:          auth.Internal,
	voucherv1.InternalService_ListDueQueues_FullMethodName:        auth.Internal,
	voucherv1.InternalService_MakeOffers_FullMethodName:           auth.Internal,
	voucherv1.InternalService_SummarizeLedger_FullMethodName:      auth.Internal,
}

const (
	// maxItems bounds each list in an internal request or response.
	maxItems = protocol.MaxBatch
	// callsPerTransaction bounds a transaction, since each call brings up to maxItems purchases.
	callsPerTransaction = 8
	batchTimeout        = 3 * time.Second
)

// Server holds the handlers.
type Server struct {
	voucherv1.UnimplementedVoucherServiceServer
	voucherv1.UnimplementedInternalServiceServer
	store *store.Store
	hub   *watch.Hub
	keys  *apikey.Ring
	reads *batch.Batcher[int64, voucher.Voucher]
	// decrements has a line for each voucher whose calls wait for its row, and one for all the calls that do not.
	decrements *batch.Keyed[int64, []voucher.Purchase, []voucher.Result]
}

// New returns the handlers.
func New(store *store.Store, hub *watch.Hub, keys *apikey.Ring) *Server {
	s := &Server{store: store, hub: hub, keys: keys}
	s.reads = batch.New(telemetry.Stage("voucher_read", batchTimeout), s.readTogether)
	transactions := telemetry.Stage("transaction", batchTimeout)
	transactions.MaxBatch = callsPerTransaction
	s.decrements = batch.NewKeyed(transactions, s.decrementTogether)
	return s
}
